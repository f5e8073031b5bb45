/* A routine's name and arguments, spelt out as each peer takes them. */
#include "routine.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

/* gemm_batched becomes gemmBatched. */
static void to_camel_case(char *name)
{
    for (char *gap; (gap = strchr(name, '_'));) {
        memmove(gap, gap + 1, strlen(gap));
        *gap = (char)toupper(*gap);
    }
}

function find_routine(void *library, const struct problem *problem, enum convention convention)
{
    const struct routine *routine = problem->routine;
    const struct precision_facts *precision = &precisions[problem->precision];
    const bool is_complex = precision->parts == 2, is_index = routine->result == INDEX;
    const char *stem = is_complex && routine->complex_name ? routine->complex_name : function_name(routine);
    if (problem->batch > 1 && convention != FORTRAN)
        stem = routine->batched_name;
    if (convention == HONE_C)
        return find_function(library, "hone_%s", strchr(stem, '%') ? routine->name : stem);
    if (!precision->letter)
        return NULL;

    const char real = precision->storage->bytes == sizeof(double) ? 'd' : 's';
    char name[48] = "";
    if (is_index)
        name[0] = 'i';
    else if (is_complex && routine->result == REAL_NUMBER)
        name[0] = real;
    const size_t letter = strlen(name);
    name[letter] = precision->letter;
    snprintf(name + letter + 1, sizeof name - letter - 1, stem + is_index, real);
    if (convention == FORTRAN)
        return find_function(library, "%s_", name);
    to_camel_case(name);
    const size_t capital = is_index && convention == CLBLAST_C;
    name[capital] = (char)toupper(name[capital]);
    if (convention == CLBLAST_C)
        return find_function(library, "CLBlast%s", name);
    return find_function(library, problem->batch > 1 ? "cublas%s" : "cublas%s_v2", name);
}

/* It is called while a peer is timed, so it remembers its last answer. */
void add_word(struct words *words, intptr_t word)
{
    words->words[words->count++] = word;
}

static void add_integer(struct words *words, enum convention convention, size_t value)
{
    words->integers[words->count] = (int)value;
    add_word(words, convention == FORTRAN ? (intptr_t)&words->integers[words->count] : (intptr_t)value);
}

static void add_choice(struct words *words, enum convention convention, int cblas, int cublas,
                       const char *fortran)
{
    add_word(words, convention == FORTRAN ? (intptr_t)fortran : convention == CUBLAS_C ? cublas : cblas);
}

static void add_scalar(struct words *words, const struct call *call, enum convention convention,
                       enum argument which)
{
    static const float floats[][2] = {{0}, {1}, {-1}, {0}, {1}, {0.6F}, {0.8F}};
    static const double doubles[][2] = {{0}, {1}, {-1}, {0}, {1}, {0.6}, {0.8}};
    static const int32_t integers[] = {0, 1, -1, 0, 1, 0, 0};
    const struct format *format = precisions[call->problem.precision].scalar;
    const size_t i = which - ZERO;
    const void *scalar = !format->exponent_bits            ? (const void *)&integers[i]
                         : format->bytes == sizeof(double) ? (const void *)doubles[i]
                                                           : floats[i];
    if (convention != CLBLAST_C) {
        add_word(words, (intptr_t)scalar);
        return;
    }
    words->is_real[words->scalar_count] = which >= REAL_ZERO;
    words->scalars[words->scalar_count++] = scalar;
}

static void add_buffer(struct words *words, const struct call *call, enum convention convention,
                       enum argument which, size_t batch)
{
    const enum operand operand = (which - MATRIX_A) % OPERANDS;
    const enum argument kind = which - operand;
    const size_t start = call->offsets[operand][batch] * operand_element_bytes(&call->problem, operand);
    const bool is_vector = kind == VECTOR_A || (kind == BATCHED_A && call->problem.routine->form[2] == '1');
    add_word(words, (intptr_t)call->buffers[operand] + (intptr_t)start);
    if (convention == HONE_C || convention == CLBLAST_C)
        add_word(words, kind == BATCHED_A ? (intptr_t)call->offsets[operand] : 0);
    if (kind != PLAIN_A)
        add_integer(words, convention, is_vector ? 1 : call->shapes[operand].rows);
}

static void add_window(struct words *words, const struct problem *p)
{
    const size_t geometry[] = {HONE_CROSS_CORRELATION, p->k, p->m, p->m, 3, 3, 1, 1, 1, 1, 1, 1};
    for (size_t i = 0; i < COUNT(geometry); i++)
        add_word(words, (intptr_t)geometry[i]);
}

static void add_argument(struct words *words, const struct call *call, enum convention convention,
                         enum argument which, size_t batch)
{
    const struct problem *p = &call->problem;
    const size_t sizes[] = {p->m, p->n, p->k, call->shapes[A].rows, call->shapes[A].columns, p->batch};
    const bool transposed = which == TRANSA ? p->transa : p->transb;
    const bool is_opencl = convention == HONE_C || convention == CLBLAST_C;
    if (which == LAYOUT && is_opencl)
        add_word(words, HONE_COLUMN_MAJOR);
    else if (which == RESULT && is_opencl)
        add_buffer(words, call, convention, PLAIN_C, batch);
    else if (which == LEFT)
        add_choice(words, convention, HONE_LEFT, 0, "L");
    else if (which == RIGHT)
        add_choice(words, convention, HONE_RIGHT, 1, "R");
    else if (which == LOWER)
        add_choice(words, convention, HONE_LOWER, 0, "L");
    else if (which == UPPER)
        add_choice(words, convention, HONE_UPPER, 1, "U");
    else if (which == NON_UNIT)
        add_choice(words, convention, HONE_NON_UNIT, 0, "N");
    else if (which == UNIT)
        add_choice(words, convention, HONE_UNIT, 1, "U");
    else if (which == WINDOW)
        add_window(words, p);
    else if (which == TRANSA || which == TRANSB)
        add_choice(words, convention, transpose_code(transposed), transposed, transposed ? "T" : "N");
    else if (which >= M && which <= BATCH)
        add_integer(words, convention, sizes[which - M]);
    else if (which >= ZERO && which <= SINE)
        add_scalar(words, call, convention, which);
    else if (which == ONES || which == ZEROS)
        add_word(words, (intptr_t)(which == ONES ? call->ones : call->zeros));
    else if (which >= MATRIX_A && which <= BATCHED_C)
        add_buffer(words, call, convention, which, batch);
    else if (which >= STRIDE_A && which <= STRIDE_C)
        add_integer(words, convention, elements_of(call->shapes[which - STRIDE_A]));
}

void add_arguments(struct words *words, const struct call *call, enum convention convention, size_t batch)
{
    const struct routine *routine = call->problem.routine;
    const bool is_batched = call->problem.batch > 1 && convention != FORTRAN;
    for (const enum argument *each = is_batched ? routine->batched_arguments : routine->arguments;
         *each != END; each++)
        add_argument(words, call, convention, *each, batch);
    if (convention == CUBLAS_C && routine->arguments[1] == RESULT)
        add_word(words, (intptr_t)call->buffers[C]);
}
