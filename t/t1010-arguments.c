/* Calls that are refused, and what their errors say. */
#include "harness.h"

#include <hone.h>
#include <pthread.h>

static struct fixture fixture;

struct matrix {
    cl_mem buffer;
    size_t offset, ld, stride;
};

struct call {
    const hone_precision *precision;
    hone_layout layout;
    hone_transpose transa, transb;
    size_t m, n, k, batch;
    const float *alpha, *beta;
    struct matrix a, b, c;
    cl_command_queue queue;
    cl_uint wait_count;
    const cl_event *wait_list;
};

static const float zero = 0, one = 1;

/* A refused call gives no event. */
static hone_status make(struct call call)
{
    cl_event event = (cl_event)&call;
    hone_status status = hone_gemm_strided_batched(
        fixture.handle, call.precision, call.layout, call.transa, call.transb, call.m, call.n, call.k,
        call.alpha, call.a.buffer, call.a.offset, call.a.ld, call.a.stride, call.b.buffer, call.b.offset,
        call.b.ld, call.b.stride, call.beta, call.c.buffer, call.c.offset, call.c.ld, call.c.stride,
        call.batch, call.queue, call.wait_count, call.wait_list, &event);
    EXPECT((status == HONE_OK) == (event != NULL));
    if (event)
        EXPECT(clWaitForEvents(1, &event) == CL_SUCCESS && clReleaseEvent(event) == CL_SUCCESS);
    return status;
}

/* Two dense matrices, in a buffer with nothing to spare. */
static struct matrix tight(hone_layout layout, hone_transpose transpose, size_t rows, size_t columns)
{
    bool by_columns = (layout == HONE_COLUMN_MAJOR) == (transpose == HONE_NO_TRANS);
    return (struct matrix){new_buffer(&fixture, 0, 2 * rows * columns * sizeof(float), NULL), 0,
                           by_columns ? rows : columns, rows * columns};
}

/* Runs a test from a legal call in each layout and pair of transpositions. */
static void from_each_legal_call(void (*test)(struct call legal))
{
    fixture = open_fixture(NULL, UNCACHED);
    for (int i = 0; i < 8; i++) {
        struct call call = {hone_precision_named("single"),
                            i & 1 ? HONE_ROW_MAJOR : HONE_COLUMN_MAJOR,
                            i & 2 ? HONE_TRANS : HONE_NO_TRANS,
                            i & 4 ? HONE_TRANS : HONE_NO_TRANS,
                            3,
                            5,
                            7,
                            2,
                            &one,
                            &one,
                            .queue = fixture.queue};
        call.a = tight(call.layout, call.transa, call.m, call.k);
        call.b = tight(call.layout, call.transb, call.k, call.n);
        call.c = tight(call.layout, HONE_NO_TRANS, call.m, call.n);
        test(call);
        clReleaseMemObject(call.a.buffer);
        clReleaseMemObject(call.b.buffer);
        clReleaseMemObject(call.c.buffer);
    }
    close_fixture(&fixture);
}

#define FAILS(change, status, argument, words)                                                               \
    do {                                                                                                     \
        struct call call = legal;                                                                            \
        change;                                                                                              \
        EXPECT_ERROR(fixture.handle, make(call), status, argument, words);                                   \
    } while (0)
#define REFUSED(change, argument, words) FAILS(change, HONE_INVALID_ARGUMENT, argument, words)
#define TOO_SMALL(change, argument, words) FAILS(change, HONE_BUFFER_TOO_SMALL, argument, words)

static void spoil_values(struct call legal)
{
    REFUSED(call.precision = NULL, "precision", "gemm");
    REFUSED(call.precision = (&(hone_precision){"quadruple", 16, 16, 16}), "precision", "gemm");
    REFUSED(call.layout = (hone_layout)0, "layout", "from 101 to 102");
    REFUSED(call.transa = (hone_transpose)114, "transa", "from 111 to 113");
    REFUSED(call.transb = (hone_transpose)'N', "transb", "is 78");
    REFUSED(call.m = SIZE_MAX, "m", "is -1");
    REFUSED(call.n = SIZE_MAX / 2, "n", "at most");
    REFUSED(call.k = SIZE_MAX, "k", "at least 0");
    REFUSED(call.batch = SIZE_MAX, "batch", "at least 0");
    REFUSED(call.alpha = NULL, "alpha", "NULL");
    REFUSED(call.beta = NULL, "beta", "NULL");
    REFUSED(call.a.ld--, "lda", "at least");
    REFUSED(call.b.ld--, "ldb", "at least");
    REFUSED(call.c.ld--, "ldc", "at least");
    REFUSED((call.m = call.n = 0, call.c.ld = 0), "ldc", "at least 1");
    REFUSED(call.a.offset = SIZE_MAX, "A_offset", "at least 0");
    REFUSED(call.b.offset = SIZE_MAX / 4 + 1, "B_offset", "at most");
    REFUSED(call.c.offset = SIZE_MAX, "C_offset", "at least 0");
    REFUSED(call.a.stride = SIZE_MAX, "A_stride", "at least 0");
    REFUSED(call.b.stride = SIZE_MAX, "B_stride", "at least 0");
}

