/* Level 1 but for axpy and dot, against references on the host. The data are whole numbers, so results are
 * exact but for one rounding. Whatever in a buffer is not an element holds NaN, and must keep it. With
 * --small, only what a simulator can finish. */
#include "product.h"

#include <float.h>
#include <hone.h>
#include <math.h>
#include <stdio.h>

enum { POISON = 0xff, GUARD = 16 };

static struct fixture fixture;
static enum precision current;
static uint64_t seed = 1;
static bool small;

#define CALL(routine, ...)                                                                                   \
    hone_##routine(fixture.handle, hone_precision_named(precisions[current].name), __VA_ARGS__,              \
                   fixture.queue, 0, NULL, NULL)
#define RUN(name, ...) EXPECT_OK(fixture.handle, CALL(name, __VA_ARGS__))
#define AT(v) (v).buffer, (v).offset
#define WHOLE(v) AT(v), (v).inc

struct vector {
    enum word word;
    size_t parts, n, offset, bytes;
    ptrdiff_t inc;
    double complex *values; /* what it should hold */
    cl_mem buffer;
};

static bool is_complex(void)
{
    return precisions[current].parts == 2;
}

static unsigned char *place_in(unsigned char *image, const struct vector *v, size_t i)
{
    const size_t step = v->inc > 0 ? i * (size_t)v->inc : (v->n - 1 - i) * (size_t)-v->inc;
    return image + (v->offset + step) * v->parts * word_bytes[v->word];
}

static unsigned char *image_of(const struct vector *v)
{
    unsigned char *image = malloc(v->bytes);
    EXPECT(image);
    memset(image, POISON, v->bytes);
    for (size_t i = 0; i < v->n; i++)
        for (size_t part = 0; part < v->parts && !isnan(creal(v->values[i])); part++)
            put_word(v->word, place_in(image, v, i) + part * word_bytes[v->word],
                     part ? cimag(v->values[i]) : creal(v->values[i]));
    return image;
}

static void upload(const struct vector *v)
{
    unsigned char *image = image_of(v);
    EXPECT_CL(clEnqueueWriteBuffer(fixture.queue, v->buffer, CL_TRUE, 0, v->bytes, image, 0, NULL, NULL));
    free(image);
}

static double random_whole(size_t largest)
{
    return (double)draw(&seed, 0, 2 * largest) - (double)largest;
}

static double complex random_number(size_t largest)
{
    const double re = random_whole(largest);
    return is_complex() ? re + I * random_whole(largest) : re;
}

/* With `largest` 0 its elements are NaN. */
static struct vector new_vector(enum word word, size_t parts, size_t n, size_t offset, ptrdiff_t inc,
                                size_t largest)
{
    struct vector v = {word,
                       parts,
                       n,
                       offset,
                       (offset + n * (size_t)labs(inc) + GUARD) * parts * word_bytes[word],
                       inc,
                       calloc(n + 1, sizeof *v.values),
                       NULL};
    EXPECT(v.values);
    for (size_t i = 0; i < n; i++)
        v.values[i] = largest ? random_number(largest) : NAN;
    v.buffer = new_buffer(&fixture, 0, v.bytes, NULL);
    upload(&v);
    return v;
}

static struct vector scattered(enum word word, size_t n, bool is_dense, size_t largest)
{
    static const ptrdiff_t increments[] = {1, 1, 2, 3, -1, -2};
    const ptrdiff_t inc = is_dense ? 1 : increments[draw(&seed, 0, COUNT(increments) - 1)];
    return new_vector(word, precisions[current].parts, n,
                      is_dense ? 64 * draw(&seed, 0, 1) : draw(&seed, 0, 20), inc, largest);
}

static struct vector one_number(enum word word, size_t parts, double complex value)
{
    struct vector v = new_vector(word, parts, 1, draw(&seed, 0, 5), 1, 0);
    v.values[0] = value;
    upload(&v);
    return v;
}

static void release(struct vector *v)
{
    clReleaseMemObject(v->buffer);
    free(v->values);
}

