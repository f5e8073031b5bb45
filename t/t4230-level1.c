/* Level 1 but for axpy and dot, against references on the host. The data are whole numbers, so results are
 * exact but for one rounding. Whatever in a buffer is not an element holds NaN, and must keep it. With
 * --small, only what a simulator can finish. */
#include "routines/level1.h"

#include <float.h>
#include <math.h>
#include <stdio.h>

static int largest_exponent(void)
{
    const enum word word = precisions[current].output;
    return word == FLOAT64 ? DBL_MAX_EXP : word == HALF_FLOAT ? 16 : FLT_MAX_EXP;
}

static void check_rotations(void)
{
    const double extreme = ldexp(1, largest_exponent() - 6);
    for (int round = 0; round < (small ? 3 : 40); round++) {
        const double complex a = random_number(3), b = random_number(3);
        check_rotg(a, b, round % 3 == 0 ? 1 : round % 3 == 1 ? extreme : 1 / extreme);
    }
    for (int round = 0; !is_complex() && round < (small ? 3 : 40); round++) {
        const size_t spread = current == HALF ? 2 : 60;
        const double d1 = ldexp(3, (int)random_whole(spread)), d2 = ldexp(5, (int)random_whole(spread));
        check_rotmg(d1, d2, random_whole(3), (double)draw(&seed, 1, 3));
    }
}

static void expect_norm(struct vector *x, double wanted)
{
    struct vector result = one_number(precisions[current].output, 1, NAN);
    upload(x);
    RUN(nrm2, x->n, AT(result), WHOLE(*x));
    expect_result(result, "nrm2", wanted, rounding());
}

/* Whole numbers are scaled by each power of two that leaves their norm in range, alone and beside a far
 * smaller one. */
static void check_extreme_norms(void)
{
    const int most = largest_exponent(), least = current == HALF ? -14 : 2 - most;
    struct vector x = scattered(precisions[current].input, 300, true, 2);
    double complex whole[300];
    double squares = 0;
    for (size_t i = 0; i < x.n; i++)
        whole[i] = i == 7 ? 0 : x.values[i], squares += creal(whole[i] * conj(whole[i]));
    for (int exponent = least; exponent <= most - 6; exponent += small ? most / 2 : 1) {
        for (size_t i = 0; i < x.n; i++)
            x.values[i] = i == 7 && exponent > least + 30 ? ldexp(1, least) : whole[i] * ldexp(1, exponent);
        expect_norm(&x, ldexp(sqrt(squares), exponent));
    }
    memset(x.values, 0, x.n * sizeof *x.values);
    expect_norm(&x, 0);
    const double subnormal = word_bytes[x.word] == 8 ? DBL_TRUE_MIN : FLT_TRUE_MIN;
    const double alone[] = {word_bytes[x.word] == 8 ? DBL_MAX : FLT_MAX, 3 * subnormal, INFINITY, NAN};
    for (size_t i = 0; word_bytes[x.word] > 2 && i < COUNT(alone); i++) {
        x.values[299] = -alone[i];
        expect_norm(&x, alone[i]);
    }
    release(&x);
}

static void random_calls(void)
{
    fixture = open_fixture(NULL, UNCACHED);
    seed = current + 1;
    for (size_t round = 0; round < (small ? 3 : 24); round++) {
        const size_t n = round == 0 ? 0
                                    : draw(&seed, 1,
                                           small        ? 400
                                           : round < 4  ? 4
                                           : round < 20 ? 3000
                                                        : 50000);
        check_pairs(n, round);
        check_had_and_copy(n, round);
        check_axpy_batched(n, round);
        check_reductions(round < 20 ? n : 270000 + n, round);
    }
    if (current != INT8) {
        check_rotations();
        check_extreme_norms();
    }
    close_fixture(&fixture);
}

static void infinite_keys(void)
{
    fixture = open_fixture(NULL, UNCACHED);
    struct vector x = scattered(FLOAT32, 500, true, 1);
    for (int sign = -1; sign <= 1; sign += 2) {
        for (size_t i = 0; i < x.n; i++)
            x.values[i] = sign * HUGE_VAL;
        upload(&x);
        check_indices(&x);
    }
    release(&x);
    close_fixture(&fixture);
}

static void long_sum_of_tenths(void)
{
    fixture = open_fixture(NULL, UNCACHED);
    struct vector result = one_number(FLOAT32, 1, NAN);
    const size_t n = 1 << 24;
    const float tenth = 0.1F;
    cl_mem tenths = new_buffer(&fixture, 0, n * sizeof tenth, NULL),
           copy = new_buffer(&fixture, 0, n * sizeof tenth, NULL);
    EXPECT_CL(
        clEnqueueFillBuffer(fixture.queue, tenths, &tenth, sizeof tenth, 0, n * sizeof tenth, 0, NULL, NULL));
    RUN(copy, n, tenths, 0, 1, copy, 0, 1); /* long enough to bypass a CPU's caches */
    RUN(asum, n, AT(result), copy, 0, 1);
    expect_result(result, "asum", (double)n * tenth, 2e-5);
    clReleaseMemObject(tenths);
    clReleaseMemObject(copy);
    close_fixture(&fixture);
}

static void moved_bits(void)
{
    enum { N = 1 << 16 };
    static uint16_t patterns[N], seen[N];
    fixture = open_fixture(NULL, UNCACHED);
    for (size_t i = 0; i < N; i++)
        patterns[i] = (uint16_t)i;
    for (current = BFLOAT16; current <= HALF; current++) {
        cl_mem x = new_buffer(&fixture, CL_MEM_COPY_HOST_PTR, sizeof patterns, patterns),
               y = new_buffer(&fixture, 0, sizeof seen, NULL);
        RUN(copy, N, x, 0, 1, y, 0, 1);
        RUN(swap, N, x, 0, 1, y, 0, 1);
        EXPECT_CL(clEnqueueReadBuffer(fixture.queue, x, CL_TRUE, 0, sizeof seen, seen, 0, NULL, NULL));
        EXPECT(memcmp(seen, patterns, sizeof seen) == 0);
        clReleaseMemObject(x);
        clReleaseMemObject(y);
    }
    close_fixture(&fixture);
}

