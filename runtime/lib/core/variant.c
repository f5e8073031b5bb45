#include "core/variant.h"
#include "core/grammar.h"
#include "core/program.h"

static hone_status read_plan(hone_handle *handle, struct hone_entry *entry)
{
    const struct hone_node *names = entry->mode->loaded->names;
    struct hone_node *plan;
    hone_status status = hone_read_plan_text(handle, entry->row->plan, &plan);
    const struct hone_node *locals = hone_field(plan, "locals");
    if (status == HONE_OK && hone_length(names) + hone_length(locals) > HONE_MAX_SLOTS)
        status = hone_fail(handle, HONE_BAD_TABLE, "has a plan with more than %d names", HONE_MAX_SLOTS);
    if (status == HONE_OK)
        status = hone_bind_names(handle, plan, names, locals);
    if (status != HONE_OK) {
        hone_free_tree(plan);
        return status;
    }
    entry->plan = plan;
    entry->needs = hone_field(plan, "needs");
    entry->scratch = hone_field(plan, "scratch");
    return HONE_OK;
}

static bool depends_on_call(const struct hone_node *expression)
{
    HONE_EACH (item, expression)
        if (depends_on_call(item))
            return true;
    return expression && expression->kind == HONE_WORD && expression->integer >= HONE_FACTS;
}

/* A kernel that takes many registers may be allowed smaller groups than the device is. NVIDIA's driver says
 * 256 of kernels that it launches in larger ones. */
static hone_status check_kernel_limit(hone_handle *handle, const struct hone_node *launch, double items)
{
    size_t most = 0;
    cl_int code = clGetKernelWorkGroupInfo(launch->memo, handle->device.id, CL_KERNEL_WORK_GROUP_SIZE,
                                           sizeof most, &most, NULL);
    if (code != CL_SUCCESS || most == 0 || items <= (double)most ||
        (most == 256 && handle->device.facts[HONE_SM].integer))
        return hone_opencl(handle, code, "create a kernel");
    return hone_fail(handle, HONE_UNSUPPORTED,
                     "needs work-groups of %.0f, and the driver allows its kernel %s %zu", items,
                     hone_text_at(launch, 0), most);
}

static hone_status check_group(hone_handle *handle, const struct hone_node *launch, const hone_value *slots)
{
    const struct hone_node *group = hone_item(launch, 1);
    double items = 1;
    for (int i = 0; i < 3 && i < hone_length(group); i++) {
        int64_t side = hone_evaluate(hone_item(group, i), slots);
        if (side > handle->device.facts[HONE_GROUP_X + i].integer)
            return hone_fail(handle, HONE_UNSUPPORTED, "needs %lld work-items in dimension %d",
                             (long long)side, i);
        items *= (double)side;
    }
    return launch->memo ? check_kernel_limit(handle, launch, items) : HONE_OK;
}

/* A launch that the driver refused might follow one that has written an output, and then no other variant
 * could be tried. So groups are checked ahead: with a problem those that depend on it, and without one the
 * others. */
static hone_status check_groups(hone_handle *handle, struct hone_entry *entry, const struct hone_node *steps,
                                const struct hone_problem *problem)
{
    hone_status status = HONE_OK;
    HONE_EACH (step, steps) {
        bool varies = step->head == HONE_LAUNCH && depends_on_call(hone_item(step, 1));
        entry->groups_vary |= varies;
        if (status == HONE_OK && step->head == HONE_LAUNCH && varies == (problem != NULL))
            status = check_group(handle, step, problem ? problem->slots : handle->device.facts);
        if (status == HONE_OK && step->head == HONE_REPEAT &&
            (!problem || hone_evaluate(hone_item(step, 1), problem->slots) > 0))
            status = check_groups(handle, entry, step, problem);
    }
    return status;
}

hone_status hone_variant_applies(hone_handle *handle, struct hone_entry *entry,
                                 const struct hone_problem *problem)
{
    hone_status status = entry->plan ? HONE_OK : read_plan(handle, entry);
    if (status != HONE_OK)
        return status;
    const struct hone_node *extensions = entry->program ? NULL : hone_field(entry->plan, "extensions");
    HONE_EACH (extension, extensions)
        if (!hone_has_extension(&handle->device, extension->text))
            return hone_fail(handle, HONE_UNSUPPORTED, "needs %s, which the device lacks", extension->text);
    HONE_EACH (need, entry->needs) {
        const struct hone_node *condition = hone_item(need, 1);
        if ((problem || !depends_on_call(condition)) &&
            !hone_evaluate(condition, problem ? problem->slots : handle->device.facts))
            return hone_fail(handle, HONE_UNSUPPORTED, "needs %s", hone_text_at(need, 0));
    }
    return HONE_OK;
}

