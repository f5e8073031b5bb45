/* A program that knows an installed Hone only through pkg-config. It is both C and C++. */
#include <hone.h>
#include <stdio.h>

int main(void)
{
    cl_platform_id platform;
    cl_device_id device;
    if (clGetPlatformIDs(1, &platform, NULL) != CL_SUCCESS ||
        clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL) != CL_SUCCESS) {
        puts("no device");
        return hone_open(NULL, NULL, NULL, NULL) != HONE_INVALID_ARGUMENT;
    }
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
    float a[] = {1, 2, 3, 4}, c[4] = {0};
    cl_mem A = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof a, a, NULL);
    cl_mem C = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof c, c, NULL);

    hone_handle *hone;
    hone_status status = hone_open(context, device, NULL, &hone);
    if (status == HONE_OK)
        status = hone_sgemm(hone, HONE_ROW_MAJOR, HONE_NO_TRANS, HONE_NO_TRANS, 2, 2, 2, 1.0f, A, 0, 2, A, 0,
                            2, 0.0f, C, 0, 2, queue, 0, NULL, NULL);
    clEnqueueReadBuffer(queue, C, CL_TRUE, 0, sizeof c, c, 0, NULL, NULL);
    printf("%s: %g %g %g %g\n", hone_status_text(status), c[0], c[1], c[2], c[3]);

    hone_close(hone);
    clReleaseMemObject(A);
    clReleaseMemObject(C);
    clReleaseCommandQueue(queue);
    clReleaseContext(context);
    return !(c[0] == 7 && c[1] == 10 && c[2] == 15 && c[3] == 22);
}