/* The queue is held up until all the calls have returned, and each changes the arrays that the last one
 * passed. */
static void host_arrays_are_copied(void)
{
    enum { CALLS = 40 };
    fixture = open_fixture(NULL, UNCACHED);
    struct vector x = new_vector(FLOAT32, 1, CALLS, 0, 1, 9), y = new_vector(FLOAT32, 1, CALLS + 1, 0, 1, 9);
    cl_event gate = clCreateUserEvent(fixture.context, NULL);
    EXPECT_CL(clEnqueueBarrierWithWaitList(fixture.queue, 1, &gate, NULL));
    float alphas[2];
    size_t from[2], to[2];
    for (size_t i = 0; i < CALLS; i++) {
        for (size_t b = 0; b < 2; b++) {
            alphas[b] = (float)(i % 30 + b), from[b] = b * i, to[b] = b ? CALLS : i;
            y.values[to[b]] += alphas[b] * x.values[from[b]];
        }
        RUN(axpy_batched, 1, alphas, x.buffer, from, 1, y.buffer, to, 1, 2);
    }
    EXPECT_CL(clSetUserEventStatus(gate, CL_COMPLETE));
    expect_values(&y, "axpy_batched");
    clReleaseEvent(gate);
    release(&x);
    release(&y);
    close_fixture(&fixture);
}

#define REFUSED(call, argument, words)                                                                       \
    EXPECT_ERROR(fixture.handle, call, HONE_INVALID_ARGUMENT, argument, words)
#define TOO_SMALL(call, argument) EXPECT_ERROR(fixture.handle, call, HONE_BUFFER_TOO_SMALL, argument, "holds")

static void bad_arguments(void)
{
    fixture = open_fixture(NULL, UNCACHED);
    struct vector x = new_vector(FLOAT32, 1, 100, 0, 1, 9), y = new_vector(FLOAT32, 1, 100, 0, 1, 9);
    const size_t end = 100 + GUARD, apart[] = {50, 0, 20}, crowded[] = {29, 0, 20}, late[] = {0, end - 9, 20},
                 huge[] = {0, SIZE_MAX, 20};
    const float alphas[] = {1, 2, 3};
    cl_mem X = x.buffer, Y = y.buffer;
    REFUSED(CALL(axpy_batched, 10, NULL, X, apart, 1, Y, apart, 1, 3), "alphas", "NULL");
    REFUSED(CALL(axpy_batched, 10, alphas, X, NULL, 1, Y, apart, 1, 3), "x_offsets", "NULL");
    REFUSED(CALL(axpy_batched, 10, alphas, X, huge, 1, Y, apart, 1, 3), "x_offsets", "at index 1");
    REFUSED(CALL(axpy_batched, 10, alphas, X, apart, 1, Y, crowded, 1, 3), "y_offsets", "20 and 29");
    REFUSED(CALL(axpy_batched, 10, alphas, X, apart, 1, Y, apart, 0, 3), "incy", "0");
    TOO_SMALL(CALL(axpy_batched, 10, alphas, X, late, 1, Y, apart, 1, 3), "x");
    RUN(axpy_batched, 10, NULL, NULL, NULL, 1, NULL, NULL, 1, 0);
    REFUSED(CALL(swap, 10, X, 0, 0, Y, 0, 1), "incx", "0");
    REFUSED(CALL(scal, 10, NULL, X, 0, 1), "alpha", "NULL");
    REFUSED(CALL(rot, 10, X, 0, 1, Y, 0, 1, alphas, NULL), "s", "NULL");
    REFUSED(CALL(iamax, 10, NULL, 0, X, 0, 1), "result", "not a buffer");
    TOO_SMALL(CALL(copy, 10, X, 0, 1, Y, 0, 20), "y");
    TOO_SMALL(CALL(nrm2, 10, Y, end, X, 0, 1), "result");
    TOO_SMALL(CALL(rotm, 10, X, 0, 1, Y, 0, 1, X, end - 4), "param");
    TOO_SMALL(CALL(rotg, X, 0, X, 1, X, 2, Y, end), "s");
    current = INT8;
    REFUSED(CALL(nrm2, 10, Y, 0, X, 0, 1), "precision", "nrm2");
    expect_values(&x, "a refused call");
    expect_values(&y, "a refused call");
    release(&x);
    release(&y);
    close_fixture(&fixture);
}

int main(int argc, char **argv)
{
    small = argc > 1 && strcmp(argv[1], "--small") == 0;
    seed = 1;
    for (current = SINGLE; current < PRECISIONS; current++) {
        char sentence[80];
        snprintf(sentence, sizeof sentence, "random calls in %s match the reference",
                 precisions[current].name);
        (current == SINGLE || (small && current == COMPLEX_DOUBLE) ? check : check_thoroughly)(sentence,
                                                                                               random_calls);
    }
    current = SINGLE;
    check("bad arguments are refused by name, and change nothing", bad_arguments);
    if (small)
        return finish();
    check("among infinities of one sign, every index routine gives 0", infinite_keys);
    check("a batched call neither waits nor reads its host arrays later", host_arrays_are_copied);
    check_thoroughly("a long copy is whole, and its sum loses no small terms", long_sum_of_tenths);
    check_thoroughly("copy and swap keep every bit of 16-bit elements", moved_bits);
    return finish();
}
