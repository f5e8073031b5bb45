#include "device_clock.h"
#include "base/os.h"
#include "core/run_plan.h"
#include "measure/timing.h"

/* The clock is fine enough for a few calls, and each one lengthens the wait. */
enum { MOST_CALLS = 16, FEWEST_ROUNDS = 1 << 12, MOST_ROUNDS = 1 << 24 };

/* Some drivers count in other units than nanoseconds, or not at all. A wait of TEST_SECONDS or more must have
 * this share of its time by the host's clock. */
static const double TEST_SECONDS = 1e-3, MOST_TEST_SECONDS = 0.2, LEAST_SHARE = 0.7, MOST_SHARE = 1.05;
/* The wait allows for this many times the quickest launch, for each call. */
static const double SLOWER_HOST = 3;

static const char *const SOURCE = "kernel void hone_wait(global uint *word, const uint rounds)\n"
                                  "{\n"
                                  "    uint value = rounds;\n"
                                  "    for (uint i = 0; i < rounds; i++)\n"
                                  "        value = value * value + 1;\n"
                                  "    *word = value;\n"
                                  "}\n";

struct reading {
    double waited, elapsed; /* the wait, and the time from its end */
};

void build_device_clock(struct device_clock *clock, cl_context context, cl_device_id device)
{
    if (clock->state != UNBUILT)
        return;
    const char *source = SOURCE;
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    if (program && clBuildProgram(program, 1, &device, "", NULL, NULL) == CL_SUCCESS)
        clock->wait = clCreateKernel(program, "hone_wait", NULL);
    if (program)
        clReleaseProgram(program);
    clock->word = clCreateBuffer(context, CL_MEM_WRITE_ONLY, sizeof(cl_uint), NULL, NULL);
    bool is_ready = clock->wait && clock->word &&
                    clSetKernelArg(clock->wait, 0, sizeof(cl_mem), &clock->word) == CL_SUCCESS;
    clock->state = is_ready ? BUILT : UNUSABLE;
}

static cl_int enqueue_wait(const struct device_clock *clock, cl_command_queue queue, double rounds,
                           cl_event *event)
{
    const cl_uint count = rounds < MOST_ROUNDS ? (cl_uint)rounds : MOST_ROUNDS;
    const size_t one = 1;
    cl_int code = clSetKernelArg(clock->wait, 1, sizeof count, &count);
    return code == CL_SUCCESS
               ? clEnqueueNDRangeKernel(queue, clock->wait, 1, NULL, &one, &one, 0, NULL, event)
               : code;
}

/* Waits for the queue, and releases `start`. The clock stops at the end of a second kernel, as only the end
 * of a kernel is sure to come after all that was queued before it. */
static cl_int stop(const struct device_clock *clock, cl_command_queue queue, cl_event start,
                   struct reading *reading)
{
    cl_event last = NULL;
    cl_ulong wait_start = 0, wait_end = 0, last_start = 0, last_end = 0;
    cl_int code = enqueue_wait(clock, queue, 0, &last);
    const cl_int finished = clFinish(queue);
    code = code == CL_SUCCESS ? finished : code;
    if (code == CL_SUCCESS)
        code = hone_times_of(start, &wait_start, &wait_end);
    if (code == CL_SUCCESS)
        code = hone_times_of(last, &last_start, &last_end);
    *reading = (struct reading){1e-9 * (double)(wait_end - wait_start), 1e-9 * (double)(last_end - wait_end)};
    clReleaseEvent(start);
    if (last)
        clReleaseEvent(last);
    return code;
}

static bool calibrate(struct device_clock *clock, cl_command_queue queue)
{
    for (int rounds = FEWEST_ROUNDS; rounds <= MOST_ROUNDS; rounds *= 2) {
        cl_event start;
        struct reading reading;
        const double started = hone_seconds();
        if (enqueue_wait(clock, queue, rounds, &start) != CL_SUCCESS)
            return false;
        clock->launch_seconds = hone_seconds() - started;
        if (stop(clock, queue, start, &reading) != CL_SUCCESS)
            return false;
        const double seconds = hone_seconds() - started, share = reading.waited / seconds;
        clock->round_seconds = reading.waited / rounds;
        clock->empty_seconds = reading.elapsed;
        if (seconds >= TEST_SECONDS && share >= LEAST_SHARE && share <= MOST_SHARE)
            return true;
        if (seconds > MOST_TEST_SECONDS && rounds > FEWEST_ROUNDS) /* the first launch may compile */
            return false;
    }
    return false;
}

/* Every call costs the host one launch, but a variant with more must not seem faster than programs find it.
 */
static hone_status time_calls(struct hone_trial *trial, struct hone_entry *entry, int calls, double *seconds)
{
    struct device_clock *clock = trial->timer.context;
    const double rounds = SLOWER_HOST * clock->launch_seconds * (calls + 1) / clock->round_seconds;
    cl_event start;
    cl_int code = enqueue_wait(clock, trial->profiling_queue, rounds, &start);
    if (code != CL_SUCCESS)
        return hone_opencl(trial->handle, code, "run a kernel");
    double launches = 0;
    const double started = hone_seconds();
    const hone_status status = hone_enqueue_calls(trial, entry, trial->profiling_queue, calls, &launches);
    const double enqueuing = hone_seconds() - started;
    if (enqueuing < launches * clock->launch_seconds)
        clock->launch_seconds = enqueuing / launches;
    struct reading reading;
    code = stop(clock, trial->profiling_queue, start, &reading);
    const double on_host = launches > calls ? launches * clock->launch_seconds : 0;
    const double on_device = reading.elapsed > 2 * clock->empty_seconds
                                 ? reading.elapsed - clock->empty_seconds
                                 : reading.elapsed / 2;
    *seconds = on_device > on_host ? on_device : on_host;
    return status == HONE_OK ? hone_opencl(trial->handle, code, "run a kernel") : status;
}

void use_device_clock(struct device_clock *clock, struct hone_trial *trial)
{
    if (clock->state == BUILT)
        clock->state = calibrate(clock, trial->profiling_queue) ? TRUSTED : UNUSABLE;
    if (clock->state == TRUSTED)
        trial->timer = (struct hone_timer){time_calls, clock, MOST_CALLS};
}

void release_device_clock(struct device_clock *clock)
{
    if (clock->wait)
        clReleaseKernel(clock->wait);
    if (clock->word)
        clReleaseMemObject(clock->word);
}
