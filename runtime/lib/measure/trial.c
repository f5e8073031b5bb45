#include "measure/trial.h"
#include "core/run_plan.h"

#include <stdlib.h>

static hone_status make_arguments(struct hone_trial *trial, const struct hone_node *values)
{
    const struct hone_family *family = trial->problem.mode->family;
    hone_status status = HONE_OK;
    size_t largest = 1;
    for (int i = 0; status == HONE_OK && i < family->argument_count; i++) {
        const struct hone_argument *argument = &family->arguments[i];
        const struct hone_node *value = hone_item(values, i);
        if (argument->kind != HONE_IS_SCALAR)
            status = hone_make_specimen(trial->handle, &trial->problem, i, value, &trial->specimens[i]);
        else if (value && value->kind == HONE_STRING && (size_t)value->integer == argument->element.bytes)
            trial->problem.slots[argument->slot] =
                (hone_value){hone_classify(&argument->element, value->text), value->text};
        else
            status = hone_fail(trial->handle, HONE_BAD_TABLE, "the test data has no %s", argument->name);
        largest = trial->specimens[i].size > largest ? trial->specimens[i].size : largest;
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
        return hone_blame(handle, HONE_INVALID_ARGUMENT, "problem", "is legal only where %s",
                          hone_text_at(problem->mode->legal, 1));
    if (!hone_data_fits(data, problem))
        return hone_blame(handle, HONE_INVALID_ARGUMENT, "problem",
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
        hone_free_specimen(&trial->specimens[i]);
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
        struct hone_specimen *specimen = &trial->specimens[i];
        if (specimen->spoiled)
            code = clEnqueueWriteBuffer(trial->profiling_queue, specimen->guarded, CL_TRUE, 0, specimen->size,
                                        specimen->initial, 0, NULL, NULL);
        specimen->spoiled = code != CL_SUCCESS || specimen->expected;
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

static hone_status judge_specimen(struct hone_trial *trial, struct hone_specimen *specimen, bool as_expected,
                                  struct hone_verdict *verdict)
{
    const char *name = specimen->argument->name;
    cl_int code = clEnqueueReadBuffer(trial->profiling_queue, specimen->guarded, CL_TRUE, 0, specimen->size,
                                      trial->seen, 0, NULL, NULL);
    if (code != CL_SUCCESS)
        return hone_opencl(trial->handle, code, "read a result");
    specimen->has_gaps |= trial->unverified;
    if (as_expected && specimen->expected && !hone_expect(specimen, trial->seen))
        return hone_fail(trial->handle, HONE_WRONG_RESULT, "part of %s is unwritten, infinite or NaN", name);
    double distance = hone_compare(specimen, trial->seen, &verdict->strayed);
    double scale = specimen->largest > trial->floor ? specimen->largest : trial->floor;
    double error = distance > 0 && scale > 0 ? distance / scale : distance;
    double allowed = trial->exact && specimen->whole ? 0 : trial->tolerance;
    verdict->error = error > verdict->error ? error : verdict->error;
    if (verdict->strayed)
        return hone_fail(trial->handle, HONE_WRONG_RESULT,
                         specimen->expected ? "wrote outside %s" : "wrote to the input %s", name);
    if (error > allowed && !trial->unverified)
        return hone_fail(trial->handle, HONE_WRONG_RESULT,
                         "%s is off by %.3g of its largest element; %.3g is allowed", name, error, allowed);
    return HONE_OK;
}

hone_status hone_judge_trial(struct hone_trial *trial, bool as_expected, struct hone_verdict *verdict)
{
    hone_status status = HONE_OK;
    for (int i = 0; status == HONE_OK && i < HONE_MAX_ARGUMENTS; i++)
        if (trial->specimens[i].argument)
            status = judge_specimen(trial, &trial->specimens[i], as_expected, verdict);
    for (int i = 0; status != HONE_OK && i < HONE_MAX_ARGUMENTS; i++)
        trial->specimens[i].spoiled = trial->specimens[i].argument;
    return status;
}
