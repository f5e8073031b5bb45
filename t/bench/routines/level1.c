/* Routines on vectors. */
#include "../routine.h"

const struct routine level1[] = {
    {"axpy", .form = "Mx1x1/NN", .arguments = {M, ONE, VECTOR_A, VECTOR_C}, .reads_output = true,
     .shape = copy_shape, .expect = expect_copy},
    {"dot",
     "dotu",
     "1x1xK/NN",
     {K, RESULT, VECTOR_A, VECTOR_B},
     .shape = product_shape,
     .expect = expect_product},
    {0},
};
