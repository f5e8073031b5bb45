#include "adapter.h"

/* clang-format off */
#define GEMV(_) _(TRANS, trans) _(INT, m) _(INT, n) _(SCALAR, alpha) _(DATA, A) _(INT, lda) _(DATA, x) _(INT, incx) \
    _(SCALAR, beta) _(DATA, y) _(INT, incy)
ADAPTER(gemv, GEMV)
{
    const int rows = trans == HONE_NO_TRANS ? m : n, columns = trans == HONE_NO_TRANS ? n : m;
    return hone_gemv(HANDLE, layout, trans, m, n, alpha, MATRIX(A, m, n, lda), VECTOR(x, columns, incx), beta,
                     VECTOR(y, rows, incy), ON_QUEUE);
}
IN_ALL(gemv, GEMV)

/* In band storage each column, or in the row-major layout each row, takes one leading dimension. */
#define BAND(diagonals, lines) matrix(HONE_COLUMN_MAJOR, diagonals, lines, A, lda), 0, lda

#define GBMV(_) _(TRANS, trans) _(INT, m) _(INT, n) _(INT, kl) _(INT, ku) _(SCALAR, alpha) _(DATA, A) _(INT, lda) \
    _(DATA, x) _(INT, incx) _(SCALAR, beta) _(DATA, y) _(INT, incy)
ADAPTER(gbmv, GBMV)
{
    const int rows = trans == HONE_NO_TRANS ? m : n, columns = trans == HONE_NO_TRANS ? n : m;
    /* The row-major tester leaves out the rows that the band does not reach, which Hone's buffer must have. */
    static char padded[1 << 16];
    const size_t row_bytes = (size_t)lda * precision->input_bytes;
    if (layout == HONE_ROW_MAJOR && m > n + kl) {
        EXPECT((size_t)m * row_bytes <= sizeof padded);
        A = memcpy(padded, A, (size_t)(n + kl) * row_bytes);
    }
    return hone_gbmv(HANDLE, layout, trans, m, n, kl, ku, alpha, BAND(kl + ku + 1, layout == HONE_ROW_MAJOR ? m : n),
                     VECTOR(x, columns, incx), beta, VECTOR(y, rows, incy), ON_QUEUE);
}
IN_ALL(gbmv, GBMV)

/* A triangle in each storage: its sizes and its matrix, as Fortran lists them and as Hone is given them. */
#define FULL_SIZES(_) _(INT, n)
#define FULL_MATRIX(_) _(DATA, A) _(INT, lda)
#define FULL_CALL(...) n, __VA_ARGS__, MATRIX(A, n, n, lda)
#define BANDED_SIZES(_) _(INT, n) _(INT, k)
#define BANDED_MATRIX FULL_MATRIX
#define BANDED_CALL(...) n, k, __VA_ARGS__, BAND(k + 1, n)
#define PACKED_SIZES FULL_SIZES
#define PACKED_MATRIX(_) _(DATA, AP)
#define PACKED_CALL(...) n, __VA_ARGS__, ELEMENTS(AP, n * (n + 1) / 2)
#define X VECTOR(x, n, incx)
#define Y VECTOR(y, n, incy)

#define SYMMETRIC(_, storage) _(TRIANGLE, triangle) storage##_SIZES(_) _(SCALAR, alpha) storage##_MATRIX(_) \
    _(DATA, x) _(INT, incx) _(SCALAR, beta) _(DATA, y) _(INT, incy)
