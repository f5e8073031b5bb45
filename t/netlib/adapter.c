/* Hone as a BLAS, to be preloaded into Netlib's test programs: Fortran's symbols, and CBLAS's for row-major
 * calls. At exit it lists on stderr how many calls of each routine Hone carried out. */
#include "harness.h"

#include <complex.h>
#include <ctype.h>
#include <hone.h>
#include <stdio.h>

#define EXPORT __attribute__((visibility("default")))
#define ON_QUEUE fixture.queue, 0, NULL, NULL

/* The test programs have their own, which checks the report. */
void xerbla_(const char *routine, const int *position, size_t length);

static struct fixture fixture;

struct routine {
    const char *name, *precision_name;
    const hone_precision *precision;
    long calls;
    struct routine *next;
};

static struct routine *called;

/* The current call's copies of host memory. The last is its output. */
static struct copy {
    cl_mem buffer;
    void *host;
    size_t bytes;
} copies[3];
static size_t copy_count;

static void report(void)
{
    for (const struct routine *routine = called; routine; routine = routine->next)
        fprintf(stderr, "hone %s %ld\n", routine->name, routine->calls);
    close_fixture(&fixture);
}

static void begin(struct routine *routine)
{
    if (!called) {
        fixture = open_fixture(NULL, UNCACHED);
        atexit(report);
    }
    if (!routine->precision) {
        routine->precision = hone_precision_named(routine->precision_name);
        routine->next = called;
        called = routine;
    }
}

static cl_mem matrix(const struct routine *routine, hone_layout layout, int rows, int columns,
                     const void *host, int ld)
{
    int length = layout == HONE_ROW_MAJOR ? columns : rows, lines = layout == HONE_ROW_MAJOR ? rows : columns;
    struct copy *copy = &copies[copy_count++];
    *copy = (struct copy){NULL, (void *)host, 0};
    if (length > 0 && lines > 0 && ld >= length) {
        copy->bytes = ((size_t)(lines - 1) * (size_t)ld + (size_t)length) * routine->precision->input_bytes;
        copy->buffer = new_buffer(&fixture, CL_MEM_COPY_HOST_PTR, copy->bytes, copy->host);
    }
    return copy->buffer;
}

static cl_mem vector(const struct routine *routine, int n, const void *host, int inc)
{
    return matrix(routine, HONE_COLUMN_MAJOR, 1, n, host, abs(inc));
}

/* Reports the argument that Hone blames, by its place in the Fortran routine. */
static void refuse(const struct routine *routine, const char *fortran_arguments)
{
    const hone_error *error = hone_last_error(fixture.handle);
    char word[32], name[8];
    snprintf(word, sizeof word, " %s ", error->argument);
    const char *found = strstr(fortran_arguments, word);
    EXPECT_THAT(found && error->status == HONE_INVALID_ARGUMENT, "%s: %s", routine->name, error->message);
    int position = 1;
    for (const char *c = fortran_arguments; c < found; c++)
        position += *c == ' ';
    snprintf(name, sizeof name, "%-6s", routine->name);
    for (char *c = name; *c; c++)
        *c = (char)toupper(*c);
    xerbla_(name, &position, strlen(name));
}

static void end(struct routine *routine, hone_status status, const char *fortran_arguments)
{
    const struct copy *output = &copies[copy_count - 1];
    if (status != HONE_OK)
        refuse(routine, fortran_arguments);
    else if (output->buffer)
        EXPECT_CL(clEnqueueReadBuffer(fixture.queue, output->buffer, CL_TRUE, 0, output->bytes, output->host,
                                      0, NULL, NULL));
    routine->calls += status == HONE_OK;
    while (copy_count > 0)
        if (copies[--copy_count].buffer)
            clReleaseMemObject(copies[copy_count].buffer);
}

static void axpy(struct routine *r, int n, const void *alpha, const void *x, int incx, void *y, int incy)
{
    begin(r);
    cl_mem X = vector(r, n, x, incx), Y = vector(r, n, y, incy);
    end(r, hone_axpy(fixture.handle, r->precision, n, alpha, X, 0, incx, Y, 0, incy, ON_QUEUE), "");
}

static void dot(struct routine *r, __typeof__(hone_dot) *call, int n, const void *x, int incx, const void *y,
                int incy, void *result)
{
    begin(r);
    cl_mem X = vector(r, n, x, incx), Y = vector(r, n, y, incy), R = vector(r, 1, result, 1);
    end(r, call(fixture.handle, r->precision, n, R, 0, X, 0, incx, Y, 0, incy, ON_QUEUE), "");
}

