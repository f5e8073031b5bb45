/* Routines on banded, symmetric, triangular and packed matrices, and convolutions, against references on the
 * host. The data are whole numbers, so results must be exact. Whatever a routine must not touch holds NaN,
 * and must keep it. With --small, only what a simulator can finish. */
#include "product.h"

#include <hone.h>
#include <math.h>
#include <stdio.h>

static bool small;
static enum precision current;
static struct fixture fixture;
static uint64_t seed;

#define HANDLE fixture.handle, hone_precision_named(precisions[current].name)
#define QUEUE fixture.queue, 0, NULL, NULL

static bool is_complex(void)
{
    return precisions[current].parts == 2;
}

static double complex whole_number(size_t largest)
{
    const double real = (double)draw(&seed, 0, 2 * largest) - (double)largest;
    return is_complex() ? real + I * ((double)draw(&seed, 0, 2 * largest) - (double)largest) : real;
}

/* A buffer and its copy on the host, which a test changes to what the routine should leave. */
struct array {
    enum word word;
    size_t offset, bytes;
    ptrdiff_t increment;
    size_t first;
    unsigned char *image;
    cl_mem buffer;
};

#define ARRAY(a) upload(&(a)), (a).offset
#define STEPPED(a) ARRAY(a), (a).increment

/* All NaN. Half of them end exactly at their last element. */
static struct array new_array(enum word word, size_t count)
{
    struct array a = {word, .offset = draw(&seed, 0, 1) * draw(&seed, 1, 9), .increment = 1};
    a.bytes = (a.offset + count + 16 * draw(&seed, 0, 1)) * precisions[current].parts * word_bytes[word];
    a.image = memset(malloc(a.bytes), 0xff, a.bytes);
    return a;
}

static struct array new_vector(enum word word, size_t length)
{
    const size_t step = draw(&seed, 0, 1) ? 1 : draw(&seed, 1, 3);
    struct array a = new_array(word, (length - 1) * step + 1);
    a.increment = draw(&seed, 0, 3) ? (ptrdiff_t)step : -(ptrdiff_t)step;
    a.first = a.increment < 0 ? (length - 1) * step : 0;
    return a;
}

static unsigned char *word_at(const struct array *a, size_t i, size_t part)
{
    const size_t element = a->offset + a->first + i * (size_t)a->increment;
    return a->image + (element * precisions[current].parts + part) * word_bytes[a->word];
}

static double complex put(struct array *a, size_t i, double complex value)
{
    for (size_t part = 0; part < precisions[current].parts; part++)
        put_word(a->word, word_at(a, i, part), part ? cimag(value) : creal(value));
    return value;
}

static double complex get(const struct array *a, size_t i)
{
    return get_word(a->word, word_at(a, i, 0)) + (is_complex() ? I * get_word(a->word, word_at(a, i, 1)) : 0);
}

static struct array filled(struct array a, size_t count, size_t largest)
{
    for (size_t i = 0; i < count; i++)
        put(&a, i, whole_number(largest));
    return a;
}

static cl_mem upload(struct array *a)
{
    return a->buffer = new_buffer(&fixture, CL_MEM_COPY_HOST_PTR, a->bytes, a->image);
}

/* Compares the buffer with its copy, and frees both. */
static void expect_and_free(struct array *a, const char *routine)
{
    unsigned char *got = malloc(a->bytes);
    if (!a->buffer)
        upload(a);
    EXPECT_CL(clEnqueueReadBuffer(fixture.queue, a->buffer, CL_TRUE, 0, a->bytes, got, 0, NULL, NULL));
    for (size_t at = 0, size = word_bytes[a->word]; at < a->bytes; at += size)
        EXPECT_THAT(memcmp(got + at, a->image + at, size) == 0 ||
                        get_word(a->word, got + at) == get_word(a->word, a->image + at),
                    "%s: word %zu is %g, not %g", routine, at / size, get_word(a->word, got + at),
                    get_word(a->word, a->image + at));
    clReleaseMemObject(a->buffer);
    free(a->image);
    free(got);
}

