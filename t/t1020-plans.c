/* Plans of many steps: their order, their events and their scratch memory. With --small, on a simulator. */
#include "chain.h"
#include "spy.h"

#include <unistd.h>

static struct fixture fixture;
static size_t longest = 20000;

/* One call of fixtures/chain.lua, with x read backwards. */
struct job {
    size_t n, rounds, first;
    cl_mem x, y;
    cl_event done;
};

static struct job new_job(size_t n, size_t rounds, size_t first)
{
    float *values = malloc((n + 1) * sizeof *values);
    EXPECT(values);
    for (size_t i = 0; i <= n; i++)
        values[i] = (float)(first + i);
    struct job job = {n,
                      rounds,
                      first,
                      new_buffer(&fixture, CL_MEM_COPY_HOST_PTR, (n + 1) * sizeof *values, values),
                      new_buffer(&fixture, CL_MEM_COPY_HOST_PTR, (n + 1) * sizeof *values, values),
                      NULL};
    free(values);
    return job;
}

static void start(struct job *job, cl_command_queue queue, cl_uint wait_count, const cl_event *wait_list)
{
    EXPECT_OK(fixture.handle, tuned_schain(fixture.handle, job->n, job->rounds, job->x, 1, -1, job->y, 0, 1,
                                           queue, wait_count, wait_list, &job->done));
    EXPECT_CL(clFlush(queue));
}

/* Nothing but the call's event orders the reading after it. */
static void expect_done(struct job *job, int calls)
{
    cl_command_queue reader = new_queue(&fixture, 0);
    float *y = malloc((job->n + 1) * sizeof *y);
    EXPECT(y);
    EXPECT_CL(clWaitForEvents(1, &job->done));
    EXPECT_CL(clEnqueueReadBuffer(reader, job->y, CL_TRUE, 0, (job->n + 1) * sizeof *y, y, 0, NULL, NULL));
    for (size_t i = 0; i <= job->n; i++) {
        size_t t = job->first + (job->rounds % 2 ? i + 1 : job->n - i);
        for (size_t round = 0; round < job->rounds; round++)
            t = 2 * (t + 1) + round;
        size_t expected = job->first + i + (i < job->n ? (size_t)calls * t : 0);
        EXPECT_THAT(y[i] == (float)expected, "y[%zu] of %zu is %g, not %zu", i, job->n, y[i], expected);
    }
    free(y);
    clReleaseCommandQueue(reader);
    clReleaseEvent(job->done);
    clReleaseMemObject(job->x);
    clReleaseMemObject(job->y);
}

static bool is_complete(cl_event event)
{
    cl_int state = CL_QUEUED;
    EXPECT_CL(clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL));
    return state == CL_COMPLETE;
}

static void open_gate(cl_event gate)
{
    EXPECT_CL(clSetUserEventStatus(gate, CL_COMPLETE));
    clReleaseEvent(gate);
}

