#include "spy.h"
#include "twice.h"

#include <CL/cl_icd.h>
#include <stdio.h>

/* NOLINTBEGIN(misc-unused-parameters): the signatures are OpenCL's. */
#pragma GCC diagnostic ignored "-Wunused-parameter"

enum { AMD_BOARD_NAME = 0x4038, MAX_ROWS = 16 };

struct spy spy;
const struct null_device SOME_GPU = {"NVIDIA A10", "NVIDIA Corporation", CL_DEVICE_TYPE_GPU, 86};

static cl_icd_dispatch *dispatch, null_driver;

struct object {
    cl_icd_dispatch *dispatch;
    int references;
    char text[sizeof spy.launched];
};

static void *create(const char *text, size_t size, cl_int *status)
{
    struct object *object = malloc(sizeof *object);
    EXPECT(object);
    *object = (struct object){.dispatch = dispatch, .references = 1};
    snprintf(object->text, sizeof object->text, "%.*s", (int)size, text);
    if (status)
        *status = CL_SUCCESS;
    spy.alive++;
    return object;
}

static const char *text_of(const void *object)
{
    return ((const struct object *)object)->text;
}

static cl_int release(void *released)
{
    struct object *object = released;
    if (--object->references == 0) {
        spy.alive--;
        free(object);
    }
    return CL_SUCCESS;
}

#define RELEASE(type)                                                                                        \
    static cl_int release_##type(cl_##type object)                                                           \
    {                                                                                                        \
        return release(object);                                                                              \
    }

RELEASE(mem)
RELEASE(program)
RELEASE(kernel)
RELEASE(event)

static cl_int retain_event(cl_event event)
{
    ((struct object *)event)->references++;
    return CL_SUCCESS;
}

static cl_int answer_text(const char *text, size_t room, void *to, size_t *needed)
{
    if (needed)
        *needed = strlen(text) + 1;
    if (to)
        snprintf(to, room, "%s", text);
    return CL_SUCCESS;
}

static cl_int device_info(cl_device_id id, cl_device_info name, size_t room, void *to, size_t *needed)
{
    if (spy.posed && name != CL_DEVICE_PLATFORM)
        return posed_device_info(spy.posed, name, room, to, needed);
    const char *text = name == CL_DEVICE_EXTENSIONS ? spy.extensions
                       : name == CL_DRIVER_VERSION  ? spy.driver
                       : name == AMD_BOARD_NAME     ? spy.board
                                                    : NULL;
    cl_int status =
        text ? answer_text(text, room, to, needed) : null_driver.clGetDeviceInfo(id, name, room, to, needed);
    if (name == CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT && spy.vector_bytes)
        *(cl_uint *)to = spy.vector_bytes / sizeof(cl_float);
    if (name == CL_DEVICE_LOCAL_MEM_SIZE && spy.local_bytes)
        *(cl_ulong *)to = spy.local_bytes;
    return status;
}

static cl_int platform_info(cl_platform_id id, cl_platform_info name, size_t room, void *to, size_t *needed)
{
    return answer_text(spy.posed && spy.posed->mesa ? spy.posed->mesa : "null", room, to, needed);
}

static cl_int event_info(cl_event event, cl_event_info name, size_t room, void *to, size_t *needed)
{
    if (name == CL_EVENT_CONTEXT)
        return null_driver.clGetCommandQueueInfo(NULL, CL_QUEUE_CONTEXT, room, to, needed);
    EXPECT(name == CL_EVENT_COMMAND_EXECUTION_STATUS);
    *(cl_int *)to = spy.busy ? CL_RUNNING : CL_COMPLETE;
    return CL_SUCCESS;
}

static cl_int queue_info(cl_command_queue queue, cl_command_queue_info name, size_t room, void *to,
                         size_t *needed)
{
    cl_int status = null_driver.clGetCommandQueueInfo(queue, name, room, to, needed);
    if (name == CL_QUEUE_PROPERTIES && spy.out_of_order)
        *(cl_command_queue_properties *)to = CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
    return status;
}

static cl_int buffer_info(cl_mem buffer, cl_mem_info name, size_t room, void *to, size_t *needed)
{
    cl_int status = null_driver.clGetMemObjectInfo(buffer, name, room, to, needed);
    if (name == CL_MEM_HOST_PTR)
        *(void **)to = spy.host_memory;
    return status;
}