/* Each element must be within a share `tolerance` of its value as the vector stores it. */
static void expect_near(struct vector *v, const char *routine, double tolerance)
{
    unsigned char *image = malloc(v->bytes);
    EXPECT(image);
    EXPECT_CL(clEnqueueReadBuffer(fixture.queue, v->buffer, CL_TRUE, 0, v->bytes, image, 0, NULL, NULL));
    for (size_t i = 0; i < v->n * v->parts; i++) {
        unsigned char *at = place_in(image, v, i / v->parts) + i % v->parts * word_bytes[v->word];
        const double complex value = v->values[i / v->parts];
        const double got = get_word(v->word, at),
                     wanted = as_stored(v->word, i % v->parts ? cimag(value) : creal(value));
        EXPECT_THAT(got == wanted || (isfinite(wanted) && fabs(got - wanted) <= tolerance * cabs(value)) ||
                        (isnan(got) && isnan(wanted)),
                    "%s in %s: element %zu of %zu is %.17g, not %.17g", routine, precisions[current].name,
                    i / v->parts, v->n, got, wanted);
        memset(at, POISON, word_bytes[v->word]);
    }
    for (size_t i = 0; i < v->bytes; i++)
        EXPECT_THAT(image[i] == POISON, "%s in %s: byte %zu, outside the vector, changed", routine,
                    precisions[current].name, i);
    free(image);
}

static void expect_values(struct vector *v, const char *routine)
{
    expect_near(v, routine, 0);
}

/* A few units in the last place of an output. */
static double rounding(void)
{
    const enum word word = precisions[current].output;
    return word == FLOAT64 ? 0x1p-50 : word == FLOAT32 ? 0x1p-21 : word == HALF_FLOAT ? 0x1p-10 : 0x1p-7;
}

static void expect_result(struct vector result, const char *routine, double complex wanted, double tolerance)
{
    result.values[0] = wanted;
    expect_near(&result, routine, tolerance);
    release(&result);
}

/* Element-wise routines. Each starts from what the last one left. */

static void transform(struct vector *x, struct vector *y, const double h[4])
{
    for (size_t i = 0; i < x->n; i++) {
        const double complex old_x = x->values[i];
        x->values[i] = h[0] * old_x + h[2] * y->values[i];
        y->values[i] = h[1] * old_x + h[3] * y->values[i];
    }
}

static void check_rotm(struct vector *x, struct vector *y, size_t round)
{
    static const double given[][5] = {
        {-1, 2, -1, 3, 1}, {0, NAN, 2, -3, NAN}, {1, 2, NAN, NAN, -1}, {-2, NAN, NAN, NAN, NAN}};
    static const double meant[][4] = {{2, -1, 3, 1}, {1, 2, -3, 1}, {2, -1, 1, -1}, {1, 0, 0, 1}};
    struct vector param = new_vector(x->word, 1, 5, draw(&seed, 0, 3), 1, 0);
    for (size_t i = 0; i < param.n; i++)
        param.values[i] = given[round % 4][i];
    upload(&param);
    RUN(rotm, x->n, WHOLE(*x), WHOLE(*y), AT(param));
    transform(x, y, meant[round % 4]);
    expect_values(x, "rotm");
    expect_values(y, "rotm");
    release(&param);
}

static void check_pairs(size_t n, size_t round)
{
    const enum word word = precisions[current].output;
    struct vector x = scattered(word, n, round % 2, 4), y = scattered(word, n, round % 2, 4);
    RUN(swap, n, WHOLE(x), WHOLE(y));
    transform(&x, &y, (double[]){0, 1, 1, 0});
    expect_values(&x, "swap");
    expect_values(&y, "swap");

    const double complex alpha = random_number(2);
    const union scalar encoded = encode(current, alpha), c = encode(current, 2), s = encode(current, -1);
    RUN(scal, n, &encoded, WHOLE(x));
    for (size_t i = 0; i < n; i++)
        x.values[i] *= alpha;
    expect_values(&x, "scal");

    if (current != INT8) {
        RUN(rot, n, WHOLE(x), WHOLE(y), &c, &s);
        transform(&x, &y, (double[]){2, 1, -1, 2});
        expect_values(&x, "rot");
        expect_values(&y, "rot");
    }
    if (current != INT8 && !is_complex())
        check_rotm(&x, &y, round / 2);
    release(&x);
    release(&y);
}

