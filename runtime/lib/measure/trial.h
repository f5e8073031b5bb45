/* A trial is a problem with test data, on which variants are checked and timed. The tuner's workers and
 * hone_search share it. */
#ifndef HONE_TRIAL_H
#define HONE_TRIAL_H

#include "measure/test_buffer.h"

/* See spares.h. */
struct hone_spares {
    cl_mem (*sets)[HONE_MAX_ARGUMENTS];
    size_t count, turn;
    cl_mem originals[HONE_MAX_ARGUMENTS]; /* the initial data of buffers that calls update */
    bool cold;                            /* calls must not find their data in the cache */
    bool first_is_spoiled;                /* by a checked run */
};

struct hone_trial;

/* Another clock than the host's, which gives the time of so many calls in a row. */
struct hone_timer {
    hone_status (*time_calls)(struct hone_trial *trial, struct hone_entry *entry, int calls, double *seconds);
    void *context;
    int most_calls;
};

struct hone_trial {
    hone_handle *handle;
    cl_command_queue queue, profiling_queue;
    struct hone_problem problem;
    struct hone_test_buffer buffers[HONE_MAX_ARGUMENTS]; /* by argument; a scalar's is unused */
    char *seen;                                          /* room to read back the largest */
    double tolerance, floor;
    const struct hone_node *tolerances; /* by argument, if they differ */
    bool exact;                         /* whole numbers, where they are expected, must be matched exactly */
    bool unverified;                    /* any output will do, so long as nothing else is written */
    bool is_of_call;                    /* its data is a program's, which may hold anything */
    bool only_fallbacks;                /* as in a run */
    struct hone_spares spares;
    struct hone_timer timer;                          /* if set */
    void (*on_transfer)(void *listener, bool begins); /* if set, is told of each reading back */
    void *listener;
};

/* A mode's test data of the kind that a probe names, or NULL. Older tables have only small integers. */
const struct hone_node *hone_find_data(const struct hone_mode *mode, const char *kind);

/* `data` is described in docs/formats.md, and must outlive the trial. On failure too, the caller closes the
 * trial. */
hone_status hone_open_trial(hone_handle *handle, const struct hone_problem *problem,
                            const struct hone_node *data, struct hone_trial *trial);

/* The same on copies of a call's buffers, which must be ready. The caller sets the tolerance. */
hone_status hone_open_trial_of_call(hone_handle *handle, const struct hone_problem *problem,
                                    struct hone_trial *trial);
void hone_close_trial(struct hone_trial *trial);

struct hone_verdict {
    struct hone_entry *entry; /* what ran */
    double busy_ms;           /* the device's time for that one call */
    double error;             /* relative to the largest expected element */
    bool strayed;             /* it wrote outside its output */
    int argument;             /* the output that is wrong, if one is, */
    int64_t index;            /* and its worst element, counted down each column in turn */
};

/* A check has three parts, of which only the second computes on the device. In that one a NULL entry means
 * whatever selection returns. The third gives HONE_WRONG_RESULT if the variant is wrong; with `as_expected`
 * it takes the output as right, for later checks to match. */
hone_status hone_reset_trial(struct hone_trial *trial);
hone_status hone_run_trial(struct hone_trial *trial, struct hone_entry *entry, struct hone_verdict *verdict);
hone_status hone_compare_trial(struct hone_trial *trial, bool as_expected, struct hone_verdict *verdict);

/* Reads a buffer from the device into `seen`. */
hone_status hone_read_back(struct hone_trial *trial, const struct hone_test_buffer *buffer);

/* All three parts. */
hone_status hone_check_variant(struct hone_trial *trial, struct hone_entry *entry, bool as_expected,
                               struct hone_verdict *verdict);

#endif
