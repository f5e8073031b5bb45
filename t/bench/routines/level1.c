/* Routines on vectors. Where one has two outputs, the second is checked. */
#include "../routine.h"

#include <math.h>
#include <string.h>

/* The vector is C alone, or A alone, or each of the three is one. */
static struct shape output_alone(const struct problem *problem, enum operand operand)
{
    return operand == C ? copy_shape(problem, C) : (struct shape){0, 0};
}

static struct shape reduced_shape(const struct problem *problem, enum operand operand)
{
    return operand == B ? (struct shape){0, 0} : product_shape(problem, operand);
}

static struct shape three_vectors(const struct problem *problem, enum operand operand)
{
    (void)operand;
    return copy_shape(problem, C);
}

static struct shape rotm_shape(const struct problem *problem, enum operand operand)
{
    return operand == B ? (struct shape){5, 1} : copy_shape(problem, operand);
}

static void expect_first_vector(const struct operands *operands, struct sample *sample)
{
    add_term(sample, element(operands, A, sample->index));
}

static void expect_negation(const struct operands *operands, struct sample *sample)
{
    add_term(sample, -element(operands, C, sample->index));
}

static void expect_had(const struct operands *operands, struct sample *sample)
{
    add_term(sample, element(operands, A, sample->index) * element(operands, B, sample->index));
    add_term(sample, element(operands, C, sample->index));
}

static void expect_rotation(const struct operands *operands, struct sample *sample)
{
    add_term(sample, 0.6 * element(operands, C, sample->index));
    add_term(sample, -0.8 * element(operands, A, sample->index));
}

/* The flag for a full matrix, and then the same rotation as rot's. */
static void set_rotm_parameters(const struct problem *problem, enum operand operand, double complex *pattern)
{
    static const double complex parameters[] = {-1, 0.6, -0.8, 0.8, 0.6};
    (void)problem;
    if (operand == B)
        memcpy(pattern, parameters, sizeof parameters);
}

static double magnitude(double complex x)
{
    return fabs(creal(x)) + fabs(cimag(x));
}

/* In a long sum of one sign, rounding errors add up: peers lose four digits of single's seven. */
static void allow_for_length(const struct operands *operands, struct sample *sample)
{
    sample->magnitude *= sqrt((double)problem_of(operands)->k);
}

static void expect_asum(const struct operands *operands, struct sample *sample)
{
    for (size_t i = 0; i < problem_of(operands)->k; i++)
        add_term(sample, magnitude(element(operands, A, i)));
    allow_for_length(operands, sample);
}

static void expect_sum(const struct operands *operands, struct sample *sample)
{
    for (size_t i = 0; i < problem_of(operands)->k; i++)
        add_term(sample, creal(element(operands, A, i)) + cimag(element(operands, A, i)));
}

static void expect_nrm2(const struct operands *operands, struct sample *sample)
{
    double squares = 0;
    for (size_t i = 0; i < problem_of(operands)->k; i++) {
        const double complex x = element(operands, A, i);
        squares += creal(x) * creal(x) + cimag(x) * cimag(x);
    }
    add_term(sample, sqrt(squares));
    allow_for_length(operands, sample);
}

/* An operand repeats a pattern. These extremes then recur, and only the first is right. */
enum { LARGEST_AT = 1, SMALLEST_AT = 2 };

static void plant_extremes(const struct problem *problem, enum operand operand, double complex *pattern)
{
    (void)problem, (void)operand;
    pattern[LARGEST_AT] = 64;
    pattern[SMALLEST_AT] = 0;
}

static void expect_largest(const struct operands *operands, struct sample *sample)
{
    sample->value = problem_of(operands)->k > LARGEST_AT ? LARGEST_AT : 0;
}

static void expect_smallest(const struct operands *operands, struct sample *sample)
{
    sample->value = problem_of(operands)->k > SMALLEST_AT ? SMALLEST_AT : 0;
}

/* clang-format off */
#define ELEMENTWISE .form = "Mx1x1/NN", .cpu_case = "33554432x1x1/NN", .gpu_case = "134217728x1x1/NN"
#define REDUCTION .form = "1x1xK/NN", .cpu_case = "1x1x67108864/NN", .gpu_case = "1x1x268435456/NN"
#define OF_ONE_VECTOR REDUCTION, .arguments = {K, RESULT, VECTOR_A}, .shape = reduced_shape
#define OF_A_PAIR ELEMENTWISE, .reads_output = true, .writes_a = true

const struct routine level1[] = {
    {"axpy", ELEMENTWISE, .arguments = {M, ONE, VECTOR_A, VECTOR_C}, .reads_output = true,
     .batched_name = "axpy_batched", .batched_arguments = {M, ONES, BATCHED_A, BATCHED_C, BATCH},
     .shape = copy_shape, .expect = expect_copy},
    {"copy", ELEMENTWISE, .arguments = {M, VECTOR_A, VECTOR_C}, .shape = copy_shape, .expect = expect_copy},
    {"swap", OF_A_PAIR, .arguments = {M, VECTOR_A, VECTOR_C}, .shape = copy_shape, .expect = expect_first_vector},
    {"scal", ELEMENTWISE, .arguments = {M, MINUS_ONE, VECTOR_C}, .reads_output = true,
     .shape = output_alone, .expect = expect_negation},
    {"had", ELEMENTWISE, .arguments = {M, ONE, VECTOR_A, VECTOR_B, ONE, VECTOR_C}, .reads_output = true,
     .shape = three_vectors, .expect = expect_had},
    {"rot", "%crot", OF_A_PAIR, .arguments = {M, VECTOR_A, VECTOR_C, COSINE, SINE},
     .shape = copy_shape, .expect = expect_rotation},
    {"rotm", OF_A_PAIR, .arguments = {M, VECTOR_A, VECTOR_C, PLAIN_B},
     .shape = rotm_shape, .expect = expect_rotation, .adjust = set_rotm_parameters},
    {"dot", "dotu", REDUCTION, .arguments = {K, RESULT, VECTOR_A, VECTOR_B},
     .shape = product_shape, .expect = expect_product},
    {"nrm2", OF_ONE_VECTOR, .result = REAL_NUMBER, .expect = expect_nrm2},
    {"asum", OF_ONE_VECTOR, .result = REAL_NUMBER, .expect = expect_asum},
    {"sum", OF_ONE_VECTOR, .result = REAL_NUMBER, .expect = expect_sum},
    {"iamax", OF_ONE_VECTOR, .result = INDEX, .expect = expect_largest, .adjust = plant_extremes},
    {"iamin", OF_ONE_VECTOR, .result = INDEX, .expect = expect_smallest, .adjust = plant_extremes},
    {"imax", OF_ONE_VECTOR, .result = INDEX, .expect = expect_largest, .adjust = plant_extremes},
    {0},
};
/* clang-format on */