enum storage { FULL, BANDED, PACKED };

/* A matrix as CBLAS stores it. */
struct band {
    enum storage storage;
    hone_layout layout;
    hone_triangle triangle;
    size_t m, n, kl, ku, ld;
    bool is_unit, is_symmetric;
    struct array array;
};

static bool holds(const struct band *A, size_t i, size_t j)
{
    return i <= j + A->kl && j <= i + A->ku && !(A->is_unit && i == j);
}

static size_t place(const struct band *A, size_t i, size_t j)
{
    const bool by_rows = A->layout == HONE_ROW_MAJOR;
    const size_t line = by_rows ? i : j, along = by_rows ? j : i, before = by_rows ? A->kl : A->ku;
    if (A->storage == PACKED)
        return along + (before ? line * (line + 1) : line * (2 * A->n - line - 1)) / 2;
    return line * A->ld + (A->storage == BANDED ? before + along - line : along);
}

static double complex entry(const struct band *A, size_t i, size_t j)
{
    if (A->is_symmetric && i == j)
        return get_word(A->array.word, word_at(&A->array, place(A, i, i), 0));
    if (holds(A, i, j))
        return get(&A->array, place(A, i, j));
    return A->is_symmetric && holds(A, j, i) ? conj(get(&A->array, place(A, j, i))) : A->is_unit && i == j;
}

static double complex op_entry(const struct band *A, hone_transpose trans, size_t i, size_t j)
{
    return trans == HONE_NO_TRANS ? entry(A, i, j)
           : trans == HONE_TRANS  ? entry(A, j, i)
                                  : conj(entry(A, j, i));
}

/* The diagonal is exact to divide by. A Hermitian one keeps NaN in its imaginary parts. */
static void fill_band(struct band *A, enum word word)
{
    const bool by_rows = A->layout == HONE_ROW_MAJOR;
    const size_t length = A->storage == BANDED ? A->kl + A->ku + 1 : by_rows ? A->n : A->m;
    A->ld = draw(&seed, 0, 1) ? length + draw(&seed, 0, 3) : (length + 15) / 16 * 16;
    A->array = new_array(word, A->storage == PACKED ? A->n * (A->n + 1) / 2
                                                    : ((by_rows ? A->m : A->n) - 1) * A->ld + length);
    for (size_t j = 0; j < A->n; j++)
        for (size_t i = 0; i < A->m; i++)
            if (i == j && A->is_symmetric)
                put_word(word, word_at(&A->array, place(A, i, i), 0), creal(whole_number(2)));
            else if (holds(A, i, j))
                put(&A->array, place(A, i, j), i != j ? whole_number(1) : i % 2 ? -2 : is_complex() ? I : 1);
}

static size_t random_size(void)
{
    return draw(&seed, 1, !draw(&seed, 0, 4) ? 4 : small ? 40 : draw(&seed, 0, 3) ? 150 : 600);
}

/* The round picks the storage, the layout and the triangle. */
static struct band random_triangle(int round)
{
    struct band A = {round % 3, HONE_ROW_MAJOR + round / 3 % 2, HONE_UPPER + round / 6 % 2,
                     .n = random_size()};
    A.m = A.n;
    *(A.triangle == HONE_UPPER ? &A.ku : &A.kl) = A.storage == BANDED ? random_size() - 1 : A.n;
    return A;
}

static double complex row_product(const struct band *A, hone_transpose trans, size_t i, const struct array *x)
{
    double complex sum = 0;
    for (size_t j = 0; j < (trans == HONE_NO_TRANS ? A->n : A->m); j++)
        sum += op_entry(A, trans, i, j) * get(x, j);
    return sum;
}

