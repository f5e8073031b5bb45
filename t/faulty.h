/* Included ahead of each of the library's sources in a second build of it, in which any allocation or OpenCL
 * call can be made to fail, and all that it holds is counted. */
#ifndef FAULTY_H
#define FAULTY_H

#include <hone/runtime.h>
#include <stdbool.h>
#include <stdlib.h>

bool fault_strikes(const char *file, int line);
void *fault_hold(void *made);
void *fault_refuse(cl_int *code);
cl_int fault_hold_event(cl_int code, const cl_event *event);
void *fault_resize(void *memory, size_t size);
void fault_free(void *memory);
extern long fault_held;

#ifndef FAULTY_DECLARATIONS_ONLY

#define STRIKES fault_strikes(__FILE__, __LINE__)
#define FALLIBLE(call) (STRIKES ? CL_OUT_OF_HOST_MEMORY : (call))
#define MAKING(call, code) (STRIKES ? fault_refuse(code) : fault_hold(call))
#define ENQUEUING(call, event) FALLIBLE(fault_hold_event(call, event))

#define malloc(size) MAKING(malloc(size), NULL)
#define calloc(count, size) MAKING(calloc(count, size), NULL)
#define realloc(memory, size) (STRIKES ? NULL : fault_resize(memory, size))
#define free(memory) fault_free(memory)

#define clCreateBuffer(a, b, c, d, code) MAKING(clCreateBuffer(a, b, c, d, code), code)
#define clCreateCommandQueue(a, b, c, code) MAKING(clCreateCommandQueue(a, b, c, code), code)
#define clCreateImage(a, b, c, d, e, code) MAKING(clCreateImage(a, b, c, d, e, code), code)
#define clCreateKernel(a, b, code) MAKING(clCreateKernel(a, b, code), code)
#define clCreateProgramWithBinary(a, b, c, d, e, f, code)                                                    \
    MAKING(clCreateProgramWithBinary(a, b, c, d, e, f, code), code)
#define clCreateProgramWithSource(a, b, c, d, code) MAKING(clCreateProgramWithSource(a, b, c, d, code), code)
#define clCreateSampler(a, b, c, d, code) MAKING(clCreateSampler(a, b, c, d, code), code)
#define clCreateSubBuffer(a, b, c, d, code) MAKING(clCreateSubBuffer(a, b, c, d, code), code)

#define clEnqueueMarkerWithWaitList(a, b, c, event)                                                          \
    ENQUEUING(clEnqueueMarkerWithWaitList(a, b, c, event), event)
#define clEnqueueNDRangeKernel(a, b, c, d, e, f, g, h, event)                                                \
    ENQUEUING(clEnqueueNDRangeKernel(a, b, c, d, e, f, g, h, event), event)

#define clBuildProgram(...) FALLIBLE(clBuildProgram(__VA_ARGS__))
#define clEnqueueCopyBuffer(...) FALLIBLE(clEnqueueCopyBuffer(__VA_ARGS__))
#define clEnqueueCopyImage(...) FALLIBLE(clEnqueueCopyImage(__VA_ARGS__))
#define clEnqueueFillImage(...) FALLIBLE(clEnqueueFillImage(__VA_ARGS__))
#define clEnqueueReadImage(...) FALLIBLE(clEnqueueReadImage(__VA_ARGS__))
#define clEnqueueWriteImage(...) FALLIBLE(clEnqueueWriteImage(__VA_ARGS__))
#define clGetImageInfo(...) FALLIBLE(clGetImageInfo(__VA_ARGS__))
#define clEnqueueFillBuffer(...) FALLIBLE(clEnqueueFillBuffer(__VA_ARGS__))
#define clEnqueueMigrateMemObjects(...) FALLIBLE(clEnqueueMigrateMemObjects(__VA_ARGS__))
#define clEnqueueReadBuffer(...) FALLIBLE(clEnqueueReadBuffer(__VA_ARGS__))
#define clEnqueueWriteBuffer(...) FALLIBLE(clEnqueueWriteBuffer(__VA_ARGS__))
#define clFinish(...) FALLIBLE(clFinish(__VA_ARGS__))
#define clFlush(...) FALLIBLE(clFlush(__VA_ARGS__))
#define clGetCommandQueueInfo(...) FALLIBLE(clGetCommandQueueInfo(__VA_ARGS__))
#define clGetDeviceInfo(...) FALLIBLE(clGetDeviceInfo(__VA_ARGS__))
#define clGetEventInfo(...) FALLIBLE(clGetEventInfo(__VA_ARGS__))
#define clGetEventProfilingInfo(...) FALLIBLE(clGetEventProfilingInfo(__VA_ARGS__))
#define clGetKernelInfo(...) FALLIBLE(clGetKernelInfo(__VA_ARGS__))
#define clGetKernelWorkGroupInfo(...) FALLIBLE(clGetKernelWorkGroupInfo(__VA_ARGS__))
#define clGetMemObjectInfo(...) FALLIBLE(clGetMemObjectInfo(__VA_ARGS__))
#define clGetPlatformInfo(...) FALLIBLE(clGetPlatformInfo(__VA_ARGS__))
#define clGetProgramBuildInfo(...) FALLIBLE(clGetProgramBuildInfo(__VA_ARGS__))
#define clGetProgramInfo(...) FALLIBLE(clGetProgramInfo(__VA_ARGS__))
#define clSetEventCallback(...) FALLIBLE(clSetEventCallback(__VA_ARGS__))
#define clSetKernelArg(...) FALLIBLE(clSetKernelArg(__VA_ARGS__))
#define clWaitForEvents(...) FALLIBLE(clWaitForEvents(__VA_ARGS__))

#define clRetainContext(context) FALLIBLE((fault_held++, clRetainContext(context)))

/* These cannot fail on a valid object. */
#define clRetainCommandQueue(queue) (fault_held++, clRetainCommandQueue(queue))
#define clRetainEvent(event) (fault_held++, clRetainEvent(event))
#define clReleaseCommandQueue(object) (fault_held--, clReleaseCommandQueue(object))
#define clReleaseContext(object) (fault_held--, clReleaseContext(object))
#define clReleaseEvent(object) (fault_held--, clReleaseEvent(object))
#define clReleaseKernel(object) (fault_held--, clReleaseKernel(object))
#define clReleaseMemObject(object) (fault_held--, clReleaseMemObject(object))
#define clReleaseProgram(object) (fault_held--, clReleaseProgram(object))
#define clReleaseSampler(object) (fault_held--, clReleaseSampler(object))

#endif
#endif
