/* Products and solves of matrices. */
#include "../routine.h"

const struct routine level3[] = {
    {"gemm", .form = "MxNxK/??",
     .arguments = {LAYOUT, TRANSA, TRANSB, M, N, K, ONE, MATRIX_A, MATRIX_B, ZERO, MATRIX_C},
     .batched_name = "gemm_strided_batched",
     .batched_arguments = {LAYOUT, TRANSA, TRANSB, M, N, K, ONE, MATRIX_A, STRIDE_A, MATRIX_B, STRIDE_B, ZERO,
                           MATRIX_C, STRIDE_C, BATCH},
     .counts_operations = true, .shape = product_shape, .expect = expect_product},
    {"trsm", .form = "MxNxM/NN",
     .arguments = {LAYOUT, LEFT, LOWER, TRANSA, NON_UNIT, M, N, ONE, MATRIX_A, MATRIX_C},
     .counts_operations = true, .solves = true, .shape = solve_shape, .expect = expect_solution},
    {0},
};
