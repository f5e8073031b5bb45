#include "measure/test_buffer.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* All ones is a NaN in every floating-point format. */
enum { POISON = 0xff, PALETTE_SIZE = 256 };

unsigned hone_pick(int argument, uint64_t index)
{
    uint64_t bits = (index + ((uint64_t)(argument + 1) << 48)) * UINT64_C(0x9e3779b97f4a7c15);
    return (unsigned)((bits ^ bits >> 32) * UINT64_C(0xbf58476d1ce4e5b9) >> 56);
}

size_t hone_position(const struct hone_test_buffer *buffer, int64_t i, int64_t j, int64_t batch)
{
    int64_t index =
        buffer->offset + i + j * buffer->ld + hone_batch_offset(buffer->shape, buffer->stride, batch);
    return buffer->guard + (size_t)index * buffer->argument->element.bytes;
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

/* Gives an element its value from the first region that applies. A palette may also hold just one element,
 * and an empty one means poison. */
static void fill_element(struct hone_test_buffer *buffer, struct hone_problem *problem, hone_value *indices,
                         const struct hone_node *region, const struct cursor *at, unsigned pick)
{
    size_t bytes = buffer->argument->element.bytes;
    bool is_vector = buffer->argument->kind == HONE_IS_VECTOR;
    indices[0].integer = is_vector ? at->j : at->i;
    indices[1].integer = is_vector ? 0 : at->j;
    for (; region; region = region->next) {
        const struct hone_node *where = region->first, *palette = where ? where->next : NULL;
        if (!palette ||
            !(where->kind == HONE_INTEGER ? where->integer : hone_evaluate(where, problem->slots)))
            continue;
        size_t size = palette->kind == HONE_STRING ? (size_t)palette->integer : 0;
        if (size == PALETTE_SIZE * bytes || size == bytes) {
            memcpy(buffer->initial + position_at(buffer, at),
                   palette->text + (size == bytes ? 0 : pick * bytes), bytes);
            buffer->is_updated = buffer->argument->written;
        }
        return;
    }
}

/* With the size a constant, a copy is one instruction. */
static inline void copy_element(char *to, const char *from, size_t bytes)
{
    if (bytes == 2)
        memcpy(to, from, 2);
    else if (bytes == 4)
        memcpy(to, from, 4);
    else if (bytes == 8)
        memcpy(to, from, 8);
    else
        memcpy(to, from, bytes);
}

/* The usual case, in which one whole palette serves every element. False if this is another. */
static bool fill_from_one_palette(struct hone_test_buffer *buffer, int argument,
                                  const struct hone_node *region)
{
    const size_t bytes = buffer->argument->element.bytes;
    const struct hone_node *where = hone_item(region, 0), *palette = hone_item(region, 1);
    if (!palette || where->kind != HONE_INTEGER || !where->integer || palette->kind != HONE_STRING ||
        (size_t)palette->integer != PALETTE_SIZE * bytes)
        return false;
    const int64_t rows = buffer->shape.rows;
    for (struct cursor at = {0}; within(buffer, &at); advance(buffer, &at)) {
        char *column = buffer->initial + position_at(buffer, &at);
        for (int64_t i = 0; i < rows; i++)
            copy_element(column + (size_t)i * bytes,
                         palette->text + hone_pick(argument, at.index + (uint64_t)i) * bytes, bytes);
        at.i = rows - 1;
        at.index += (uint64_t)at.i;
        buffer->is_updated = buffer->argument->written;
    }
    return true;
}

static void fill_from_palettes(struct hone_test_buffer *buffer, struct hone_problem *problem, int argument,
                               const struct hone_node *fill)
{
    hone_value *indices = &problem->slots[hone_length(problem->mode->loaded->names) - 2];
    const struct hone_node *regions = hone_field(fill, "region");
    bool is_vector = buffer->argument->kind == HONE_IS_VECTOR;
    buffer->has_gaps = regions && regions->next;
    if (!fill_from_one_palette(buffer, argument, regions))
        for (struct cursor at = {0}; within(buffer, &at); advance(buffer, &at))
            fill_element(buffer, problem, indices, regions, &at, hone_pick(argument, at.index));
    for (const struct hone_node *planted = fill->first; planted != regions; planted = planted->next) {
        int64_t i = hone_evaluate(hone_item(planted, 2), problem->slots),
                j = hone_evaluate(hone_item(planted, 3), problem->slots);
        struct cursor at = {.i = is_vector ? 0 : i, .j = is_vector ? i : j};
        bool inside = i >= 0 && j >= 0 && at.i < buffer->shape.rows && at.j < buffer->shape.columns;
        for (; inside && within(buffer, &at); at.batch++)
            fill_element(buffer, problem, indices, fill->first, &at, 0);
    }
}

void hone_fill_test_buffer(struct hone_test_buffer *buffer, struct hone_problem *problem, int argument,
                           const struct hone_node *fill)
{
    size_t bytes = buffer->argument->element.bytes;
    if (fill && strcmp(fill->text, "fill") == 0) {
        fill_from_palettes(buffer, problem, argument, fill);
        return;
    }
    const struct hone_node *contents = hone_item(fill, 0);
    size_t count = contents && contents->kind == HONE_STRING ? (size_t)contents->integer / bytes : 0;
    buffer->is_updated = buffer->argument->written;
    for (struct cursor at = {0}; within(buffer, &at) && at.index < count; advance(buffer, &at))
        memcpy(buffer->initial + position_at(buffer, &at), contents->text + at.index * bytes, bytes);
}

static hone_status allocate(hone_handle *handle, struct hone_test_buffer *buffer)
{
    static const char action[] = "allocate test data";
    hone_status status = hone_create_memory(handle, &buffer->image, buffer->size, action, &buffer->guarded);
    cl_int code = CL_SUCCESS;
    cl_buffer_region inside = {buffer->guard, buffer->size - 2 * buffer->guard};
    if (status != HONE_OK)
        return status;
    buffer->memory = buffer->image.type ? buffer->guarded
                                        : clCreateSubBuffer(buffer->guarded, 0, CL_BUFFER_CREATE_TYPE_REGION,
                                                            &inside, &code);
    return hone_opencl(handle, code, action);
}

hone_status hone_make_test_buffer(hone_handle *handle, struct hone_problem *problem, int argument,
                                  size_t guard, struct hone_test_buffer *buffer)
{
    const struct hone_argument *declared = &problem->mode->loaded->arguments[argument];
    hone_value *slots = &problem->slots[declared->slot];
    struct hone_shape shape = hone_shape_of_argument(problem, argument);
    struct hone_image image = {0};
    if (declared->image.type) {
        image = hone_place_image(declared, shape, slots);
        guard = 0;
    }
    double extent = hone_extent(shape, slots),
           size = (extent > 0 ? extent : 1) * (double)declared->element.bytes + 2 * (double)guard;
    if (image.type && extent == 0)
        return hone_fail_argument(handle, HONE_INVALID_ARGUMENT, declared->name, "would be an empty image");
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
                                        guard,
                                        (size_t)size,
                                        .allowance = image.normalized, /* devices may round either way */
                                        .spoiled = true,
                                        .image = image};
    buffer->initial = malloc(buffer->size);
    buffer->expected = declared->written ? malloc(buffer->size) : NULL;
    if (!buffer->initial || (declared->written && !buffer->expected))
        return hone_out_of_memory(handle);
    memset(buffer->initial, POISON, buffer->size);
    hone_status status = allocate(handle, buffer);
    slots->pointer = buffer->memory;
    return status;
}

