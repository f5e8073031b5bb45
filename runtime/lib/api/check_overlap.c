#include "api/check_call.h"
#include "core/problem.h"

#include <stdlib.h>
#include <string.h>

/* The memory that an argument uses, in bytes from the start of the buffer that it is a part of. */
struct footprint {
    cl_mem root; /* NULL if it uses none */
    struct hone_shape shape;
    int64_t element_bytes, stride; /* the stride, like the shape, is in elements */
    int64_t first, column_step, column_bytes;
    int64_t low, high;
};

static int64_t start_of_batch(const struct footprint *used, int64_t batch)
{
    return used->first + hone_batch_offset(used->shape, used->stride, batch) * used->element_bytes;
}

static struct footprint footprint_of(const struct hone_problem *problem, int index)
{
    const struct hone_argument *argument = &problem->mode->loaded->arguments[index];
    const hone_value *slots = &problem->slots[argument->slot];
    struct hone_shape shape = hone_shape_of_argument(problem, index);
    if (argument->kind == HONE_IS_SCALAR || hone_extent(shape, slots) == 0 ||
        (shape.unread && !argument->written))
        return (struct footprint){0};
    cl_mem memory = (cl_mem)slots->pointer, parent = NULL;
    size_t origin = 0;
    clGetMemObjectInfo(memory, CL_MEM_ASSOCIATED_MEMOBJECT, sizeof(cl_mem), &parent, NULL);
    clGetMemObjectInfo(memory, CL_MEM_OFFSET, sizeof origin, &origin, NULL);
    int64_t bytes = (int64_t)argument->element.bytes;
    struct footprint made = {.root = parent ? parent : memory,
                             .shape = shape,
                             .first = (int64_t)origin + slots[HONE_OFFSET].integer * bytes,
                             .column_step = slots[HONE_LD].integer * bytes,
                             .element_bytes = bytes,
                             .stride = slots[HONE_STRIDE].integer,
                             .column_bytes = shape.rows * bytes};
    int64_t across = (shape.columns - 1) * made.column_step;
    made.low = made.high = made.first;
    /* Only a table can place batches out of order. */
    for (int64_t batch = shape.table ? 0 : shape.batches - 1; batch < shape.batches; batch++) {
        int64_t start = start_of_batch(&made, batch);
        made.low = start < made.low ? start : made.low;
        made.high = start > made.high ? start : made.high;
    }
    made.low += across < 0 ? across : 0;
    made.high += (across > 0 ? across : 0) + made.column_bytes;
    return made;
}

/* `map` has an entry for each byte from `low` to `high`. This marks the footprint's bytes in it, or with
 * `marking` false says whether one of them is marked. */
static bool visit_columns(const struct footprint *used, char *map, int64_t low, int64_t high, bool marking)
{
    for (int64_t batch = 0; batch < used->shape.batches; batch++) {
        for (int64_t column = 0; column < used->shape.columns; column++) {
            int64_t start = start_of_batch(used, batch) + column * used->column_step;
            int64_t end = start + used->column_bytes < high ? start + used->column_bytes : high;
            start = start > low ? start : low;
            if (start < end && marking)
                memset(map + (start - low), 1, (size_t)(end - start));
            else if (start < end && memchr(map + (start - low), 1, (size_t)(end - start)))
                return true;
        }
    }
    return false;
}

/* Two blocks of one matrix interleave without overlapping, so ranges alone cannot tell. */
static hone_status check_pair(hone_handle *handle, const struct footprint *output,
                              const struct footprint *other, const char *output_name, const char *other_name)
{
    int64_t low = output->low > other->low ? output->low : other->low,
            high = output->high < other->high ? output->high : other->high;
    if (!output->root || output->root != other->root || low >= high)
        return HONE_OK;
    char *map = calloc((size_t)(high - low), 1);
    if (!map)
        return hone_out_of_memory(handle);
    visit_columns(output, map, low, high, true);
    bool overlaps = visit_columns(other, map, low, high, false);
    free(map);
    return overlaps ? hone_fail_argument(handle, HONE_INVALID_ARGUMENT, output_name,
                                         "is written, and overlaps %s (found by HONE_CHECK)", other_name)
                    : HONE_OK;
}

static bool is_same(const struct footprint *a, const struct footprint *b)
{
    return a->first == b->first && a->high == b->high && a->column_bytes == b->column_bytes &&
           (a->shape.columns == 1 || a->column_step == b->column_step) &&
           (a->shape.batches == 1 || a->stride * a->element_bytes == b->stride * b->element_bytes);
}

hone_status hone_check_overlap(hone_handle *handle, const struct hone_problem *problem,
                               const struct hone_node *names)
{
    const struct hone_loaded_table *loaded = problem->mode->loaded;
    const struct hone_argument *arguments = loaded->arguments;
    struct footprint used[HONE_MAX_ARGUMENTS];
    hone_status status = HONE_OK;
    if (hone_evaluate(problem->mode->empty, problem->slots))
        return HONE_OK;
    for (int i = 0; i < loaded->argument_count; i++)
        used[i] = footprint_of(problem, i);
    for (int i = 0; i < loaded->argument_count; i++)
        for (int j = 0; status == HONE_OK && arguments[i].written && j < loaded->argument_count; j++)
            if (j != i &&
                !(strcmp(arguments[j].in_place, arguments[i].name) == 0 && is_same(&used[i], &used[j])))
                status = check_pair(handle, &used[i], &used[j],
                                    hone_text_at(names, arguments[i].slot - HONE_FACTS),
                                    hone_text_at(names, arguments[j].slot - HONE_FACTS));
    return status;
}