static void ger(struct routine *r, __typeof__(hone_ger) *call, hone_layout layout, int m, int n,
                const void *alpha, const void *x, int incx, const void *y, int incy, void *a, int lda)
{
    begin(r);
    cl_mem X = vector(r, m, x, incx), Y = vector(r, n, y, incy), A = matrix(r, layout, m, n, a, lda);
    end(r,
        call(fixture.handle, r->precision, layout, m, n, alpha, X, 0, incx, Y, 0, incy, A, 0, lda, ON_QUEUE),
        " m n alpha x incx y incy A lda ");
}

static void gemv(struct routine *r, hone_layout layout, hone_transpose trans, int m, int n, const void *alpha,
                 const void *a, int lda, const void *x, int incx, const void *beta, void *y, int incy)
{
    begin(r);
    cl_mem A = matrix(r, layout, m, n, a, lda), X = vector(r, trans == HONE_NO_TRANS ? n : m, x, incx),
           Y = vector(r, trans == HONE_NO_TRANS ? m : n, y, incy);
    end(r,
        hone_gemv(fixture.handle, r->precision, layout, trans, m, n, alpha, A, 0, lda, X, 0, incx, beta, Y, 0,
                  incy, ON_QUEUE),
        " trans m n alpha A lda x incx beta y incy ");
}

static void trsv(struct routine *r, hone_layout layout, hone_triangle triangle, hone_transpose transa,
                 hone_diagonal diagonal, int n, const void *a, int lda, void *x, int incx)
{
    begin(r);
    cl_mem A = matrix(r, layout, n, n, a, lda), X = vector(r, n, x, incx);
    end(r,
        hone_trsv(fixture.handle, r->precision, layout, triangle, transa, diagonal, n, A, 0, lda, X, 0, incx,
                  ON_QUEUE),
        " triangle transa diagonal n A lda x incx ");
}

static void gemm(struct routine *r, hone_layout layout, hone_transpose transa, hone_transpose transb, int m,
                 int n, int k, const void *alpha, const void *a, int lda, const void *b, int ldb,
                 const void *beta, void *c, int ldc)
{
    begin(r);
    cl_mem A = transa == HONE_NO_TRANS ? matrix(r, layout, m, k, a, lda) : matrix(r, layout, k, m, a, lda),
           B = transb == HONE_NO_TRANS ? matrix(r, layout, k, n, b, ldb) : matrix(r, layout, n, k, b, ldb),
           C = matrix(r, layout, m, n, c, ldc);
    end(r,
        hone_gemm(fixture.handle, r->precision, layout, transa, transb, m, n, k, alpha, A, 0, lda, B, 0, ldb,
                  beta, C, 0, ldc, ON_QUEUE),
        " transa transb m n k alpha A lda B ldb beta C ldc ");
}

static void trsm(struct routine *r, hone_layout layout, hone_side side, hone_triangle triangle,
                 hone_transpose transa, hone_diagonal diagonal, int m, int n, const void *alpha,
                 const void *a, int lda, void *b, int ldb)
{
    begin(r);
    int order = side == HONE_LEFT ? m : n;
    cl_mem A = matrix(r, layout, order, order, a, lda), B = matrix(r, layout, m, n, b, ldb);
    end(r,
        hone_trsm(fixture.handle, r->precision, layout, side, triangle, transa, diagonal, m, n, alpha, A, 0,
                  lda, B, 0, ldb, ON_QUEUE),
        " side triangle transa diagonal m n alpha A lda B ldb ");
}

/* A letter that is not among them gives a value that Hone must refuse. */
#define CHOICE(letter, letters, first) ((first) + (int)strcspn(letters, (char[]){*(letter), 0}))
#define SIDE(letter) CHOICE(letter, "LR", HONE_LEFT)
#define TRIANGLE(letter) CHOICE(letter, "UL", HONE_UPPER)
#define TRANS(letter) CHOICE(letter, "NTC", HONE_NO_TRANS)
#define DIAGONAL(letter) CHOICE(letter, "NU", HONE_NON_UNIT)

#define ROUTINE(symbol, precision)                                                                           \
    static struct routine symbol##_routine = {#symbol, precision, NULL, 0, NULL};