void hone_free_test_buffer(struct hone_test_buffer *buffer)
{
    if (buffer->memory && buffer->memory != buffer->guarded)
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
        copy_element(buffer->expected + position, seen + position, element->bytes);
        if (isinf(size) && !buffer->has_gaps && !buffer->is_from_file)
            return false;
        if (isinf(size))
            continue;
        buffer->whole = buffer->whole && hone_is_whole(element, seen + position);
        buffer->largest = size > buffer->largest ? size : buffer->largest;
    }
    return true;
}

static double distance_between(const struct hone_test_buffer *buffer, const char *seen, const char *expected)
{
    const struct hone_element *element = &buffer->argument->element;
    double distance =
        (buffer->is_from_file ? hone_distance_where_unlike : hone_distance)(element, seen, expected);
    /* A double cannot tell long integers apart that differ only in their last bits. */
    bool differ = !element->floating && !element->summed &&
                  memcmp(seen, expected, (size_t)element->words * element->word_bytes) != 0;
    return distance == 0 && differ ? 1 : distance;
}

/* In elements from the start of the buffer that kernels get. There must be a change. */
static int64_t first_change(const struct hone_test_buffer *buffer, const char *seen, const char *expected)
{
    int64_t bytes = (int64_t)buffer->argument->element.bytes, at = -(int64_t)buffer->guard;
    while (*seen++ == *expected++)
        at++;
    return (at < 0 ? at - bytes + 1 : at) / bytes;
}

