#include "level2.h"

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

void fill_band(struct band *A, enum word word)
{
    const bool by_rows = A->layout == HONE_ROW_MAJOR;
    const size_t length = A->storage == BANDED ? A->kl + A->ku + 1 : by_rows ? A->n : A->m;
    A->ld = draw(&seed, 0, 1) ? length + draw(&seed, 0, 3) : (length + 15) / 16 * 16;
    A->array = new_array(word, A->storage == PACKED ? A->n * (A->n + 1) / 2
                                                    : ((by_rows ? A->m : A->n) - 1) * A->ld + length);
    for (size_t j = 0; j < A->n; j++)
        for (size_t i = 0; i < A->m; i++)
            if (i == j && A->is_symmetric)
                put_word(word, word_at(&A->array, place(A, i, i), 0), creal(random_number(2)));
            else if (holds(A, i, j))
                put(&A->array, place(A, i, j), i != j ? random_number(1) : i % 2 ? -2 : is_complex() ? I : 1);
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

hone_status call_product(struct band *A, hone_transpose trans, union scalar alpha, struct array *x,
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
    const double complex alpha = draw(&seed, 0, 7) ? 3 + random_number(2) : 0, beta = random_number(1);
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

void general_product(int round)
{
    const struct band A = {BANDED,
                           HONE_ROW_MAJOR + round % 2,
                           .m = random_size(),
                           .n = random_size(),
                           .kl = random_size() - 1,
                           .ku = random_size() - 1};
    expect_band_product(A, HONE_NO_TRANS + round % 3);
}

void symmetric_product(int round)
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

void triangular_product(int round)
{
    if (current != INT8)
        expect_triangular(round, false);
}

void solve(int round)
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

void update(int round)
{
    struct band A = random_triangle(round % 3 == BANDED ? round - 1 : round);
    const bool has_y = draw(&seed, 0, 1);
    const double complex alpha = has_y ? 3 + random_number(2) : -2;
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

void batch_of_products(int round)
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
