/* The memory-bound routines, through their typed entry points. Each is checked as the GEMM that it equals.
 * With
 * --small, only what a simulator can finish. */
#include "product.h"

#include <hone.h>

static bool small;

#define CALL(prefix, name, ...)                                                                              \
    hone_##prefix##name(fixture->handle, __VA_ARGS__, fixture->queue, 0, NULL, NULL)
#define IN_REAL(name, ARGUMENTS)                                                                             \
    (p->precision == SINGLE     ? CALL(s, name, ARGUMENTS(s))                                                \
     : p->precision == DOUBLE   ? CALL(d, name, ARGUMENTS(d))                                                \
     : p->precision == INT8     ? CALL(i8, name, ARGUMENTS(i8))                                              \
     : p->precision == BFLOAT16 ? CALL(b, name, ARGUMENTS(b))                                                \
                                : CALL(h, name, ARGUMENTS(h)))
#define IN_COMPLEX(name, ARGUMENTS)                                                                          \
    (p->precision == COMPLEX_SINGLE ? CALL(c, name, ARGUMENTS(c)) : CALL(z, name, ARGUMENTS(z)))
#define IN_ANY(name, ARGUMENTS) (is_complex(p) ? IN_COMPLEX(name, ARGUMENTS) : IN_REAL(name, ARGUMENTS))

/* A's rows and columns as it is stored. */
#define STORED p->transa == HONE_NO_TRANS ? p->m : p->k, p->transa == HONE_NO_TRANS ? p->k : p->m

#define AXPY(t) p->m, call->alpha.t, VECTOR(call->a), VECTOR(call->c)
#define DOT(t) p->k, call->c->buffer, p->far + call->c->offset, VECTOR(call->a), VECTOR(call->b)
#define GER(t) p->layout, p->m, p->n, call->alpha.t, VECTOR(call->a), VECTOR(call->b), MATRIX(call->c)
#define GEMV(t)                                                                                              \
    p->layout, p->transa, STORED, call->alpha.t, MATRIX(call->a), VECTOR(call->b), call->beta.t,             \
        VECTOR(call->c)
#define OMATCOPY(t) p->layout, p->transa, STORED, call->alpha.t, MATRIX(call->a), MATRIX(call->c)

static bool is_complex(const struct product *p)
{
    return p->precision == COMPLEX_SINGLE || p->precision == COMPLEX_DOUBLE;
}

static hone_status call_axpy(const struct fixture *fixture, const struct product *p, const struct call *call)
{
    return IN_ANY(axpy, AXPY);
}

static hone_status call_dot(const struct fixture *fixture, const struct product *p, const struct call *call)
{
    if (!is_complex(p))
        return IN_REAL(dot, DOT);
    return p->transa == HONE_CONJ_TRANS ? IN_COMPLEX(dotc, DOT) : IN_COMPLEX(dotu, DOT);
}

static hone_status call_ger(const struct fixture *fixture, const struct product *p, const struct call *call)
{
    if (!is_complex(p))
        return IN_REAL(ger, GER);
    return p->transb == HONE_CONJ_TRANS ? IN_COMPLEX(gerc, GER) : IN_COMPLEX(geru, GER);
}

static hone_status call_gemv(const struct fixture *fixture, const struct product *p, const struct call *call)
{
    return IN_ANY(gemv, GEMV);
}

static hone_status call_omatcopy(const struct fixture *fixture, const struct product *p,
                                 const struct call *call)
{
    return IN_ANY(omatcopy, OMATCOPY);
}

static const struct routine axpy = {"axpy", "AC", true, call_axpy}, dot = {"dot", "ABC", false, call_dot};
static const struct routine ger = {"ger", "AB", false, call_ger}, gemv = {"gemv", "BC", false, call_gemv};
static const struct routine omatcopy = {"omatcopy", "", true, call_omatcopy};
static const struct routine *const routines[] = {&axpy, &dot, &ger, &gemv, &omatcopy};

