/* What the benchmark's programs share: errors, clocks, the lock, statistics and symbols. */
#include "bench.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

void fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fputs("bench: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    exit(EXIT_FAILURE);
}

void check_opencl(cl_int status, const char *what)
{
    if (status != CL_SUCCESS)
        fail("%s: OpenCL error %d", what, status);
}

void *allocate(size_t count, size_t size)
{
    void *memory = calloc(count, size);
    if (!memory)
        fail("out of memory");
    return memory;
}

double seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static int lock = -1;

void open_timing_lock(const char *path)
{
    if ((lock = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666)) < 0)
        fail("cannot open %s", path);
}

void set_timing_lock(short type)
{
    if (lock >= 0 && fcntl(lock, F_SETLKW, &(struct flock){.l_type = type}) != 0)
        fail("cannot lock the file of --lock");
}

double uniform(unsigned long long *state)
{
    *state = *state * 6364136223846793005ULL + 1442695040888963407ULL;
    return (double)(*state >> 11) * 0x1p-53;
}

static int compare_doubles(const void *left, const void *right)
{
    const double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

double quantile(double *values, size_t count, double fraction)
{
    qsort(values, count, sizeof *values, compare_doubles);
    return values[(size_t)(fraction * (double)(count - 1) + 0.5)];
}

function find_function(void *library, const char *format, ...)
{
    char name[64];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(name, sizeof name, format, arguments);
    va_end(arguments);

    const void *symbol = dlsym(library, name);
    function found;
    memcpy((void *)&found, (const void *)&symbol, sizeof found); /* ISO C has no cast for this */
    return found;
}
