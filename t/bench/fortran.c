/* OpenBLAS and MKL, through their Fortran interface. */
#include "routine.h"

#include <dlfcn.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef const void *in;

static void *openblas, *mkl;

/* Pins one thread to each core, as POCL_AFFINITY does: two that share a core wait on each other. */
static void pin_threads(void)
{
    typedef int set_affinity(int thread, size_t size, cpu_set_t *cores);
    set_affinity *pin = (set_affinity *)find_function(openblas, "openblas_setaffinity");
    const int threads = ((int (*)(void))find_function(openblas, "openblas_get_num_threads"))();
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

static bool open_mkl(void)
{
    char version[128] = "";
    setenv("MKL_THREADING_LAYER", "GNU", 0);
    if (!device.is_cpu || !(mkl = dlopen("libmkl_rt.so", RTLD_NOW)))
        return false;
    ((void (*)(char *, int))find_function(mkl, "MKL_Get_Version_String"))(version, sizeof version - 1);
    printf("Peer: %s\n", version);
    return true;
}

/* Libraries disagree on how a Fortran function returns a complex number, so this goes through CBLAS. */
static enum outcome complex_dot(void *library, const struct call *call)
{
    const function routine =
        find_function(library, "cblas_%cdotu_sub", precisions[call->problem.precision].letter);
    ((void (*)(int, in, int, in, int, void *))routine)((int)call->problem.k, call->buffers[A], 1,
                                                       call->buffers[B], 1, call->buffers[C]);
    return DONE;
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

static enum outcome run_in(void *library, const struct call *call)
{
    const struct problem *p = &call->problem;
    const function routine = find_routine(library, p, FORTRAN);
    const bool is_function = p->routine->arguments[1] == RESULT;
    const bool returns_complex =
        is_function && p->routine->result == ELEMENT && precisions[p->precision].parts == 2;
    if (!routine || (returns_complex && strcmp(p->routine->name, "dot") != 0))
        return UNSUPPORTED;
    if (returns_complex)
        return complex_dot(library, call);
    for (size_t batch = 0; batch < p->batch; batch++) {
        struct words words = {0};
        if (strcmp(p->routine->name, "omatcopy") == 0)
            add_word(&words, (intptr_t) "C"); /* it is an extension, and takes a layout */
        add_arguments(&words, call, FORTRAN, batch);
        if (is_function)
            call_function(routine, words, call);
        else
            CALL_WITH_WORDS(void, routine);
    }
    return DONE;
}

static enum outcome run_openblas(const struct call *call)
{
    return run_in(openblas, call);
}

static enum outcome run_mkl(const struct call *call)
{
    return run_in(mkl, call);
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

const struct peer openblas_peer = {"openblas", &host_memory, true, 1, open_openblas, run_openblas};
const struct peer mkl_peer = {"mkl", &host_memory, true, 1, open_mkl, run_mkl};
