#include "adapter.h"

/* A matrix that is `rows` by `columns` once `trans` has been applied to it. */
#define OPERAND(host, trans, rows, columns, ld)                                                              \
    MATRIX(host, (trans) == HONE_NO_TRANS ? (rows) : (columns),                                              \
           (trans) == HONE_NO_TRANS ? (columns) : (rows), ld)

/* clang-format off */
#define GEMM(_) _(TRANS, transa) _(TRANS, transb) _(INT, m) _(INT, n) _(INT, k) _(SCALAR, alpha) _(DATA, A) _(INT, lda) \
    _(DATA, B) _(INT, ldb) _(SCALAR, beta) _(DATA, C) _(INT, ldc)
ADAPTER(gemm, GEMM)
{
    return hone_gemm(HANDLE, layout, transa, transb, m, n, k, alpha, OPERAND(A, transa, m, k, lda),
                     OPERAND(B, transb, k, n, ldb), beta, MATRIX(C, m, n, ldc), ON_QUEUE);
}
IN_ALL(gemm, GEMM)

#define TRSM(_) _(SIDE, side) _(TRIANGLE, triangle) _(TRANS, transa) _(DIAGONAL, diagonal) _(INT, m) _(INT, n) \
    _(SCALAR, alpha) _(DATA, A) _(INT, lda) _(DATA, B) _(INT, ldb)
ADAPTER(trsm, TRSM)
{
    const int order = side == HONE_LEFT ? m : n;
    return hone_trsm(HANDLE, layout, side, triangle, transa, diagonal, m, n, alpha, MATRIX(A, order, order, lda),
                     MATRIX(B, m, n, ldb), ON_QUEUE);
}
IN_ALL(trsm, TRSM)
/* clang-format on */