static hone_status call_product(struct band *A, hone_transpose trans, union scalar alpha, struct array *x,
                                union scalar beta, struct array *y)
{
#define OPERANDS(...) &alpha, __VA_ARGS__, STEPPED(*x), &beta, STEPPED(*y), QUEUE
    if (!A->is_symmetric)
        return hone_gbmv(HANDLE, A->layout, trans, A->m, A->n, A->kl, A->ku,
                         OPERANDS(ARRAY(A->array), A->ld));
    if (A->storage == PACKED)
        return (is_complex() ? hone_hpmv : hone_spmv)(HANDLE, A->layout, A->triangle, A->n,
                                                      OPERANDS(ARRAY(A->array)));
    if (A->storage == BANDED)
        return (is_complex() ? hone_hbmv : hone_sbmv)(HANDLE, A->layout, A->triangle, A->n, A->kl + A->ku,
                                                      OPERANDS(ARRAY(A->array), A->ld));
    return (is_complex() ? hone_hemv : hone_symv)(HANDLE, A->layout, A->triangle, A->n,
                                                  OPERANDS(ARRAY(A->array), A->ld));
}

/* Where a scalar is 0, what it multiplies is NaN. */
static void expect_band_product(struct band A, hone_transpose trans)
{
    const size_t rows = trans == HONE_NO_TRANS ? A.m : A.n, columns = trans == HONE_NO_TRANS ? A.n : A.m;
    const double complex alpha = draw(&seed, 0, 7) ? 3 + whole_number(2) : 0, beta = whole_number(1);
    fill_band(&A, precisions[current].input);
    struct array x = filled(new_vector(precisions[current].input, columns), alpha ? columns : 0, 3);
    struct array y = filled(new_vector(precisions[current].output, rows), beta ? rows : 0, 9);
    EXPECT_OK(fixture.handle, call_product(&A, trans, encode(current, alpha), &x, encode(current, beta), &y));
    for (size_t i = 0; i < rows; i++)
        put(&y, i, (alpha ? alpha * row_product(&A, trans, i, &x) : 0) + (beta ? beta * get(&y, i) : 0));
    expect_and_free(&y, A.is_symmetric ? "a symmetric product" : "gbmv");
    expect_and_free(&x, "x");
    expect_and_free(&A.array, "A");
}

static void general_product(int round)
{
    const struct band A = {BANDED,
                           HONE_ROW_MAJOR + round % 2,
                           .m = random_size(),
                           .n = random_size(),
                           .kl = random_size() - 1,
                           .ku = random_size() - 1};
    expect_band_product(A, HONE_NO_TRANS + round % 3);
}

static void symmetric_product(int round)
{
    struct band A = random_triangle(round);
    A.is_symmetric = true;
    expect_band_product(A, HONE_NO_TRANS);
}

static hone_status call_triangular(struct band *A, hone_transpose trans, bool solves, struct array *x)
{
#define CHOICES HANDLE, A->layout, A->triangle, trans, A->is_unit ? HONE_UNIT : HONE_NON_UNIT, A->n
    if (A->storage == PACKED)
        return (solves ? hone_tpsv : hone_tpmv)(CHOICES, ARRAY(A->array), STEPPED(*x), QUEUE);
    if (A->storage == BANDED)
        return (solves ? hone_tbsv : hone_tbmv)(CHOICES, A->kl + A->ku, ARRAY(A->array), A->ld, STEPPED(*x),
                                                QUEUE);
    return (solves ? hone_trsv : hone_trmv)(CHOICES, ARRAY(A->array), A->ld, STEPPED(*x), QUEUE);
}

/* A product takes `unknown` to op(A) times it, and a solve takes that back. */
static void expect_triangular(int round, bool solves)
{
    struct band A = random_triangle(round);
    const hone_transpose trans = HONE_NO_TRANS + (round / 12 + round / 3) % 3;
    A.is_unit = draw(&seed, 0, 1);
    fill_band(&A, precisions[current].input);
    struct array unknown = filled(new_array(A.array.word, A.n), A.n, 1), x = new_vector(A.array.word, A.n);
    for (size_t i = 0; i < A.n; i++)
        put(&x, i, solves ? row_product(&A, trans, i, &unknown) : get(&unknown, i));
    EXPECT_OK(fixture.handle, call_triangular(&A, trans, solves, &x));
    for (size_t i = 0; i < A.n; i++)
        put(&x, i, solves ? get(&unknown, i) : row_product(&A, trans, i, &unknown));
    expect_and_free(&x, solves ? "a solve" : "a triangular product");
    expect_and_free(&A.array, "A");
    free(unknown.image);
}

