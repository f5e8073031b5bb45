/* Hone as a BLAS, to be preloaded into Netlib's test programs. It has Fortran's symbols, and CBLAS's for
 * row-major calls. At exit it lists on stderr how many calls of each routine Hone carried out.
 *
 * A routine is a list of its Fortran arguments, under Hone's names for them; an ADAPTER, whose body calls
 * Hone; and a line that exports it in its precisions. */
#ifndef NETLIB_ADAPTER_H
#define NETLIB_ADAPTER_H

#include "../harness.h"

#include <hone.h>
#include <stdlib.h>

struct symbol {
    const char *name, *precision_name;
    const char *arguments; /* their names, each between spaces */
    const hone_precision *precision;
    long calls;
    struct symbol *next;
};

extern struct fixture fixture;

const hone_precision *begin_call(struct symbol *symbol);
/* Copies every buffer back to the host, or else reports the argument that Hone refused. */
void end_call(struct symbol *symbol, hone_status status);

/* Copies of host memory, which last until the end of the call. They are NULL if they would be empty. */
cl_mem copy_of(void *host, size_t bytes);
cl_mem matrix(hone_layout layout, int rows, int columns, void *host, int ld);

/* The pieces of a call of Hone. */
#define HANDLE fixture.handle, precision
#define MATRIX(host, rows, columns, ld) matrix(layout, rows, columns, host, ld), 0, ld
#define VECTOR(host, n, inc) matrix(HONE_COLUMN_MAJOR, 1, n, host, abs(inc)), 0, inc
#define ELEMENTS(host, count) matrix(HONE_COLUMN_MAJOR, 1, count, host, 1), 0
#define ON_QUEUE fixture.queue, 0, NULL, NULL

/* clang-format off */

/* How Fortran passes each kind of argument. A letter that is not known gives a value that Hone must refuse. */
#define CHOICE(letter, letters, first) ((first) + (int)strcspn(letters, (char[]){*(char *)(letter), 0}))
#define FORTRAN_SIDE(x) CHOICE(x, "LR", HONE_LEFT)
#define FORTRAN_TRIANGLE(x) CHOICE(x, "UL", HONE_UPPER)
#define FORTRAN_TRANS(x) CHOICE(x, "NTC", HONE_NO_TRANS)
#define FORTRAN_DIAGONAL(x) CHOICE(x, "NU", HONE_NON_UNIT)
#define FORTRAN_INT(x) *(int *)(x)
#define FORTRAN_SCALAR(x) x
#define FORTRAN_REAL(x) x
#define FORTRAN_DATA(x) x

/* What an adapter gets for each kind, which is also what CBLAS passes, except for real scalars. */
#define KIND_SIDE(as, x, real, scalar) as##_PLAIN(int, x)
#define KIND_TRIANGLE KIND_SIDE
#define KIND_TRANS KIND_SIDE
#define KIND_DIAGONAL KIND_SIDE
#define KIND_INT KIND_SIDE
#define KIND_DATA(as, x, real, scalar) as##_PLAIN(void *, x)
#define KIND_REAL(as, x, real, scalar) as##_BY_VALUE(real, x)
#define KIND_SCALAR(as, x, real, scalar) KIND_##scalar(as, x, real, scalar)
#define DECLARE_PLAIN(type, x) , type x
#define DECLARE_BY_VALUE DECLARE_PLAIN
#define PASS_PLAIN(type, x) , x
#define PASS_BY_VALUE(type, x) , &x

#define DECLARE_s(kind, x) KIND_##kind(DECLARE, x, float, REAL)
#define DECLARE_d(kind, x) KIND_##kind(DECLARE, x, double, REAL)
#define DECLARE_c(kind, x) KIND_##kind(DECLARE, x, float, DATA)
#define DECLARE_z(kind, x) KIND_##kind(DECLARE, x, double, DATA)
#define PASS_s(kind, x) KIND_##kind(PASS, x, float, REAL)
#define PASS_c(kind, x) KIND_##kind(PASS, x, float, DATA)
#define PASS_d PASS_s
#define PASS_z PASS_c
#define PRECISION_s "single"
#define PRECISION_d "double"
#define PRECISION_c "complex-single"
#define PRECISION_z "complex-double"

#define DECLARE_IN_ADAPTER(kind, x) KIND_##kind(DECLARE, x, void *, DATA)
#define DECLARE_IN_FORTRAN(kind, x) void *x,
#define PASS_FROM_FORTRAN(kind, x) , FORTRAN_##kind(x)
#define NAME_OF(kind, x) " " #x
#define EXPORT __attribute__((visibility("default")))
#define UNUSED __attribute__((unused))

/* The start of a function that returns Hone's status. `result` is where a Fortran function's value goes. */
#define ADAPTER(name, LIST) \
    static hone_status name(const hone_precision *precision, UNUSED hone_layout layout, \
                            UNUSED void *result LIST(DECLARE_IN_ADAPTER))

/* Fortran's symbol for an adapter, in the precision with the letter p. Fortran passes the lengths of strings last. */
#define FORTRAN_SYMBOL(type, fortran, p, name, LIST, value) \
    static struct symbol fortran##_symbol = {#fortran, PRECISION_##p, LIST(NAME_OF) " ", NULL, 0, NULL}; \
    EXPORT type fortran##_(LIST(DECLARE_IN_FORTRAN) ...) \
    { \
        union { float s; double d; float _Complex c; double _Complex z; int i; } result = {.z = 1}; \
        end_call(&fortran##_symbol, name(begin_call(&fortran##_symbol), HONE_COLUMN_MAJOR, &result LIST(PASS_FROM_FORTRAN))); \
        return value; \
    }
#define SUBROUTINE(fortran, p, name, LIST) FORTRAN_SYMBOL(void, fortran, p, name, LIST, )
#define FUNCTION(fortran, p, name, LIST, member, type) FORTRAN_SYMBOL(type, fortran, p, name, LIST, result.member)

/* Both symbols of a routine of level 2 or 3. */
#define IN_PRECISION(p, name, LIST) \
    SUBROUTINE(p##name, p, name, LIST) \
    EXPORT void cblas_##p##name(int layout LIST(DECLARE_##p)) \
    { end_call(&p##name##_symbol, name(begin_call(&p##name##_symbol), layout, NULL LIST(PASS_##p))); }
#define IN_REAL(name, LIST) IN_PRECISION(s, name, LIST) IN_PRECISION(d, name, LIST)
#define IN_COMPLEX(name, LIST) IN_PRECISION(c, name, LIST) IN_PRECISION(z, name, LIST)
#define IN_ALL(name, LIST) IN_REAL(name, LIST) IN_COMPLEX(name, LIST)

/* clang-format on */

#endif