/* Holds fixed whatever the routine has no argument for. */
static void expect_as(const struct fixture *fixture, const struct routine *routine, struct product p)
{
    p.routine = routine;
    p.m = routine == &dot ? 1 : p.m;
    p.n = routine == &ger || routine == &omatcopy ? p.n : 1;
    p.k = routine == &dot || routine == &gemv ? p.k : routine == &omatcopy ? p.n : 1;
    p.alpha = routine == &dot ? 1 : p.alpha;
    p.beta = routine == &gemv ? p.beta : routine == &axpy || routine == &ger;
    p.transa = routine == &axpy || routine == &ger ? HONE_NO_TRANS : p.transa;
    p.transb = routine == &ger ? p.transb : HONE_NO_TRANS;
    expect_product(fixture, p);
}

/* Rounds go through every layout and transposition. Where a scalar is 0, what it multiplies is NaN. */
static void expect_random_calls(enum precision precision)
{
    static const double complex scalars[] = {1, -1, 2 + I, -3 - 2 * I, 1 + I, 0};
    struct fixture fixture = open_fixture(NULL, UNCACHED);
    uint64_t seed = precision + 1;
    for (size_t i = 0; i < COUNT(routines); i++) {
        const bool is_level_1 = routines[i] == &axpy || routines[i] == &dot;
        const size_t largest = (small ? 20 : 150) * (size_t)(is_level_1 ? 20 : 1);
        for (int round = 0; round < (small ? 6 : 48); round++) {
            struct product p = plain_product(precision, 0, 0, 0);
            size_t *const sizes[] = {&p.m, &p.n, &p.k};
            for (size_t j = 0; j < COUNT(sizes); j++)
                *sizes[j] = draw(&seed, 1, draw(&seed, 0, 5) ? largest : 4);
            p.layout = round % 2 ? HONE_ROW_MAJOR : HONE_COLUMN_MAJOR;
            p.transa = p.transb = (hone_transpose)(HONE_NO_TRANS + round % 3);
            p.alpha = scalars[draw(&seed, 0, COUNT(scalars) - 1)];
            p.beta = scalars[draw(&seed, 0, COUNT(scalars) - 1)];
            p.scattered = draw(&seed, 0, 4);
            p.seed = draw(&seed, 0, 1 << 30);
            expect_as(&fixture, routines[i], p);
        }
    }
    close_fixture(&fixture);
}

static enum precision current;

static void random_calls(void)
{
    expect_random_calls(current);
}

static void empty_calls(void)
{
    struct fixture fixture = open_fixture(NULL, UNCACHED);
    for (size_t i = 0; i < COUNT(routines); i++)
        expect_as(&fixture, routines[i], plain_product(SINGLE, 0, 0, 0));
    expect_as(&fixture, &ger, plain_product(SINGLE, 5, 0, 1));
    expect_as(&fixture, &omatcopy, plain_product(SINGLE, 5, 0, 0));
    expect_as(&fixture, &gemv, plain_product(SINGLE, 0, 1, 5));

    /* Unlike GEMM with k = 0, GEMV with no columns does not scale its output. */
    float held = 7;
    cl_mem y = new_buffer(&fixture, CL_MEM_COPY_HOST_PTR, sizeof held, &held);
    EXPECT_OK(fixture.handle, hone_sgemv(fixture.handle, HONE_COLUMN_MAJOR, HONE_NO_TRANS, 1, 0, 1, NULL, 0,
                                         1, NULL, 0, 1, 3, y, 0, 1, fixture.queue, 0, NULL, NULL));
    EXPECT_CL(clEnqueueReadBuffer(fixture.queue, y, CL_TRUE, 0, sizeof held, &held, 0, NULL, NULL));
    EXPECT(held == 7);
    clReleaseMemObject(y);
    close_fixture(&fixture);
}

