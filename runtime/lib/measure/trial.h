/* A trial is a problem with test data, on which variants are checked and timed. The tuner's workers and
 * hone_search share it. */
#ifndef HONE_TRIAL_H
#define HONE_TRIAL_H

#include "measure/test_buffer.h"

struct hone_trial {
    hone_handle *handle;
    cl_command_queue queue, profiling_queue;
    struct hone_problem problem;
    struct hone_test_buffer buffers[HONE_MAX_ARGUMENTS]; /* by argument; a scalar's is unused */
    char *seen;                                          /* room to read back the largest */
    double tolerance, floor;
    bool exact;      /* whole numbers, where they are expected, must be matched exactly */
    bool unverified; /* any output will do, so long as nothing else is written */
    /* Further sets of buffers that timed calls take turns with, so that they find no data in the cache. */
    cl_mem (*spares)[HONE_MAX_ARGUMENTS];
    size_t spare_count, turn;
};

/* Data that came from a file or a function suits only the sizes that it was made for. */
bool hone_data_fits(const struct hone_node *data, const struct hone_problem *problem);

/* `data` is (data (tolerance RECIPROCAL) (floor N) (exact 0|1) (unverified 0|1) (fits CONDITION)
 * (arguments "scalar" | FILL ...)), and must outlive the trial. On failure too, the caller closes the trial.
 */
hone_status hone_open_trial(hone_handle *handle, const struct hone_problem *problem,
                            const struct hone_node *data, struct hone_trial *trial);
void hone_close_trial(struct hone_trial *trial);

struct hone_verdict {
    struct hone_entry *entry; /* what ran */
    double busy_ms;           /* the device's time for that one call */
    double error;             /* relative to the largest expected element */
    bool strayed;             /* it wrote outside its output */
};

/* A check has three parts, of which only the second computes on the device. In that one a NULL entry means
 * whatever selection returns. The third gives HONE_WRONG_RESULT if the variant is wrong; with `as_expected`
 * it takes the output as right, for later checks to match. */
hone_status hone_reset_trial(struct hone_trial *trial);
hone_status hone_run_trial(struct hone_trial *trial, struct hone_entry *entry, struct hone_verdict *verdict);
hone_status hone_compare_trial(struct hone_trial *trial, bool as_expected, struct hone_verdict *verdict);

#endif
