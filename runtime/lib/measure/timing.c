#include "measure/timing.h"
#include "base/os.h"
#include "core/run_plan.h"
#include "measure/spares.h"

#include <stdlib.h>

enum { USUAL_SAMPLES = 5, MOST_FIRST_CALLS = 16 };

/* A sample is the mean of as many calls, back to back, as fill about this long. Waiting for the last of them
 * takes some 10 microseconds on a GPU. That matters more in a race, whose times are the ones reported. */
static const double SAMPLE_SECONDS = 5e-4, RACE_SAMPLE_SECONDS = 1e-3;
/* The memory that copies of the data may take, for each second of a sample. Restoring them takes time too. */
static const double COPIED_BYTES_PER_SECOND = 5e11;
/* Sampling stops after this long, once it has the least that it can use. */
static const double VARIANT_SECONDS = 0.25, RACE_SECONDS = 2;
/* A win must be by this factor at the median, and in this share of the rounds. By chance alone, the latter
 * happens in one race of fifty. */
static const double WINNING_RATIO = 0.995, WINNING_SHARE = 0.8;

static int ascending(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

double hone_median(double *numbers, size_t count)
{
    qsort(numbers, count, sizeof *numbers, ascending);
    return count > 0 ? (numbers[(count - 1) / 2] + numbers[count / 2]) / 2 : 0;
}

bool hone_has_enough_samples(int count, double seconds, double least, double best)
{
    bool losing = best >= 0 && least > best * (count == 1 ? 3 : 1.3);
    return losing || count >= USUAL_SAMPLES || (count >= 2 && seconds > VARIANT_SECONDS);
}

bool hone_has_enough_rounds(int rounds, double seconds)
{
    return rounds >= HONE_MAX_SAMPLES || (rounds >= HONE_FEWEST_ROUNDS && seconds >= RACE_SECONDS);
}

hone_status hone_enqueue_calls(struct hone_trial *trial, struct hone_entry *entry, cl_command_queue queue,
                               int calls, double *launches)
{
    struct hone_problem problem = trial->problem;
    hone_status status = HONE_OK;
    for (int call = 0; status == HONE_OK && call < calls; call++) {
        struct hone_run run = {.handle = trial->handle, .queue = queue};
        hone_take_spare(trial, &problem);
        status = entry ? hone_run_variant(&run, entry, &problem) : hone_run_selected(&run, &problem);
        *launches += (double)run.launches;
        if (run.last)
            clReleaseEvent(run.last);
    }
    return status;
}

static hone_status time_on_host(struct hone_trial *trial, struct hone_entry *entry, int calls,
                                double *seconds)
{
    double start = hone_seconds(), launches = 0;
    hone_status status = hone_enqueue_calls(trial, entry, trial->queue, calls, &launches);
    cl_int code = clFinish(trial->queue);
    *seconds = hone_seconds() - start;
    return status == HONE_OK ? hone_opencl(trial->handle, code, "run a kernel") : status;
}

/* Only the calls are inside the clock. */
static hone_status time_calls(struct hone_trial *trial, struct hone_entry *entry, int calls, double *seconds)
{
    hone_status status = trial->spares.first_is_spoiled ? hone_restore_spares(trial, 0) : HONE_OK;
    if (status == HONE_OK)
        status =
            (trial->timer.time_calls ? trial->timer.time_calls : time_on_host)(trial, entry, calls, seconds);
    return status == HONE_OK ? hone_restore_spares(trial, calls) : status;
}

/* A run of calls that is much too short is not kept, but shows how many to make. */
hone_status hone_add_sample(struct hone_trial *trial, struct hone_entry *entry, double wanted_seconds,
                            struct hone_samples *samples)
{
    for (;;) {
        int calls = samples->calls > 0 ? samples->calls : 1;
        const bool fills_timer = trial->timer.most_calls > 0 && calls >= trial->timer.most_calls;
        calls = fills_timer ? trial->timer.most_calls : calls;
        double seconds = 0;
        hone_status status = hone_reserve_spares(trial, &calls, wanted_seconds * COPIED_BYTES_PER_SECOND);
        if (status == HONE_OK)
            status = time_calls(trial, entry, calls, &seconds);
        bool is_at_limit = fills_timer || calls < samples->calls;
        if (status != HONE_OK || seconds > wanted_seconds / 2 || is_at_limit) {
            samples->ms[samples->count++] = 1e3 * seconds / calls;
            return status;
        }
        samples->calls = calls * (seconds > wanted_seconds / 64 ? (int)(wanted_seconds / seconds) : 64);
    }
}

/* The margin is wide because other work may have shared the device with a checked run. */
bool hone_is_far_slower(const struct hone_verdict *verdict, double best_ms)
{
    return best_ms > 0 && verdict->busy_ms > 8 * best_ms && verdict->busy_ms > 5;
}

/* On a busy host a lone call can take so long that it would pass for a whole sample. */
struct hone_samples hone_start_samples(const struct hone_verdict *checked)
{
    double calls = checked->busy_ms > 0 ? 1e3 * SAMPLE_SECONDS / checked->busy_ms : 0;
    return (struct hone_samples){.calls = calls < MOST_FIRST_CALLS ? (int)calls : MOST_FIRST_CALLS};
}

hone_status hone_time_variant(struct hone_trial *trial, const struct hone_verdict *checked, double best_ms,
                              struct hone_samples *samples)
{
    double start = hone_seconds(), fastest = 0;
    *samples = hone_start_samples(checked);
    for (;;) {
        hone_status status = hone_add_sample(trial, checked->entry, SAMPLE_SECONDS, samples);
        double latest = samples->ms[samples->count - 1];
        fastest = samples->count == 1 || latest < fastest ? latest : fastest;
        /* One sample far above the device's own time may only mean that the host was busy. */
        if (status == HONE_OK && samples->count == 1 && latest > 3 * checked->busy_ms + 1e3 * SAMPLE_SECONDS)
            continue;
        if (status != HONE_OK || hone_has_enough_samples(samples->count, hone_seconds() - start, fastest,
                                                         best_ms > 0 ? best_ms : -1))
            return status;
    }
}

hone_status hone_race(struct hone_trial *trial, struct hone_entry *const *entries, int count,
                      struct hone_samples *samples)
{
    double start = hone_seconds();
    hone_status status = HONE_OK;
    for (int round = 0; !hone_has_enough_rounds(round, hone_seconds() - start); round++) {
        for (int turn = 0; status == HONE_OK && turn < count; turn++) {
            int i = (round + turn) % count;
            status = hone_add_sample(trial, entries[i], RACE_SAMPLE_SECONDS, &samples[i]);
        }
    }
    return status;
}

bool hone_beats(const struct hone_samples *challenger, const struct hone_samples *incumbent)
{
    struct hone_samples ratios = {.count = challenger->count};
    int wins = 0;
    for (int i = 0; i < ratios.count; i++) {
        ratios.ms[i] = challenger->ms[i] / incumbent->ms[i];
        wins += ratios.ms[i] < 1;
    }
    return wins > 0 && wins >= WINNING_SHARE * ratios.count &&
           hone_median(ratios.ms, (size_t)ratios.count) < WINNING_RATIO;
}
