/* When programs are built: ahead of the calls, and without holding up other threads. */
#include "chain.h"
#include "spy.h"

#include <hone.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

static struct fixture fixture;
static const hone_table *table;

static hone_status call_chain(size_t n, size_t rounds)
{
    cl_mem buffer = (cl_mem)fixture.context;
    return tuned_schain(fixture.handle, n, rounds, buffer, 0, 1, buffer, 0, 1, fixture.queue, 0, NULL, NULL);
}

static void one_problem(void)
{
    fixture = open_spy(&SOME_GPU, UNCACHED);
    EXPECT_OK(fixture.handle, hone_prepare(fixture.handle, tuned_chain_table("single"), "n=100"));
    EXPECT(spy.compiled == 2 && spy.launches == 0 && spy.buffers == 0);
    EXPECT_OK(fixture.handle, call_chain(100, 3));
    EXPECT(spy.compiled == 2);
    close_spy(&fixture);
}

static void call_without_callee(int thread)
{
    (void)thread;
    EXPECT_OK(fixture.handle, call_chain(100, 0));
}

static void call_in_other_thread(void)
{
    in_threads(1, call_without_callee);
    EXPECT(spy.buffers == 2 && spy.launches == 2 + 1 + 2);
}

/* The callee is built in the middle of a plan, whose scratch memory the other thread must leave alone. */
static void others_go_on(void)
{
    alarm(60);
    fixture = open_spy(&SOME_GPU, UNCACHED);
    call_without_callee(0);
    EXPECT(spy.compiled == 1 && spy.buffers == 1 && spy.launches == 2);
    spy.while_building = call_in_other_thread;
    EXPECT_OK(fixture.handle, call_chain(100, 1));
    EXPECT(spy.compiled == 2 && spy.launches == 2 + 2 + 5);
    close_spy(&fixture);
}

static pthread_t latecomer;

static void *prepare_same(void *unused)
{
    EXPECT_OK(fixture.handle, hone_prepare(fixture.handle, table, ""));
    return unused;
}

static void start_latecomer(void)
{
    EXPECT(pthread_create(&latecomer, NULL, prepare_same, NULL) == 0);
    usleep(50000);
}

static void built_once(void)
{
    alarm(60);
    fixture = open_spy(&SOME_GPU, UNCACHED);
    table = sketch_table(NULL, 0);
    spy.while_building = start_latecomer;
    prepare_same(NULL);
    EXPECT(pthread_join(latecomer, NULL) == 0);
    EXPECT(spy.compiled == 1);
    close_spy(&fixture);
}

/* A seeded product and solve, at any offsets and leading dimensions. */
static void call_at_random(uint64_t *seed)
{
    cl_mem buffer = (cl_mem)fixture.context;
    size_t m = (size_t)1 << draw(seed, 0, 12), n = draw(seed, 1, (size_t)1 << draw(seed, 0, 12)),
           k = (size_t)1 << draw(seed, 0, 12), offset = draw(seed, 0, 1), ld = 4096 + draw(seed, 0, 1);
    EXPECT_OK(fixture.handle,
              hone_sgemm(fixture.handle, HONE_COLUMN_MAJOR, HONE_NO_TRANS, HONE_TRANS, m, n, k, 1, buffer,
                         offset, ld, buffer, 0, 4096 + draw(seed, 0, 1), (float)draw(seed, 0, 2), buffer, 0,
                         4096, fixture.queue, 0, NULL, NULL));
}

static void call_many(void)
{
    uint64_t seed = 1;
    for (int i = 0; i < 40; i++)
        call_at_random(&seed);
}

static const struct null_device H100 = {"NVIDIA H100 80GB HBM3", "NVIDIA Corporation", CL_DEVICE_TYPE_GPU,
                                        90};

static void whole_routine(void)
{
    fixture = open_spy(&H100, UNCACHED);
    EXPECT_OK(fixture.handle,
              hone_prepare_all(fixture.handle, hone_xgemm_table("single"), "transa=n,transb=T"));
    const int prepared = spy.compiled;
    EXPECT(prepared > 2 && spy.launches == 0 && spy.buffers == 0);
    call_many();
    EXPECT(spy.compiled == prepared);
    EXPECT_OK(fixture.handle, hone_prepare_all(fixture.handle, hone_xgemm_table("single"), NULL));
    EXPECT(spy.compiled > prepared);
    EXPECT_ERROR(fixture.handle, hone_prepare_all(fixture.handle, hone_xgemm_table("single"), "side=L"),
                 HONE_INVALID_ARGUMENT, "problem", "sets no size or mode");
    close_spy(&fixture);
}