static void bad_values(void)
{
    from_each_legal_call(spoil_values);
}

static void spoil_objects(struct call legal)
{
    struct fixture other = open_fixture(fixture.device, UNCACHED);
    cl_mem foreign = new_buffer(&other, 0, 4096, NULL);
    cl_mem read_only = new_buffer(&fixture, CL_MEM_READ_ONLY, 4096, NULL),
           write_only = new_buffer(&fixture, CL_MEM_WRITE_ONLY, 4096, NULL);
    cl_event events[] = {clCreateUserEvent(fixture.context, NULL), NULL,
                         clCreateUserEvent(other.context, NULL)};
    REFUSED(call.a.buffer = NULL, "A", "not a buffer");
    REFUSED(call.b.buffer = foreign, "B", "of the handle's context");
    REFUSED(call.c.buffer = NULL, "C", "not a buffer");
    REFUSED(call.c.buffer = read_only, "C", "CL_MEM_READ_ONLY");
    REFUSED(call.a.buffer = write_only, "A", "CL_MEM_WRITE_ONLY");
    REFUSED((call.c.buffer = write_only, call.beta = &one), "C", "CL_MEM_WRITE_ONLY");
    struct call overwriting = legal;
    overwriting.c.buffer = write_only;
    overwriting.beta = &zero;
    EXPECT_OK(fixture.handle, make(overwriting));
    REFUSED(call.queue = NULL, "queue", "not a queue");
    REFUSED(call.queue = other.queue, "queue", "of the handle's context");
    REFUSED(call.wait_count = 1, "wait_list", "index 0");
    REFUSED((call.wait_count = 2, call.wait_list = events), "wait_list", "index 1");
    REFUSED((call.wait_count = 1, call.wait_list = events + 2), "wait_list", "of the handle's context");
    clReleaseEvent(events[0]);
    clReleaseEvent(events[2]);
    clReleaseMemObject(foreign);
    clReleaseMemObject(read_only);
    clReleaseMemObject(write_only);
    close_fixture(&other);
}

static void bad_objects(void)
{
    from_each_legal_call(spoil_objects);
}

static void outgrow_buffers(struct call legal)
{
    TOO_SMALL(call.a.offset++, "A", "holds 168 bytes, but this call needs 172");
    TOO_SMALL(call.b.offset++, "B", "holds 280 bytes, but this call needs 284");
    TOO_SMALL(call.c.offset++, "C", "holds 120 bytes, but this call needs 124");
    TOO_SMALL(call.a.ld++, "A", "needs");
    TOO_SMALL(call.b.stride++, "B", "needs 284");
    TOO_SMALL((call.batch++, call.a.stride = call.b.stride = 0), "C", "needs 180");
    TOO_SMALL((call.c.offset++, call.beta = &zero), "C", "needs 124");
    if (sizeof(size_t) == 8)
        TOO_SMALL(
            (call.batch = call.c.stride = (size_t)(UINT64_C(1) << 32), call.a.stride = call.b.stride = 0),
            "C", "needs");
}

static void short_buffers(void)
{
    from_each_legal_call(outgrow_buffers);
}

static void overlap_batches(struct call legal)
{
    REFUSED(call.c.stride = 0, "C_stride", "batches of C overlap");
    REFUSED(call.c.stride--, "C_stride", "batches of C overlap");
    REFUSED(call.c.stride = call.c.ld, "C_stride", "batches of C overlap");
    REFUSED((call.c.stride = call.c.ld, call.c.ld = 2 * call.c.ld - 1), "C_stride", "batches of C overlap");
}

static void overlapping_batches(void)
{
    from_each_legal_call(overlap_batches);
}