static void on_both_kinds_of_queue(void (*test)(cl_command_queue queue))
{
    fixture = open_fixture(NULL, UNCACHED);
    test(fixture.queue);
    cl_command_queue queue = new_queue(&fixture, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    test(queue);
    clReleaseCommandQueue(queue);
    close_fixture(&fixture);
}

static void run_many(cl_command_queue queue)
{
    struct job jobs[12];
    uint64_t seed = 1;
    for (size_t i = 0; i < COUNT(jobs); i++) {
        jobs[i] = new_job(draw(&seed, 1, longest), i % 4, 100 * i);
        start(&jobs[i], queue, 0, NULL);
    }
    for (size_t i = 0; i < COUNT(jobs); i++)
        expect_done(&jobs[i], 1);
}

static void steps_in_order(void)
{
    on_both_kinds_of_queue(run_many);
}

/* A call that waited for the device would never return here. */
static void run_behind_gates(cl_command_queue queue)
{
    for (size_t n = 0; n <= 100; n += 100) {
        cl_event gates[] = {clCreateUserEvent(fixture.context, NULL),
                            clCreateUserEvent(fixture.context, NULL)};
        struct job job = new_job(n, 2, 0);
        start(&job, queue, 2, gates);
        /* The list that a call waits for may be where it puts its event. */
        cl_event first = job.done;
        start(&job, queue, 1, &job.done);
        open_gate(gates[0]);
        usleep(50000);
        EXPECT(!is_complete(first) && !is_complete(job.done));
        open_gate(gates[1]);
        expect_done(&job, 2);
        clReleaseEvent(first);
    }
}

static void wait_lists(void)
{
    on_both_kinds_of_queue(run_behind_gates);
}

static void overtake(cl_command_queue queue)
{
    cl_command_queue other = queue == fixture.queue ? new_queue(&fixture, 0) : queue;
    cl_event gate = clCreateUserEvent(fixture.context, NULL);
    struct job held = new_job(500, 3, 0), passing = new_job(500, 3, 1000);
    start(&held, queue, 1, &gate);
    start(&passing, other, 0, NULL);
    expect_done(&passing, 1);
    EXPECT(!is_complete(held.done));
    open_gate(gate);
    expect_done(&held, 1);
    if (other != queue)
        clReleaseCommandQueue(other);
}

static void no_false_dependency(void)
{
    on_both_kinds_of_queue(overtake);
}

/* So many calls are pending that some must share scratch memory. Each waits for one of two gates or for
 * neither, some of them through an earlier call. Those behind a gate that has opened finish while the others
 * are shut. */
static void crowded_queue(void)
{
    enum { JOBS = 90, FREE = 2 };
    fixture = open_fixture(NULL, UNCACHED);
    cl_command_queue queue = new_queue(&fixture, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    cl_event gates[] = {clCreateUserEvent(fixture.context, NULL), clCreateUserEvent(fixture.context, NULL)};
    cl_event start_of_all = clCreateUserEvent(fixture.context, NULL);
    struct job jobs[JOBS] = {new_job(300, 2, 0)};
    size_t gate_of[JOBS];
    uint64_t seed = 1;
    start(jobs, queue, 0, NULL);
    expect_done(jobs, 1);
    for (size_t i = 0; i < JOBS; i++) {
        bool follows = i > 0 && draw(&seed, 0, 3) == 0;
        size_t earlier = follows ? draw(&seed, 0, i - 1) : 0;
        gate_of[i] = follows ? gate_of[earlier] : draw(&seed, 0, FREE);
        jobs[i] = new_job(300, 2, 100 * i);
        cl_event waits[] = {start_of_all, follows ? jobs[earlier].done : gates[gate_of[i] % 2]};
        start(&jobs[i], queue, follows || gate_of[i] != FREE ? 2 : 1, waits);
    }
    for (size_t gate = FREE + 1; gate-- > 0;) {
        open_gate(gate == FREE ? start_of_all : gates[gate]);
        for (size_t i = 0; i < JOBS; i++)
            if (gate_of[i] == gate)
                expect_done(&jobs[i], 1);
    }
    clReleaseCommandQueue(queue);
    close_fixture(&fixture);
}

static void closing_early(void)
{
    fixture = open_fixture(NULL, UNCACHED);
    cl_event gate = clCreateUserEvent(fixture.context, NULL);
    struct job job = new_job(100, 3, 0);
    start(&job, fixture.queue, 1, &gate);
    hone_close(fixture.handle);
    fixture.handle = NULL;
    open_gate(gate);
    expect_done(&job, 1);
    close_fixture(&fixture);
}

/* Four threads share a queue, and the others have their own. */
static void run_in_thread(int number)
{
    cl_command_queue queue =
        number < 4 ? fixture.queue
                   : new_queue(&fixture, number % 2 ? CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE : 0);
    for (int round = 0; round < (is_thorough() ? 10 : 1); round++)
        run_many(queue);
    if (queue != fixture.queue)
        clReleaseCommandQueue(queue);
}

/* PoCL 3.1 can abort if a kernel's grid grows while its launches overlap, so every size runs alone first. */
static void threads(void)
{
    fixture = open_fixture(NULL, UNCACHED);
    run_many(fixture.queue);
    in_threads(16, run_in_thread);
    close_fixture(&fixture);
}

static hone_status call_on_spy(cl_command_queue queue, size_t n, ptrdiff_t incy)
{
    cl_mem buffer = (cl_mem)fixture.context;
    return tuned_schain(fixture.handle, n, 3, buffer, 0, 1, buffer, 0, incy, queue, 0, NULL, NULL);
}

static void scratch_is_reused(void)
{
    fixture = open_spy(&SOME_GPU, UNCACHED);
    spy.busy = true;
    for (size_t n = 100; n > 90; n--)
        EXPECT_OK(fixture.handle, call_on_spy(fixture.queue, n, 1));
    EXPECT(spy.buffers == 2 && spy.launches == 10 * (2 + 3 * 3));
    EXPECT_OK(fixture.handle, call_on_spy(second_queue(), 100, 1));
    EXPECT(spy.buffers == 4);
    spy.busy = false;
    int alive = 0;
    for (size_t n = 101; n < 200; n++) {
        EXPECT_OK(fixture.handle, call_on_spy(fixture.queue, n, 1));
        EXPECT(n == 101 || spy.alive == alive);
        alive = spy.alive;
    }
    int buffers = spy.buffers;
    EXPECT_OK(fixture.handle, call_on_spy(second_queue(), 199, 1));
    EXPECT(spy.buffers == buffers);
    close_spy(&fixture);
}

static void queues_take_turns(void)
{
    fixture = open_spy(&SOME_GPU, UNCACHED);
    spy.busy = true;
    for (int call = 0; call < 10; call++)
        EXPECT_OK(fixture.handle, call_on_spy(call % 2 ? second_queue() : fixture.queue, 100, 1));
    EXPECT(spy.buffers == 4);
    int events = spy.events;
    EXPECT_OK(fixture.handle, call_on_spy(fixture.queue, 100, 1));
    EXPECT_OK(fixture.handle, call_on_spy(second_queue(), 100, 1));
    EXPECT(spy.events == events);
    close_spy(&fixture);
}

/* Replaces a chain's event with that of its next call. With n = 0, a call has nothing to do. */
static void extend_chain(cl_event *chain, size_t n)
{
    cl_mem buffer = (cl_mem)fixture.context;
    cl_event earlier = *chain;
    EXPECT_OK(fixture.handle, tuned_schain(fixture.handle, n, 3, buffer, 0, 1, buffer, 0, 1, fixture.queue,
                                           earlier != NULL, &earlier, chain));
    if (earlier)
        clReleaseEvent(earlier);
}

static void chains_keep_their_scratch(void)
{
    fixture = open_spy(&SOME_GPU, UNCACHED);
    spy.busy = spy.out_of_order = true;
    cl_event chains[3] = {NULL};
    for (size_t call = 0; call < 150; call++) {
        extend_chain(&chains[call % 3], 100);
        if (call % 2)
            extend_chain(&chains[call % 3], 0);
    }
    EXPECT_THAT(spy.buffers == 3 * 2, "%d buffers", spy.buffers);
    for (size_t i = 0; i < COUNT(chains); i++)
        clReleaseEvent(chains[i]);
    close_spy(&fixture);
}

static void independent_calls_share_scratch(void)
{
    fixture = open_spy(&SOME_GPU, UNCACHED);
    spy.busy = spy.out_of_order = true;
    for (int call = 0; call < 150; call++)
        EXPECT_OK(fixture.handle, call_on_spy(fixture.queue, 100, 1));
    EXPECT_THAT(spy.buffers > 2 && spy.buffers <= 10, "%d buffers", spy.buffers);
    close_spy(&fixture);
}

static void bad_increments(void)
{
    fixture = open_spy(&SOME_GPU, UNCACHED);
    EXPECT_ERROR(fixture.handle, call_on_spy(fixture.queue, 2, 0), HONE_INVALID_ARGUMENT, "incy",
                 "must not be 0");
    EXPECT_ERROR(fixture.handle, call_on_spy(fixture.queue, 2, -(1 << 28)), HONE_BUFFER_TOO_SMALL, "y",
                 "needs");
    if (sizeof(ptrdiff_t) == 8)
        EXPECT_ERROR(fixture.handle, call_on_spy(fixture.queue, 1, (ptrdiff_t)(INT64_C(1) << 32)),
                     HONE_UNSUPPORTED, "", "below 2^31");
    close_spy(&fixture);
}

int main(int argc, char **argv)
{
    bool small = argc > 1 && strcmp(argv[1], "--small") == 0;
    longest = small ? 30 : longest;
    check("launches, calls and loops run in order, and the event marks their end", steps_in_order);
    if (small)
        return finish();
    check("a call, even an empty one, waits for its list, and the host does not", wait_lists);
    check("a call that is held up does not hold up another through scratch memory", no_false_dependency);
    check("calls that share scratch memory on a crowded queue neither clash nor deadlock", crowded_queue);
    check("a call completes after its handle is closed", closing_early);
    check("sixteen threads share a handle", threads);
    check("scratch memory is reused where that is safe, and outgrown blocks are freed", scratch_is_reused);
    check("in-order queues keep their own scratch memory, and need no events for it", queues_take_turns);
    check("out of order, a chain of calls reuses its scratch memory", chains_keep_their_scratch);
    check("out of order, independent calls have a bounded amount between them",
          independent_calls_share_scratch);
    check("an increment of 0, or one beyond the buffer or beyond int, is refused", bad_increments);
    return finish();
}
