/* OpenBLAS and MKL, through their Fortran interface. */
#include "routine.h"

#include <dlfcn.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef const void *in;

static void *openblas, *mkl;

/* The cores that the process may use, as they were before any thread was pinned. */
static const cpu_set_t *allowed_cores(void)
{
    static cpu_set_t allowed;
    if (CPU_COUNT(&allowed) == 0 && sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        fail("cannot find the cores that this process may use");
    return &allowed;
}

/* Pins one thread to each core, as POCL_AFFINITY does: two that share a core wait on each other. The caller
 * is OpenBLAS's last thread, and gets the first core, which is where OpenMP puts it for MKL. */
static void pin_threads(void)
{
    typedef int set_affinity(int thread, size_t size, cpu_set_t *cores);
    set_affinity *pin = (set_affinity *)find_function(openblas, "openblas_setaffinity");
    int thread = ((int (*)(void))find_function(openblas, "openblas_get_num_threads"))();
    for (int core = 0; pin && core < CPU_SETSIZE && thread > 0; core++)
        if (CPU_ISSET(core, allowed_cores())) {
            cpu_set_t one;
            CPU_ZERO(&one);
            CPU_SET(core, &one);
            pin(--thread, sizeof one, &one);
        }
}

static bool open_openblas(void)
{
    /* Idle threads spin for 2^20 cycles: long enough to catch the next call, but not into Hone's turn. */
    setenv("OPENBLAS_THREAD_TIMEOUT", "20", 0);
    unsetenv("OPENBLAS_CORETYPE");
    unsetenv("OPENBLAS_L2_SIZE");
    if (!device.is_cpu || !(openblas = dlopen("libopenblas.so.0", RTLD_NOW)))
        return false;
    pin_threads();
    printf("Peer: %s\n", ((const char *(*)(void))find_function(openblas, "openblas_get_config"))());
    return true;
}

/* OpenMP counts the cores that its first caller may use, and OpenBLAS may have pinned that thread. */
static void start_mkl_threads(void)
{
    enum { LENGTH = 1 << 22 };
    float *x = allocate(LENGTH, sizeof *x);
    ((void (*)(int, float, float *, int))find_function(mkl, "cblas_sscal"))(LENGTH, 2, x, 1);
    free(x);
}

static bool open_mkl(void)
{
    char version[128] = "";
    if (!device.is_cpu)
        return false;
    setenv("MKL_THREADING_LAYER", "GNU", 0);
    setenv("OMP_PROC_BIND", "true", 0);
    /* Either OpenMP library spins for about a millisecond, which the next contender's untimed calls outlast.
     */
    setenv("GOMP_SPINCOUNT", "20000", 0);
    setenv("KMP_BLOCKTIME", "1", 0);
    cpu_set_t before;
    const cpu_set_t *allowed = allowed_cores();
    sched_getaffinity(0, sizeof before, &before);
    sched_setaffinity(0, sizeof *allowed, allowed);
    if (!(mkl = dlopen("libmkl_rt.so", RTLD_NOW))) {
        sched_setaffinity(0, sizeof before, &before);
        return false;
    }
    start_mkl_threads();
    ((void (*)(char *, int))find_function(mkl, "MKL_Get_Version_String"))(version, sizeof version - 1);
    printf("Peer: %s, in %d threads\n", version,
           ((int (*)(void))find_function(mkl, "MKL_Get_Max_Threads"))());
    return true;
}

/* Libraries disagree on how a Fortran function returns a complex number, so this goes through CBLAS. */
static void complex_dot(void *library, const struct call *call)
{
    const function routine =
        find_function(library, "cblas_%cdotu_sub", precisions[call->problem.precision].letter);
    ((void (*)(int, in, int, in, int, void *))routine)((int)call->problem.k, call->buffers[A], 1,
                                                       call->buffers[B], 1, call->buffers[C]);
}

static void call_function(function routine, struct words words, const struct call *call)
{
    if (call->problem.routine->result == INDEX)
        *(int *)call->buffers[C] = CALL_WITH_WORDS(int, routine);
    else if (format_of(&call->problem, C)->bytes == sizeof(float))
        *(float *)call->buffers[C] = CALL_WITH_WORDS(float, routine);
    else
        *(double *)call->buffers[C] = CALL_WITH_WORDS(double, routine);
}

static enum outcome run_in(void *library, const struct call *call, int times)
{
    const struct problem *p = &call->problem;
    const function routine = find_routine(library, p, FORTRAN);
    const bool is_function = p->routine->arguments[1] == RESULT;
    const bool returns_complex =
        is_function && p->routine->result == ELEMENT && precisions[p->precision].parts == 2;
    if (!routine || (returns_complex && strcmp(p->routine->name, "dot") != 0))
        return UNSUPPORTED;
    for (size_t i = 0; i < (size_t)times * p->batch; i++) {
        struct words words = {0};
        if (strcmp(p->routine->name, "omatcopy") == 0)
            add_word(&words, (intptr_t) "C"); /* it is an extension, and takes a layout */
        add_arguments(&words, call, FORTRAN, i % p->batch);
        if (returns_complex)
            complex_dot(library, call);
        else if (is_function)
            call_function(routine, words, call);
        else
            CALL_WITH_WORDS(void, routine);
    }
    return DONE;
}

static enum outcome run_openblas(const struct call *call, int times)
{
    return run_in(openblas, call, times);
}

static enum outcome run_mkl(const struct call *call, int times)
{
    return run_in(mkl, call, times);
}

static void keep_shared(void *buffer)
{
    (void)buffer;
}

static void write_host(void *buffer, size_t offset, const void *from, size_t bytes)
{
    memcpy((char *)buffer + offset, from, bytes);
}

static void read_host(void *buffer, size_t offset, void *to, size_t bytes)
{
    memcpy(to, (char *)buffer + offset, bytes);
}

static const struct memory host_memory = {shared_memory, keep_shared, write_host, read_host};

const struct peer openblas_peer = {"openblas", &host_memory, true, 1, open_openblas, run_openblas};
const struct peer mkl_peer = {"mkl", &host_memory, true, 1, open_mkl, run_mkl};
