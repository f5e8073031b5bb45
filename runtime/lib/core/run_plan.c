#include "core/run_plan.h"
#include "core/kernel_arguments.h"
#include "core/problem.h"
#include "core/scratch.h"
#include "core/select.h"
#include "core/variant.h"

enum { MAX_CALL_DEPTH = 48 };

cl_int hone_times_of(cl_event event, cl_ulong *start, cl_ulong *end)
{
    cl_int code = clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START, sizeof *start, start, NULL);
    return code == CL_SUCCESS
               ? clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof *end, end, NULL)
               : code;
}

static cl_int profile(struct hone_run *run)
{
    cl_ulong start = 0, end = 0;
    cl_int code = clWaitForEvents(1, &run->last);
    if (code == CL_SUCCESS)
        code = hone_times_of(run->last, &start, &end);
    run->busy_ms += end > start ? 1e-6 * (double)(end - start) : 0;
    return code;
}

static cl_int enqueue(struct hone_run *run, cl_kernel kernel, cl_uint dimensions, const size_t *global,
                      const size_t *local, bool needs_event)
{
    needs_event |= run->wants_event || run->out_of_order || run->inspected;
    cl_event event = NULL;
    cl_int code = clEnqueueNDRangeKernel(run->queue, kernel, dimensions, NULL, global, local,
                                         run->waits.count, run->waits.events, needs_event ? &event : NULL);
    if (code != CL_SUCCESS)
        return code;
    if (run->last)
        clReleaseEvent(run->last);
    run->last = event;
    run->waits = (struct hone_wait_list){run->out_of_order, run->out_of_order ? &run->last : NULL};
    run->launches++;
    return CL_SUCCESS;
}

/* (launch "kernel" (group SIZE...) (groups COUNT...) (arguments ARGUMENT...)) */
static hone_status launch(struct hone_run *run, const struct hone_node *step, const hone_value *slots)
{
    const struct hone_node *group = hone_item(step, 1), *groups = hone_item(step, 2);
    size_t global[3], local[3];
    cl_uint dimensions = 0;
    for (; dimensions < 3 && dimensions < hone_length(group); dimensions++) {
        int64_t count = hone_evaluate(hone_item(groups, dimensions), slots);
        if (count <= 0)
            return HONE_OK;
        local[dimensions] = (size_t)hone_evaluate(hone_item(group, dimensions), slots);
        global[dimensions] = local[dimensions] * (size_t)count;
    }
    struct hone_launched launched = {0};
    hone_status status = hone_set_arguments(run->handle, step, slots, &launched);
    cl_int code = status == HONE_OK
                      ? enqueue(run, step->memo, dimensions, global, local, launched.has_temporaries)
                      : CL_SUCCESS;
    if (launched.has_temporaries)
        hone_release_temporaries(step, status == HONE_OK && code == CL_SUCCESS ? run->last : NULL);
    if (status != HONE_OK)
        return status;
    run->writes += code == CL_SUCCESS && launched.writes;
    if (code == CL_SUCCESS && run->inspected)
        code = profile(run);
    return hone_opencl(run->handle, code, "run a kernel");
}

static hone_status call(struct hone_run *run, struct hone_node *step, const struct hone_problem *callers)
{
    struct hone_problem problem;
    run->too_deep = run->depth == MAX_CALL_DEPTH;
    if (run->too_deep)
        return hone_fail(run->handle, HONE_UNSUPPORTED, "needs calls nested more than %d deep",
                         MAX_CALL_DEPTH);
    hone_status status =
        hone_pass_problem(run->handle, callers->mode->loaded, step, callers->slots, &problem);
    run->depth++;
    if (status == HONE_OK)
        status = hone_run_selected(run, &problem);
    run->depth--;
    return status;
}

static hone_status run_steps(struct hone_run *run, struct hone_node *first, struct hone_problem *problem);

/* (repeat COUNTER COUNT STEP...) */
static hone_status repeat(struct hone_run *run, const struct hone_node *step, struct hone_problem *problem)
{
    const struct hone_node *counter = step->first, *count = hone_item(step, 1);
    hone_status status = HONE_OK;
    int64_t rounds = hone_evaluate(count, problem->slots);
    for (int64_t round = 0; status == HONE_OK && round < rounds; round++) {
        problem->slots[counter->integer].integer = round;
        status = run_steps(run, count->next, problem);
    }
    return status;
}

