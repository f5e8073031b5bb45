#include "measure/test_buffer.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* All ones is a NaN in every floating-point format. A guard is a multiple of any device's alignment. */
enum { POISON = 0xff, GUARD_BYTES = 16384, PALETTE_SIZE = 256 };

unsigned hone_pick(int argument, uint64_t index)
{
    uint64_t bits = (index + ((uint64_t)(argument + 1) << 48)) * UINT64_C(0x9e3779b97f4a7c15);
    return (unsigned)((bits ^ bits >> 32) * UINT64_C(0xbf58476d1ce4e5b9) >> 56);
}

size_t hone_position(const struct hone_test_buffer *buffer, int64_t i, int64_t j, int64_t batch)
{
    int64_t index = buffer->offset + i + j * buffer->ld + batch * buffer->stride;
    return GUARD_BYTES + (size_t)index * buffer->argument->element.bytes;
}

/* Visits the elements in the order of their index; start from {0} and test before the first step. */
struct cursor {
    int64_t i, j, batch;
    uint64_t index;
};

static bool within(const struct hone_test_buffer *buffer, const struct cursor *cursor)
{
    return cursor->batch < buffer->shape.batches && buffer->shape.rows > 0 && buffer->shape.columns > 0;
}

static void advance(const struct hone_test_buffer *buffer, struct cursor *cursor)
{
    cursor->index++;
    if (++cursor->i < buffer->shape.rows)
        return;
    cursor->i = 0;
    if (++cursor->j < buffer->shape.columns)
        return;
    cursor->j = 0;
    cursor->batch++;
}

static size_t position_at(const struct hone_test_buffer *buffer, const struct cursor *cursor)
{
    return hone_position(buffer, cursor->i, cursor->j, cursor->batch);
}

/* The palette of the first region that applies, or NULL for poison. */
static const char *palette_for(const struct hone_node *fill, const hone_value *slots, size_t element_bytes)
{
    HONE_EACH (region, fill) {
        const struct hone_node *where = region->first, *palette = where ? where->next : NULL;
        if (palette && (where->kind == HONE_INTEGER ? where->integer : hone_evaluate(where, slots)))
            return palette->kind == HONE_STRING && (size_t)palette->integer == PALETTE_SIZE * element_bytes
                       ? palette->text
                       : NULL;
    }
    return NULL;
}

static void fill_elements(struct hone_test_buffer *buffer, struct hone_problem *problem, int argument,
                          const struct hone_node *fill)
{
    size_t bytes = buffer->argument->element.bytes;
    bool is_vector = buffer->argument->kind == HONE_IS_VECTOR;
    hone_value *indices = &problem->slots[hone_length(problem->mode->loaded->names) - 2];
    memset(buffer->initial, POISON, buffer->size);
    buffer->has_gaps = hone_length(fill) > 1;
    const struct hone_node *contents = fill && strcmp(fill->text, "contents") == 0 ? fill->first : NULL;
    for (struct cursor at = {0}; within(buffer, &at); advance(buffer, &at)) {
        indices[0].integer = is_vector ? at.j : at.i;
        indices[1].integer = is_vector ? 0 : at.j;
        const char *palette = palette_for(fill, problem->slots, bytes);
        char *element = buffer->initial + position_at(buffer, &at);
        if (palette)
            memcpy(element, palette + hone_pick(argument, at.index) * bytes, bytes);
        else if (contents && contents->kind == HONE_STRING &&
                 (at.index + 1) * bytes <= (size_t)contents->integer)
            memcpy(element, contents->text + at.index * bytes, bytes);
    }
}

static cl_int allocate(const hone_handle *handle, struct hone_test_buffer *buffer)
{
    cl_int code;
    cl_buffer_region inside = {GUARD_BYTES, buffer->size - 2 * (size_t)GUARD_BYTES};
    buffer->guarded = clCreateBuffer(handle->context, CL_MEM_READ_WRITE, buffer->size, NULL, &code);
    if (code == CL_SUCCESS)
        buffer->memory = clCreateSubBuffer(buffer->guarded, 0, CL_BUFFER_CREATE_TYPE_REGION, &inside, &code);
    return code;
}

