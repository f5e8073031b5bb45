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

#define SYMM(_) _(SIDE, side) _(TRIANGLE, triangle) _(INT, m) _(INT, n) _(SCALAR, alpha) _(DATA, A) _(INT, lda) \
    _(DATA, B) _(INT, ldb) _(SCALAR, beta) _(DATA, C) _(INT, ldc)
#define LIKE_SYMM(name) \
    ADAPTER(name, SYMM) \
    { \
        const int order = side == HONE_LEFT ? m : n; \
        return hone_##name(HANDLE, layout, side, triangle, m, n, alpha, MATRIX(A, order, order, lda), \
                           MATRIX(B, m, n, ldb), beta, MATRIX(C, m, n, ldc), ON_QUEUE); \
    }
LIKE_SYMM(symm) IN_ALL(symm, SYMM)
LIKE_SYMM(hemm) IN_COMPLEX(hemm, SYMM)

#define RANK_K(_, scalar) _(TRIANGLE, triangle) _(TRANS, trans) _(INT, n) _(INT, k) _(scalar, alpha) _(DATA, A) \
    _(INT, lda) _(scalar, beta) _(DATA, C) _(INT, ldc)
#define SYRK(_) RANK_K(_, SCALAR)
#define HERK(_) RANK_K(_, REAL)
#define LIKE_SYRK(name, LIST) \
    ADAPTER(name, LIST) \
    { \
        return hone_##name(HANDLE, layout, triangle, trans, n, k, alpha, OPERAND(A, trans, n, k, lda), beta, \
                           MATRIX(C, n, n, ldc), ON_QUEUE); \
    }
LIKE_SYRK(syrk, SYRK) IN_ALL(syrk, SYRK)
LIKE_SYRK(herk, HERK) IN_COMPLEX(herk, HERK)

#define RANK_2K(_, scalar) _(TRIANGLE, triangle) _(TRANS, trans) _(INT, n) _(INT, k) _(SCALAR, alpha) _(DATA, A) \
    _(INT, lda) _(DATA, B) _(INT, ldb) _(scalar, beta) _(DATA, C) _(INT, ldc)
#define SYR2K(_) RANK_2K(_, SCALAR)
#define HER2K(_) RANK_2K(_, REAL)
#define LIKE_SYR2K(name, LIST) \
    ADAPTER(name, LIST) \
    { \
        return hone_##name(HANDLE, layout, triangle, trans, n, k, alpha, OPERAND(A, trans, n, k, lda), \
                           OPERAND(B, trans, n, k, ldb), beta, MATRIX(C, n, n, ldc), ON_QUEUE); \
    }
LIKE_SYR2K(syr2k, SYR2K) IN_ALL(syr2k, SYR2K)
LIKE_SYR2K(her2k, HER2K) IN_COMPLEX(her2k, HER2K)

#define TRSM(_) _(SIDE, side) _(TRIANGLE, triangle) _(TRANS, transa) _(DIAGONAL, diagonal) _(INT, m) _(INT, n) \
    _(SCALAR, alpha) _(DATA, A) _(INT, lda) _(DATA, B) _(INT, ldb)
#define LIKE_TRSM(name) \
    ADAPTER(name, TRSM) \
    { \
        const int order = side == HONE_LEFT ? m : n; \
        return hone_##name(HANDLE, layout, side, triangle, transa, diagonal, m, n, alpha, \
                           MATRIX(A, order, order, lda), MATRIX(B, m, n, ldb), ON_QUEUE); \
    }
LIKE_TRSM(trmm) IN_ALL(trmm, TRSM)
LIKE_TRSM(trsm) IN_ALL(trsm, TRSM)
    /* clang-format on */