static void triangular_product(int round)
{
    if (current != INT8)
        expect_triangular(round, false);
}

static void solve(int round)
{
    if (current != INT8 && round % 3 != FULL)
        expect_triangular(round, true);
}

static hone_status call_update(struct band *A, union scalar alpha, struct array *x, struct array *y)
{
#define START HANDLE, A->layout, A->triangle, A->n, &alpha, STEPPED(*x)
    if (A->storage == PACKED)
        return y ? (is_complex() ? hone_hpr2 : hone_spr2)(START, STEPPED(*y), ARRAY(A->array), QUEUE)
                 : (is_complex() ? hone_hpr : hone_spr)(START, ARRAY(A->array), QUEUE);
    return y ? (is_complex() ? hone_her2 : hone_syr2)(START, STEPPED(*y), ARRAY(A->array), A->ld, QUEUE)
             : (is_complex() ? hone_her : hone_syr)(START, ARRAY(A->array), A->ld, QUEUE);
}

/* The rounds of band storage, which updates do not have, go to the full one. */
static void update(int round)
{
    struct band A = random_triangle(round % 3 == BANDED ? round - 1 : round);
    const bool has_y = draw(&seed, 0, 1);
    const double complex alpha = has_y ? 3 + whole_number(2) : -2;
    A.is_symmetric = true;
    fill_band(&A, precisions[current].output);
    struct array x = filled(new_vector(precisions[current].input, A.n), A.n, 3);
    struct array y = filled(new_vector(precisions[current].input, A.n), A.n, 3);
    EXPECT_OK(fixture.handle, call_update(&A, encode(current, alpha), &x, has_y ? &y : NULL));
    for (size_t j = 0; j < A.n; j++)
        for (size_t i = 0; i < A.n; i++) {
            const double complex term = alpha * get(&x, i) * conj(get(has_y ? &y : &x, j));
            if (holds(&A, i, j))
                put(&A.array, place(&A, i, j),
                    entry(&A, i, j) + term + (has_y ? conj(alpha) * get(&y, i) * conj(get(&x, j)) : 0));
        }
    expect_and_free(&A.array, "an update");
    expect_and_free(&x, "x");
    expect_and_free(&y, "y");
}

/* The last round's sums are long enough for work-groups to share. Sometimes all products have the same x. */
static void batch_of_products(int round)
{
    const bool is_long = round == 11 && !small;
    const size_t rows = is_long ? 3 : random_size(), columns = is_long ? 100003 : random_size();
    const size_t batch = draw(&seed, 2, 4), x_stride = round % 4 ? columns : 0,
                 a_stride = rows * columns + round % 2;
    const hone_transpose trans = round % 2 ? HONE_TRANS : HONE_NO_TRANS;
    const size_t m = round % 2 ? columns : rows, n = round % 2 ? rows : columns;
    const union scalar alpha = encode(current, 2), beta = encode(current, -1);
    struct array A = filled(new_array(precisions[current].input, batch * a_stride), batch * a_stride, 1);
    struct array x = filled(new_array(precisions[current].input, batch * columns), batch * columns, 1);
    struct array y = filled(new_array(precisions[current].output, batch * (rows + 1)), batch * (rows + 1), 9);
    EXPECT_OK(fixture.handle,
              hone_gemv_strided_batched(HANDLE, HONE_COLUMN_MAJOR, trans, m, n, &alpha, ARRAY(A), m, a_stride,
                                        STEPPED(x), x_stride, &beta, STEPPED(y), rows + 1, batch, QUEUE));
    for (size_t b = 0; b < batch; b++)
        for (size_t i = 0; i < rows; i++) {
            double complex sum = 0;
            for (size_t j = 0; j < columns; j++)
                sum +=
                    get(&A, b * a_stride + (round % 2 ? j + i * m : i + j * m)) * get(&x, b * x_stride + j);
            put(&y, b * (rows + 1) + i, 2 * sum - get(&y, b * (rows + 1) + i));
        }
    expect_and_free(&y, "gemv_strided_batched");
    expect_and_free(&x, "x");
    expect_and_free(&A, "A");
}

