/* Timing whole calls on a trial, back to back, and by the host's clock unless the trial has a timer. */
#ifndef HONE_TIMING_H
#define HONE_TIMING_H

#include "measure/trial.h"

enum { HONE_FEWEST_ROUNDS = 9, HONE_MAX_SAMPLES = 15 };

struct hone_samples {
    int count;
    int calls; /* how many a sample should have, once that is known */
    double ms[HONE_MAX_SAMPLES];
};

/* Sorts the numbers in place. The median of none is 0. */
double hone_median(double *numbers, size_t count);

/* When to stop timing a candidate, and when to stop a race. Host programs are timed by these rules too.
 * `least` is the candidate's least sample, and `best` is the best result so far, or negative if there is
 * none. */
bool hone_has_enough_samples(int count, double seconds, double least, double best);
bool hone_has_enough_rounds(int rounds, double seconds);

/* Whether the checked run was so slow, next to the best time so far (0 if none), that it is time enough. */
bool hone_is_far_slower(const struct hone_verdict *verdict, double best_ms);

/* No samples yet, but a first guess at how many calls make one. */
struct hone_samples hone_start_samples(const struct hone_verdict *checked);

/* Enqueues calls without waiting between them, as programs do, and adds up their launches. */
hone_status hone_enqueue_calls(struct hone_trial *trial, struct hone_entry *entry, cl_command_queue queue,
                               int calls, double *launches);

/* Adds the mean time of as many calls as fill about this long. */
hone_status hone_add_sample(struct hone_trial *trial, struct hone_entry *entry, double wanted_seconds,
                            struct hone_samples *samples);

/* Takes a few samples of a variant that has just been checked, and fewer of a clear loser. */
hone_status hone_time_variant(struct hone_trial *trial, const struct hone_verdict *checked, double best_ms,
                              struct hone_samples *samples);

/* Times the entries in turn, round after round, so that drift affects all alike. A NULL one is selection.
 * Each one's samples come from hone_start_samples. */
hone_status hone_race(struct hone_trial *trial, struct hone_entry *const *entries, int count,
                      struct hone_samples *samples);

/* Whether a challenger won such a race by more than the noise. */
bool hone_beats(const struct hone_samples *challenger, const struct hone_samples *incumbent);

#endif
