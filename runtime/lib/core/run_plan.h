/* Running plans. A run is one call's chain of commands, however many specs it passes through. */
#ifndef HONE_RUN_PLAN_H
#define HONE_RUN_PLAN_H

#include "core/loaded_table.h"
#include "core/scratch.h"

struct hone_run {
    hone_handle *handle;
    cl_command_queue queue; /* NULL to build what would be needed, and enqueue nothing */
    bool out_of_order, wants_event;
    bool inspected; /* scratch is poisoned, and each launch is waited for and profiled */

    /* For HONE_CHECK. */
    bool only_fallbacks; /* selection passes over every row, in callees too */
    bool marks_checked;  /* each variant that it meets has been compared with its fallback */
    bool met_unchecked;  /* one has not */

    struct hone_wait_list given; /* the caller's events */
    struct hone_wait_list waits; /* what the next command waits for: at first the same */
    cl_event last;               /* the run's own reference, where one was needed */

    uint64_t serial, launches, writes;
    int depth;
    bool too_deep;             /* the variant under way has run into the limit of depth */
    double busy_ms;            /* of an inspected run */
    struct hone_entry *chosen; /* by the outermost selection */
};

/* Runs the first variant that applies, builds and launches. */
hone_status hone_run_selected(struct hone_run *run, struct hone_problem *problem);

hone_status hone_run_variant(struct hone_run *run, struct hone_entry *entry, struct hone_problem *problem);

/* When a finished command of a profiling queue ran, in nanoseconds by the device's clock. */
cl_int hone_times_of(cl_event event, cl_ulong *start, cl_ulong *end);

#endif
