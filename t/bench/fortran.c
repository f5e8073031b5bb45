/* OpenBLAS, through its Fortran interface, which takes the scalars of every precision by address. */
#include "bench.h"

#include <dlfcn.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef const void *in;

static void *library;
static function functions[ROUTINES][PRECISIONS];

/* Pins one thread to each core, as POCL_AFFINITY does: two that share a core wait on each other. */
static void pin_threads(void)
{
    typedef int set_affinity(int thread, size_t size, cpu_set_t *cores);
    set_affinity *pin = (set_affinity *)find_function(library, "openblas_setaffinity");
    const int threads = ((int (*)(void))find_function(library, "openblas_get_num_threads"))();
    cpu_set_t allowed;
    if (!pin || sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        return;
    for (int core = 0, thread = 0; core < CPU_SETSIZE && thread < threads; core++)
        if (CPU_ISSET(core, &allowed)) {
            cpu_set_t one;
            CPU_ZERO(&one);
            CPU_SET(core, &one);
            pin(thread++, sizeof one, &one);
        }
}

static function find_routine(enum routine routine, const struct precision_facts *precision)
{
    const bool is_complex = precision->parts == 2;
    if (routine == DOT)
        return find_function(library, is_complex ? "cblas_%cdotu_sub" : "cblas_%cdot", precision->letter);
    return find_function(library, "%c%s%s_", precision->letter, routine_names[routine],
                         routine == GER && is_complex ? "u" : "");
}

static bool open_openblas(void)
{
    /* Idle threads spin for 2^20 cycles: long enough to catch the next call, but not into Hone's turn. */
    setenv("OPENBLAS_THREAD_TIMEOUT", "20", 0);
    unsetenv("OPENBLAS_CORETYPE");
    unsetenv("OPENBLAS_L2_SIZE");
    if (!device.is_cpu || !(library = dlopen("libopenblas.so.0", RTLD_NOW)))
        return false;
    for (enum routine routine = GEMM; routine < ROUTINES; routine++)
        for (enum precision precision = SINGLE; precision < PRECISIONS; precision++)
            if (precisions[precision].letter)
                functions[routine][precision] = find_routine(routine, &precisions[precision]);
    pin_threads();
    printf("Peer: %s\n", ((const char *(*)(void))find_function(library, "openblas_get_config"))());
    return true;
}

static void dot(function routine, const struct call *call)
{
    const int n = (int)call->problem.k;
    void *x = call->buffers[A], *y = call->buffers[B], *result = call->buffers[C];
    if (call->problem.precision == SINGLE)
        *(float *)result = ((float (*)(int, in, int, in, int))routine)(n, x, 1, y, 1);
    else if (call->problem.precision == DOUBLE)
        *(double *)result = ((double (*)(int, in, int, in, int))routine)(n, x, 1, y, 1);
    else
        ((void (*)(int, in, int, in, int, void *))routine)(n, x, 1, y, 1, result);
}

static void *matrix(const struct call *call, enum operand operand, size_t index)
{
    const size_t bytes = elements_of(call->shapes[operand]) * element_bytes(call->problem.precision);
    return (char *)call->buffers[operand] + index * bytes;
}

static enum outcome run_openblas(const struct call *call)
{
    const struct problem *p = &call->problem;
    const function routine = functions[p->routine][p->precision];
    if (!routine)
        return UNSUPPORTED;
    const int m = (int)p->m, n = (int)p->n, k = (int)p->k, unit = 1, ldb = (int)call->shapes[B].rows;
    const int lda = (int)call->shapes[A].rows, a_columns = (int)call->shapes[A].columns;
    const char *transa = p->transa ? "T" : "N", *transb = p->transb ? "T" : "N";
    void *a = call->buffers[A], *b = call->buffers[B], *c = call->buffers[C];
    switch (p->routine) {
    case GEMM:
        for (size_t i = 0; i < p->batch; i++)
            ((void (*)(in, in, in, in, in, in, in, in, in, in, in, void *, in))routine)(
                transa, transb, &m, &n, &k, call->one, matrix(call, A, i), &lda, matrix(call, B, i), &ldb,
                call->zero, matrix(call, C, i), &m);
        break;
    case AXPY:
        ((void (*)(in, in, in, in, void *, in))routine)(&m, call->one, a, &unit, c, &unit);
        break;
    case DOT:
        dot(routine, call);
        break;
    case GER:
        ((void (*)(in, in, in, in, in, in, in, void *, in))routine)(&m, &n, call->one, a, &unit, b, &unit, c,
                                                                    &m);
        break;
    case GEMV:
        ((void (*)(in, in, in, in, in, in, in, in, in, void *, in))routine)(
            transa, &lda, &a_columns, call->one, a, &lda, b, &unit, call->zero, c, &unit);
        break;
    case OMATCOPY:
        ((void (*)(in, in, in, in, in, in, in, void *, in))routine)("C", transa, &lda, &a_columns, call->one,
                                                                    a, &lda, c, &m);
        break;
    case TRSM:
        ((void (*)(in, in, in, in, in, in, in, in, in, void *, in))routine)("L", "L", "N", "N", &m, &n,
                                                                            call->one, a, &m, c, &m);
        break;
    default:
        ((void (*)(in, in, in, in, in, in, void *, in))routine)("L", "N", "N", &m, a, &m, c, &unit);
    }
    return DONE;
}

/* Aligned as PoCL's buffers are. */
static void *allocate_host(size_t bytes)
{
    void *buffer;
    if (posix_memalign(&buffer, 128, bytes) != 0)
        fail("out of memory");
    return buffer;
}

static void write_host(void *buffer, size_t offset, const void *from, size_t bytes)
{
    memcpy((char *)buffer + offset, from, bytes);
}

static void read_host(void *buffer, size_t offset, void *to, size_t bytes)
{
    memcpy(to, (char *)buffer + offset, bytes);
}

static const struct memory host_memory = {allocate_host, free, write_host, read_host};

const struct peer openblas_peer = {"openblas", &host_memory, true, open_openblas, run_openblas};
