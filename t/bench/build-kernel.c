/* Builds one kernel of a file on the first device, and prints the limits that the driver then gives it.
 * registers.py runs this on Mesa's drivers with no GPU behind them, and reads what their compilers report. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>

static char text[1 << 20];

int main(int count, char **arguments)
{
    if (count != 3) {
        fputs("usage: build-kernel KERNEL OPTIONS <SOURCE\n", stderr);
        return 2;
    }
    cl_platform_id platform;
    cl_device_id device;
    if (clGetPlatformIDs(1, &platform, NULL) ||
        clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL)) {
        fputs("there is no device\n", stderr);
        return 1;
    }
    const char *source = text;
    size_t length = fread(text, 1, sizeof text, stdin), group = 0;
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_program program = clCreateProgramWithSource(context, 1, &source, &length, NULL);
    if (clBuildProgram(program, 1, &device, arguments[2], NULL, NULL)) {
        clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, sizeof text, text, NULL);
        fputs(text, stderr);
        return 1;
    }
    cl_kernel kernel = clCreateKernel(program, arguments[1], NULL);
    if (clGetKernelWorkGroupInfo(kernel, device, CL_KERNEL_WORK_GROUP_SIZE, sizeof group, &group, NULL))
        return 1;
    printf("largest group: %zu\n", group);
    return 0;
}