/* CBLAS passes a real scalar by value, and a complex one by address: `at` is & or nothing. */
/* clang-format off */
#define DOT(symbol, call, precision, type) \
    ROUTINE(symbol, precision) \
    EXPORT type symbol##_(int *n, void *x, int *incx, void *y, int *incy) \
    { type result = 1; dot(&symbol##_routine, call, *n, x, *incx, y, *incy, &result); return result; }

#define GER(symbol, call, precision, scalar, at) \
    ROUTINE(symbol, precision) \
    EXPORT void symbol##_(int *m, int *n, void *alpha, void *x, int *incx, void *y, int *incy, void *a, int *lda) \
    { ger(&symbol##_routine, call, HONE_COLUMN_MAJOR, *m, *n, alpha, x, *incx, y, *incy, a, *lda); } \
    EXPORT void cblas_##symbol(int layout, int m, int n, scalar alpha, void *x, int incx, void *y, int incy, \
                               void *a, int lda) \
    { ger(&symbol##_routine, call, layout, m, n, at alpha, x, incx, y, incy, a, lda); }

#define OTHERS(p, precision, scalar, at) \
    ROUTINE(p##axpy, precision) ROUTINE(p##gemv, precision) ROUTINE(p##trsv, precision) \
    ROUTINE(p##gemm, precision) ROUTINE(p##trsm, precision) \
    EXPORT void p##axpy_(int *n, void *alpha, void *x, int *incx, void *y, int *incy) \
    { axpy(&p##axpy_routine, *n, alpha, x, *incx, y, *incy); } \
    EXPORT void p##gemv_(char *trans, int *m, int *n, void *alpha, void *a, int *lda, void *x, int *incx, \
                         void *beta, void *y, int *incy) \
    { gemv(&p##gemv_routine, HONE_COLUMN_MAJOR, TRANS(trans), *m, *n, alpha, a, *lda, x, *incx, beta, y, *incy); } \
    EXPORT void cblas_##p##gemv(int layout, int trans, int m, int n, scalar alpha, void *a, int lda, void *x, \
                                int incx, scalar beta, void *y, int incy) \
    { gemv(&p##gemv_routine, layout, trans, m, n, at alpha, a, lda, x, incx, at beta, y, incy); } \
    EXPORT void p##trsv_(char *uplo, char *trans, char *diag, int *n, void *a, int *lda, void *x, int *incx) \
    { trsv(&p##trsv_routine, HONE_COLUMN_MAJOR, TRIANGLE(uplo), TRANS(trans), DIAGONAL(diag), *n, a, *lda, \
           x, *incx); } \
    EXPORT void cblas_##p##trsv(int layout, int uplo, int trans, int diag, int n, void *a, int lda, void *x, \
                                int incx) \
    { trsv(&p##trsv_routine, layout, uplo, trans, diag, n, a, lda, x, incx); } \
    EXPORT void p##gemm_(char *transa, char *transb, int *m, int *n, int *k, void *alpha, void *a, int *lda, \
                         void *b, int *ldb, void *beta, void *c, int *ldc) \
    { gemm(&p##gemm_routine, HONE_COLUMN_MAJOR, TRANS(transa), TRANS(transb), *m, *n, *k, alpha, a, *lda, \
           b, *ldb, beta, c, *ldc); } \
    EXPORT void cblas_##p##gemm(int layout, int transa, int transb, int m, int n, int k, scalar alpha, void *a, \
                                int lda, void *b, int ldb, scalar beta, void *c, int ldc) \
    { gemm(&p##gemm_routine, layout, transa, transb, m, n, k, at alpha, a, lda, b, ldb, at beta, c, ldc); } \
    EXPORT void p##trsm_(char *side, char *uplo, char *trans, char *diag, int *m, int *n, void *alpha, void *a, \
                         int *lda, void *b, int *ldb) \
    { trsm(&p##trsm_routine, HONE_COLUMN_MAJOR, SIDE(side), TRIANGLE(uplo), TRANS(trans), DIAGONAL(diag), \
           *m, *n, alpha, a, *lda, b, *ldb); } \
    EXPORT void cblas_##p##trsm(int layout, int side, int uplo, int trans, int diag, int m, int n, scalar alpha, \
                                void *a, int lda, void *b, int ldb) \
    { trsm(&p##trsm_routine, layout, side, uplo, trans, diag, m, n, at alpha, a, lda, b, ldb); }

#define REAL(p, precision, type) \
    DOT(p##dot, hone_dot, precision, type) GER(p##ger, hone_ger, precision, type, &) OTHERS(p, precision, type, &)

#define COMPLEX(p, precision, type) \
    DOT(p##dotu, hone_dotu, precision, type) GER(p##geru, hone_geru, precision, void *, ) \
    DOT(p##dotc, hone_dotc, precision, type) GER(p##gerc, hone_gerc, precision, void *, ) \
    OTHERS(p, precision, void *, )

REAL(s, "single", float)
REAL(d, "double", double)
COMPLEX(c, "complex-single", float complex)
COMPLEX(z, "complex-double", double complex)
/* clang-format on */
