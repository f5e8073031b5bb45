#include "adapter.h"

/* clang-format off */
#define AXPY(_) _(INT, n) _(SCALAR, alpha) _(DATA, x) _(INT, incx) _(DATA, y) _(INT, incy)
#define TWO_VECTORS(_) _(INT, n) _(DATA, x) _(INT, incx) _(DATA, y) _(INT, incy)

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
/* clang-format on */
