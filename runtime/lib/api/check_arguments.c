#include "api/check_arguments.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* Above any device's memory, and far below where a product of two would leave a double inexact or an
 * index would wrap. */
static const int64_t LARGEST = INT64_C(1) << 48;

struct checker {
    hone_handle *handle;
    struct hone_problem *problem;
    const struct hone_node *names;
};

static const char *name_of(const struct checker *checker, int slot)
{
    return hone_text_at(checker->names, slot - HONE_FACTS);
}

static hone_status check_range(const struct checker *checker, int slot, int64_t least)
{
    int64_t value = checker->problem->slots[slot].integer;
    if (value >= least && value <= LARGEST)
        return HONE_OK;
    return hone_fail_argument(checker->handle, HONE_INVALID_ARGUMENT, name_of(checker, slot),
                              "is %" PRId64 ", but must be at %s %" PRId64, value,
                              value < least ? "least" : "most", value < least ? least : LARGEST);
}

/* Batches may follow each other, or interleave within the leading dimension. */
static bool batches_overlap(struct hone_shape shape, const hone_value *buffer)
{
    double stride = (double)buffer[HONE_STRIDE].integer, rows = (double)shape.rows;
    struct hone_shape one = {.rows = shape.rows, .columns = shape.columns, .batches = 1};
    if (shape.batches <= 1 || stride >= hone_extent(one, buffer) - (double)buffer[HONE_OFFSET].integer)
        return false;
    return stride < rows ||
           stride * (double)(shape.batches - 1) + rows > (double)llabs(buffer[HONE_LD].integer);
}

/* Taken by the size of their steps, each axis of an output must step over all of those before it. */
static hone_status check_axes_apart(const struct checker *checker, const struct hone_argument *argument,
                                    struct hone_shape shape)
{
    const hone_value *steps = &checker->problem->slots[argument->slot + HONE_LD];
    const int64_t counts[] = {shape.columns, shape.inner, shape.batches / shape.inner};
    for (int axis = 0; axis < 3; axis++) {
        const int64_t step = steps[axis].integer;
        double span = (double)shape.rows;
        for (int other = 0; other < 3; other++)
            if (steps[other].integer < step || (steps[other].integer == step && other < axis))
                span += (double)(counts[other] - 1) * (double)steps[other].integer;
        if (counts[axis] > 1 && (double)step < span)
            return hone_fail_argument(
                checker->handle, HONE_INVALID_ARGUMENT, name_of(checker, argument->slot + HONE_LD + axis),
                "is %" PRId64 ", so parts of %s overlap", step, name_of(checker, argument->slot));
    }
    return HONE_OK;
}

/* An input may have any steps, as one of 0 repeats it along that axis. */
static hone_status check_tensor_steps(const struct checker *checker, const struct hone_argument *argument,
                                      struct hone_shape shape)
{
    hone_status status = HONE_OK;
    for (int slot = HONE_OFFSET; status == HONE_OK && slot <= HONE_OUTER_STRIDE; slot++)
        status = check_range(checker, argument->slot + slot, 0);
    bool is_written =
        argument->written && shape.rows > 0 && shape.columns > 0 && shape.batches > 0 && shape.inner > 0;
    return status == HONE_OK && is_written ? check_axes_apart(checker, argument, shape) : status;
}

static hone_status check_steps(const struct checker *checker, const struct hone_argument *argument,
                               struct hone_shape shape)
{
    const hone_value *buffer = &checker->problem->slots[argument->slot];
    int64_t least_ld = argument->kind != HONE_IS_MATRIX ? -LARGEST : shape.rows > 1 ? shape.rows : 1;
    hone_status status = check_range(checker, argument->slot + HONE_OFFSET, 0);
    if (status == HONE_OK)
        status = check_range(checker, argument->slot + HONE_LD, least_ld);
    if (status == HONE_OK)
        status = check_range(checker, argument->slot + HONE_STRIDE, 0);
    if (status != HONE_OK)
        return status;
    if (argument->kind == HONE_IS_VECTOR && buffer[HONE_LD].integer == 0)
        return hone_fail_argument(checker->handle, HONE_INVALID_ARGUMENT,
                                  name_of(checker, argument->slot + HONE_LD), "must not be 0");
    if (argument->written && !argument->offsets && batches_overlap(shape, buffer))
        return hone_fail_argument(checker->handle, HONE_INVALID_ARGUMENT,
                                  name_of(checker, argument->slot + HONE_STRIDE),
                                  "is %" PRId64 ", so the batches of %s overlap", buffer[HONE_STRIDE].integer,
                                  name_of(checker, argument->slot));
    return HONE_OK;
}