/* Where a scalar is 0, what it multiplies is NaN. */
static void check_had_and_copy(size_t n, size_t round)
{
    const struct precision_facts *facts = &precisions[current];
    const double complex alpha = round % 5 == 4 ? 0 : random_number(1) + 2,
                         beta = round % 3 == 2 ? 0 : random_number(1) - 2;
    const union scalar scalars[] = {encode(current, alpha), encode(current, beta)};
    struct vector x = scattered(facts->input, n, round % 2, 9),
                  z = scattered(facts->output, n, round % 2, beta != 0 ? 9 : 0);
    struct vector y = scattered(facts->input, n, round % 2, alpha != 0 ? 9 : 0);
    RUN(had, n, &scalars[0], WHOLE(x), WHOLE(y), &scalars[1], WHOLE(z));
    for (size_t i = 0; i < n; i++)
        z.values[i] =
            (alpha != 0 ? alpha * x.values[i] * y.values[i] : 0) + (beta != 0 ? beta * z.values[i] : 0);
    expect_values(&z, "had");

    RUN(copy, n, WHOLE(x), WHOLE(z));
    memcpy(z.values, x.values, n * sizeof *z.values);
    expect_values(&z, "copy");
    release(&x);
    release(&y);
    release(&z);
}

/* The batches lie in a shuffled order, and may share their x. */
static void check_axpy_batched(size_t n, size_t round)
{
    enum { MOST = 5 };
    const struct precision_facts *facts = &precisions[current];
    const size_t count = draw(&seed, 0, MOST), step = round % 2 ? 1 : draw(&seed, 1, 2),
                 turn = draw(&seed, 0, MOST);
    const size_t room = round % 2 ? (n + 63) / 64 * 64 : n * step + 1;
    const size_t scalar_bytes = facts->parts * (facts->output == FLOAT64 ? 8 : 4);
    const bool backwards = round % 4 == 2;
    struct vector x = scattered(facts->input, room * MOST, true, 9),
                  y = scattered(facts->output, room * MOST, true, 9);
    size_t x_offsets[MOST], y_offsets[MOST];
    union scalar alphas[MOST];
    for (size_t b = 0; b < count; b++) {
        const double complex alpha = random_number(2);
        const size_t from = room * draw(&seed, 0, MOST - 1), to = room * ((2 * b + turn) % MOST);
        const union scalar encoded = encode(current, alpha);
        memcpy((char *)alphas + b * scalar_bytes, &encoded, scalar_bytes);
        x_offsets[b] = x.offset + from;
        y_offsets[b] = y.offset + to;
        for (size_t i = 0; i < n; i++)
            y.values[to + i * step] += alpha * x.values[from + (backwards ? n - 1 - i : i)];
    }
    RUN(axpy_batched, n, alphas, x.buffer, x_offsets, backwards ? -1 : 1, y.buffer, y_offsets,
        (ptrdiff_t)step, count);
    expect_values(&y, "axpy_batched");
    release(&x);
    release(&y);
}

/* Reductions */

static double magnitude(double complex x)
{
    return fabs(creal(x)) + fabs(cimag(x));
}

static void check_sums(struct vector *x)
{
    const enum word word = precisions[current].output;
    double magnitudes = 0, sum = 0, squares = 0;
    for (size_t i = 0; i < x->n; i++) {
        magnitudes += magnitude(x->values[i]);
        sum += creal(x->values[i]) + cimag(x->values[i]);
        squares += creal(x->values[i] * conj(x->values[i]));
    }
    struct vector result = one_number(word, 1, NAN);
    RUN(asum, x->n, AT(result), WHOLE(*x));
    expect_result(result, "asum", word == HALF_FLOAT && magnitudes > 65519 ? 65536 : magnitudes,
                  0); /* how get_word reads infinity */
    result = one_number(word, 1, NAN);
    RUN(sum, x->n, AT(result), WHOLE(*x));
    expect_result(result, "sum", sum, 0);
    if (current == INT8)
        return;
    result = one_number(word, 1, NAN);
    RUN(nrm2, x->n, AT(result), WHOLE(*x));
    expect_result(result, "nrm2", sqrt(squares), rounding());
}

static size_t first_best(const struct vector *x, bool by_magnitude, double sign)
{
    size_t best = 0;
    for (size_t i = 0; i < x->n; i++) {
        const double complex a = x->values[i], b = x->values[best];
        if (isnan(creal(a)))
            return i;
        if (by_magnitude || is_complex() ? sign * magnitude(a) > sign * magnitude(b)
                                         : sign * creal(a) > sign * creal(b))
            best = i;
    }
    return best;
}

