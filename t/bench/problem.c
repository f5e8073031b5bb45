/* Routines and precisions: their names, operands and costs. */
#include "bench.h"

static const struct format binary16 = {2, 5, 10}, brain16 = {2, 8, 7};
static const struct format binary32 = {4, 8, 23}, binary64 = {8, 11, 52};
static const struct format signed8 = {1, 0, 0}, signed32 = {4, 0, 0};

const char *const routine_names[ROUTINES] = {"gemm", "axpy",     "dot",  "ger",
                                             "gemv", "omatcopy", "trsm", "trsv"};

const struct precision_facts precisions[PRECISIONS] = {
    [SINGLE] = {"single", 's', 1, &binary32, &binary32, &binary32},
    [DOUBLE] = {"double", 'd', 1, &binary64, &binary64, &binary64},
    [COMPLEX_SINGLE] = {"complex-single", 'c', 2, &binary32, &binary32, &binary32},
    [COMPLEX_DOUBLE] = {"complex-double", 'z', 2, &binary64, &binary64, &binary64},
    [HALF] = {"half", 0, 1, &binary16, &binary32, &binary16},
    [BFLOAT16] = {"bfloat16", 0, 1, &brain16, &binary32, &brain16},
    [INT8] = {"int8", 0, 1, &signed8, &signed32, &signed32},
};

size_t element_bytes(enum precision precision)
{
    return (size_t)precisions[precision].parts * precisions[precision].storage->bytes;
}

const struct format *format_of(const struct problem *problem, enum operand operand)
{
    return operand == C ? precisions[problem->precision].output : precisions[problem->precision].storage;
}

size_t operand_element_bytes(const struct problem *problem, enum operand operand)
{
    return (size_t)precisions[problem->precision].parts * format_of(problem, operand)->bytes;
}

static double bytes_of(const struct problem *problem, enum operand operand)
{
    return (double)(elements_of(shape_of(problem, operand)) * operand_element_bytes(problem, operand));
}

bool is_solve(const struct problem *problem)
{
    return problem->routine == TRSM || problem->routine == TRSV;
}

bool is_streaming(const struct problem *problem)
{
    return problem->routine != GEMM && problem->routine != TRSM;
}

static struct shape stored(size_t rows, size_t columns, bool transposed)
{
    return transposed ? (struct shape){columns, rows} : (struct shape){rows, columns};
}

struct shape shape_of(const struct problem *problem, enum operand operand)
{
    const bool is_copy = problem->routine == AXPY || problem->routine == OMATCOPY;
    if (operand == A)
        return stored(problem->m, is_copy ? problem->n : problem->k, problem->transa);
    if (operand == B)
        return is_copy || is_solve(problem) ? stored(0, 0, false)
                                            : stored(problem->k, problem->n, problem->transb);
    return stored(problem->m, problem->n, false);
}

double work_of(const struct problem *problem)
{
    const double share = is_solve(problem) ? 0.5 : 1; /* of the left operand */
    if (!is_streaming(problem)) {
        const int parts = precisions[problem->precision].parts;
        return 2 * share * parts * parts * (double)(problem->m * problem->n * problem->k * problem->batch);
    }
    const bool reads_output = problem->routine == AXPY || problem->routine == GER || is_solve(problem);
    return share * bytes_of(problem, A) + bytes_of(problem, B) + (1 + reads_output) * bytes_of(problem, C);
}

struct problem as_many_bytes(const struct problem *problem, enum precision precision)
{
    struct problem other = *problem;
    size_t *scaled = other.routine == DOT ? &other.k : &other.m;
    const enum operand largest = other.routine == DOT || other.routine == GEMV ? A : C;
    other.precision = precision;
    const size_t bytes = *scaled * operand_element_bytes(problem, largest);
    *scaled = (bytes - 1) / operand_element_bytes(&other, largest) + 1;
    return other;
}
