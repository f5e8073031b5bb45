/* Routines and precisions: their names, operands and costs. */
#include "routine.h"

#include <string.h>
#include <strings.h>

static const struct format binary16 = {2, 5, 10}, brain16 = {2, 8, 7};
static const struct format binary32 = {4, 8, 23}, binary64 = {8, 11, 52};
static const struct format e4m3 = {1, 4, 3}, e5m2 = {1, 5, 2};
static const struct format signed8 = {1, 0, 0}, signed32 = {4, 0, 0};

const struct precision_facts precisions[PRECISIONS] = {
    [SINGLE] = {"single", 's', 1, &binary32, &binary32, &binary32},
    [DOUBLE] = {"double", 'd', 1, &binary64, &binary64, &binary64},
    [COMPLEX_SINGLE] = {"complex-single", 'c', 2, &binary32, &binary32, &binary32},
    [COMPLEX_DOUBLE] = {"complex-double", 'z', 2, &binary64, &binary64, &binary64},
    [HALF] = {"half", 0, 1, &binary16, &binary32, &binary16},
    [BFLOAT16] = {"bfloat16", 0, 1, &brain16, &binary32, &brain16},
    [INT8] = {"int8", 0, 1, &signed8, &signed32, &signed32},
    [E4M3] = {"fp8-e4m3", 0, 1, &e4m3, &binary32, &binary16},
    [E5M2] = {"fp8-e5m2", 0, 1, &e5m2, &binary32, &binary16},
    [TF32] = {"tf32", 0, 1, &binary32, &binary32, &binary32},
};

const struct routine *routine_named(const char *name)
{
    const struct routine *const levels[] = {level1, level2, level3};
    for (size_t i = 0; i < COUNT(levels); i++)
        for (const struct routine *routine = levels[i]; routine->name; routine++)
            if (strcasecmp(routine->name, name) == 0)
                return routine;
    return NULL;
}

size_t element_bytes(enum precision precision)
{
    return (size_t)precisions[precision].parts * precisions[precision].storage->bytes;
}

const struct format *format_of(const struct problem *problem, enum operand operand)
{
    if (operand == C && problem->routine->result == INDEX)
        return &signed32;
    return operand == C || (operand == A && problem->routine->writes_a)
               ? precisions[problem->precision].output
               : precisions[problem->precision].storage;
}

size_t operand_element_bytes(const struct problem *problem, enum operand operand)
{
    const bool has_parts = operand != C || problem->routine->result == ELEMENT;
    return (has_parts ? (size_t)precisions[problem->precision].parts : 1) *
           format_of(problem, operand)->bytes;
}

static double bytes_of(const struct problem *problem, enum operand operand)
{
    return (double)(elements_of(shape_of(problem, operand)) * operand_element_bytes(problem, operand));
}

bool is_gemm(const struct problem *problem)
{
    return strcmp(function_name(problem->routine), "gemm") == 0;
}

bool is_solve(const struct problem *problem)
{
    return problem->routine->solves;
}

bool is_streaming(const struct problem *problem)
{
    return !problem->routine->counts_operations;
}

static struct shape stored(size_t rows, size_t columns, bool transposed)
{
    return transposed ? (struct shape){columns, rows} : (struct shape){rows, columns};
}

struct shape product_shape(const struct problem *problem, enum operand operand)
{
    if (operand == A)
        return stored(problem->m, problem->k, problem->transa);
    return operand == B ? stored(problem->k, problem->n, problem->transb)
                        : stored(problem->m, problem->n, false);
}

struct shape copy_shape(const struct problem *problem, enum operand operand)
{
    return operand == B ? stored(0, 0, false)
                        : stored(problem->m, problem->n, operand == A && problem->transa);
}

struct shape solve_shape(const struct problem *problem, enum operand operand)
{
    if (operand == C)
        return stored(problem->m, problem->n, has_argument(problem->routine, RIGHT));
    return operand == A ? stored(problem->m, problem->m, false) : stored(0, 0, false);
}

struct shape shape_of(const struct problem *problem, enum operand operand)
{
    return problem->routine->shape(problem, operand);
}

double work_of(const struct problem *problem)
{
    const struct routine *routine = problem->routine;
    const double share = routine->solves ? 0.5 : 1; /* of the left operand */
    if (routine->work)
        return routine->work(problem);
    if (routine->counts_operations) {
        const int parts = precisions[problem->precision].parts;
        return 2 * share * parts * parts * (double)(problem->m * problem->n * problem->k * problem->batch);
    }
    return (double)problem->batch *
           ((share + routine->writes_a) * bytes_of(problem, A) + bytes_of(problem, B) +
            (1 + routine->reads_output) * bytes_of(problem, C));
}

struct problem as_many_bytes(const struct problem *problem, enum precision precision)
{
    struct problem other = *problem;
    const char *form = other.routine->form;
    size_t *scaled = form[0] == '1' ? &other.k : &other.m;
    const enum operand largest =
        elements_of(shape_of(problem, A)) > elements_of(shape_of(problem, C)) ? A : C;
    other.precision = precision;
    if (form[2] == 'M' || form[4] == 'M')
        return other; /* it is square, and keeps its order */
    const size_t bytes = *scaled * operand_element_bytes(problem, largest);
    *scaled = (bytes - 1) / operand_element_bytes(&other, largest) + 1;
    return other;
}