static void check_indices(struct vector *x)
{
    static __typeof__(hone_iamax) *const routines[] = {hone_iamax, hone_iamin, hone_imax, hone_imin};
    static const char *const names[] = {"iamax", "iamin", "imax", "imin"};
    for (size_t i = 0; i < COUNT(routines); i++) {
        struct vector result = one_number(SIGNED32, 1, -1);
        EXPECT_OK(fixture.handle, routines[i](fixture.handle, hone_precision_named(precisions[current].name),
                                              x->n, AT(result), WHOLE(*x), fixture.queue, 0, NULL, NULL));
        expect_result(result, names[i], (double)first_best(x, i < 2, i % 2 ? -1 : 1), 0);
    }
}

/* Each extreme is planted several times, in data from which it stands out. */
static void check_reductions(size_t n, size_t round)
{
    static const double extremes[] = {9, -9, 0, NAN};
    struct vector x = scattered(precisions[current].input, n, round % 2, 2);
    check_sums(&x);
    check_indices(&x);
    for (size_t i = 0; i < n; i++)
        x.values[i] = x.values[i] != 0 ? x.values[i] : 1;
    const size_t kinds = round % 3 == 2 && current != INT8 ? 4 : 3;
    for (size_t i = 0; n > 0 && i < 3 * kinds; i++)
        x.values[draw(&seed, 0, n - 1)] = extremes[i % kinds];
    upload(&x);
    check_indices(&x);
    release(&x);
}

/* Rotations */

/* The rotation must be one, take (a, b) to (r, 0), and not depend on their scale. */
static void check_rotg(double complex a, double complex b, double scale)
{
    const struct precision_facts *facts = &precisions[current];
    const double norm = hypot(cabs(a), cabs(b));
    const double complex lead = is_complex() || cabs(a) > cabs(b) ? a : b;
    const double complex r = b == 0 ? a : lead == 0 ? norm : lead / cabs(lead) * norm;
    const double complex c = b == 0 ? 1 : creal(a / r), s = b == 0 ? 0 : conj(b / r);
    struct vector first = one_number(facts->output, facts->parts, a * scale),
                  second = one_number(facts->output, facts->parts, b * scale);
    struct vector cosine = one_number(facts->output, 1, NAN),
                  sine = one_number(facts->output, facts->parts, NAN);
    RUN(rotg, AT(first), AT(second), AT(cosine), AT(sine));
    expect_result(first, "rotg's r", r * scale, rounding());
    expect_result(second, "rotg's b",
                  is_complex()                  ? b * scale
                  : b == 0 || cabs(a) > cabs(b) ? s
                  : c != 0                      ? 1 / c
                                                : 1,
                  rounding());
    expect_result(cosine, "rotg's c", c, rounding());
    expect_result(sine, "rotg's s", s, rounding());
}

static double read_number(const struct vector *v)
{
    char bytes[8];
    EXPECT_CL(clEnqueueReadBuffer(fixture.queue, v->buffer, CL_TRUE, v->offset * word_bytes[v->word],
                                  word_bytes[v->word], bytes, 0, NULL, NULL));
    return get_word(v->word, bytes);
}

/* rotm with rotmg's matrix must zero y and give the new x, and the weighted norm must stay as it was. */
static void check_rotmg(double d1, double d2, double x, double y)
{
    const enum word word = precisions[current].output;
    struct vector v[] = {one_number(word, 1, d1), one_number(word, 1, d2), one_number(word, 1, x),
                         one_number(word, 1, y),  one_number(word, 1, x),  new_vector(word, 1, 5, 2, 1, 0)};
    RUN(rotmg, AT(v[0]), AT(v[1]), AT(v[2]), AT(v[3]), AT(v[5]));
    RUN(rotm, 1, WHOLE(v[4]), WHOLE(v[3]), AT(v[5]));
    const double new_x = read_number(&v[2]), new_y = read_number(&v[3]), before = d1 * x * x + d2 * y * y;
    EXPECT(fabs(read_number(&v[4]) - new_x) <= 4 * rounding() * fabs(new_x));
    EXPECT(fabs(read_number(&v[0]) * new_x * new_x - before) <= 4 * rounding() * before);
    EXPECT(sqrt(read_number(&v[1])) * fabs(new_y) <= 4 * rounding() * sqrt(before));
    for (size_t i = 0; i < 2; i++)
        EXPECT(read_number(&v[i]) >= 0x1p-24 && read_number(&v[i]) <= 0x1p24);
    for (size_t i = 0; i < COUNT(v); i++)
        release(&v[i]);
}

/* The cases */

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
