/* An OpenCL driver that does nothing, and succeeds. The ICD loader finds a driver through the first word of
 * each object, so this one needs no installing. */
#include "null-driver.h"

#include <CL/cl_ext.h>
#include <CL/cl_icd.h>
#include <string.h>

/* NOLINTBEGIN(misc-unused-parameters): the signatures are OpenCL's. */
#pragma GCC diagnostic ignored "-Wunused-parameter"

static cl_icd_dispatch dispatch;
static cl_icd_dispatch *object = &dispatch; /* stands for every platform, device, buffer and so on */
static const struct null_device *pose;
static unsigned long launches;

static cl_int answer(const void *value, size_t size, size_t room, void *to, size_t *needed)
{
    if (needed)
        *needed = size;
    if (to && room < size)
        return CL_INVALID_VALUE;
    if (to)
        memcpy(to, value, size);
    return CL_SUCCESS;
}

#define ANSWER(type, ...) answer((type[]){__VA_ARGS__}, sizeof((type[]){__VA_ARGS__}), room, to, needed)
#define ANSWER_TEXT(text) answer(text, strlen(text) + 1, room, to, needed)

static cl_int device_info(cl_device_id id, cl_device_info name, size_t room, void *to, size_t *needed)
{
    switch (name) {
    case CL_DEVICE_NAME:
        return ANSWER_TEXT(pose->name);
    case CL_DEVICE_VENDOR:
        return ANSWER_TEXT(pose->vendor);
    case CL_DEVICE_VERSION:
    case CL_DRIVER_VERSION:
        return ANSWER_TEXT("OpenCL 1.2 null");
    case CL_DEVICE_EXTENSIONS:
        return ANSWER_TEXT(pose->sm ? "cl_khr_fp64 cl_nv_device_attribute_query" : "cl_khr_fp64");
    case CL_DEVICE_TYPE:
        return ANSWER(cl_device_type, pose->type);
    case CL_DEVICE_PLATFORM:
        return ANSWER(void *, &object);
    case CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV:
        return pose->sm ? ANSWER(cl_uint, pose->sm / 10) : CL_INVALID_VALUE;
    case CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV:
        return pose->sm ? ANSWER(cl_uint, pose->sm % 10) : CL_INVALID_VALUE;
    case CL_DEVICE_MAX_COMPUTE_UNITS:
    case CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT:
    case CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT:
        return ANSWER(cl_uint, 16);
    case CL_DEVICE_MAX_WORK_GROUP_SIZE:
        return ANSWER(size_t, 1024);
    case CL_DEVICE_MAX_WORK_ITEM_SIZES:
        return ANSWER(size_t, 1024, 1024, 64);
    case CL_DEVICE_LOCAL_MEM_SIZE:
    case CL_DEVICE_GLOBAL_MEM_CACHE_SIZE:
        return ANSWER(cl_ulong, 1 << 20);
    case CL_DEVICE_GLOBAL_MEM_SIZE:
    case CL_DEVICE_MAX_MEM_ALLOC_SIZE:
        return ANSWER(cl_ulong, 1 << 30);
    default:
        return CL_INVALID_VALUE;
    }
}

static cl_int platform_info(cl_platform_id id, cl_platform_info name, size_t room, void *to, size_t *needed)
{
    return ANSWER_TEXT("null");
}

static cl_int context_info(cl_context context, cl_context_info name, size_t room, void *to, size_t *needed)
{
    return name == CL_CONTEXT_DEVICES ? ANSWER(void *, &object) : ANSWER(cl_uint, 1);
}

static cl_int queue_info(cl_command_queue queue, cl_command_queue_info name, size_t room, void *to,
                         size_t *needed)
{
    return name == CL_QUEUE_PROPERTIES ? ANSWER(cl_command_queue_properties, 0) : ANSWER(void *, &object);
}

static cl_int buffer_info(cl_mem buffer, cl_mem_info name, size_t room, void *to, size_t *needed)
{
    switch (name) {
    case CL_MEM_SIZE:
        return ANSWER(size_t, 1 << 30);
    case CL_MEM_FLAGS:
        return ANSWER(cl_mem_flags, CL_MEM_READ_WRITE);
    case CL_MEM_CONTEXT:
        return ANSWER(void *, &object);
    default:
        return ANSWER(void *, NULL);
    }
}

static cl_int event_info(cl_event event, cl_event_info name, size_t room, void *to, size_t *needed)
{
    return ANSWER(cl_int, CL_COMPLETE);
}

static cl_int program_info(cl_program program, cl_program_info name, size_t room, void *to, size_t *needed)
{
    if (name == CL_PROGRAM_BINARIES)
        **(char **)to = '\n';
    if (name == CL_PROGRAM_DEVICES)
        return ANSWER(void *, &object);
    if (name == CL_PROGRAM_NUM_DEVICES)
        return ANSWER(cl_uint, 1);
    return name == CL_PROGRAM_BINARY_SIZES ? ANSWER(size_t, 1) : CL_SUCCESS;
}

static cl_int kernel_info(cl_kernel kernel, cl_device_id id, cl_kernel_work_group_info name, size_t room,
                          void *to, size_t *needed)
{
    return name == CL_KERNEL_WORK_GROUP_SIZE ? ANSWER(size_t, 1024) : ANSWER(cl_ulong, 0);
}

/* Kernels here take any number of arguments, so the caller's own count stands. */
static cl_int argument_count(cl_kernel kernel, cl_kernel_info name, size_t room, void *to, size_t *needed)
{
    return CL_SUCCESS;
}

static void *created(cl_int *status)
{
    if (status)
        *status = CL_SUCCESS;
    return (void *)&object;
}