/* Each pair is a height and a width. */
struct window {
    hone_kernel_mode mode;
    size_t channels, image[2], kernel[2], pad[2], stride[2], dilation[2], output[2];
    size_t pixels, positions, depth;
};

#define GEOMETRY(w)                                                                                          \
    HANDLE, (w).mode, (w).channels, (w).image[0], (w).image[1], (w).kernel[0], (w).kernel[1], (w).pad[0],    \
        (w).pad[1], (w).stride[0], (w).stride[1], (w).dilation[0], (w).dilation[1]

static struct window completed(struct window w)
{
    for (int axis = 0; axis < 2; axis++) {
        const size_t padded = w.image[axis] + 2 * w.pad[axis],
                     span = w.dilation[axis] * (w.kernel[axis] - 1) + 1;
        w.output[axis] = padded < span ? 1 : (padded - span) / w.stride[axis] + 1;
    }
    w.pixels = w.channels * w.image[0] * w.image[1];
    w.positions = w.output[0] * w.output[1];
    w.depth = w.channels * w.kernel[0] * w.kernel[1];
    return w;
}

/* The first round's window is a single tap, and the second's output is in whole aligned tiles. */
static struct window random_window(int round)
{
    struct window w = {HONE_CROSS_CORRELATION + round % 2, .channels = draw(&seed, 1, 4)};
    for (int axis = 0; axis < 2; axis++) {
        w.image[axis] = round == 1 && !small ? 24 : draw(&seed, 1, small ? 7 : 40);
        w.kernel[axis] = round == 0 ? 1 : round == 1 ? 3 : draw(&seed, 1, 4);
        w.pad[axis] = round < 2 ? (size_t)round : draw(&seed, 0, 3);
        w.stride[axis] = draw(&seed, 1, round < 2 ? 1 : 3);
        w.dilation[axis] = draw(&seed, 1, round < 2 ? 1 : 3);
    }
    return completed(w);
}

/* The pixel that a tap is over, or SIZE_MAX in the padding. */
static size_t pixel_under(const struct window *w, size_t position, size_t tap)
{
    const size_t taps = w->kernel[0] * w->kernel[1];
    const size_t own = w->mode == HONE_CONVOLUTION ? taps - 1 - tap % taps : tap % taps;
    const size_t y = position / w->output[1] * w->stride[0] + own / w->kernel[1] * w->dilation[0] - w->pad[0];
    const size_t x = position % w->output[1] * w->stride[1] + own % w->kernel[1] * w->dilation[1] - w->pad[1];
    return y < w->image[0] && x < w->image[1] ? (tap / taps * w->image[0] + y) * w->image[1] + x : SIZE_MAX;
}

static void patches(int round)
{
    const struct window w = random_window(round);
    const size_t count = w.positions * w.depth;
    struct array image = filled(new_array(precisions[current].input, w.pixels), w.pixels, 9);
    struct array col = new_array(image.word, count),
                 sums = filled(new_array(image.word, w.pixels), w.pixels, 9);
    EXPECT_OK(fixture.handle, hone_im2col(GEOMETRY(w), ARRAY(image), ARRAY(col), QUEUE));
    if (current != INT8)
        EXPECT_OK(fixture.handle, hone_col2im(GEOMETRY(w), col.buffer, col.offset, ARRAY(sums), QUEUE));
    for (size_t i = 0; i < count; i++) {
        const size_t pixel = pixel_under(&w, i % w.positions, i / w.positions);
        put(&col, i, pixel == SIZE_MAX ? 0 : get(&image, pixel));
        if (pixel != SIZE_MAX)
            put(&sums, pixel, get(&sums, pixel) + get(&image, pixel));
    }
    expect_and_free(&col, "im2col");
    expect_and_free(&sums, "col2im");
    expect_and_free(&image, "the image");
}