/* Some drivers abort, rather than refuse, when a kernel has too much local memory. */
static hone_status create_kernel(hone_handle *handle, cl_program built, struct hone_node *launch)
{
    cl_int code;
    cl_ulong local_bytes = 0;
    cl_uint passed = (cl_uint)hone_length(hone_item(launch, 3)), takes = passed;
    int64_t dimensions = hone_length(hone_item(launch, 1));
    if (dimensions > 3 || dimensions != hone_length(hone_item(launch, 2)))
        return hone_fail(handle, HONE_BAD_TABLE,
                         "has a launch whose group and groups are not of the same 1 to 3 dimensions");
    cl_kernel kernel = clCreateKernel(built, hone_text_at(launch, 0), &code);
    if (code == CL_INVALID_KERNEL_NAME)
        return hone_fail(handle, HONE_BUILD_FAILED, "has no kernel called %s in its source",
                         hone_text_at(launch, 0));
    if (code == CL_SUCCESS)
        code = clGetKernelWorkGroupInfo(kernel, handle->device.id, CL_KERNEL_LOCAL_MEM_SIZE,
                                        sizeof local_bytes, &local_bytes, NULL);
    if (code == CL_SUCCESS)
        code = clGetKernelInfo(kernel, CL_KERNEL_NUM_ARGS, sizeof takes, &takes, NULL);
    if (code == CL_SUCCESS && takes == passed &&
        local_bytes <= (cl_ulong)handle->device.facts[HONE_LOCAL_BYTES].integer) {
        launch->memo = kernel;
        return HONE_OK;
    }
    if (kernel)
        clReleaseKernel(kernel);
    if (code != CL_SUCCESS)
        return hone_opencl(handle, code, "create a kernel");
    if (takes != passed)
        return hone_fail(handle, HONE_BUILD_FAILED,
                         "the kernel %s takes %u arguments, but the plan passes %u", hone_text_at(launch, 0),
                         takes, passed);
    return hone_fail(handle, HONE_UNSUPPORTED, "needs %llu bytes of local memory",
                     (unsigned long long)local_bytes);
}

static hone_status create_kernels(hone_handle *handle, cl_program built, const struct hone_node *steps)
{
    hone_status status = HONE_OK;
    HONE_EACH (step, steps) {
        if (status == HONE_OK && step->head == HONE_LAUNCH && !step->memo)
            status = create_kernel(handle, built, step);
        if (status == HONE_OK && step->head == HONE_REPEAT)
            status = create_kernels(handle, built, step);
    }
    return status;
}

/* Another thread may have done the same by the time that the program is built. */
static hone_status find_program(hone_handle *handle, struct hone_entry *entry)
{
    struct hone_program *program = NULL;
    entry->users++;
    hone_status status =
        hone_get_program(handle, entry->row->source, entry->plan, entry->row->role, &program);
    entry->users--;
    if (entry->program)
        hone_drop_program(handle, program);
    else
        entry->program = program;
    return status;
}

static hone_status build_variant(hone_handle *handle, struct hone_entry *entry)
{
    struct hone_node *steps = hone_field(entry->plan, "steps");
    hone_status status = check_groups(handle, entry, steps, NULL);
    if (status != HONE_OK)
        return status;
    if (!entry->program)
        status = find_program(handle, entry);
    if (!entry->program)
        return status;
    if (!entry->program->built) {
        hone_fail(handle, HONE_BUILD_FAILED, "does not build: %s", entry->program->log);
        handle->failure.error.opencl = entry->program->code;
        return HONE_BUILD_FAILED;
    }
    status = create_kernels(handle, entry->program->built, steps);
    if (status == HONE_OK)
        status = check_groups(handle, entry, steps, NULL);
    if (status == HONE_OK)
        entry->steps = steps;
    return status;
}

hone_status hone_ready_variant(hone_handle *handle, struct hone_entry *entry,
                               const struct hone_problem *problem)
{
    hone_status status = hone_variant_applies(handle, entry, problem);
    if (status == HONE_OK && !entry->steps)
        status = build_variant(handle, entry);
    return status == HONE_OK && entry->groups_vary && problem
               ? check_groups(handle, entry, entry->steps, problem)
               : status;
}

struct hone_entry *hone_fitting_fallback(hone_handle *handle, const struct hone_problem *problem)
{
    struct hone_entry *fitting = NULL;
    for (struct hone_entry *entry = problem->mode->entries; entry; entry = entry->next) {
        if (entry->row->role != HONE_FALLBACK)
            continue;
        if (fitting && hone_ready_variant(handle, fitting, problem) != HONE_UNSUPPORTED)
            break;
        fitting = entry;
    }
    return fitting;
}

static void release_kernels(const struct hone_node *steps)
{
    HONE_EACH (step, steps) {
        if (step->head == HONE_LAUNCH && step->memo)
            clReleaseKernel(step->memo);
        if (step->head == HONE_REPEAT)
            release_kernels(step);
    }
}

void hone_release_variant(hone_handle *handle, struct hone_entry *entry)
{
    if (entry->users > 0)
        return;
    release_kernels(hone_field(entry->plan, "steps"));
    hone_drop_program(handle, entry->program);
    hone_free_tree(entry->plan);
    entry->plan = entry->needs = entry->scratch = entry->steps = NULL;
    entry->program = NULL;
}

void hone_release_all_variants(hone_handle *handle)
{
    for (const struct hone_loaded_table *loaded = handle->loaded_tables; loaded; loaded = loaded->next)
        for (int i = 0; i < loaded->mode_count; i++)
            for (struct hone_entry *entry = loaded->modes[i].entries; entry; entry = entry->next)
                hone_release_variant(handle, entry);
}