static hone_status check_memory(const struct checker *checker, const struct hone_argument *argument,
                                struct hone_shape shape)
{
    hone_value *buffer = &checker->problem->slots[argument->slot];
    double needed = hone_extent(shape, buffer) * (double)argument->element.bytes;
    if (needed == 0 || (shape.unread && !argument->written))
        return HONE_OK;
    cl_mem memory = (cl_mem)buffer->pointer;
    size_t size = 0;
    void *host = NULL;
    cl_context context = NULL;
    cl_mem_flags flags = 0;
    if (!memory || clGetMemObjectInfo(memory, CL_MEM_SIZE, sizeof size, &size, NULL) != CL_SUCCESS ||
        clGetMemObjectInfo(memory, CL_MEM_HOST_PTR, sizeof host, &host, NULL) != CL_SUCCESS ||
        clGetMemObjectInfo(memory, CL_MEM_FLAGS, sizeof flags, &flags, NULL) != CL_SUCCESS ||
        clGetMemObjectInfo(memory, CL_MEM_CONTEXT, sizeof(cl_context), &context, NULL) != CL_SUCCESS ||
        context != checker->handle->context)
        return hone_fail_argument(checker->handle, HONE_INVALID_ARGUMENT, name_of(checker, argument->slot),
                                  "is not a buffer of the handle's context");
    if (argument->written && flags & CL_MEM_READ_ONLY)
        return hone_fail_argument(checker->handle, HONE_INVALID_ARGUMENT, name_of(checker, argument->slot),
                                  "is an output, but is CL_MEM_READ_ONLY");
    if (argument->read && !shape.unread && flags & CL_MEM_WRITE_ONLY)
        return hone_fail_argument(checker->handle, HONE_INVALID_ARGUMENT, name_of(checker, argument->slot),
                                  "is an input, but is CL_MEM_WRITE_ONLY");
    if (argument->image.type) {
        const struct hone_image image = hone_place_image(argument, shape, buffer);
        return hone_check_image(checker->handle, &image, memory, name_of(checker, argument->slot));
    }
    if (needed > (double)size)
        return hone_fail_argument(checker->handle, HONE_BUFFER_TOO_SMALL, name_of(checker, argument->slot),
                                  "holds %zu bytes, but this call needs %.0f", size, needed);
    /* Memory that the program supplied may be less aligned than the driver's own. */
    buffer->integer = (int64_t)((uintptr_t)host % 4096);
    if (buffer[HONE_LD].integer < 0)
        buffer[HONE_OFFSET].integer -= (shape.columns - 1) * buffer[HONE_LD].integer;
    return HONE_OK;
}

static hone_status check_pointer(const struct checker *checker, const struct hone_argument *argument)
{
    if (checker->problem->slots[argument->slot].pointer)
        return HONE_OK;
    return hone_fail_argument(checker->handle, HONE_INVALID_ARGUMENT, name_of(checker, argument->slot),
                              "is NULL");
}

static int compare_offsets(const void *left, const void *right)
{
    const size_t a = *(const size_t *)left, b = *(const size_t *)right;
    return (a > b) - (a < b);
}

/* Refuses an output of which one batch starts on an element of the batch below it. */
static hone_status check_apart(const struct checker *checker, const struct hone_argument *argument,
                               struct hone_shape shape, const size_t *ascending)
{
    const uint64_t ld = (uint64_t)llabs(checker->problem->slots[argument->slot + HONE_LD].integer);
    for (int64_t b = 1; b < shape.batches; b++) {
        const uint64_t gap = ascending[b] - ascending[b - 1];
        if ((double)gap < (double)ld * (double)shape.columns && gap % ld < (uint64_t)shape.rows)
            return hone_fail_argument(checker->handle, HONE_INVALID_ARGUMENT,
                                      name_of(checker, argument->offsets->slot),
                                      "has %zu and %zu, so the batches of %s overlap", ascending[b - 1],
                                      ascending[b], name_of(checker, argument->slot));
    }
    return HONE_OK;
}

