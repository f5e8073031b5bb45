/* Routines that pass once over a matrix. */
#include "../routine.h"

#include <stdlib.h>
#include <string.h>

/* A matrix of order M, of which the lower triangle is stored; in band storage, K diagonals beside the main
 * one, and for gbmv as many above. The second letter of a routine's name says which. */
struct band {
    char storage;
    size_t order, below, above;
};

static struct band band_of(const struct problem *p)
{
    const char *name = p->routine->name;
    return (struct band){name[1], p->m, name[1] == 'b' ? p->k : p->m - 1, name[0] == 'g' ? p->k : 0};
}

static struct shape band_shape(struct band b)
{
    if (b.storage == 'p')
        return (struct shape){b.order * (b.order + 1) / 2, 1};
    return (struct shape){b.storage == 'b' ? b.below + b.above + 1 : b.order, b.order};
}

static double complex band_element(const struct operands *operands, size_t i, size_t j)
{
    const struct band b = band_of(problem_of(operands));
    if (i > j + b.below || j > i + b.above)
        return 0;
    if (b.storage == 'p')
        return element(operands, A, i + j * (2 * b.order - j - 1) / 2);
    return element(operands, A, j * band_shape(b).rows + (b.storage == 'b' ? b.above + i - j : i));
}

/* A triangular routine works on C in place, and has no B. */
static struct shape band_product_shape(const struct problem *p, enum operand operand)
{
    const bool is_absent = operand == B && p->routine->reads_output;
    return operand == A ? band_shape(band_of(p)) : (struct shape){is_absent ? 0 : p->m, 1};
}

static double band_product_work(const struct problem *p)
{
    const struct band b = band_of(p);
    const size_t stored = b.storage == 'b' ? elements_of(band_shape(b)) : p->m * (p->m + 1) / 2;
    return (double)((stored + 2 * p->m) * element_bytes(p->precision));
}

static void expect_band_product(const struct operands *operands, struct sample *sample)
{
    const struct problem *p = problem_of(operands);
    const size_t i = sample->index, reach = band_of(p).below;
    for (size_t j = i > reach ? i - reach : 0; j <= i + reach && j < p->m; j++) {
        double complex a = p->transa ? band_element(operands, j, i) : band_element(operands, i, j);
        if (p->routine->name[0] == 's' && j >= i)
            a = j == i ? creal(a) : conj(band_element(operands, j, i));
        add_term(sample, a * element(operands, p->routine->reads_output ? C : B, j));
    }
}

/* The solves have a unit diagonal, and other elements so small that solving again and again stays in range.
 */
static void shrink_matrix(const struct problem *p, enum operand operand, double complex *pattern)
{
    (void)p;
    for (size_t i = 0; operand == A && i < pattern_length(A); i++)
        pattern[i] *= 0x1p-12;
}

static void expect_band_solution(const struct operands *operands, struct sample *sample)
{
    const size_t reach = band_of(problem_of(operands)).below;
    double complex *x = allocate(sample->index + 1, sizeof *x);
    for (size_t i = 0; i <= sample->index; i++) {
        x[i] = element(operands, C, i);
        for (size_t j = i > reach ? i - reach : 0; j < i; j++)
            x[i] -= band_element(operands, i, j) * x[j];
    }
    sample->value = x[sample->index];
    sample->magnitude = 16;
    free(x);
}

/* C is the triangle. Only an update of rank 2 has B. */
static struct shape update_shape(const struct problem *p, enum operand operand)
{
    return operand == C ? band_shape(band_of(p))
                        : (struct shape){operand == A || strchr(p->routine->name, '2') ? p->m : 0, 1};
}

static double update_work(const struct problem *p)
{
    return (double)(p->m * (p->m + 1) * operand_element_bytes(p, C));
}

static void expect_update(const struct operands *operands, struct sample *sample)
{
    const struct problem *p = problem_of(operands);
    const enum operand second = strchr(p->routine->name, '2') ? B : A;
    size_t i = sample->index, j = 0;
    for (; i >= p->m; j++)
        i -= band_of(p).storage == 'p' ? p->m - j - 1 : p->m;
    add_term(sample, element(operands, C, sample->index));
    if (i >= j)
        add_term(sample, element(operands, A, i) * conj(element(operands, second, j)));
    if (i >= j && second == B)
        add_term(sample, element(operands, B, i) * conj(element(operands, A, j)));
    if (i == j)
        sample->value = creal(sample->value);
}

/* The images are A. The kernels are B, of which only the first batch counts. */
static struct shape convolution_shape(const struct problem *p, enum operand operand)
{
    return operand == B ? (struct shape){9 * p->k, p->n}
                        : (struct shape){p->m * p->m, operand == A ? p->k : p->n};
}

static double convolution_work(const struct problem *p)
{
    const int parts = precisions[p->precision].parts;
    return 18.0 * parts * parts * (double)(p->m * p->m * p->n * p->k * p->batch);
}

static void expect_convolution(const struct operands *operands, struct sample *sample)
{
    const struct problem *p = problem_of(operands);
    const size_t plane = sample->index / (p->m * p->m), kernel = plane % p->n, image = plane / p->n;
    for (size_t tap = 0; tap < 9 * p->k; tap++) {
        const size_t x = sample->index % p->m + tap % 3 - 1,
                     y = sample->index / p->m % p->m + tap / 3 % 3 - 1;
        if (x < p->m && y < p->m)
            add_term(sample, element(operands, A, ((image * p->k + tap / 9) * p->m + y) * p->m + x) *
                                 element(operands, B, kernel * 9 * p->k + tap));
    }
}