static void guarded_daxpy(void)
{
    static const size_t lengths[] = {7, 93, 4097};
    struct fixture fixture = open_fixture(NULL, UNCACHED);
    for (size_t i = 0; i < COUNT(lengths); i++)
        expect_as(&fixture, &axpy, plain_product(DOUBLE, lengths[i], 1, 1));
    close_fixture(&fixture);
}

/* The sums run far past 2048, where halves stop counting exactly. */
static void long_hgemv(void)
{
    struct fixture fixture = open_fixture(NULL, UNCACHED);
    expect_as(&fixture, &gemv, plain_product(HALF, 2048, 1, 16384));
    close_fixture(&fixture);
}

static void shared_sums(void)
{
    struct fixture fixture = open_fixture(NULL, UNCACHED);
    for (int round = 0; round < 8; round++) {
        struct product p = plain_product(SINGLE, 5, 1, 100003);
        p.transa = round % 2 ? HONE_TRANS : HONE_NO_TRANS;
        p.beta = round < 4 ? 0 : p.beta;
        p.scattered = round > 1;
        p.seed += (uint64_t)round;
        expect_as(&fixture, &gemv, p);
        p.k = 400009;
        expect_as(&fixture, &dot, p);
    }
    close_fixture(&fixture);
}

enum { TERMS = 1 << 21, OUTPUTS = 4, SUMS = 1 + 2 * OUTPUTS };

/* A dot product, and a GEMV each way, of one vector of reals. */
static void take_sums(float *terms, uint32_t bits[SUMS])
{
    struct fixture whole = open_fixture(NULL, NULL), *fixture = &whole;
    cl_mem x = new_buffer(fixture, CL_MEM_COPY_HOST_PTR, TERMS * sizeof *terms, terms);
    cl_mem y = new_buffer(fixture, 0, SUMS * sizeof *bits, NULL);
    const size_t depth = TERMS / OUTPUTS;
    EXPECT_OK(fixture->handle, CALL(s, dot, TERMS, y, 0, x, 0, 1, x, 0, 1));
    EXPECT_OK(fixture->handle, CALL(s, gemv, HONE_COLUMN_MAJOR, HONE_NO_TRANS, OUTPUTS, depth, 1, x, 0,
                                    OUTPUTS, x, 0, 1, 0, y, 1, 1));
    EXPECT_OK(fixture->handle, CALL(s, gemv, HONE_COLUMN_MAJOR, HONE_TRANS, depth, OUTPUTS, 1, x, 0, depth, x,
                                    0, 1, 0, y, 1 + OUTPUTS, 1));
    EXPECT_CL(clEnqueueReadBuffer(fixture->queue, y, CL_TRUE, 0, SUMS * sizeof *bits, bits, 0, NULL, NULL));
    clReleaseMemObject(x);
    clReleaseMemObject(y);
    close_fixture(fixture);
}

static void same_bits(void)
{
    static float terms[TERMS];
    uint64_t seed = 1;
    double squares = 0;
    for (size_t i = 0; i < TERMS; i++) {
        terms[i] = (float)draw(&seed, 0, 1 << 24) * 0x1p-23F - 1;
        squares += (double)terms[i] * terms[i];
    }
    uint32_t first[SUMS], again[SUMS];
    float sum;
    take_sums(terms, first);
    memcpy(&sum, first, sizeof sum);
    EXPECT(sum > squares * 0.9999 && sum < squares * 1.0001);
    for (int run = 0; run < 10; run++) {
        take_sums(terms, again);
        EXPECT(memcmp(first, again, sizeof first) == 0);
    }
}

/* Pages that are skipped over are never touched, so on a CPU they take no memory. */
static struct fixture open_roomy_fixture(cl_ulong bytes)
{
    struct fixture fixture = open_fixture(NULL, UNCACHED);
    cl_ulong largest = 0;
    EXPECT_CL(clGetDeviceInfo(fixture.device, CL_DEVICE_MAX_MEM_ALLOC_SIZE, sizeof largest, &largest, NULL));
    if (sizeof(size_t) < 8 || largest < bytes)
        skip();
    return fixture;
}

