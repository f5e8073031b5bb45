#include "measure/trial.h"
#include "core/run_plan.h"
#include "measure/probes.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static hone_status make_buffer(struct hone_trial *trial, int argument, const struct hone_node *data)
{
    struct hone_test_buffer *buffer = &trial->buffers[argument];
    const struct hone_node *fill = hone_item(hone_field(data, "arguments"), argument);
    /* A table holds a buffer's contents once, in its first data. */
    if (fill && strcmp(fill->text, "contents") == 0 && trial->problem.mode->data)
        fill = hone_item(hone_field(trial->problem.mode->data, "arguments"), argument);
    size_t guard = hone_field(data, "unguarded") ? 0 : HONE_GUARD_BYTES;
    hone_status status = hone_make_test_buffer(trial->handle, &trial->problem, argument, guard, buffer);
    if (status == HONE_OK)
        hone_fill_test_buffer(buffer, &trial->problem, argument, fill);
    buffer->is_from_file = hone_integer_at(hone_field(data, "from_file"), argument);
    return status;
}

static hone_status make_arguments(struct hone_trial *trial, const struct hone_node *data)
{
    const struct hone_loaded_table *loaded = trial->problem.mode->loaded;
    hone_status status = HONE_OK;
    for (int i = 0; status == HONE_OK && i < loaded->argument_count; i++) {
        const struct hone_argument *argument = &loaded->arguments[i];
        const struct hone_node *value = hone_item(hone_field(data, "arguments"), i);
        if (argument->kind != HONE_IS_SCALAR)
            status = make_buffer(trial, i, data);
        else if (value && value->kind == HONE_STRING && (size_t)value->integer == argument->element.bytes)
            trial->problem.slots[argument->slot] =
                (hone_value){hone_classify(&argument->element, value->text), value->text};
        else
            status = hone_fail(trial->handle, HONE_BAD_TABLE, "the test data has no %s", argument->name);
    }
    return status;
}

static hone_status make_queues(struct hone_trial *trial)
{
    const hone_handle *handle = trial->handle;
    cl_int code;
    trial->queue = clCreateCommandQueue(handle->context, handle->device.id, 0, &code);
    if (code == CL_SUCCESS)
        trial->profiling_queue =
            clCreateCommandQueue(handle->context, handle->device.id, CL_QUEUE_PROFILING_ENABLE, &code);
    return hone_opencl(trial->handle, code, "create a queue");
}

static hone_status make_room_to_read(struct hone_trial *trial)
{
    size_t largest = 1;
    for (int i = 0; i < HONE_MAX_ARGUMENTS; i++)
        largest = trial->buffers[i].size > largest ? trial->buffers[i].size : largest;
    if (!(trial->seen = malloc(largest)))
        return hone_out_of_memory(trial->handle);
    memset(trial->seen, 1, largest); /* or the first transfer would wait for each page */
    return HONE_OK;
}

/* Data that came from a file or a function suits only the sizes that it was made for. */
static bool data_fits(const struct hone_node *data, const struct hone_problem *problem)
{
    return hone_evaluate(hone_item(hone_field(data, "fits"), 0), problem->slots);
}

const struct hone_node *hone_find_data(const struct hone_mode *mode, const char *kind)
{
    const struct hone_node *kinds = hone_field(mode->data, "kinds");
    HONE_EACH (each, kinds)
        if (strcmp(hone_text_at(each, 0), kind) == 0)
            return hone_field(each, "data");
    return strcmp(kind, HONE_SMALL_INTEGERS) == 0 ? mode->data : NULL;
}

static double reciprocal_at(const struct hone_node *list, int index)
{
    int64_t number = hone_integer_at(list, index);
    return number > 0 ? 1 / (double)number : 0;
}

/* Data in a table serves any sizes, and so says how the tolerance grows with the terms of a sum. */
static void read_tolerance(struct hone_trial *trial, const struct hone_node *data)
{
    const struct hone_node *rounding = hone_field(data, "rounding");
    trial->tolerance = reciprocal_at(hone_field(data, "tolerance"), 0);
    trial->tolerances = hone_field(data, "tolerances");
    trial->floor = (double)hone_integer_at(hone_field(data, "floor"), 0);
    int64_t terms = rounding ? hone_evaluate(rounding->first, trial->problem.slots) : 0;
    if (terms < 1)
        return;
    double root = hone_square_root((double)terms);
    trial->tolerance = reciprocal_at(rounding, 1) + reciprocal_at(rounding, 2) * root +
                       reciprocal_at(rounding, 3) * (double)terms;
    trial->floor = (double)hone_integer_at(rounding, 4) * root;
}