static void omit_buffers(struct call call)
{
    call.a.buffer = call.b.buffer = NULL;
    call.alpha = &zero;
    EXPECT_OK(fixture.handle, make(call));
    call.beta = &zero;
    if (call.transa == HONE_NO_TRANS && call.transb == HONE_NO_TRANS)
        EXPECT_OK(fixture.handle, make(call));
    call.alpha = &one;
    call.c.buffer = NULL;
    call.m = 0;
    EXPECT_OK(fixture.handle, make(call));
}

static void needless_buffers(void)
{
    from_each_legal_call(omit_buffers);
}

static void bad_problems(void)
{
    static const char *const problems[][2] = {
        {"q=4", "'q=4'"},
        {"m=-4", "'m=-4'"},
        {"m=1.5", "'m=1.5'"},
        {"m", "'m'"},
        {"=4", "'=4'"},
        {"m=99999999999999999999", "sets no size"},
        {"m=4,n=4,m=5", "sets m twice"},
        {"transa=X", "a value that xgemm lacks"},
    };
    fixture = open_fixture(NULL, UNCACHED);
    for (size_t i = 0; i < COUNT(problems); i++)
        EXPECT_ERROR(fixture.handle, hone_prepare(fixture.handle, hone_xgemm_table("single"), problems[i][0]),
                     HONE_INVALID_ARGUMENT, "problem", problems[i][1]);
    EXPECT_OK(fixture.handle,
              hone_prepare(fixture.handle, hone_xgemm_table("single"), " m = 0;\tn=3,, transa = t\r\n"));
    EXPECT_ERROR(fixture.handle, hone_prepare(fixture.handle, hone_xgemm_table("quadruple"), NULL),
                 HONE_INVALID_ARGUMENT, "table", "NULL");
    close_fixture(&fixture);
}

static void no_handle(void)
{
    EXPECT_ERROR(NULL, make((struct call){0}), HONE_INVALID_ARGUMENT, "handle", "NULL");
    EXPECT(hone_prepare(NULL, hone_xgemm_table("single"), "") == HONE_INVALID_ARGUMENT);
    EXPECT(hone_search(NULL, hone_xgemm_table("single"), "", HONE_RANDOM, 1, NULL, NULL) ==
           HONE_INVALID_ARGUMENT);
    hone_close(NULL);
    EXPECT(!hone_precision_named(NULL) && !hone_precision_named("quadruple") && !hone_xgemm_table(NULL));
    EXPECT(hone_precision_named("complex-double")->input_bytes == 16 &&
           hone_precision_named("int8")->output_bytes == 4);
    for (int status = HONE_OK; status <= HONE_CANNOT_SAVE + 1; status++)
        EXPECT((strcmp(hone_status_text((hone_status)status), "unknown status") == 0) ==
               (status > HONE_CANNOT_SAVE));
}

static pthread_barrier_t all_have_failed;

static void fail_in_own_way(int number)
{
    static const char *const problems[] = {"first=1", "second=1", "third=1"};
    EXPECT(hone_last_error(fixture.handle)->status == HONE_OK);
    hone_status status = hone_prepare(fixture.handle, hone_xgemm_table("single"), problems[number]);
    pthread_barrier_wait(&all_have_failed);
    EXPECT_OK(fixture.handle, hone_prepare(fixture.handle, hone_xgemm_table("single"), "m=0"));
    EXPECT_ERROR(fixture.handle, status, HONE_INVALID_ARGUMENT, "problem", problems[number]);
}

static void errors_by_thread(void)
{
    fixture = open_fixture(NULL, UNCACHED);
    hone_status status = hone_prepare(fixture.handle, NULL, "");
    pthread_barrier_init(&all_have_failed, NULL, 3);
    in_threads(3, fail_in_own_way);
    EXPECT_ERROR(fixture.handle, status, HONE_INVALID_ARGUMENT, "table", "NULL");
    close_fixture(&fixture);
}

int main(void)
{
    check("a bad value is named as the caller knows it, in both layouts", bad_values);
    check("so is a bad buffer, queue or event", bad_objects);
    check("a buffer that is one element short is refused", short_buffers);
    check("batches of C that overlap are refused", overlapping_batches);
    check("a buffer that the call does not touch may be NULL", needless_buffers);
    check("a problem may be typed loosely, and a wrong one is quoted", bad_problems);
    check("NULL for a handle or a name is harmless", no_handle);
    check("each thread has its own last error, which success leaves alone", errors_by_thread);
    return finish();
}