static cl_int program_info(cl_program program, cl_program_info name, size_t room, void *to, size_t *needed)
{
    cl_int status = null_driver.clGetProgramInfo(program, name, room, to, needed);
    if (name == CL_PROGRAM_BINARY_SIZES)
        *(size_t *)to = strlen(text_of(program));
    if (name == CL_PROGRAM_BINARIES)
        memcpy(*(char **)to, text_of(program), strlen(text_of(program)));
    return status;
}

static cl_int build_info(cl_program program, cl_device_id id, cl_program_build_info name, size_t room,
                         void *to, size_t *needed)
{
    return answer_text("the compiler's log", room, to, needed);
}

static cl_int kernel_info(cl_kernel kernel, cl_device_id id, cl_kernel_work_group_info name, size_t room,
                          void *to, size_t *needed)
{
    if (name == CL_KERNEL_WORK_GROUP_SIZE) {
        *(size_t *)to = spy.posed ? posed_kernel_group(spy.posed) : 1024;
        return CL_SUCCESS;
    }
    EXPECT(name == CL_KERNEL_LOCAL_MEM_SIZE);
    *(cl_ulong *)to = strstr(text_of(kernel), "greedy") ? 1 << 30 : 0;
    return CL_SUCCESS;
}

static cl_mem create_buffer(cl_context context, cl_mem_flags flags, size_t size, void *host, cl_int *status)
{
    if (spy.full) {
        *status = CL_MEM_OBJECT_ALLOCATION_FAILURE;
        return NULL;
    }
    spy.buffers++;
    spy.buffer_bytes += size;
    return create("", 0, status);
}

static cl_mem create_image(cl_context context, cl_mem_flags flags, const cl_image_format *format,
                           const cl_image_desc *description, void *host, cl_int *status)
{
    return create("", 0, status);
}

static cl_int call_back(cl_event event, cl_int state, void(CL_CALLBACK *notify)(cl_event, cl_int, void *),
                        void *data)
{
    notify(event, state, data);
    return CL_SUCCESS;
}

static cl_program from_source(cl_context context, cl_uint count, const char **texts, const size_t *lengths,
                              cl_int *status)
{
    spy.compiled++;
    char start[sizeof spy.launched] = "";
    for (cl_uint i = 0; i < count; i++)
        strncat(start, texts[i], sizeof start - 1 - strlen(start));
    return create(start, strlen(start), status);
}

static cl_program from_binary(cl_context context, cl_uint count, const cl_device_id *ids,
                              const size_t *lengths, const unsigned char **binaries, cl_int *binary_status,
                              cl_int *status)
{
    spy.loaded++;
    return create((const char *)binaries[0], lengths[0], status);
}

static cl_int build(cl_program program, cl_uint count, const cl_device_id *ids, const char *options,
                    void (*notify)(cl_program, void *), void *data)
{
    void (*interlude)(void) = spy.while_building;
    spy.while_building = NULL;
    if (interlude)
        interlude();
    snprintf(spy.options, sizeof spy.options, "%s", options);
    return strstr(text_of(program), "unbuildable") ? CL_BUILD_PROGRAM_FAILURE : CL_SUCCESS;
}

/* A kernel can be unlaunchable by its name too. */
static cl_kernel create_kernel(cl_program program, const char *name, cl_int *status)
{
    const char *text = strcmp(name, "unlaunchable") == 0 ? name : text_of(program);
    return create(text, strlen(text), status);
}

static cl_int marker(cl_command_queue queue, cl_uint wait_count, const cl_event *wait_list, cl_event *event)
{
    spy.events += event != NULL;
    if (event)
        *event = create("", 0, NULL);
    return CL_SUCCESS;
}

static cl_int launch(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t *offset,
                     const size_t *global, const size_t *local, cl_uint wait_count, const cl_event *wait_list,
                     cl_event *event)
{
    if (strstr(text_of(kernel), "unlaunchable"))
        return CL_OUT_OF_RESOURCES;
    if (spy.posed && posed_launch_status(spy.posed, dimensions, local) != CL_SUCCESS)
        return posed_launch_status(spy.posed, dimensions, local);
    spy.launches++;
    memcpy(spy.launched, text_of(kernel), sizeof spy.launched);
    for (cl_uint i = 0; i < 3; i++)
        spy.group[i] = i < dimensions ? local[i] : 1;
    if (spy.on_launch)
        spy.on_launch();
    return marker(queue, wait_count, wait_list, event);
}

