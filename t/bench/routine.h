/* What the benchmark knows of a routine. Each is one entry in the table of its level, in routines/. */
#ifndef BENCH_ROUTINE_H
#define BENCH_ROUTINE_H

#include "bench.h"

#include <complex.h>
#include <stdint.h>

/* The arguments of a routine, which arguments.c spells out in each peer's way. */
/* clang-format off */
enum argument {
    END,
    LAYOUT, LEFT, RIGHT, LOWER, UPPER, NON_UNIT, UNIT, TRANSA, TRANSB,
    M, N, K, A_ROWS, A_COLUMNS, BATCH,
    WINDOW,                             /* a 3 x 3 window, with a padding of 1, over K channels of M x M */
    ZERO, ONE, MINUS_ONE, REAL_ZERO, REAL_ONE, COSINE, SINE,
    ONES, ZEROS,                        /* a table of scalars, one for each batch */
    MATRIX_A, MATRIX_B, MATRIX_C,       /* with a leading dimension */
    VECTOR_A, VECTOR_B, VECTOR_C,       /* with an increment */
    PLAIN_A, PLAIN_B, PLAIN_C,          /* with neither */
    BATCHED_A, BATCHED_B, BATCHED_C,    /* with a table of offsets, and a leading dimension or an increment */
    STRIDE_A, STRIDE_B, STRIDE_C,
    RESULT, /* C, where it is the one number that a Fortran function returns */
};
/* clang-format on */

enum { MOST_ARGUMENTS = 20, MOST_WORDS = 28 };

/* One element of the output, as it should be. */
struct sample {
    size_t index;
    double complex value;
    double magnitude; /* of its terms, summed; the error allowed grows with it */
};

struct routine {
    const char *name;
    const char *complex_name; /* if that differs; a %c in it is BLAS's letter for the type of a part */
    const char *form;         /* the sizes and modes that it takes, as in "MxNxM/?N"; ? is N or T */
    enum argument arguments[MOST_ARGUMENTS];
    const char *batched_name; /* the routine that a problem with several batches calls */
    enum argument batched_arguments[MOST_ARGUMENTS];
    const char *calls; /* the routine that it is a use of, if it has no function of its own */
    enum { ELEMENT, REAL_NUMBER, INDEX } result; /* what C holds */
    bool counts_operations;                      /* its speed is in GFLOPS, and not in GB/s */
    bool reads_output, writes_a;
    bool solves; /* A is a triangle near the identity */
    struct shape (*shape)(const struct problem *problem, enum operand operand);
    /* Adds the terms of the element at `sample->index`. */
    void (*expect)(const struct operands *operands, struct sample *sample);
    double (*work)(const struct problem *problem); /* where the operands' sizes do not tell it */
    void (*adjust)(const struct problem *problem, enum operand operand, double complex *pattern);
    const char *cpu_case, *gpu_case; /* the sizes and modes of its case in its level's table, in single */
};

/* Each ends with an entry that has no name. */
extern const struct routine level1[], level2[], level3[];

static inline const char *function_name(const struct routine *routine)
{
    return routine->calls ? routine->calls : routine->name;
}

static inline bool has_argument(const struct routine *routine, enum argument which)
{
    const enum argument *each = routine->arguments;
    while (*each != END && *each != which)
        each++;
    return *each == which;
}

/* NULL if there is none. */
const struct routine *routine_named(const char *name);

/* For `shape`: C (m x n) comes from A (m x k) and B (k x n); from A (m x n) alone; or from A (m x m) alone.
 */
struct shape product_shape(const struct problem *problem, enum operand operand);
struct shape copy_shape(const struct problem *problem, enum operand operand);
struct shape solve_shape(const struct problem *problem, enum operand operand);

/* For `expect`. Each first adds C's own element, if the routine reads its output. */
void expect_product(const struct operands *operands, struct sample *sample);
void expect_copy(const struct operands *operands, struct sample *sample);
void expect_solution(const struct operands *operands, struct sample *sample);
const struct problem *problem_of(const struct operands *operands);
double complex output_at(const struct call *call, const struct memory *memory, size_t index);
double complex element(const struct operands *operands, enum operand operand, size_t index);
size_t pattern_length(enum operand operand); /* for `adjust` */
void add_term(struct sample *sample, double complex term);

/* How a peer takes its arguments. */
enum convention { HONE_C, CLBLAST_C, CUBLAS_C, FORTRAN };

/* A call, spelt out. The 64-bit calling conventions pass every integer and pointer in a word, and keep
 * floating-point arguments apart from those, so one function type serves for all routines. */
struct words {
    intptr_t words[MOST_WORDS];
    size_t count;
    int integers[MOST_WORDS]; /* what Fortran's words point to */
    const void *scalars[2];   /* those that CLBlast takes by value */
    bool is_real[2];
    size_t scalar_count;
};

void add_word(struct words *words, intptr_t word);
/* Fortran has no batches, and gets the call for the one with this index. */
void add_arguments(struct words *words, const struct call *call, enum convention convention, size_t batch);
/* The routine's function in a library, or NULL. */
function find_routine(void *library, const struct problem *problem, enum convention convention);

#define TIMES_4(x, i) x(i), x((i) + 1), x((i) + 2), x((i) + 3)
#define EACH_WORD(x)                                                                                         \
    TIMES_4(x, 0), TIMES_4(x, 4), TIMES_4(x, 8), TIMES_4(x, 12), TIMES_4(x, 16), TIMES_4(x, 20),             \
        TIMES_4(x, 24)
#define WORD_TYPE(i) intptr_t
#define WORD_VALUE(i) words.words[i]
/* Calls a function that returns `type` with the variable `words`. */
#define CALL_WITH_WORDS(type, routine) ((type(*)(EACH_WORD(WORD_TYPE)))(routine))(EACH_WORD(WORD_VALUE))

#endif