static void expect_convolution(struct window w, size_t count, size_t batch)
{
    struct array image = filled(new_array(precisions[current].input, batch * w.pixels), batch * w.pixels, 2);
    struct array kernels = filled(new_array(image.word, count * w.depth), count * w.depth, 2);
    struct array result = new_array(precisions[current].output, batch * count * w.positions);
    EXPECT_OK(fixture.handle,
              hone_convgemm(GEOMETRY(w), count, batch, ARRAY(image), ARRAY(kernels), ARRAY(result), QUEUE));
    for (size_t i = 0; i < batch * count * w.positions; i++) {
        const size_t plane = i / w.positions;
        double complex sum = 0;
        for (size_t tap = 0; tap < w.depth; tap++) {
            const size_t pixel = pixel_under(&w, i % w.positions, tap);
            if (pixel != SIZE_MAX)
                sum += get(&image, plane / count * w.pixels + pixel) *
                       get(&kernels, plane % count * w.depth + tap);
        }
        put(&result, i, sum);
    }
    expect_and_free(&result, "convgemm");
    expect_and_free(&kernels, "the kernels");
    expect_and_free(&image, "the image");
}

static void convolution(int round)
{
    expect_convolution(random_window(round), draw(&seed, 1, 11), round % 4 == 3 ? 1 : 3);
}

/* Each kind costs several compilations. Netlib's testers have those of BLAS too, so a quick run leaves them
 * out. */
static void random_calls(void)
{
    static void (*const kinds[])(int) = {
        batch_of_products,  patches, convolution, general_product, symmetric_product,
        triangular_product, solve,   update};
    fixture = open_fixture(NULL, UNCACHED);
    for (size_t i = 0; i < (small || is_thorough() ? COUNT(kinds) : 3); i++) {
        seed = 100 * i + current + 1;
        for (int round = 0; round < (small || i < 3 ? 12 : 36); round++)
            kinds[i](round);
    }
    close_fixture(&fixture);
}

/* The patches take 300 MB: first of many images, and then of one. */
static void large_convolutions(void)
{
    fixture = open_fixture(NULL, UNCACHED);
    struct window w = {HONE_CONVOLUTION, 1, {299, 301}, {11, 11}, {5, 5}, {1, 1}, .dilation = {1, 1}};
    expect_convolution(completed(w), 1, 7);
    w.image[0] = 2100;
    expect_convolution(completed(w), 1, 1);
    close_fixture(&fixture);
}

/* An infinity in x reaches only the rows whose band meets it. */
static void infinite_element(void)
{
    enum { N = 200, K = 40, AT = 90 };
    fixture = open_fixture(NULL, UNCACHED);
    struct band A = {BANDED, HONE_COLUMN_MAJOR, HONE_LOWER, N, N, .kl = K, .is_symmetric = true};
    fill_band(&A, FLOAT32);
    struct array x = filled(new_array(FLOAT32, N), N, 3), y = new_array(FLOAT32, N);
    put(&x, AT, INFINITY);
    EXPECT_OK(fixture.handle,
              call_product(&A, HONE_NO_TRANS, encode(current, 1), &x, encode(current, 0), &y));
    EXPECT_CL(clEnqueueReadBuffer(fixture.queue, y.buffer, CL_TRUE, 0, y.bytes, y.image, 0, NULL, NULL));
    for (size_t i = 0; i < N; i++)
        EXPECT(!isfinite(creal(get(&y, i))) == (i >= AT - K && i <= AT + K));
    expect_and_free(&y, "y");
    expect_and_free(&x, "x");
    expect_and_free(&A.array, "A");
    close_fixture(&fixture);
}