/* Replaces the driver's functions. An OpenCL object starts with a pointer to their dispatch table. */
static void take_over(void *object)
{
    dispatch = *(cl_icd_dispatch **)object;
    null_driver = *dispatch;
    dispatch->clGetPlatformInfo = platform_info;
    dispatch->clGetDeviceInfo = device_info;
    dispatch->clEnqueueMarkerWithWaitList = marker;
    dispatch->clGetEventInfo = event_info;
    dispatch->clGetCommandQueueInfo = queue_info;
    dispatch->clGetMemObjectInfo = buffer_info;
    dispatch->clGetProgramInfo = program_info;
    dispatch->clGetProgramBuildInfo = build_info;
    dispatch->clGetKernelWorkGroupInfo = kernel_info;
    dispatch->clCreateBuffer = create_buffer;
    dispatch->clCreateImage = create_image;
    dispatch->clCreateProgramWithSource = from_source;
    dispatch->clCreateProgramWithBinary = from_binary;
    dispatch->clBuildProgram = build;
    dispatch->clCreateKernel = create_kernel;
    dispatch->clEnqueueNDRangeKernel = launch;
    dispatch->clSetEventCallback = call_back;
    dispatch->clRetainEvent = retain_event;
    dispatch->clReleaseEvent = release_event;
    dispatch->clReleaseMemObject = release_mem;
    dispatch->clReleaseProgram = release_program;
    dispatch->clReleaseKernel = release_kernel;
}

struct fixture open_spy(const struct null_device *posed, const char *const *options)
{
    void *object = null_object(posed);
    struct fixture fixture = {object, object, object, NULL};
    if (!dispatch)
        take_over(object);
    spy.compiled = spy.loaded = spy.buffers = spy.launches = 0;
    spy.buffer_bytes = 0;
    EXPECT(hone_open(fixture.context, fixture.device, options, &fixture.handle) == HONE_OK);
    return fixture;
}

struct fixture open_posed(const struct posed_device *posed, const char *const *options)
{
    spy.posed = posed;
    return open_spy(&SOME_GPU, options);
}

void close_spy(struct fixture *fixture)
{
    hone_close(fixture->handle);
    spy.posed = NULL;
    EXPECT_THAT(spy.alive == 0, "%d objects were not released", spy.alive);
}

cl_command_queue second_queue(void)
{
    return (cl_command_queue)&dispatch;
}

static const char *or_empty(const char *text)
{
    return text ? text : "";
}

const hone_table *sketch_table(const struct sketch *sketches, size_t count)
{
    static hone_table table;
    static hone_row rows[MAX_ROWS];
    static const char *sources[MAX_ROWS][2], *plans[MAX_ROWS][2];
    const hone_table *generated = unpacked(tuned_twice_table("single"));
    EXPECT(count < MAX_ROWS);
    for (size_t i = 0; i <= count; i++) {
        const struct sketch sketch = i < count ? sketches[i] : (struct sketch){.label = "fallback"};
        sources[i][0] = sketch.label;
        plans[i][0] = sketch.plan;
        rows[i] = (hone_row){i < count ? HONE_ROW : HONE_FALLBACK,
                             {or_empty(sketch.device.type), or_empty(sketch.device.vendor),
                              or_empty(sketch.device.architecture), or_empty(sketch.device.name)},
                             "",
                             or_empty(sketch.sizes),
                             sketch.label,
                             "",
                             sketch.plan ? plans[i] : generated->rows[0].plan,
                             sources[i]};
    }
    table = *generated;
    table.rows = rows;
    table.row_count = count + 1;
    return &table;
}

hone_status call_twice(const struct fixture *fixture, const hone_table *table, int64_t n)
{
    const hone_value buffer = {0, fixture->context}, zero = {0, NULL}, one = {1, NULL};
    const hone_value arguments[] = {{n, NULL}, buffer, zero, one, buffer, zero, one};
    return hone_call(fixture->handle, table, "twice", arguments, fixture->queue, 0, NULL, NULL);
}
/* NOLINTEND(misc-unused-parameters) */
