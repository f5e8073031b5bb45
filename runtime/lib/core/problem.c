#include "core/problem.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

struct hone_shape hone_shape_of(const struct hone_node *node, const struct hone_problem *problem)
{
    int64_t values[6] = {0}, *value = values;
    HONE_EACH (item, node)
        if (value < values + 6)
            *value++ = hone_evaluate(item, problem->slots);
    /* A tensor gives its outer and inner counts, whose product must not wrap. */
    if (values[4] > 0)
        values[2] = values[4] * (values[2] < INT64_MAX / values[4] ? values[2] : INT64_MAX / values[4]);
    else if (hone_length(node) > 4)
        values[2] = 0;
    return (struct hone_shape){values[0], values[1], values[2], values[3] != 0, values[4], values[5], NULL};
}

struct hone_shape hone_shape_of_argument(const struct hone_problem *problem, int index)
{
    const struct hone_argument *offsets = problem->mode->loaded->arguments[index].offsets;
    struct hone_shape shape = hone_shape_of(hone_item(problem->mode->shapes, index), problem);
    shape.table = offsets ? problem->slots[offsets->slot + HONE_HOST_COPY].pointer : NULL;
    return shape;
}

int64_t hone_batch_offset(struct hone_shape shape, int64_t stride, int64_t batch)
{
    if (shape.inner <= 0)
        return batch * stride + (shape.table ? shape.table[batch] : 0);
    return batch % shape.inner * stride + batch / shape.inner * shape.outer_stride;
}

double hone_extent(struct hone_shape shape, const hone_value *buffer)
{
    if (shape.rows <= 0 || shape.columns <= 0 || shape.batches <= 0)
        return 0;
    double ld = (double)buffer[HONE_LD].integer;
    int64_t inner = shape.inner > 0 ? shape.inner : shape.batches, outer = shape.batches / inner;
    double last_batch = shape.table ? 0
                                    : (double)(inner - 1) * (double)buffer[HONE_STRIDE].integer +
                                          (double)(outer - 1) * (double)shape.outer_stride;
    for (int64_t batch = 0; shape.table && batch < shape.batches; batch++) {
        double place = (double)hone_batch_offset(shape, buffer[HONE_STRIDE].integer, batch);
        last_batch = place > last_batch ? place : last_batch;
    }
    return (double)buffer[HONE_OFFSET].integer + (double)shape.rows +
           (double)(shape.columns - 1) * (ld < 0 ? -ld : ld) + last_batch;
}

struct hone_image hone_place_image(const struct hone_argument *argument, struct hone_shape shape,
                                   hone_value *slots)
{
    struct hone_image image = argument->image;
    const int64_t extent[3] = {shape.rows, shape.columns, shape.batches};
    for (int axis = 0; axis < 3; axis++)
        image.extent[axis] = extent[axis] > 1 ? (size_t)extent[axis] : 1;
    slots[HONE_OFFSET].integer = 0;
    slots[HONE_LD].integer = (int64_t)image.extent[0];
    slots[HONE_STRIDE].integer = (int64_t)((uint64_t)image.extent[0] * image.extent[1]);
    return image;
}

void hone_describe_sizes(const struct hone_problem *problem, struct hone_string *text)
{
    const struct hone_loaded_table *loaded = problem->mode->loaded;
    for (int slot = HONE_FACTS; slot < HONE_FACTS + loaded->size_count; slot++)
        hone_print(text, "%s%s=%lld", slot > HONE_FACTS ? "," : "", hone_text_at(loaded->names, slot),
                   (long long)problem->slots[slot].integer);
}

bool hone_mode_matches(const char *mode, const char *text, const char *defaults, bool any_case)
{
    for (struct hone_setting own, wanted; hone_next_setting(&mode, &own);)
        if (!(hone_find_setting(text, own, &wanted) || hone_find_setting(defaults, own, &wanted)) ||
            wanted.value_length != own.value_length ||
            (any_case ? strncasecmp : strncmp)(wanted.value, own.value, own.value_length) != 0)
            return false;
    return true;
}

static hone_status read_mode(hone_handle *handle, struct hone_loaded_table *loaded, const char *text,
                             struct hone_mode **mode)
{
    const char *defaults = hone_text_at(hone_field(loaded->description, "default"), 0), *rest = text;
    for (struct hone_setting setting, other; hone_next_setting(&rest, &setting);) {
        if (hone_size_set_by(loaded, setting) < 0 && !hone_find_setting(defaults, setting, &other))
            return hone_fail_argument(handle, HONE_INVALID_ARGUMENT, "problem",
                                      "has '%.*s', which sets no size or mode of %s",
                                      (int)(rest - setting.name), setting.name, loaded->table->kernel);
        if (hone_find_setting(rest, setting, &other))
            return hone_fail_argument(handle, HONE_INVALID_ARGUMENT, "problem", "sets %.*s twice",
                                      (int)setting.name_length, setting.name);
    }
    for (int any_case = 0; any_case < 2; any_case++)
        for (*mode = loaded->modes; *mode < loaded->modes + loaded->mode_count; ++*mode)
            if (hone_mode_matches((*mode)->name, text, defaults, any_case))
                return HONE_OK;
    return hone_fail_argument(handle, HONE_INVALID_ARGUMENT, "problem",
                              "'%s' gives a mode a value that %s lacks in %s", text, loaded->table->kernel,
                              loaded->table->precision);
}