struct hone_difference hone_compare(const struct hone_test_buffer *buffer, char *seen, bool any_nan)
{
    const struct hone_element *element = &buffer->argument->element;
    const char *expected = buffer->expected ? buffer->expected : buffer->initial;
    struct hone_difference worst = {0};
    if (memcmp(seen, expected, buffer->size) == 0)
        return worst;
    for (struct cursor at = {0}; buffer->expected && within(buffer, &at); advance(buffer, &at)) {
        size_t position = position_at(buffer, &at);
        if (memcmp(seen + position, expected + position, element->bytes) == 0)
            continue;
        double distance = distance_between(buffer, seen + position, expected + position);
        if (distance > worst.distance &&
            !(any_nan && isinf(hone_distance(element, expected + position, NULL)))) {
            worst = (struct hone_difference){distance, at.i, at.j, at.batch, .index = (int64_t)at.index};
            memcpy(worst.seen, seen + position, element->bytes);
        }
        memcpy(seen + position, expected + position, element->bytes);
    }
    worst.strayed = memcmp(seen, expected, buffer->size) != 0;
    if (worst.strayed)
        worst.stray = first_change(buffer, seen, expected);
    return worst;
}

struct hone_agreement hone_compare_with(const struct hone_test_buffer *buffer, const char *elements,
                                        size_t size)
{
    const struct hone_element *element = &buffer->argument->element;
    struct hone_agreement found = {.whole = true};
    double worst = 0;
    for (struct cursor at = {0}; within(buffer, &at) && at.index < size / element->bytes;
         advance(buffer, &at)) {
        const char *given = elements + at.index * element->bytes,
                   *own = buffer->expected + position_at(buffer, &at);
        double magnitude = hone_distance(element, given, NULL);
        double distance = memcmp(given, own, element->bytes) ? distance_between(buffer, given, own) : 0;
        found.worst = distance > worst ? (int64_t)at.index : found.worst;
        worst = distance > worst ? distance : worst;
        found.largest = magnitude > found.largest && !isinf(magnitude) ? magnitude : found.largest;
        found.whole = found.whole && (isinf(magnitude) || hone_is_whole(element, given));
    }
    return found;
}

void hone_describe_difference(const struct hone_test_buffer *buffer, const struct hone_difference *difference,
                              struct hone_string *text)
{
    const struct hone_argument *argument = buffer->argument;
    hone_print(text, "%s(%" PRId64, argument->name,
               argument->kind == HONE_IS_VECTOR ? difference->j : difference->i);
    if (argument->kind == HONE_IS_MATRIX)
        hone_print(text, ", %" PRId64, difference->j);
    if (buffer->shape.batches > 1)
        hone_print(text, ", %" PRId64, difference->batch);
    hone_print(text, ") is ");
    hone_print_element(text, &argument->element, difference->seen);
    hone_print(text, " where ");
    hone_print_element(text, &argument->element,
                       buffer->expected +
                           hone_position(buffer, difference->i, difference->j, difference->batch));
    hone_print(text, " is expected");
}