hone_status hone_open_trial(hone_handle *handle, const struct hone_problem *problem,
                            const struct hone_node *data, struct hone_trial *trial)
{
    *trial = (struct hone_trial){.handle = handle,
                                 .problem = *problem,
                                 .exact = hone_integer_at(hone_field(data, "exact"), 0),
                                 .unverified = hone_integer_at(hone_field(data, "unverified"), 0)};
    read_tolerance(trial, data);
    if (!hone_evaluate(hone_item(problem->mode->legal, 0), problem->slots))
        return hone_fail_argument(handle, HONE_INVALID_ARGUMENT, "problem", "is legal only where %s",
                                  hone_text_at(problem->mode->legal, 1));
    if (!data_fits(data, problem))
        return hone_fail_argument(handle, HONE_INVALID_ARGUMENT, "problem",
                                  "must have the spec's default sizes, as its test data was made for those");
    hone_status status = make_queues(trial);
    if (status == HONE_OK)
        status = make_arguments(trial, data);
    return status == HONE_OK ? make_room_to_read(trial) : status;
}

/* The copy goes by way of the device, as the host may not be allowed to read the program's buffer. */
static hone_status copy_argument(struct hone_trial *trial, int argument)
{
    struct hone_problem *problem = &trial->problem;
    const struct hone_argument *declared = &problem->mode->loaded->arguments[argument];
    struct hone_shape shape = hone_shape_of_argument(problem, argument);
    struct hone_test_buffer *buffer = &trial->buffers[argument];
    hone_value *slots = &problem->slots[declared->slot];
    cl_mem original = (cl_mem)slots->pointer;
    if (declared->kind == HONE_IS_SCALAR || hone_extent(shape, slots) == 0 ||
        (shape.unread && !declared->written))
        return HONE_OK;
    /* The offset has been moved to element 0, and making the buffer does that again. */
    if (slots[HONE_LD].integer < 0)
        slots[HONE_OFFSET].integer += (shape.columns - 1) * slots[HONE_LD].integer;
    hone_status status = hone_make_test_buffer(trial->handle, problem, argument, HONE_GUARD_BYTES, buffer);
    if (status != HONE_OK)
        return status;
    size_t bytes = buffer->size - 2 * buffer->guard;
    cl_int code = hone_copy_memory(trial->queue, &buffer->image, original, buffer->memory, bytes);
    if (code == CL_SUCCESS)
        code = hone_read_memory(trial->queue, &buffer->image, buffer->memory, buffer->initial + buffer->guard,
                                bytes);
    return hone_opencl(trial->handle, code, "copy an argument");
}

hone_status hone_open_trial_of_call(hone_handle *handle, const struct hone_problem *problem,
                                    struct hone_trial *trial)
{
    *trial = (struct hone_trial){.handle = handle, .problem = *problem, .is_of_call = true};
    hone_status status = make_queues(trial);
    for (int i = 0; status == HONE_OK && i < problem->mode->loaded->argument_count; i++)
        status = copy_argument(trial, i);
    return status == HONE_OK ? make_room_to_read(trial) : status;
}

void hone_close_trial(struct hone_trial *trial)
{
    for (int i = 0; i < HONE_MAX_ARGUMENTS; i++) {
        hone_free_test_buffer(&trial->buffers[i]);
        for (size_t set = 0; set < trial->spares.count; set++)
            if (trial->spares.sets[set][i])
                clReleaseMemObject(trial->spares.sets[set][i]);
        if (trial->spares.originals[i])
            clReleaseMemObject(trial->spares.originals[i]);
    }
    if (trial->queue)
        clReleaseCommandQueue(trial->queue);
    if (trial->profiling_queue)
        clReleaseCommandQueue(trial->profiling_queue);
    free(trial->spares.sets);
    free(trial->seen);
    *trial = (struct hone_trial){0};
}

hone_status hone_reset_trial(struct hone_trial *trial)
{
    cl_int code = CL_SUCCESS;
    for (int i = 0; code == CL_SUCCESS && i < HONE_MAX_ARGUMENTS; i++) {
        struct hone_test_buffer *buffer = &trial->buffers[i];
        if (buffer->spoiled)
            code = hone_write_memory(trial->profiling_queue, &buffer->image, buffer->initial, buffer->guarded,
                                     buffer->size);
        buffer->spoiled = code != CL_SUCCESS || buffer->expected;
    }
    return hone_opencl(trial->handle, code, "write test data");
}