static void unfit_variants(void)
{
    const struct sketch rows[] = {
        {.label = "unbuildable"},
        {.label = "unfit", .plan = "(plan (needs (need \"more\" (< device.units 0))) (steps))"},
        {.label = "for some", .plan = "(plan (needs (need \"more\" (< 9999 n))) (steps))"},
    };
    fixture = open_spy(&SOME_GPU, UNCACHED);
    EXPECT_OK(fixture.handle, hone_prepare_all(fixture.handle, sketch_table(rows, COUNT(rows)), NULL));
    EXPECT(spy.compiled == 3);
    close_spy(&fixture);

    spy.extensions = "";
    fixture = open_spy(&SOME_GPU, UNCACHED);
    EXPECT_ERROR(fixture.handle, hone_prepare_all(fixture.handle, hone_xaxpy_table("double"), NULL),
                 HONE_UNSUPPORTED, "", "xaxpy in double needs cl_khr_fp64");
    close_spy(&fixture);
}

static void recorded_trace(void)
{
    setenv("HONE_TRACE", "trace", 1);
    fixture = open_spy(&H100, UNCACHED);
    call_many();
    const int needed = spy.compiled;
    EXPECT_OK(fixture.handle, call_chain(100, 1));
    close_spy(&fixture);

    unsetenv("HONE_TRACE");
    fixture = open_spy(&H100, UNCACHED);
    EXPECT_OK(fixture.handle, hone_prepare_trace(fixture.handle, "trace", hone_table_named));
    EXPECT(spy.compiled == needed && spy.launches == 0);
    call_many();
    EXPECT(spy.compiled == needed);
    close_spy(&fixture);
}

static hone_status prepare_text(const char *text)
{
    FILE *file = fopen("trace", "wb");
    EXPECT(file && fputs(text, file) >= 0 && fclose(file) == 0);
    return hone_prepare_trace(fixture.handle, "trace", hone_table_named);
}

static void odd_traces(void)
{
    static const char *const bad[][2] = {
        {"# hone trace 3\n", "trace:1: a newer Hone"},
        {"# hone trace 2\n\nxaxpy single\n", "trace:3: expected a kernel"},
        {"xaxpy single q=1\n", "trace:1: problem has 'q=1'"},
        {"xaxpy single n=1 | n=2\n", "trace:1: problem has 'n=2', which places no argument"},
        {"xaxpy single n=1 | alpha=one\n", "'alpha=one'"},
    };
    fixture = open_spy(&SOME_GPU, UNCACHED);
    for (size_t i = 0; i < COUNT(bad); i++)
        EXPECT_ERROR(fixture.handle, prepare_text(bad[i][0]), HONE_INVALID_ARGUMENT, "", bad[i][1]);
    EXPECT_ERROR(fixture.handle, hone_prepare_trace(fixture.handle, "none", hone_table_named),
                 HONE_INVALID_ARGUMENT, "path", "no file");
    EXPECT_OK(fixture.handle, prepare_text(""));
    EXPECT_OK(fixture.handle, prepare_text("sizeless single  \nsizeless single   | alpha=1\n"));
    EXPECT(spy.compiled == 0);
    EXPECT_OK(fixture.handle, prepare_text("# hone trace 1\r\n\r\nxaxpy single n=9 \r\nxdot single n="));
    EXPECT(spy.compiled == 1);
    close_spy(&fixture);
}

static void stored_traces(void)
{
    for (int version = 1; version <= 2; version++) {
        char path[4096];
        snprintf(path, sizeof path, "%s/t/fixtures/version-%d/trace", getenv("top_srcdir"), version);
        fixture = open_spy(&SOME_GPU, UNCACHED);
        EXPECT_OK(fixture.handle, hone_prepare_trace(fixture.handle, path, hone_table_named));
        EXPECT(spy.compiled > 0);
        close_spy(&fixture);
    }
}

int main(void)
{
    check("other threads use the handle while one compiles", others_go_on);
    check("two threads that want one program build it once", built_once);
    check("hone_prepare builds a plan and its callees, and runs nothing", one_problem);
    check("after hone_prepare_all, no call in those modes compiles", whole_routine);
    check("it builds nothing that the device cannot run, and says if nothing is left", unfit_variants);
    check("hone_prepare_trace builds just what the traced calls did", recorded_trace);
    check("it gives the line of a fault in a trace, and ignores line ends and a last line cut short",
          odd_traces);
    check("it reads each version of a trace", stored_traces);
    return finish();
}