static hone_status run_steps(struct hone_run *run, struct hone_node *first, struct hone_problem *problem)
{
    hone_status status = HONE_OK;
    for (struct hone_node *step = first; step && status == HONE_OK; step = step->next) {
        if (step->head == HONE_LAUNCH && run->queue)
            status = launch(run, step, problem->slots);
        else if (step->head == HONE_CALL)
            status = call(run, step, problem);
        else if (step->head == HONE_REPEAT)
            status = repeat(run, step, problem);
    }
    return status;
}

static hone_status run_with_scratch(struct hone_run *run, struct hone_entry *entry,
                                    struct hone_problem *problem)
{
    if (!run->serial)
        run->serial = ++run->handle->runs;
    const struct hone_wait_list waits = run->waits;
    const uint64_t launches = run->launches;
    struct hone_scratch_user user = {.handle = run->handle,
                                     .queue = run->queue,
                                     .out_of_order = run->out_of_order,
                                     .wants_poison = run->inspected,
                                     .serial = run->serial,
                                     .given = run->given,
                                     .wait_count = waits.count};
    hone_status status = hone_take_scratch(&user, entry->scratch, problem->slots);
    if (user.wait_count > waits.count) {
        for (cl_uint i = 0; i < waits.count; i++)
            user.waits[i] = waits.events[i];
        run->waits = (struct hone_wait_list){user.wait_count, user.waits};
    }
    if (status == HONE_OK)
        status = hone_settle_counters(&user, run_steps(run, hone_item(entry->steps, 0), problem));
    if (run->launches == launches)
        run->waits = waits;
    hone_return_scratch(&user, run->launches > launches, run->last);
    return status;
}

hone_status hone_run_variant(struct hone_run *run, struct hone_entry *entry, struct hone_problem *problem)
{
    hone_status status = hone_ready_variant(run->handle, entry, problem);
    if (status != HONE_OK)
        return status;
    entry->checked |= run->marks_checked;
    run->met_unchecked |= !entry->checked && entry->row->role != HONE_FALLBACK;
    entry->users++;
    status = entry->scratch && run->queue ? run_with_scratch(run, entry, problem)
                                          : run_steps(run, hone_item(entry->steps, 0), problem);
    entry->users--;
    return status;
}

/* False if it failed, and another variant may be tried. Once an output has been written to, starting again
 * would give a wrong result. After runaway recursion, doing so at every level would never end. */
static bool settles_call(struct hone_run *run, struct hone_entry *entry, struct hone_problem *problem,
                         hone_status *status)
{
    uint64_t writes = run->writes;
    run->too_deep = false;
    *status = hone_run_variant(run, entry, problem);
    run->chosen = entry;
    return *status == HONE_OK || run->writes != writes || (run->too_deep && run->depth > 0);
}

/* A choice is remembered only if the rows before it would fail again, unlike one that ran out of memory. */
static hone_status run_first_that_can(struct hone_run *run, struct hone_problem *problem)
{
    hone_status status = HONE_OK;
    uint64_t key = hone_selection_key(problem);
    struct hone_entry *known = hone_recall_row(problem->mode, key);
    if (known && settles_call(run, known, problem, &status))
        return status;
    bool is_lasting = !known;
    for (struct hone_rank rank = {0}; hone_next_row(problem, &rank);) {
        if (rank.entry != known && settles_call(run, rank.entry, problem, &status)) {
            if (status == HONE_OK && is_lasting)
                hone_remember_row(rank.entry, key);
            return status;
        }
        is_lasting &= status == HONE_UNSUPPORTED || status == HONE_BUILD_FAILED;
    }
    return status != HONE_OK ? status : hone_fail(run->handle, HONE_BAD_TABLE, "has no fallback");
}

hone_status hone_run_selected(struct hone_run *run, struct hone_problem *problem)
{
    if (hone_evaluate(problem->mode->empty, problem->slots))
        return HONE_OK;
    struct hone_entry *fallback = run->only_fallbacks ? hone_fitting_fallback(run->handle, problem) : NULL;
    if (fallback)
        return hone_run_variant(run, fallback, problem);
    hone_status status = run_first_that_can(run, problem);
    if (status != HONE_OK && run->depth == 0)
        hone_prefix_error(run->handle, problem->mode->loaded->table);
    return status;
}
