/* The OpenCL device under test, and its memory. */
#include "bench.h"

#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_PLATFORMS = 16, MOST_DEVICES = 64, NVIDIA_VENDOR_ID = 0x10DE };

struct device device;

static size_t list_devices(cl_device_id ids[MOST_DEVICES])
{
    cl_platform_id platforms[MOST_PLATFORMS];
    cl_uint platform_count = 0, count = 0;
    clGetPlatformIDs(MOST_PLATFORMS, platforms, &platform_count);
    for (cl_uint i = 0; i < platform_count && i < MOST_PLATFORMS && count < MOST_DEVICES; i++) {
        cl_uint found = 0;
        clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, MOST_DEVICES - count, ids + count, &found);
        count += found;
    }
    return count < MOST_DEVICES ? count : MOST_DEVICES;
}

static size_t first_gpu(const cl_device_id *ids, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        cl_device_type type = 0;
        clGetDeviceInfo(ids[i], CL_DEVICE_TYPE, sizeof type, &type, NULL);
        if ((type & CL_DEVICE_TYPE_GPU) && !(type & CL_DEVICE_TYPE_CPU))
            return i;
    }
    return 0;
}

/* The device with this index, or with this text in its name. For no text, the first GPU or else the first. */
static cl_device_id find_device(const char *wanted)
{
    cl_device_id ids[MOST_DEVICES];
    const size_t count = list_devices(ids);
    char *end = "";
    const size_t index = *wanted ? strtoul(wanted, &end, 10) : first_gpu(ids, count);
    for (size_t i = 0; i < count; i++) {
        char name[256] = "";
        clGetDeviceInfo(ids[i], CL_DEVICE_NAME, sizeof name, name, NULL);
        if (*end ? strcasestr(name, wanted) != NULL : i == index) {
            printf("Device: %s\n", name);
            return ids[i];
        }
    }
    fail("no OpenCL device matches '%s'; 'hone devices' lists them", wanted);
}

/* PoCL pins thread i to core i, and aborts if that core is out of bounds. */
static void pin_pocl(void)
{
    cpu_set_t allowed;
    if (!getenv("POCL_MAX_PTHREAD_COUNT") && sched_getaffinity(0, sizeof allowed, &allowed) == 0 &&
        CPU_COUNT(&allowed) == sysconf(_SC_NPROCESSORS_CONF))
        setenv("POCL_AFFINITY", "1", 0);
}

static _Noreturn void *spin(void *unused)
{
    (void)unused;
    if (pthread_setschedparam(pthread_self(), SCHED_IDLE, &(struct sched_param){0}) != 0)
        fail("cannot lower a thread's priority");
    for (;;) {
#ifdef __x86_64__
        __builtin_ia32_pause();
#endif
    }
}

/* A driver's threads sleep between kernels, where the peers' spin. On a busy host they would lose their
 * cores. */
void keep_cores_awake(void)
{
    cpu_set_t allowed;
    sched_getaffinity(0, sizeof allowed, &allowed);
    for (int core = 0; core < CPU_SETSIZE; core++) {
        cpu_set_t one;
        pthread_t thread;
        CPU_ZERO(&one);
        CPU_SET(core, &one);
        if (CPU_ISSET(core, &allowed) && (pthread_create(&thread, NULL, spin, NULL) != 0 ||
                                          pthread_setaffinity_np(thread, sizeof one, &one) != 0))
            fail("cannot start a thread on core %d", core);
    }
}

void open_device(const char *wanted)
{
    cl_int status;
    pin_pocl();
    device.id = find_device(wanted);
    device.context = clCreateContext(NULL, 1, &device.id, NULL, NULL, &status);
    check_opencl(status, "creating a context");
    device.queue = clCreateCommandQueue(device.context, device.id, 0, &status);
    check_opencl(status, "creating a queue");

    cl_device_type type = 0;
    cl_uint vendor = 0;
    clGetDeviceInfo(device.id, CL_DEVICE_TYPE, sizeof type, &type, NULL);
    clGetDeviceInfo(device.id, CL_DEVICE_VENDOR_ID, sizeof vendor, &vendor, NULL);
    device.is_cpu = type & CL_DEVICE_TYPE_CPU;
    device.is_nvidia = !device.is_cpu && vendor == NVIDIA_VENDOR_ID;
}

void *shared_memory(size_t bytes, int slot)
{
    enum { PAGE = 4096 };
    static struct {
        void *start;
        size_t bytes;
    } slots[SLOTS];
    if (bytes > slots[slot].bytes) {
        free(slots[slot].start);
        if (posix_memalign(&slots[slot].start, PAGE, bytes) != 0)
            fail("out of memory");
        slots[slot].bytes = bytes;
    }
    return slots[slot].start;
}

static void *allocate_buffer(size_t bytes, int slot)
{
    cl_int status;
    void *host = device.is_cpu ? shared_memory(bytes, slot) : NULL;
    cl_mem buffer =
        clCreateBuffer(device.context, host ? CL_MEM_USE_HOST_PTR : CL_MEM_READ_WRITE, bytes, host, &status);
    check_opencl(status, "creating a buffer");
    return buffer;
}

static void release_buffer(void *buffer)
{
    clReleaseMemObject(buffer);
}

static void write_buffer(void *buffer, size_t offset, const void *from, size_t bytes)
{
    check_opencl(clEnqueueWriteBuffer(device.queue, buffer, CL_TRUE, offset, bytes, from, 0, NULL, NULL),
                 "writing a buffer");
}

static void read_buffer(void *buffer, size_t offset, void *to, size_t bytes)
{
    check_opencl(clEnqueueReadBuffer(device.queue, buffer, CL_TRUE, offset, bytes, to, 0, NULL, NULL),
                 "reading a buffer");
}

const struct memory opencl_memory = {allocate_buffer, release_buffer, write_buffer, read_buffer};