static hone_status sort_and_check_apart(const struct checker *checker, const struct hone_argument *argument,
                                        struct hone_shape shape, const size_t *offsets)
{
    size_t *sorted = malloc((size_t)shape.batches * sizeof *sorted);
    if (!sorted)
        return hone_out_of_memory(checker->handle);
    memcpy(sorted, offsets, (size_t)shape.batches * sizeof *sorted);
    qsort(sorted, (size_t)shape.batches, sizeof *sorted, compare_offsets);
    hone_status status = check_apart(checker, argument, shape, sorted);
    free(sorted);
    return status;
}

/* A buffer whose batches a table of offsets places must reach to the end of the last. */
static hone_status check_placed_memory(const struct checker *checker, const struct hone_argument *argument,
                                       struct hone_shape shape)
{
    const size_t *offsets = checker->problem->slots[argument->offsets->slot].pointer;
    if (shape.batches <= 0 || !offsets)
        return shape.batches <= 0 ? HONE_OK : check_pointer(checker, argument->offsets);
    size_t largest = 0;
    bool ascends = true;
    for (int64_t b = 0; b < shape.batches; b++) {
        if (offsets[b] > (uint64_t)LARGEST)
            return hone_fail_argument(checker->handle, HONE_INVALID_ARGUMENT,
                                      name_of(checker, argument->offsets->slot),
                                      "has %zu at index %" PRId64 ", but an offset must be at most %" PRId64,
                                      offsets[b], b, LARGEST);
        ascends &= offsets[b] >= largest;
        largest = offsets[b] > largest ? offsets[b] : largest;
    }
    hone_value *offset = &checker->problem->slots[argument->slot + HONE_OFFSET];
    offset->integer += (int64_t)largest;
    hone_status status = check_memory(checker, argument, shape);
    offset->integer -= (int64_t)largest;
    if (status != HONE_OK || !argument->written)
        return status;
    return (ascends ? check_apart : sort_and_check_apart)(checker, argument, shape, offsets);
}

static hone_status check_argument(const struct checker *checker, const struct hone_argument *argument,
                                  const struct hone_node *shape_node, bool empty)
{
    if (argument->kind == HONE_IS_SCALAR)
        return check_pointer(checker, argument);
    struct hone_shape shape = hone_shape_of(shape_node, checker->problem);
    if (argument->on_host)
        return empty || shape.rows <= 0 ? HONE_OK : check_pointer(checker, argument);
    if (shape.unread && !argument->written && !checker->problem->slots[argument->slot].pointer &&
        !argument->offsets && !argument->image.type)
        return HONE_OK;
    hone_status status = argument->image.type ? HONE_OK
                                              : (argument->is_tensor ? check_tensor_steps
                                                                     : check_steps)(checker, argument, shape);
    if (status != HONE_OK || empty)
        return status;
    return (argument->offsets ? check_placed_memory : check_memory)(checker, argument, shape);
}

hone_status hone_check_arguments(hone_handle *handle, struct hone_problem *problem,
                                 const struct hone_node *names)
{
    const struct checker checker = {handle, problem, names};
    const struct hone_mode *mode = problem->mode;
    const struct hone_argument *argument = mode->loaded->arguments;
    hone_status status = HONE_OK;
    for (int i = 0; status == HONE_OK && i < mode->loaded->size_count; i++)
        status = check_range(&checker, HONE_FACTS + i, hone_integer_at(mode->loaded->least, i));
    bool empty = hone_evaluate(mode->empty, problem->slots);
    HONE_EACH (shape, mode->shapes)
        if (status == HONE_OK)
            status = check_argument(&checker, argument++, shape, empty);
    if (status == HONE_OK && !hone_evaluate(hone_item(mode->legal, 0), problem->slots))
        return hone_fail(handle, HONE_INVALID_ARGUMENT, "%s takes only problems where %s",
                         mode->loaded->table->kernel, hone_text_at(mode->legal, 1));
    return status;
}