/* Many tiles add to each element. */
static void same_bits(void)
{
    enum { N = 1500 };
    static float A[N * N], first[N], again[N];
    for (size_t i = 0; i < COUNT(A); i++)
        A[i] = (float)draw(&seed, 0, 1 << 24) * 0x1p-23F - 1;
    fixture = open_fixture(NULL, UNCACHED);
    cl_mem matrix = new_buffer(&fixture, CL_MEM_COPY_HOST_PTR, sizeof A, A),
           y = new_buffer(&fixture, 0, sizeof first, NULL);
    for (int run = 0; run < 10; run++) {
        EXPECT_OK(fixture.handle, hone_ssymv(fixture.handle, HONE_COLUMN_MAJOR, HONE_LOWER, N, 1, matrix, 0,
                                             N, matrix, 0, 1, 0, y, 0, 1, QUEUE));
        EXPECT_CL(clEnqueueReadBuffer(fixture.queue, y, CL_TRUE, 0, sizeof first, run ? again : first, 0,
                                      NULL, NULL));
        for (size_t i = 0; run > 0 && i < N; i++)
            EXPECT(first[i] == again[i]);
    }
    EXPECT(first[0] > 0.25 * N); /* the sum of the first column's squares */
    clReleaseMemObject(matrix);
    clReleaseMemObject(y);
    close_fixture(&fixture);
}

static void refusals(void)
{
    fixture = open_fixture(NULL, UNCACHED);
    hone_handle *handle = fixture.handle;
    cl_mem nine = new_buffer(&fixture, 0, 9 * sizeof(float), NULL),
           room = new_buffer(&fixture, 0, 4096, NULL);
    EXPECT_ERROR(handle, hone_sspr(handle, HONE_ROW_MAJOR, HONE_UPPER, 4, 1, room, 0, 1, nine, 0, QUEUE),
                 HONE_BUFFER_TOO_SMALL, "AP", "needs 40");
    EXPECT_ERROR(handle,
                 hone_stbmv(handle, HONE_COLUMN_MAJOR, HONE_UPPER, HONE_TRANS, HONE_UNIT, 4, 2, room, 0, 2,
                            nine, 0, 1, QUEUE),
                 HONE_INVALID_ARGUMENT, "lda", "at least 3");
    EXPECT_ERROR(handle,
                 hone_sgemv_strided_batched(handle, HONE_COLUMN_MAJOR, HONE_NO_TRANS, 2, 2, 1, room, 0, 2, 4,
                                            room, 0, 1, 2, 0, nine, 0, 1, 1, 2, QUEUE),
                 HONE_INVALID_ARGUMENT, "y_stride", "overlap");
    EXPECT_ERROR(
        handle,
        hone_sim2col(handle, HONE_CONVOLUTION, 1, 3, 3, 2, 2, 0, 0, 1, 1, 1, 1, room, 0, nine, 0, QUEUE),
        HONE_BUFFER_TOO_SMALL, "col", "needs 64");
    EXPECT_ERROR(
        handle,
        hone_sim2col(handle, HONE_CONVOLUTION, 1, 3, 3, 2, 2, 0, 0, 1, 0, 1, 1, nine, 0, room, 0, QUEUE),
        HONE_INVALID_ARGUMENT, "stride_w", "at least 1");
    EXPECT_ERROR(handle,
                 hone_sconvgemm(handle, HONE_CONVOLUTION, 1, 3, 3, 2, 2, 0, 0, 1, 1, 1, 1, 1, 2, nine, 0,
                                room, 0, room, 100, QUEUE),
                 HONE_BUFFER_TOO_SMALL, "image", "needs 72");
    clReleaseMemObject(nine);
    clReleaseMemObject(room);
    close_fixture(&fixture);
}

int main(int argc, char **argv)
{
    small = argc > 1 && strcmp(argv[1], "--small") == 0;
    for (current = SINGLE; current < PRECISIONS; current++) {
        char sentence[80];
        snprintf(sentence, sizeof sentence, "random calls in %s match the references",
                 precisions[current].name);
        (current == SINGLE ? check : check_thoroughly)(sentence, random_calls);
    }
    current = SINGLE;
    check("bad arguments are refused under the names that the routines give them", refusals);
    check_thoroughly("a symmetric product of reals has the same bits on every run", same_bits);
    check_thoroughly("an infinity reaches only the rows whose band meets it", infinite_element);
    if (!small)
        check_thoroughly("convolutions whose patches overflow the scratch space lose none",
                         large_convolutions);
    return finish();
}