static cl_mem create_buffer(cl_context context, cl_mem_flags flags, size_t size, void *host, cl_int *status)
{
    return created(status);
}

static cl_program from_source(cl_context context, cl_uint count, const char **texts, const size_t *lengths,
                              cl_int *status)
{
    return created(status);
}

static cl_program from_binary(cl_context context, cl_uint count, const cl_device_id *ids,
                              const size_t *lengths, const unsigned char **binaries, cl_int *binary_status,
                              cl_int *status)
{
    created(binary_status);
    return created(status);
}

static cl_int build(cl_program program, cl_uint count, const cl_device_id *ids, const char *options,
                    void (*notify)(cl_program, void *), void *data)
{
    return CL_SUCCESS;
}

static cl_kernel create_kernel(cl_program program, const char *name, cl_int *status)
{
    return created(status);
}

static cl_int set_argument(cl_kernel kernel, cl_uint index, size_t size, const void *value)
{
    return CL_SUCCESS;
}

static cl_int marker(cl_command_queue queue, cl_uint wait_count, const cl_event *wait_list, cl_event *event)
{
    if (event)
        *event = created(NULL);
    return CL_SUCCESS;
}

static cl_int launch(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t *offset,
                     const size_t *global, const size_t *local, cl_uint wait_count, const cl_event *wait_list,
                     cl_event *event)
{
    launches++;
    return marker(queue, wait_count, wait_list, event);
}

static cl_command_queue create_queue(cl_context context, cl_device_id id,
                                     cl_command_queue_properties properties, cl_int *status)
{
    return created(status);
}

static cl_mem create_part(cl_mem buffer, cl_mem_flags flags, cl_buffer_create_type type, const void *region,
                          cl_int *status)
{
    return created(status);
}

static cl_int write_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks, size_t offset, size_t size,
                           const void *from, cl_uint wait_count, const cl_event *wait_list, cl_event *event)
{
    return marker(queue, wait_count, wait_list, event);
}

/* All ones, which is what the library poisons test data with. */
static cl_int read_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks, size_t offset, size_t size,
                          void *to, cl_uint wait_count, const cl_event *wait_list, cl_event *event)
{
    memset(to, 0xff, size);
    return marker(queue, wait_count, wait_list, event);
}

static cl_int fill_buffer(cl_command_queue queue, cl_mem buffer, const void *pattern, size_t pattern_size,
                          size_t offset, size_t size, cl_uint wait_count, const cl_event *wait_list,
                          cl_event *event)
{
    return marker(queue, wait_count, wait_list, event);
}

static cl_int migrate(cl_command_queue queue, cl_uint count, const cl_mem *buffers,
                      cl_mem_migration_flags flags, cl_uint wait_count, const cl_event *wait_list,
                      cl_event *event)
{
    return marker(queue, wait_count, wait_list, event);
}

static cl_int wait_for(cl_uint count, const cl_event *events)
{
    return CL_SUCCESS;
}

static cl_int profiling_info(cl_event event, cl_profiling_info name, size_t room, void *to, size_t *needed)
{
    return ANSWER(cl_ulong, 0);
}

#define IGNORE(type)                                                                                         \
    static cl_int ignore_##type(cl_##type ignored)                                                           \
    {                                                                                                        \
        return CL_SUCCESS;                                                                                   \
    }

IGNORE(device_id)
IGNORE(context)
IGNORE(command_queue)
IGNORE(mem)
IGNORE(program)
IGNORE(kernel)
IGNORE(event)

static cl_icd_dispatch dispatch = {
    .clGetPlatformInfo = platform_info,
    .clGetDeviceInfo = device_info,
    .clGetContextInfo = context_info,
    .clGetCommandQueueInfo = queue_info,
    .clGetMemObjectInfo = buffer_info,
    .clGetEventInfo = event_info,
    .clGetProgramInfo = program_info,
    .clGetKernelInfo = argument_count,
    .clGetKernelWorkGroupInfo = kernel_info,
    .clCreateBuffer = create_buffer,
    .clCreateProgramWithSource = from_source,
    .clCreateProgramWithBinary = from_binary,
    .clBuildProgram = build,
    .clCreateKernel = create_kernel,
    .clSetKernelArg = set_argument,
    .clEnqueueNDRangeKernel = launch,
    .clEnqueueMarkerWithWaitList = marker,
    .clEnqueueBarrierWithWaitList = marker,
    .clCreateCommandQueue = create_queue,
    .clCreateSubBuffer = create_part,
    .clEnqueueWriteBuffer = write_buffer,
    .clEnqueueReadBuffer = read_buffer,
    .clEnqueueFillBuffer = fill_buffer,
    .clEnqueueMigrateMemObjects = migrate,
    .clWaitForEvents = wait_for,
    .clGetEventProfilingInfo = profiling_info,
    .clFinish = ignore_command_queue,
    .clFlush = ignore_command_queue,
    .clRetainDevice = ignore_device_id,
    .clReleaseDevice = ignore_device_id,
    .clRetainContext = ignore_context,
    .clReleaseContext = ignore_context,
    .clRetainCommandQueue = ignore_command_queue,
    .clReleaseCommandQueue = ignore_command_queue,
    .clRetainMemObject = ignore_mem,
    .clReleaseMemObject = ignore_mem,
    .clReleaseProgram = ignore_program,
    .clReleaseKernel = ignore_kernel,
    .clRetainEvent = ignore_event,
    .clReleaseEvent = ignore_event,
};

void *null_object(const struct null_device *posed)
{
    pose = posed;
    return created(NULL);
}

unsigned long null_launches(void)
{
    return launches;
}
/* NOLINTEND(misc-unused-parameters) */