/* clang-format off */
#define SQUARE .cpu_case = "8192x1x8192/NN", .gpu_case = "16384x1x16384/NN"
#define NARROW .cpu_case = "524288x1x64/NN", .gpu_case = "1048576x1x64/NN"
#define PRODUCT .shape = band_product_shape, .expect = expect_band_product, .work = band_product_work
#define SOLVE .reads_output = true, .shape = band_product_shape, .expect = expect_band_solution, \
    .work = band_product_work, .adjust = shrink_matrix
#define UPDATE .form = "MxMx1/NN", .reads_output = true, .shape = update_shape, .expect = expect_update, \
    .work = update_work, .cpu_case = "8192x8192x1/NN", .gpu_case = "16384x16384x1/NN"
#define CONVOLUTION {WINDOW, N, BATCH, PLAIN_A, PLAIN_B, PLAIN_C}

const struct routine level2[] = {
    {"ger", "geru", "MxNx1/NN", {LAYOUT, M, N, ONE, VECTOR_A, VECTOR_B, MATRIX_C},
     .reads_output = true, .shape = product_shape, .expect = expect_product},
    {"gemv", NULL, "Mx1xK/?N", {LAYOUT, TRANSA, A_ROWS, A_COLUMNS, ONE, MATRIX_A, VECTOR_B, ZERO, VECTOR_C},
     "gemv_strided_batched",
     {LAYOUT, TRANSA, A_ROWS, A_COLUMNS, ONE, MATRIX_A, STRIDE_A, VECTOR_B, STRIDE_B, ZERO, VECTOR_C, STRIDE_C, BATCH},
     .shape = product_shape, .expect = expect_product,
     .cpu_case = "256x1x256x1000/NN", .gpu_case = "256x1x256x4000/NN"},
    {"omatcopy", NULL, "MxNx1/?N", {LAYOUT, TRANSA, A_ROWS, A_COLUMNS, ONE, MATRIX_A, MATRIX_C},
     .shape = copy_shape, .expect = expect_copy},

    {"gbmv", NULL, "Mx1xK/?N", {LAYOUT, TRANSA, M, M, K, K, ONE, MATRIX_A, VECTOR_B, ZERO, VECTOR_C}, PRODUCT, NARROW},
    {"symv", "hemv", "Mx1xM/NN", {LAYOUT, LOWER, M, ONE, MATRIX_A, VECTOR_B, ZERO, VECTOR_C}, PRODUCT, SQUARE},
    {"sbmv", "hbmv", "Mx1xK/NN", {LAYOUT, LOWER, M, K, ONE, MATRIX_A, VECTOR_B, ZERO, VECTOR_C}, PRODUCT, NARROW},
    {"spmv", "hpmv", "Mx1xM/NN", {LAYOUT, LOWER, M, ONE, PLAIN_A, VECTOR_B, ZERO, VECTOR_C}, PRODUCT, SQUARE},
    {"trmv", NULL, "Mx1xM/?N", {LAYOUT, LOWER, TRANSA, NON_UNIT, M, MATRIX_A, VECTOR_C},
     .reads_output = true, PRODUCT, SQUARE},
    {"tbmv", NULL, "Mx1xK/?N", {LAYOUT, LOWER, TRANSA, NON_UNIT, M, K, MATRIX_A, VECTOR_C},
     .reads_output = true, PRODUCT, NARROW},
    {"tpmv", NULL, "Mx1xM/?N", {LAYOUT, LOWER, TRANSA, NON_UNIT, M, PLAIN_A, VECTOR_C},
     .reads_output = true, PRODUCT, SQUARE},

    {"syr", "her", .arguments = {LAYOUT, LOWER, M, REAL_ONE, VECTOR_A, MATRIX_C}, UPDATE},
    {"spr", "hpr", .arguments = {LAYOUT, LOWER, M, REAL_ONE, VECTOR_A, PLAIN_C}, UPDATE},
    {"syr2", "her2", .arguments = {LAYOUT, LOWER, M, ONE, VECTOR_A, VECTOR_B, MATRIX_C}, UPDATE},
    {"spr2", "hpr2", .arguments = {LAYOUT, LOWER, M, ONE, VECTOR_A, VECTOR_B, PLAIN_C}, UPDATE},

    {"trsv", NULL, "Mx1xM/?N", {LAYOUT, LOWER, TRANSA, NON_UNIT, M, MATRIX_A, VECTOR_C},
     .reads_output = true, .solves = true, .shape = solve_shape, .expect = expect_solution},
    {"trsv_upper", NULL, "Mx1xM/?N", {LAYOUT, UPPER, TRANSA, NON_UNIT, M, MATRIX_A, VECTOR_C}, .calls = "trsv",
     .reads_output = true, .solves = true, .shape = solve_shape, .expect = expect_solution},
    {"tbsv", NULL, "Mx1xK/NN", {LAYOUT, LOWER, TRANSA, UNIT, M, K, MATRIX_A, VECTOR_C},
     SOLVE, .cpu_case = "16384x1x64/NN", .gpu_case = "16384x1x64/NN"},
    {"tpsv", NULL, "Mx1xM/NN", {LAYOUT, LOWER, TRANSA, UNIT, M, PLAIN_A, VECTOR_C},
     SOLVE, .cpu_case = "2048x1x2048/NN", .gpu_case = "2048x1x2048/NN"},

    {"convgemm", NULL, "MxNxK/NN", CONVOLUTION, "convgemm", CONVOLUTION, .counts_operations = true,
     .shape = convolution_shape, .expect = expect_convolution, .work = convolution_work,
     .cpu_case = "19x256x256x4/NN", .gpu_case = "19x256x256x64/NN"},
    {0},
};
/* clang-format on */
