/* A tensor in a buffer, and its copy on the host. Whatever else is in the buffer is NaN, and must stay so. */
#ifndef ROUTINES_TENSOR_H
#define ROUTINES_TENSOR_H

#include "calls.h"

/* Lines of `length` elements, along three more axes. One that is all zeros stands for NULL. */
struct tensor {
    size_t length, count[3], step[3], offset, size;
    unsigned char *image;
    cl_mem buffer;
};

#define VECTOR_OF(t) upload(&(t)), (t).offset
#define MATRIX_OF(t) VECTOR_OF(t), (t).step[0]
#define TENSOR_OF(t) MATRIX_OF(t), (t).step[1], (t).step[2]

/* Its axes lie in any order. Gaps and the offset are multiples of `unit`. */
struct tensor new_tensor(size_t length, size_t tokens, size_t heads, size_t batch, size_t unit);

struct tensor filled(struct tensor t, double spread);

/* One time in three, this frees the tensor and gives NULL in its place. */
struct tensor maybe(struct tensor t);

cl_mem upload(struct tensor *t);
void release(struct tensor *t);

/* Lines are numbered by token, then by head, then by sequence. */
size_t lines_of(const struct tensor *t);

void put(struct tensor *t, size_t line, size_t i, double value);
double get(const struct tensor *t, size_t line, size_t i);

/* From -1 to 1, and never so small that a half would lose digits. */
double sample(void);

double *new_doubles(size_t count);

/* An element may be off by its rounding, and by `slack` times the largest in its line. Frees `expected`. */
void expect_output(struct tensor *t, double *expected, double slack, const char *call);

#endif
