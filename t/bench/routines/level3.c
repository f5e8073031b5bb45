/* Products and solves of matrices. */
#include "../routine.h"

#include <math.h>
#include <string.h>

static bool is_hermitian(const struct problem *problem)
{
    return problem->routine->name[0] == 'h';
}

static double complex mirrored(const struct problem *problem, double complex value)
{
    return is_hermitian(problem) ? conj(value) : value;
}

/* A is the lower triangle of a symmetric or Hermitian matrix. */
static void expect_symm(const struct operands *operands, struct sample *sample)
{
    const struct problem *p = problem_of(operands);
    const size_t m = p->m, i = sample->index % m, j = sample->index / m;
    for (size_t l = 0; l < m; l++) {
        double complex a =
            l <= i ? element(operands, A, l * m + i) : mirrored(p, element(operands, A, i * m + l));
        if (l == i && is_hermitian(p))
            a = creal(a);
        add_term(sample, a * element(operands, B, j * m + l));
    }
}

/* A is a lower triangle with a unit diagonal, and C is multiplied in place. */
static void expect_trmm(const struct operands *operands, struct sample *sample)
{
    const size_t m = problem_of(operands)->m, i = sample->index % m, j = sample->index / m;
    add_term(sample, element(operands, C, sample->index));
    for (size_t l = 0; l < i; l++)
        add_term(sample, element(operands, A, l * m + i) * element(operands, C, j * m + l));
    sample->magnitude = sqrt((double)m); /* each of m small terms may be added to a value near 1 */
}

static bool has_b(const struct problem *problem)
{
    return strstr(problem->routine->name, "2k");
}

static struct shape update_shape(const struct problem *problem, enum operand operand)
{
    if (operand == B && !has_b(problem))
        return (struct shape){0, 0};
    return product_shape(problem, operand == B ? A : operand);
}

/* The lower triangle of C is updated. */
static void expect_update(const struct operands *operands, struct sample *sample)
{
    const struct problem *p = problem_of(operands);
    const size_t i = sample->index % p->m, j = sample->index / p->m;
    const size_t across = p->transa ? p->k : 1, along = p->transa ? 1 : p->m;
    if (i < j)
        add_term(sample, element(operands, C, sample->index));
    for (size_t l = 0; i >= j && l < p->k; l++) {
        const size_t left = i * across + l * along, right = j * across + l * along;
        add_term(sample,
                 element(operands, A, left) * mirrored(p, element(operands, has_b(p) ? B : A, right)));
        if (has_b(p))
            add_term(sample, element(operands, B, left) * mirrored(p, element(operands, A, right)));
    }
    if (i == j) /* its terms have one sign, so each is added to a large sum */
        sample->magnitude *= 1 + sqrt((double)p->k) / 4;
}

static double update_work(const struct problem *p)
{
    const int parts = precisions[p->precision].parts;
    return (1 + has_b(p)) * parts * parts * (double)(p->m * p->m * p->k);
}

#define CUBES .cpu_case = "2048x2048x2048/NN", .gpu_case = "4096x4096x4096/NN"
#define SYMM                                                                                                 \
    .form = "MxNxM/NN", .arguments = {LAYOUT, LEFT, LOWER, M, N, ONE, MATRIX_A, MATRIX_B, ZERO, MATRIX_C},   \
    .counts_operations = true, .shape = product_shape, .expect = expect_symm
#define UPDATE .counts_operations = true, .shape = update_shape, .expect = expect_update, .work = update_work
/* On either side, M is the triangle's order and N counts the right-hand sides. */
#define TRSM(side, triangle, rows, columns)                                                                  \
    .calls = "trsm", .form = "MxNxM/?N",                                                                     \
    .arguments = {LAYOUT, side, triangle, TRANSA, NON_UNIT, rows, columns, ONE, MATRIX_A, MATRIX_C},         \
    .counts_operations = true, .solves = true, .shape = solve_shape, .expect = expect_solution
#define GEMM_BATCHED                                                                                         \
    {                                                                                                        \
        LAYOUT, TRANSA, TRANSB, M, N, K, ONES, BATCHED_A, BATCHED_B, ZEROS, BATCHED_C, BATCH                 \
    }

const struct routine level3[] = {
    {"gemm", .form = "MxNxK/??",
     .arguments = {LAYOUT, TRANSA, TRANSB, M, N, K, ONE, MATRIX_A, MATRIX_B, ZERO, MATRIX_C},
     .batched_name = "gemm_strided_batched",
     .batched_arguments = {LAYOUT, TRANSA, TRANSB, M, N, K, ONE, MATRIX_A, STRIDE_A, MATRIX_B, STRIDE_B, ZERO,
                           MATRIX_C, STRIDE_C, BATCH},
     .counts_operations = true, .shape = product_shape, .expect = expect_product},
    {"update", .calls = "gemm", .form = "MxNxK/??",
     .arguments = {LAYOUT, TRANSA, TRANSB, M, N, K, ONE, MATRIX_A, MATRIX_B, ONE, MATRIX_C},
     .counts_operations = true, .reads_output = true, .shape = product_shape, .expect = expect_product},
    {"gemm_batched", .form = "MxNxK/??", .arguments = GEMM_BATCHED, .batched_name = "gemm_batched",
     .batched_arguments = GEMM_BATCHED, .counts_operations = true, .shape = product_shape,
     .expect = expect_product, .cpu_case = "64x64x64x1000/NN", .gpu_case = "64x64x64x1000/NN"},
    {"symm", SYMM, CUBES},
    {"hemm", SYMM},
    {"syrk", .form = "MxMxK/?N", .arguments = {LAYOUT, LOWER, TRANSA, M, K, ONE, MATRIX_A, ZERO, MATRIX_C},
     UPDATE, CUBES},
    {"herk", .form = "MxMxK/NN",
     .arguments = {LAYOUT, LOWER, TRANSA, M, K, REAL_ONE, MATRIX_A, REAL_ZERO, MATRIX_C}, UPDATE},
    {"syr2k", .form = "MxMxK/?N",
     .arguments = {LAYOUT, LOWER, TRANSA, M, K, ONE, MATRIX_A, MATRIX_B, ZERO, MATRIX_C}, UPDATE, CUBES},
    {"her2k", .form = "MxMxK/NN",
     .arguments = {LAYOUT, LOWER, TRANSA, M, K, ONE, MATRIX_A, MATRIX_B, REAL_ZERO, MATRIX_C}, UPDATE},
    {"trmm", .form = "MxNxM/NN",
     .arguments = {LAYOUT, LEFT, LOWER, TRANSA, UNIT, M, N, ONE, MATRIX_A, MATRIX_C},
     .counts_operations = true, .solves = true, .shape = solve_shape, .expect = expect_trmm, CUBES},
    {"trsm", TRSM(LEFT, LOWER, M, N)},
    {"trsm_upper", TRSM(LEFT, UPPER, M, N)},
    {"trsm_right", TRSM(RIGHT, LOWER, N, M)},
    {"trsm_right_upper", TRSM(RIGHT, UPPER, N, M)},
    {0},
};
