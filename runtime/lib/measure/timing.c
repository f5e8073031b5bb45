#include "measure/timing.h"
#include "base/os.h"
#include "core/run_plan.h"

#include <stdlib.h>

enum { USUAL_SAMPLES = 5, MAX_SPARES = 256 };

/* A sample is the mean of as many calls as fill this, which is well above the clock's resolution. */
static const double SAMPLE_SECONDS = 5e-4;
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

hone_status hone_add_cache_spares(struct hone_trial *trial)
{
    const struct hone_device *device = &trial->handle->device;
    double bytes = 0, cache = (double)device->cache_bytes;
    for (int i = 0; i < HONE_MAX_ARGUMENTS; i++)
        bytes += (double)trial->buffers[i].size;
    /* GPUs report their first-level caches, which are far smaller than the last. */
    double wanted = 4 * (cache < 0x1p25 ? 0x1p25 : cache > 0x1p27 ? 0x1p27 : cache);
    wanted = wanted < (double)device->memory_bytes / 16 ? wanted : (double)device->memory_bytes / 16;
    size_t count = wanted / bytes < MAX_SPARES ? (size_t)(wanted / bytes) : MAX_SPARES;
    if (!(trial->spares = calloc(count + 1, sizeof *trial->spares)))
        return hone_out_of_memory(trial->handle);
    trial->spare_count = count;
    cl_int code = CL_SUCCESS;
    for (size_t spare = 0; spare < count; spare++) {
        for (int i = 0; code == CL_SUCCESS && i < HONE_MAX_ARGUMENTS; i++) {
            const struct hone_test_buffer *buffer = &trial->buffers[i];
            size_t guard = buffer->argument ? hone_position(buffer, -buffer->offset, 0, 0) : 0;
            if (buffer->argument)
                trial->spares[spare][i] =
                    clCreateBuffer(trial->handle->context, CL_MEM_COPY_HOST_PTR, buffer->size - guard,
                                   buffer->initial + guard, &code);
            if (buffer->argument && code == CL_SUCCESS)
                code =
                    clEnqueueMigrateMemObjects(trial->queue, 1, &trial->spares[spare][i], 0, 0, NULL, NULL);
        }
    }
    return hone_opencl(trial->handle, code == CL_SUCCESS ? clFinish(trial->queue) : code,
                       "allocate test data");
}

static void take_turn(struct hone_trial *trial, struct hone_problem *problem)
{
    size_t turn = trial->turn++ % (trial->spare_count + 1);
    for (int i = 0; i < HONE_MAX_ARGUMENTS; i++) {
        const struct hone_test_buffer *buffer = &trial->buffers[i];
        if (buffer->argument)
            problem->slots[buffer->argument->slot].pointer =
                turn < trial->spare_count ? trial->spares[turn][i] : buffer->memory;
    }
}

static hone_status call_and_wait(struct hone_trial *trial, struct hone_entry *entry,
                                 struct hone_problem *problem)
{
    struct hone_run run = {.handle = trial->handle, .queue = trial->queue};
    take_turn(trial, problem);
    hone_status status = entry ? hone_run_variant(&run, entry, problem) : hone_run_selected(&run, problem);
    cl_int code = clFinish(run.queue);
    if (run.last)
        clReleaseEvent(run.last);
    return status == HONE_OK ? hone_opencl(trial->handle, code, "run a kernel") : status;
}

static hone_status add_sample(struct hone_trial *trial, struct hone_entry *entry,
                              struct hone_samples *samples)
{
    struct hone_problem problem = trial->problem;
    double start = hone_seconds(), elapsed = 0;
    hone_status status = HONE_OK;
    int calls = 0;
    for (; status == HONE_OK && elapsed < SAMPLE_SECONDS; calls++) {
        status = call_and_wait(trial, entry, &problem);
        elapsed = hone_seconds() - start;
    }
    samples->ms[samples->count++] = 1e3 * elapsed / calls;
    return status;
}

/* The margin is wide because other work may have shared the device with a checked run. */
bool hone_is_far_slower(const struct hone_verdict *verdict, double best_ms)
{
    return best_ms > 0 && verdict->busy_ms > 8 * best_ms && verdict->busy_ms > 5;
}

hone_status hone_time_variant(struct hone_trial *trial, struct hone_entry *entry, double best_ms,
                              struct hone_samples *samples)
{
    double start = hone_seconds(), fastest = 0;
    samples->count = 0;
    for (;;) {
        hone_status status = add_sample(trial, entry, samples);
        double latest = samples->ms[samples->count - 1];
        fastest = samples->count == 1 || latest < fastest ? latest : fastest;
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
    for (int i = 0; i < count; i++)
        samples[i].count = 0;
    for (int round = 0; !hone_has_enough_rounds(round, hone_seconds() - start); round++) {
        for (int turn = 0; status == HONE_OK && turn < count; turn++) {
            int i = (round + turn) % count;
            status = add_sample(trial, entries[i], &samples[i]);
        }
    }
    return status;
}

bool hone_beats(const struct hone_samples *challenger, const struct hone_samples *incumbent)
{
    struct hone_samples ratios = {challenger->count, {0}};
    int wins = 0;
    for (int i = 0; i < ratios.count; i++) {
        ratios.ms[i] = challenger->ms[i] / incumbent->ms[i];
        wins += ratios.ms[i] < 1;
    }
    return wins > 0 && wins >= WINNING_SHARE * ratios.count &&
           hone_median(ratios.ms, (size_t)ratios.count) < WINNING_RATIO;
}