static void far_offsets(void)
{
    struct fixture fixture = open_roomy_fixture(UINT64_C(5) << 30);
    for (size_t at = 0; at < 2 * COUNT(routines); at++) {
        struct product p = plain_product(BFLOAT16, 137, 41, 150);
        p.far = ((size_t)1 << 31) - 100;
        p.transa = at % 2 ? HONE_TRANS : HONE_NO_TRANS;
        expect_as(&fixture, routines[at / 2], p);
    }
    close_fixture(&fixture);
}

/* The vector (1, 2, 3), whose last element is 2^31 after its first. */
static void far_steps(void)
{
    const size_t step = (size_t)1 << 30;
    const ptrdiff_t inc = (ptrdiff_t)step;
    struct fixture whole = open_roomy_fixture(2 * step + 1), *fixture = &whole;
    cl_int got[8] = {0};
    cl_mem x = new_buffer(fixture, 0, 2 * step + 1, NULL),
           y = new_buffer(fixture, CL_MEM_COPY_HOST_PTR, sizeof got, got);
    for (size_t i = 0; i < 3; i++)
        EXPECT_CL(clEnqueueWriteBuffer(fixture->queue, x, CL_TRUE, i * step, 1, &(cl_char){(cl_char)(i + 1)},
                                       0, NULL, NULL));
    EXPECT_OK(fixture->handle, CALL(i8, dot, 3, y, 0, x, 0, inc, x, 0, -inc));
    EXPECT_OK(fixture->handle,
              CALL(i8, gemv, HONE_COLUMN_MAJOR, HONE_NO_TRANS, 1, 3, 1, x, 0, step, x, 0, inc, 0, y, 1, 1));
    EXPECT_OK(fixture->handle, CALL(i8, axpy, 3, 2, x, 0, -inc, y, 2, 1));
    EXPECT_OK(fixture->handle,
              CALL(i8, omatcopy, HONE_COLUMN_MAJOR, HONE_TRANS, 1, 3, 5, x, 0, step, y, 5, 3));
    EXPECT_CL(clEnqueueReadBuffer(fixture->queue, y, CL_TRUE, 0, sizeof got, got, 0, NULL, NULL));
    EXPECT(memcmp(got, (cl_int[]){10, 14, 6, 4, 2, 5, 10, 15}, sizeof got) == 0);
    clReleaseMemObject(x);
    clReleaseMemObject(y);
    close_fixture(fixture);
}

int main(int argc, char **argv)
{
    static const char *const sentences[PRECISIONS] = {
        [SINGLE] = "random calls in single match the reference",
        [DOUBLE] = "random calls in double match the reference",
        [COMPLEX_SINGLE] = "random calls in complex single match the reference",
        [COMPLEX_DOUBLE] = "random calls in complex double match the reference",
        [INT8] = "random calls in int8 match the reference",
        [BFLOAT16] = "random calls in bfloat16 match the reference",
        [HALF] = "random calls in half match the reference",
    };
    small = argc > 1 && strcmp(argv[1], "--small") == 0;
    for (current = SINGLE; current < PRECISIONS; current++)
        (small || current == SINGLE ? check : check_thoroughly)(sentences[current], random_calls);
    check("a size of 0 leaves nothing to do, but that a dot product is 0", empty_calls);
    check("DAXPY of 7, 93 and 4097 elements leaves its neighbours alone", guarded_daxpy);
    if (small)
        return finish();
    check("HGEMV of 2048 by 16384 rounds only its results", long_hgemv);
    check("sums that work-groups share lose no term", shared_sums);
    check("sums of reals have the same bits on every run", same_bits);
    check_thoroughly("an increment or leading dimension may reach past 2^31", far_steps);
    check_thoroughly("offsets across 2^31 do not wrap around", far_offsets);
    return finish();
}