static void start_problem(const hone_handle *handle, struct hone_mode *mode, struct hone_problem *problem)
{
    *problem = (struct hone_problem){.mode = mode};
    memcpy(problem->slots, handle->device.facts, sizeof handle->device.facts);
}

void hone_place(struct hone_problem *problem, struct hone_placement placement)
{
    const struct hone_argument *argument = problem->mode->loaded->arguments;
    HONE_EACH (node, problem->mode->shapes) {
        hone_value *slots = &problem->slots[argument->slot];
        struct hone_shape shape = hone_shape_of(node, problem);
        if (argument->kind == HONE_IS_SCALAR) {
            slots->integer = 2;
        } else if (argument->kind != HONE_IS_ARRAY) {
            int64_t ld =
                argument->kind == HONE_IS_VECTOR ? placement.increment : shape.rows + placement.padding;
            slots[HONE_OFFSET].integer = placement.offset;
            slots[HONE_LD].integer = ld != 0 ? ld : 1;
        }
        if (argument->kind != HONE_IS_SCALAR) {
            double stride =
                (double)(argument->kind == HONE_IS_ARRAY ? shape.rows : llabs(slots[HONE_LD].integer)) *
                (double)shape.columns;
            slots[HONE_STRIDE].integer =
                shape.batches > 1 && stride < 0x1p53 ? (int64_t)stride + placement.padding : 0;
            stride = (double)slots[HONE_STRIDE].integer * (double)shape.inner;
            if (argument->is_tensor)
                slots[HONE_OUTER_STRIDE].integer = stride < 0x1p53 ? (int64_t)stride + placement.padding : 0;
        }
        argument++;
    }
}

hone_status hone_make_problem(hone_handle *handle, const hone_table *table, const char *text,
                              struct hone_placement placement, struct hone_problem *problem)
{
    struct hone_loaded_table *loaded;
    struct hone_mode *mode = NULL;
    int64_t sizes[HONE_MAX_SIZES] = {0};
    text = text ? text : "";
    hone_status status = hone_load_table(handle, table, &loaded);
    if (status == HONE_OK)
        status = read_mode(handle, loaded, text, &mode);
    if (status != HONE_OK)
        return status;
    start_problem(handle, mode, problem);
    hone_read_sizes(loaded, text, sizes);
    for (int i = 0; i < loaded->size_count; i++)
        problem->slots[HONE_FACTS + i].integer = sizes[i];
    hone_place(problem, placement);
    return HONE_OK;
}

/* (call "kernel" "modes" (arguments VALUE...)) */
hone_status hone_resolve_call(hone_handle *handle, struct hone_loaded_table *callers, struct hone_node *call)
{
    const char *name = hone_text_at(call, 0);
    const hone_table *table = callers->table;
    for (const hone_table *const *callee = callers->contents->callees; callee && *callee; callee++)
        if (strcmp(table->kernel, name) != 0)
            table = *callee;
    if (strcmp(table->kernel, name) != 0)
        return hone_fail(handle, HONE_BAD_TABLE, "calls %s, which this version of Hone does not have", name);
    struct hone_loaded_table *loaded;
    hone_status status = hone_load_table(handle, table, &loaded);
    if (status != HONE_OK)
        return status;
    if (hone_length(hone_item(call, 2)) == hone_length(loaded->names) - HONE_FACTS - 2)
        call->memo = hone_find_mode(loaded, hone_text_at(call, 1));
    return call->memo ? HONE_OK
                      : hone_fail(handle, HONE_BAD_TABLE, "a call of %s is malformed", table->kernel);
}

/* (widen NAME BYTES) is a real scalar of that size, followed by zeros for the other parts. */
static const void *widen(const struct hone_node *node, const hone_value *slots, char *to, size_t room)
{
    const void *real = slots[node->first->integer].pointer;
    size_t bytes = (size_t)hone_integer_at(node, 1);
    return real && bytes <= room ? memcpy(to, real, bytes) : NULL;
}

hone_status hone_pass_problem(hone_handle *handle, struct hone_loaded_table *callers, struct hone_node *call,
                              const hone_value *slots, struct hone_problem *problem)
{
    hone_status status = call->memo ? HONE_OK : hone_resolve_call(handle, callers, call);
    if (status != HONE_OK)
        return status;
    start_problem(handle, call->memo, problem);
    hone_value *slot = problem->slots + HONE_FACTS;
    const struct hone_node *values = hone_item(call, 2);
    size_t widened = 0;
    HONE_EACH (value, values) {
        if (value->kind == HONE_WORD)
            *slot++ = slots[value->integer];
        else if (value->kind == HONE_LIST && strcmp(value->text, "widen") == 0 && widened < HONE_MAX_WIDENED)
            *slot++ =
                (hone_value){0, widen(value, slots, problem->widened[widened++], sizeof *problem->widened)};
        else if (value->kind == HONE_LIST && strcmp(value->text, "given") == 0)
            *slot++ = (hone_value){slots[value->first->integer].pointer != NULL, NULL};
        else
            *slot++ =
                (hone_value){hone_evaluate(value, slots), value->kind == HONE_STRING ? value->text : NULL};
    }
    const struct hone_loaded_table *loaded = problem->mode->loaded;
    for (int i = 0; i < loaded->argument_count; i++) {
        slot = &problem->slots[loaded->arguments[i].slot];
        if (loaded->arguments[i].kind == HONE_IS_SCALAR && slot->pointer)
            slot->integer = hone_classify(&loaded->arguments[i].element, slot->pointer);
    }
    return HONE_OK;
}