hone_status hone_run_trial(struct hone_trial *trial, struct hone_entry *entry, struct hone_verdict *verdict)
{
    struct hone_run run = {.handle = trial->handle,
                           .queue = trial->profiling_queue,
                           .inspected = true,
                           .only_fallbacks = trial->only_fallbacks};
    hone_status status =
        entry ? hone_run_variant(&run, entry, &trial->problem) : hone_run_selected(&run, &trial->problem);
    cl_int code = clFinish(run.queue);
    if (run.last)
        clReleaseEvent(run.last);
    trial->spares.first_is_spoiled = true;
    *verdict = (struct hone_verdict){.entry = entry ? entry : run.chosen, .busy_ms = run.busy_ms};
    return status == HONE_OK ? hone_opencl(trial->handle, code, "run a kernel") : status;
}

static hone_status report_difference(struct hone_trial *trial, const struct hone_test_buffer *buffer,
                                     const struct hone_difference *difference, double allowed)
{
    struct hone_string text = {0};
    hone_describe_difference(buffer, difference, &text);
    if (allowed > 0)
        hone_print(&text, ", to within %.3g", allowed);
    hone_status status = hone_finish(&text) ? hone_fail(trial->handle, HONE_WRONG_RESULT, "%s", text.bytes)
                                            : hone_out_of_memory(trial->handle);
    free(text.bytes);
    return status;
}

hone_status hone_read_back(struct hone_trial *trial, const struct hone_test_buffer *buffer)
{
    if (trial->on_transfer)
        trial->on_transfer(trial->listener, true);
    cl_int code =
        hone_read_memory(trial->profiling_queue, &buffer->image, buffer->guarded, trial->seen, buffer->size);
    if (trial->on_transfer)
        trial->on_transfer(trial->listener, false);
    return hone_opencl(trial->handle, code, "read a result");
}

static hone_status compare_buffer(struct hone_trial *trial, struct hone_test_buffer *buffer, bool as_expected,
                                  struct hone_verdict *verdict)
{
    const char *name = buffer->argument->name;
    hone_status status = hone_read_back(trial, buffer);
    if (status != HONE_OK)
        return status;
    buffer->has_gaps |= trial->unverified || trial->is_of_call;
    if (as_expected && buffer->expected && !hone_expect(buffer, trial->seen))
        return hone_fail(trial->handle, HONE_WRONG_RESULT, "part of %s is unwritten, infinite or NaN", name);
    struct hone_difference difference = hone_compare(buffer, trial->seen, trial->is_of_call);
    double scale = buffer->largest > trial->floor ? buffer->largest : trial->floor;
    double error = scale > 0 ? difference.distance / scale : difference.distance;
    bool exact = trial->is_of_call ? !buffer->argument->element.floating : trial->exact && buffer->whole;
    const int argument = (int)(buffer - trial->buffers);
    double allowed = exact               ? 0
                     : trial->tolerances ? reciprocal_at(trial->tolerances, argument)
                                         : trial->tolerance;
    verdict->error = error > verdict->error ? error : verdict->error;
    verdict->strayed = difference.strayed;
    if (difference.strayed)
        return hone_fail(trial->handle, HONE_WRONG_RESULT,
                         "wrote %s %s, at element %" PRId64 " of its buffer",
                         buffer->expected ? "outside" : "to the input", name, difference.stray);
    if (error <= allowed || difference.distance <= buffer->allowance || trial->unverified)
        return HONE_OK;
    verdict->argument = argument;
    verdict->index = difference.index;
    return report_difference(trial, buffer, &difference, allowed * scale);
}

hone_status hone_compare_trial(struct hone_trial *trial, bool as_expected, struct hone_verdict *verdict)
{
    hone_status status = HONE_OK;
    for (int i = 0; status == HONE_OK && i < HONE_MAX_ARGUMENTS; i++)
        if (trial->buffers[i].argument)
            status = compare_buffer(trial, &trial->buffers[i], as_expected, verdict);
    for (int i = 0; status != HONE_OK && i < HONE_MAX_ARGUMENTS; i++)
        trial->buffers[i].spoiled = trial->buffers[i].argument;
    return status;
}

hone_status hone_check_variant(struct hone_trial *trial, struct hone_entry *entry, bool as_expected,
                               struct hone_verdict *verdict)
{
    hone_status status = hone_reset_trial(trial);
    if (status == HONE_OK)
        status = hone_run_trial(trial, entry, verdict);
    return status == HONE_OK ? hone_compare_trial(trial, as_expected, verdict) : status;
}