hone_status hone_make_test_buffer(hone_handle *handle, struct hone_problem *problem, int argument,
                                  const struct hone_node *fill, struct hone_test_buffer *buffer)
{
    const struct hone_argument *declared = &problem->mode->loaded->arguments[argument];
    hone_value *slots = &problem->slots[declared->slot];
    struct hone_shape shape = hone_shape_of(hone_item(problem->mode->shapes, argument), problem);
    double extent = hone_extent(shape, slots),
           size = (extent > 0 ? extent : 1) * (double)declared->element.bytes + 2 * GUARD_BYTES;
    if (size > (double)handle->device.largest_buffer)
        return hone_fail_argument(
            handle, HONE_OUT_OF_MEMORY, declared->name,
            "would take %.0f MiB, and the device allows %.0f in a buffer; try a smaller problem",
            size / 0x1p20, (double)handle->device.largest_buffer / 0x1p20);
    if (slots[HONE_LD].integer < 0)
        slots[HONE_OFFSET].integer -= (shape.columns - 1) * slots[HONE_LD].integer;
    *buffer = (struct hone_test_buffer){declared,
                                        shape,
                                        slots[HONE_OFFSET].integer,
                                        slots[HONE_LD].integer,
                                        slots[HONE_STRIDE].integer,
                                        (size_t)size,
                                        .spoiled = true};
    buffer->initial = malloc(buffer->size);
    buffer->expected = declared->written ? malloc(buffer->size) : NULL;
    if (!buffer->initial || (declared->written && !buffer->expected))
        return hone_out_of_memory(handle);
    fill_elements(buffer, problem, argument, fill);
    cl_int code = allocate(handle, buffer);
    slots->pointer = buffer->memory;
    return hone_opencl(handle, code, "allocate test data");
}

void hone_free_test_buffer(struct hone_test_buffer *buffer)
{
    if (buffer->memory)
        clReleaseMemObject(buffer->memory);
    if (buffer->guarded)
        clReleaseMemObject(buffer->guarded);
    free(buffer->initial);
    free(buffer->expected);
}

bool hone_expect(struct hone_test_buffer *buffer, const char *seen)
{
    const struct hone_element *element = &buffer->argument->element;
    memcpy(buffer->expected, buffer->initial, buffer->size);
    buffer->whole = true;
    buffer->largest = 0;
    for (struct cursor at = {0}; within(buffer, &at); advance(buffer, &at)) {
        size_t position = position_at(buffer, &at);
        double size = hone_distance(element, seen + position, NULL);
        memcpy(buffer->expected + position, seen + position, element->bytes);
        if (isinf(size) && !buffer->has_gaps)
            return false;
        if (isinf(size))
            continue;
        buffer->whole = buffer->whole && hone_is_whole(element, seen + position);
        buffer->largest = size > buffer->largest ? size : buffer->largest;
    }
    return true;
}

double hone_compare(const struct hone_test_buffer *buffer, char *seen, bool *strayed)
{
    const struct hone_element *element = &buffer->argument->element;
    const char *expected = buffer->expected ? buffer->expected : buffer->initial;
    double largest = 0;
    if (memcmp(seen, expected, buffer->size) == 0)
        return 0;
    for (struct cursor at = {0}; buffer->expected && within(buffer, &at); advance(buffer, &at)) {
        size_t position = position_at(buffer, &at);
        if (memcmp(seen + position, expected + position, element->bytes) == 0)
            continue;
        double distance = hone_distance(element, seen + position, expected + position);
        /* A double cannot tell long integers apart that differ only in their last bits. */
        if (!element->floating && !element->summed && distance == 0 &&
            memcmp(seen + position, expected + position, (size_t)element->words * element->word_bytes) != 0)
            distance = 1;
        largest = distance > largest ? distance : largest;
        memcpy(seen + position, expected + position, element->bytes);
    }
    *strayed |= memcmp(seen, expected, buffer->size) != 0;
    return largest;
}
