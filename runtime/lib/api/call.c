/* The way in for generated entry points. */
#include "api/check_arguments.h"
#include "api/check_call.h"
#include "api/host_arrays.h"
#include "core/problem.h"
#include "core/run_plan.h"
#include "core/trace.h"

#include <inttypes.h>
#include <string.h>

/* (routine "name" (names NAME...) (choices (choice NAME FIRST COUNT)...) (cases CALL...)) has a case for each
 * combination of its choices, the last varying fastest. A case may also be (refuse "choice"). */
static hone_status choose_case(hone_handle *handle, const struct hone_loaded_table *loaded, const char *name,
                               const hone_value *arguments, struct hone_node **chosen)
{
    const struct hone_node *routine = hone_item(loaded->routines, 0);
    while (routine && strcmp(hone_text_at(routine, 0), name) != 0)
        routine = routine->next;
    const struct hone_node *choices = hone_item(routine, 2);
    int64_t index = 0;
    HONE_EACH (choice, choices) {
        int64_t value = hone_evaluate(choice->first, arguments);
        int64_t first = hone_integer_at(choice, 1), count = hone_integer_at(choice, 2);
        if (value < first || value >= first + count)
            return hone_fail_argument(handle, HONE_INVALID_ARGUMENT, hone_text_at(choice, 0),
                                      "is %" PRId64 ", but must be from %" PRId64 " to %" PRId64, value,
                                      first, first + count - 1);
        index = index * count + value - first;
    }
    *chosen = hone_item(hone_item(routine, 3), index);
    if (*chosen && strcmp((*chosen)->text, "refuse") == 0)
        return hone_fail_argument(handle, HONE_INVALID_ARGUMENT, hone_text_at(*chosen, 0),
                                  "has a value that %s does not take in %s", name, loaded->table->precision);
    if (*chosen)
        return HONE_OK;
    return hone_fail_argument(handle, HONE_INVALID_ARGUMENT, "precision", "is %s, in which there is no %s",
                              loaded->table->precision, name);
}

static hone_status check_queue(struct hone_run *run)
{
    hone_handle *handle = run->handle;
    cl_command_queue_properties properties = 0;
    cl_context context = NULL;
    cl_device_id device = NULL;
    if (!run->queue ||
        clGetCommandQueueInfo(run->queue, CL_QUEUE_PROPERTIES, sizeof properties, &properties, NULL) !=
            CL_SUCCESS ||
        clGetCommandQueueInfo(run->queue, CL_QUEUE_CONTEXT, sizeof(cl_context), &context, NULL) !=
            CL_SUCCESS ||
        clGetCommandQueueInfo(run->queue, CL_QUEUE_DEVICE, sizeof(cl_device_id), &device, NULL) !=
            CL_SUCCESS ||
        context != handle->context || device != handle->device.id)
        return hone_fail_argument(handle, HONE_INVALID_ARGUMENT, "queue",
                                  "is not a queue of the handle's context and device");
    run->out_of_order = properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
    return HONE_OK;
}

/* Left to the driver, a bad event would fail each variant in turn, and all of them would be compiled. */
static hone_status check_wait_list(const struct hone_run *run)
{
    for (cl_uint i = 0; i < run->given.count; i++) {
        cl_context context = NULL;
        if (run->given.events && run->given.events[i])
            clGetEventInfo(run->given.events[i], CL_EVENT_CONTEXT, sizeof(cl_context), &context, NULL);
        if (context != run->handle->context)
            return hone_fail_argument(run->handle, HONE_INVALID_ARGUMENT, "wait_list",
                                      "has no event of the handle's context at index %u", i);
    }
    return HONE_OK;
}

/* `values` are the items of the routine's call, which name its arguments. */
static hone_status run_problem(struct hone_run *run, struct hone_problem *problem,
                               const struct hone_node *values)
{
    hone_handle *handle = run->handle;
    hone_status status = hone_upload_host_arrays(handle, problem);
    if (status == HONE_OK && handle->checks_calls)
        status = hone_check_overlap(handle, problem, values);
    if (status == HONE_OK && handle->checks_calls)
        status = hone_check_new_variants(run, problem);
    if (status == HONE_OK)
        status = hone_run_selected(run, problem);
    if (status == HONE_OK)
        hone_trace(handle, problem);
    hone_return_uploads(handle, problem);
    return status;
}

static hone_status call_routine(struct hone_run *run, const hone_table *table, const char *routine,
                                const hone_value *arguments)
{
    hone_handle *handle = run->handle;
    struct hone_loaded_table *loaded;
    struct hone_node *chosen = NULL;
    struct hone_problem problem;
    if (!table)
        return hone_fail_argument(handle, HONE_INVALID_ARGUMENT, "precision",
                                  "is not one in which there is a %s", routine);
    hone_status status = hone_load_table(handle, table, &loaded);
    if (status == HONE_OK)
        status = choose_case(handle, loaded, routine, arguments, &chosen);
    if (status == HONE_OK)
        status = hone_pass_problem(handle, loaded, chosen, arguments, &problem);
    if (status == HONE_OK)
        status = hone_check_arguments(handle, &problem, hone_item(chosen, 2));
    if (status == HONE_OK)
        status = check_queue(run);
    if (status == HONE_OK)
        status = check_wait_list(run);
    if (status == HONE_OK)
        status = run_problem(run, &problem, hone_item(chosen, 2));
    if (status != HONE_OK || run->launches > 0 || (!run->wants_event && run->given.count == 0))
        return status;
    /* With nothing to do, the call still takes its place among the events. */
    cl_int code = clEnqueueMarkerWithWaitList(run->queue, run->given.count, run->given.events, &run->last);
    return hone_opencl(handle, code, "enqueue a marker");
}

hone_status hone_call(hone_handle *handle, const hone_table *table, const char *routine,
                      const hone_value *arguments, cl_command_queue queue, cl_uint wait_count,
                      const cl_event *wait_list, cl_event *event)
{
    if (!handle && event)
        *event = NULL;
    if (!handle)
        return HONE_INVALID_ARGUMENT;
    const struct hone_wait_list given = {wait_count, wait_count > 0 ? wait_list : NULL};
    struct hone_run run = {
        .handle = handle, .queue = queue, .wants_event = event, .given = given, .waits = given};
    hone_enter(handle);
    hone_status status = call_routine(&run, table, routine, arguments);
    if (status == HONE_OK && run.out_of_order && run.last)
        hone_note_call_end(handle, run.serial, given, run.last);
    if (event)
        *event = status == HONE_OK ? run.last : NULL;
    if (run.last && (!event || status != HONE_OK))
        clReleaseEvent(run.last);
    return hone_leave(handle, status);
}
