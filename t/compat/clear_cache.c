/* Fills the cache of the CLBlast that is loaded behind Hone's library, clears it through Hone's, and fails if
 * the context is still retained. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#define CL_TARGET_OPENCL_VERSION 120
#include <clblast_c.h>

#include <dlfcn.h>
#include <stdio.h>

static cl_uint references(cl_context context)
{
    cl_uint count = 0;
    clGetContextInfo(context, CL_CONTEXT_REFERENCE_COUNT, sizeof count, &count, NULL);
    return count;
}

int main(void)
{
    cl_platform_id platform;
    cl_device_id device;
    if (clGetPlatformIDs(1, &platform, NULL) ||
        clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL))
        return 2;
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
    const cl_uint before = references(context);

    /* This is clblast::Scal<float>. It builds its program before it finds that the buffer is missing. */
    int (*scal)(size_t, float, cl_mem, size_t, size_t, cl_command_queue *, cl_event *);
    *(void **)&scal =
        dlsym(dlopen("libclblast.so.1", RTLD_LAZY),
              "_ZN7clblast4ScalIfEENS_10StatusCodeEmT_P7_cl_memmmPP17_cl_command_queuePP9_cl_event");
    if (!scal || scal(8, 2, NULL, 0, 1, &queue, NULL) != CLBlastInvalidVectorX)
        return 2;
    const cl_uint cached = references(context);
    if (CLBlastClearCache() != CLBlastSuccess)
        return 2;
    printf("references: %u, then %u, then %u\n", before, cached, references(context));
    return cached == before || references(context) != before;
}
