/* A vector in a buffer, with the values that it should hold. Whatever else is in the buffer is NaN, and must
 * stay so. */
#ifndef ROUTINES_VECTOR_H
#define ROUTINES_VECTOR_H

#include "calls.h"

enum { GUARD = 16 }; /* elements after the last */

struct vector {
    enum word word;
    size_t parts, n, offset, bytes;
    ptrdiff_t inc;
    double complex *values; /* what it should hold */
    cl_mem buffer;
};

#define AT(v) (v).buffer, (v).offset
#define WHOLE(v) AT(v), (v).inc

/* With `largest` 0 its elements are NaN. */
struct vector new_vector(enum word word, size_t parts, size_t n, size_t offset, ptrdiff_t inc,
                         size_t largest);

struct vector scattered(enum word word, size_t n, bool is_dense, size_t largest);
struct vector one_number(enum word word, size_t parts, double complex value);
void release(struct vector *v);

void upload(const struct vector *v);
double read_number(const struct vector *v);

/* Each element must be within a share `tolerance` of its value as the vector stores it. */
void expect_near(struct vector *v, const char *routine, double tolerance);

void expect_values(struct vector *v, const char *routine);
void expect_result(struct vector result, const char *routine, double complex wanted, double tolerance);

/* A few units in the last place of an output. */
double rounding(void);

#endif