#define SYMV(_) SYMMETRIC(_, FULL)
#define SBMV(_) SYMMETRIC(_, BANDED)
#define SPMV(_) SYMMETRIC(_, PACKED)
#define SYMMETRIC_PRODUCT(IN, name, LIST, storage) \
    ADAPTER(name, LIST) { return hone_##name(HANDLE, layout, triangle, storage##_CALL(alpha), X, beta, Y, ON_QUEUE); } \
    IN(name, LIST)
SYMMETRIC_PRODUCT(IN_REAL, symv, SYMV, FULL)
SYMMETRIC_PRODUCT(IN_REAL, sbmv, SBMV, BANDED)
SYMMETRIC_PRODUCT(IN_REAL, spmv, SPMV, PACKED)
SYMMETRIC_PRODUCT(IN_COMPLEX, hemv, SYMV, FULL)
SYMMETRIC_PRODUCT(IN_COMPLEX, hbmv, SBMV, BANDED)
SYMMETRIC_PRODUCT(IN_COMPLEX, hpmv, SPMV, PACKED)

#define TRIANGULAR(_, storage) _(TRIANGLE, triangle) _(TRANS, transa) _(DIAGONAL, diagonal) storage##_SIZES(_) \
    storage##_MATRIX(_) _(DATA, x) _(INT, incx)
#define TRMV(_) TRIANGULAR(_, FULL)
#define TBMV(_) TRIANGULAR(_, BANDED)
#define TPMV(_) TRIANGULAR(_, PACKED)
#define IN_PLACE(name, LIST, ...) \
    ADAPTER(name, LIST) { return hone_##name(HANDLE, layout, triangle, transa, diagonal, __VA_ARGS__, X, ON_QUEUE); } \
    IN_ALL(name, LIST)
IN_PLACE(trmv, TRMV, n, MATRIX(A, n, n, lda))
IN_PLACE(trsv, TRMV, n, MATRIX(A, n, n, lda))
IN_PLACE(tbmv, TBMV, n, k, BAND(k + 1, n))
IN_PLACE(tbsv, TBMV, n, k, BAND(k + 1, n))
IN_PLACE(tpmv, TPMV, n, ELEMENTS(AP, n * (n + 1) / 2))
IN_PLACE(tpsv, TPMV, n, ELEMENTS(AP, n * (n + 1) / 2))

#define RANK_1(_) _(TRIANGLE, triangle) _(INT, n) _(REAL, alpha) _(DATA, x) _(INT, incx)
#define RANK_2(_) _(TRIANGLE, triangle) _(INT, n) _(SCALAR, alpha) _(DATA, x) _(INT, incx) _(DATA, y) _(INT, incy)
#define SYR(_) RANK_1(_) FULL_MATRIX(_)
#define SPR(_) RANK_1(_) PACKED_MATRIX(_)
#define SYR2(_) RANK_2(_) FULL_MATRIX(_)
#define SPR2(_) RANK_2(_) PACKED_MATRIX(_)
#define UPDATE(IN, name, LIST, ...) \
    ADAPTER(name, LIST) { return hone_##name(HANDLE, layout, triangle, __VA_ARGS__, ON_QUEUE); } \
    IN(name, LIST)
UPDATE(IN_REAL, syr, SYR, FULL_CALL(alpha, X))
UPDATE(IN_REAL, spr, SPR, PACKED_CALL(alpha, X))
UPDATE(IN_REAL, syr2, SYR2, FULL_CALL(alpha, X, Y))
UPDATE(IN_REAL, spr2, SPR2, PACKED_CALL(alpha, X, Y))
UPDATE(IN_COMPLEX, her, SYR, FULL_CALL(alpha, X))
UPDATE(IN_COMPLEX, hpr, SPR, PACKED_CALL(alpha, X))
UPDATE(IN_COMPLEX, her2, SYR2, FULL_CALL(alpha, X, Y))
UPDATE(IN_COMPLEX, hpr2, SPR2, PACKED_CALL(alpha, X, Y))

#define GER(_) _(INT, m) _(INT, n) _(SCALAR, alpha) _(DATA, x) _(INT, incx) _(DATA, y) _(INT, incy) _(DATA, A) _(INT, lda)
#define GER_CALL HANDLE, layout, m, n, alpha, VECTOR(x, m, incx), VECTOR(y, n, incy), MATRIX(A, m, n, lda), ON_QUEUE
ADAPTER(ger, GER) { return hone_ger(GER_CALL); }
ADAPTER(geru, GER) { return hone_geru(GER_CALL); }
ADAPTER(gerc, GER) { return hone_gerc(GER_CALL); }
IN_REAL(ger, GER)
IN_COMPLEX(geru, GER)
IN_COMPLEX(gerc, GER)
/* clang-format on */
