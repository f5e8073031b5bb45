/* What the program that statuses.awk writes needs. Its one argument is a seed. It prints a line for each
 * call: the function, its arguments, and the status. */
#define CL_TARGET_OPENCL_VERSION 120
#include <clblast_c.h>

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

/* Each of Hone's modes is a program to build, so the calls of a function share just a few. */
enum { CALLS = 400, CALLS_IN_A_MODE = 100, MOST_BYTES = 512, MOST_ARGUMENTS = 8 };

static cl_context context;
static cl_command_queue queue;
static cl_mem buffers[MOST_ARGUMENTS];
static int buffer_count, table_count;
static uint64_t seed, mode;
static cl_double2 scalars[MOST_ARGUMENTS];

static size_t draw(size_t limit)
{
    seed = seed * 6364136223846793005U + 1442695040888963407U;
    return (seed >> 33) % limit;
}

static inline int choice(int place, int count)
{
    const int value = (int)(mode >> 4 * place) % count;
    printf(" choice%d=%d", place, value);
    return value;
}

/* Up to `most`, and seldom 0. */
static inline size_t number(const char *name, size_t most)
{
    const size_t value = draw(12) ? 1 + draw(most) : 0;
    printf(" %s=%zu", name, value);
    return value;
}

static inline const size_t *offsets(const char *name)
{
    static size_t tables[MOST_ARGUMENTS][4];
    for (int i = 0; i < 4; i++)
        tables[table_count][i] = number(name, 9);
    return tables[table_count++];
}

static inline cl_mem buffer(const char *name)
{
    static char zeros[MOST_BYTES];
    const size_t bytes = 8 * (1 + draw(draw(2) ? MOST_BYTES / 8 : 12));
    printf(" %s=%zuB", name, bytes);
    return buffers[buffer_count++] = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, bytes, zeros, NULL);
}

static bool begin(const char *function, int call)
{
    if (call == CALLS)
        return false;
    if (call % CALLS_IN_A_MODE == 0)
        mode = draw(1 << 30);
    printf("%s", function);
    return true;
}

static void end(CLBlastStatusCode status)
{
    printf(" gives %d\n", status);
    clFinish(queue);
    while (buffer_count > 0)
        clReleaseMemObject(buffers[--buffer_count]);
    table_count = 0;
}

static void call_all(void);

int main(int argc, char **argv)
{
    cl_platform_id platform;
    cl_device_id device;
    if (argc != 2 || clGetPlatformIDs(1, &platform, NULL) ||
        clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL))
        return 2;
    context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    queue = clCreateCommandQueue(context, device, 0, NULL);
    seed = strtoull(argv[1], NULL, 10);
    call_all();
    return CLBlastClearCache();
}
