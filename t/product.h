/* GEMM through the public API, against a reference on the host. The data are whole numbers, so results must
 * be exact. Whatever in a buffer is not an element holds NaN, and must keep it. */
#ifndef PRODUCT_H
#define PRODUCT_H

#include "harness.h"

#include <complex.h>

enum precision { SINGLE, DOUBLE, COMPLEX_SINGLE, COMPLEX_DOUBLE, INT8, BFLOAT16, PRECISIONS };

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
};

/* Column-major, untransposed and dense, with alpha = 2 and beta = -3. */
struct product plain_product(enum precision precision, size_t m, size_t n, size_t k);

void expect_product(const struct rig *rig, struct product product);

#endif
