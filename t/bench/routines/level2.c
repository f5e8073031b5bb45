/* Routines that pass once over a matrix. */
#include "../routine.h"

const struct routine level2[] = {
    {"ger",
     "geru",
     "MxNx1/NN",
     {LAYOUT, M, N, ONE, VECTOR_A, VECTOR_B, MATRIX_C},
     .reads_output = true,
     .shape = product_shape,
     .expect = expect_product},
    {"gemv", .form = "Mx1xK/?N",
     .arguments = {LAYOUT, TRANSA, A_ROWS, A_COLUMNS, ONE, MATRIX_A, VECTOR_B, ZERO, VECTOR_C},
     .shape = product_shape, .expect = expect_product},
    {"omatcopy", .form = "MxNx1/?N",
     .arguments = {LAYOUT, TRANSA, A_ROWS, A_COLUMNS, ONE, MATRIX_A, MATRIX_C}, .shape = copy_shape,
     .expect = expect_copy},
    {"trsv", .form = "Mx1xM/NN", .arguments = {LAYOUT, LOWER, TRANSA, NON_UNIT, M, MATRIX_A, VECTOR_C},
     .reads_output = true, .solves = true, .shape = solve_shape, .expect = expect_solution},
    {0},
};
