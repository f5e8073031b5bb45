#include "adapter.h"

/* clang-format off */
#define AXPY(_) _(INT, n) _(SCALAR, alpha) _(DATA, x) _(INT, incx) _(DATA, y) _(INT, incy)
#define SCAL(_) _(INT, n) _(SCALAR, alpha) _(DATA, x) _(INT, incx)
#define ONE_VECTOR(_) _(INT, n) _(DATA, x) _(INT, incx)
#define TWO_VECTORS(_) _(INT, n) _(DATA, x) _(INT, incx) _(DATA, y) _(INT, incy)
#define ROT(_) TWO_VECTORS(_) _(REAL, c) _(REAL, s)
#define ROTM(_) TWO_VECTORS(_) _(DATA, param)
#define ROTG(_) _(DATA, a) _(DATA, b) _(DATA, c) _(DATA, s)
#define ROTMG(_) _(DATA, d1) _(DATA, d2) _(DATA, x1) _(DATA, y1) _(DATA, param)

#define REAL_NUMBER(host) copy_of(host, precision->input_bytes / (strchr(precision->name, '-') ? 2 : 1)), 0
#define X VECTOR(x, n, incx)
#define Y VECTOR(y, n, incy)
#define EVERYWHERE(name, LIST) \
    SUBROUTINE(s##name, s, name, LIST) SUBROUTINE(d##name, d, name, LIST) \
    SUBROUTINE(c##name, c, name, LIST) SUBROUTINE(z##name, z, name, LIST)

ADAPTER(axpy, AXPY) { return hone_axpy(HANDLE, n, alpha, X, Y, ON_QUEUE); }
EVERYWHERE(axpy, AXPY)

ADAPTER(dot, TWO_VECTORS) { return hone_dot(HANDLE, n, ELEMENTS(result, 1), X, Y, ON_QUEUE); }
FUNCTION(sdot, s, dot, TWO_VECTORS, s, float)
FUNCTION(ddot, d, dot, TWO_VECTORS, d, double)

ADAPTER(dotu, TWO_VECTORS) { return hone_dotu(HANDLE, n, ELEMENTS(result, 1), X, Y, ON_QUEUE); }
FUNCTION(cdotu, c, dotu, TWO_VECTORS, c, float _Complex)
FUNCTION(zdotu, z, dotu, TWO_VECTORS, z, double _Complex)

ADAPTER(dotc, TWO_VECTORS) { return hone_dotc(HANDLE, n, ELEMENTS(result, 1), X, Y, ON_QUEUE); }
FUNCTION(cdotc, c, dotc, TWO_VECTORS, c, float _Complex)
FUNCTION(zdotc, z, dotc, TWO_VECTORS, z, double _Complex)

ADAPTER(swap, TWO_VECTORS) { return hone_swap(HANDLE, n, X, Y, ON_QUEUE); }
EVERYWHERE(swap, TWO_VECTORS)

/* Hone refuses an increment of 0. The testers give it to both vectors at once, which copies one element. */
ADAPTER(copy, TWO_VECTORS)
{
    if (incx == 0 && incy == 0)
        n = n > 0, incx = incy = 1;
    return hone_copy(HANDLE, n, X, Y, ON_QUEUE);
}
EVERYWHERE(copy, TWO_VECTORS)

ADAPTER(scal, SCAL) { return hone_scal(HANDLE, n, alpha, X, ON_QUEUE); }
EVERYWHERE(scal, SCAL)

ADAPTER(nrm2, ONE_VECTOR) { return hone_nrm2(HANDLE, n, REAL_NUMBER(result), X, ON_QUEUE); }
FUNCTION(snrm2, s, nrm2, ONE_VECTOR, s, float)
FUNCTION(dnrm2, d, nrm2, ONE_VECTOR, d, double)
FUNCTION(scnrm2, c, nrm2, ONE_VECTOR, s, float)
FUNCTION(dznrm2, z, nrm2, ONE_VECTOR, d, double)

ADAPTER(asum, ONE_VECTOR) { return hone_asum(HANDLE, n, REAL_NUMBER(result), X, ON_QUEUE); }
FUNCTION(sasum, s, asum, ONE_VECTOR, s, float)
FUNCTION(dasum, d, asum, ONE_VECTOR, d, double)
FUNCTION(scasum, c, asum, ONE_VECTOR, s, float)
FUNCTION(dzasum, z, asum, ONE_VECTOR, d, double)

/* Fortran counts from 1, and gives 0 for no elements. */
#define IAMAX(p) FORTRAN_SYMBOL(int, i##p##amax, p, iamax, ONE_VECTOR, result.i + (FORTRAN_INT(n) > 0))
ADAPTER(iamax, ONE_VECTOR) { return hone_iamax(HANDLE, n, copy_of(result, sizeof(cl_uint)), 0, X, ON_QUEUE); }
IAMAX(s) IAMAX(d) IAMAX(c) IAMAX(z)

ADAPTER(rot, ROT) { return hone_rot(HANDLE, n, X, Y, c, s, ON_QUEUE); }
SUBROUTINE(srot, s, rot, ROT) SUBROUTINE(drot, d, rot, ROT)

ADAPTER(rotg, ROTG) { return hone_rotg(HANDLE, ELEMENTS(a, 1), ELEMENTS(b, 1), ELEMENTS(c, 1), ELEMENTS(s, 1), ON_QUEUE); }
SUBROUTINE(srotg, s, rotg, ROTG) SUBROUTINE(drotg, d, rotg, ROTG)

ADAPTER(rotm, ROTM) { return hone_rotm(HANDLE, n, X, Y, ELEMENTS(param, 5), ON_QUEUE); }
SUBROUTINE(srotm, s, rotm, ROTM) SUBROUTINE(drotm, d, rotm, ROTM)

ADAPTER(rotmg, ROTMG)
{
    return hone_rotmg(HANDLE, ELEMENTS(d1, 1), ELEMENTS(d2, 1), ELEMENTS(x1, 1), ELEMENTS(y1, 1), ELEMENTS(param, 5), ON_QUEUE);
}
SUBROUTINE(srotmg, s, rotmg, ROTMG) SUBROUTINE(drotmg, d, rotmg, ROTMG)
