#include "measure/trial.h"
#include "core/run_plan.h"

#include <stdlib.h>

static hone_status make_arguments(struct hone_trial *trial, const struct hone_node *values)
{
    const struct hone_loaded_table *loaded = trial->problem.mode->loaded;
    hone_status status = HONE_OK;
    size_t largest = 1;
    for (int i = 0; status == HONE_OK && i < loaded->argument_count; i++) {
        const struct hone_argument *argument = &loaded->arguments[i];
        const struct hone_node *value = hone_item(values, i);
        if (argument->kind != HONE_IS_SCALAR)
            status = hone_make_test_buffer(trial->handle, &trial->problem, i, value, &trial->buffers[i]);
        else if (value && value->kind == HONE_STRING && (size_t)value->integer == argument->element.bytes)
            trial->problem.slots[argument->slot] =
                (hone_value){hone_classify(&argument->element, value->text), value->text};
        else
            status = hone_fail(trial->handle, HONE_BAD_TABLE, "the test data has no %s", argument->name);
        largest = trial->buffers[i].size > largest ? trial->buffers[i].size : largest;
    }
    if (status == HONE_OK && !(trial->seen = malloc(largest)))
        return hone_out_of_memory(trial->handle);
    return status;
}

bool hone_data_fits(const struct hone_node *data, const struct hone_problem *problem)
{
    return hone_evaluate(hone_item(hone_field(data, "fits"), 0), problem->slots);
}

hone_status hone_open_trial(hone_handle *handle, const struct hone_problem *problem,
                            const struct hone_node *data, struct hone_trial *trial)
{
    int64_t reciprocal = hone_integer_at(hone_field(data, "tolerance"), 0);
    *trial = (struct hone_trial){.handle = handle,
                                 .problem = *problem,
                                 .tolerance = reciprocal > 0 ? 1 / (double)reciprocal : 0,
                                 .floor = (double)hone_integer_at(hone_field(data, "floor"), 0),
                                 .exact = hone_integer_at(hone_field(data, "exact"), 0),
                                 .unverified = hone_integer_at(hone_field(data, "unverified"), 0)};
    if (!hone_evaluate(hone_item(problem->mode->legal, 0), problem->slots))
        return hone_fail_argument(handle, HONE_INVALID_ARGUMENT, "problem", "is legal only where %s",
                                  hone_text_at(problem->mode->legal, 1));
    if (!hone_data_fits(data, problem))
        return hone_fail_argument(handle, HONE_INVALID_ARGUMENT, "problem",
                                  "must have the spec's default sizes, as its test data was made for those");
    cl_int code;
    trial->queue = clCreateCommandQueue(handle->context, handle->device.id, 0, &code);
    if (code == CL_SUCCESS)
        trial->profiling_queue =
            clCreateCommandQueue(handle->context, handle->device.id, CL_QUEUE_PROFILING_ENABLE, &code);
    hone_status status = hone_opencl(handle, code, "create a queue");
    return status == HONE_OK ? make_arguments(trial, hone_field(data, "arguments")) : status;
}

void hone_close_trial(struct hone_trial *trial)
{
    for (int i = 0; i < HONE_MAX_ARGUMENTS; i++) {
        hone_free_test_buffer(&trial->buffers[i]);
        for (size_t spare = 0; spare < trial->spare_count; spare++)
            if (trial->spares[spare][i])
                clReleaseMemObject(trial->spares[spare][i]);
    }
    if (trial->queue)
        clReleaseCommandQueue(trial->queue);
    if (trial->profiling_queue)
        clReleaseCommandQueue(trial->profiling_queue);
    free(trial->spares);
    free(trial->seen);
    *trial = (struct hone_trial){0};
}

hone_status hone_reset_trial(struct hone_trial *trial)
{
    cl_int code = CL_SUCCESS;
    for (int i = 0; code == CL_SUCCESS && i < HONE_MAX_ARGUMENTS; i++) {
        struct hone_test_buffer *buffer = &trial->buffers[i];
        if (buffer->spoiled)
            code = clEnqueueWriteBuffer(trial->profiling_queue, buffer->guarded, CL_TRUE, 0, buffer->size,
                                        buffer->initial, 0, NULL, NULL);
        buffer->spoiled = code != CL_SUCCESS || buffer->expected;
    }
    return hone_opencl(trial->handle, code, "write test data");
}

hone_status hone_run_trial(struct hone_trial *trial, struct hone_entry *entry, struct hone_verdict *verdict)
{
    struct hone_run run = {.handle = trial->handle, .queue = trial->profiling_queue, .inspected = true};
    hone_status status =
        entry ? hone_run_variant(&run, entry, &trial->problem) : hone_run_selected(&run, &trial->problem);
    cl_int code = clFinish(run.queue);
    if (run.last)
        clReleaseEvent(run.last);
    *verdict = (struct hone_verdict){entry ? entry : run.chosen, run.busy_ms, 0, false};
    return status == HONE_OK ? hone_opencl(trial->handle, code, "run a kernel") : status;
}

static hone_status compare_buffer(struct hone_trial *trial, struct hone_test_buffer *buffer, bool as_expected,
                                  struct hone_verdict *verdict)
{
    const char *name = buffer->argument->name;
    cl_int code = clEnqueueReadBuffer(trial->profiling_queue, buffer->guarded, CL_TRUE, 0, buffer->size,
                                      trial->seen, 0, NULL, NULL);
    if (code != CL_SUCCESS)
        return hone_opencl(trial->handle, code, "read a result");
    buffer->has_gaps |= trial->unverified;
    if (as_expected && buffer->expected && !hone_expect(buffer, trial->seen))
        return hone_fail(trial->handle, HONE_WRONG_RESULT, "part of %s is unwritten, infinite or NaN", name);
    double distance = hone_compare(buffer, trial->seen, &verdict->strayed);
    double scale = buffer->largest > trial->floor ? buffer->largest : trial->floor;
    double error = distance > 0 && scale > 0 ? distance / scale : distance;
    double allowed = trial->exact && buffer->whole ? 0 : trial->tolerance;
    verdict->error = error > verdict->error ? error : verdict->error;
    if (verdict->strayed)
        return hone_fail(trial->handle, HONE_WRONG_RESULT,
                         buffer->expected ? "wrote outside %s" : "wrote to the input %s", name);
    if (error > allowed && !trial->unverified)
        return hone_fail(trial->handle, HONE_WRONG_RESULT,
                         "%s is off by %.3g of its largest element; %.3g is allowed", name, error, allowed);
    return HONE_OK;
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
