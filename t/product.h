/* GEMM and its special cases through the public API, against a reference on the host. The data are whole
 * numbers, so results must be exact, but for one rounding to 16 bits. Whatever in a buffer is not an element
 * holds NaN, and must keep it. */
#ifndef PRODUCT_H
#define PRODUCT_H

#include "harness.h"

#include <complex.h>

enum precision { SINGLE, DOUBLE, COMPLEX_SINGLE, COMPLEX_DOUBLE, INT8, BFLOAT16, HALF, PRECISIONS };
enum word { FLOAT32, FLOAT64, SIGNED8, SIGNED32, SHORT_FLOAT, HALF_FLOAT };

extern const size_t word_bytes[];
extern const struct precision_facts {
    const char *name;
    enum word input, output;
    size_t parts, largest; /* the largest whole number in test data */
} precisions[PRECISIONS];

/* A half must be zero or normal. */
void put_word(enum word word, void *to, double value);
double get_word(enum word word, const void *from);
double as_stored(enum word word, double value);

struct product {
    enum precision precision;
    hone_layout layout;
    hone_transpose transa, transb;
    size_t m, n, k, batch;
    double complex alpha, beta; /* where one is 0, what it multiplies is NaN */
    bool typed;                 /* hone_sgemm and the like, rather than hone_gemm */
    bool scattered;             /* with random offsets, leading dimensions and strides */
    bool host_memory;           /* in the program's own memory, at an odd address */
    size_t far;                 /* elements added to each offset */
    uint64_t seed;
    const struct routine *routine; /* NULL for GEMM */
};

/* op(X), which is `rows` by `columns`. */
struct operand {
    enum word word;
    size_t parts, rows, columns;
    ptrdiff_t increment;        /* 0 for a matrix */
    size_t first, down, across; /* where element 0 is, and the steps between elements, which may wrap */
    size_t far, offset, ld, stride;
    size_t bytes; /* from element `far` on */
    unsigned char *image, *block;
    double complex *values; /* dense, by batch and column */
    cl_mem buffer;
};

#define MATRIX(x) (x)->buffer, (x)->far + (x)->offset, (x)->ld
#define VECTOR(x) (x)->buffer, (x)->far + (x)->offset, (x)->increment

union scalar {
    float s, b, h;
    double d;
    cl_float2 c;
    cl_double2 z;
    cl_int i8;
};

union scalar encode(enum precision precision, double complex value);

struct call {
    union scalar alpha, beta;
    const struct operand *a, *b, *c;
};

/* A routine that does what GEMM does with some of its sizes and scalars held fixed. */
struct routine {
    const char *name;
    const char *vectors; /* those of A, B and C that it takes with an increment */
    bool lacks_b;        /* B is the identity */
    hone_status (*call)(const struct fixture *fixture, const struct product *product,
                        const struct call *call);
};

/* Column-major, untransposed and dense, with alpha = 2 and beta = -3. */
struct product plain_product(enum precision precision, size_t m, size_t n, size_t k);

void expect_product(const struct fixture *fixture, struct product product);

#endif
