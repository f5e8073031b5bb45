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

#define TRSV(_) _(TRIANGLE, triangle) _(TRANS, transa) _(DIAGONAL, diagonal) _(INT, n) _(DATA, A) _(INT, lda) \
    _(DATA, x) _(INT, incx)
ADAPTER(trsv, TRSV)
{
    return hone_trsv(HANDLE, layout, triangle, transa, diagonal, n, MATRIX(A, n, n, lda), VECTOR(x, n, incx), ON_QUEUE);
}
IN_ALL(trsv, TRSV)

#define GER(_) _(INT, m) _(INT, n) _(SCALAR, alpha) _(DATA, x) _(INT, incx) _(DATA, y) _(INT, incy) _(DATA, A) _(INT, lda)
#define GER_CALL HANDLE, layout, m, n, alpha, VECTOR(x, m, incx), VECTOR(y, n, incy), MATRIX(A, m, n, lda), ON_QUEUE
ADAPTER(ger, GER) { return hone_ger(GER_CALL); }
ADAPTER(geru, GER) { return hone_geru(GER_CALL); }
ADAPTER(gerc, GER) { return hone_gerc(GER_CALL); }
IN_REAL(ger, GER)
IN_COMPLEX(geru, GER)
IN_COMPLEX(gerc, GER)
/* clang-format on */
