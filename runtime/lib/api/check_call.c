/* A program's data may make a result ill-conditioned, and a table does not say how many terms a sum has. So a
 * variant may differ from the fallback in the last half or so of the digits, or else by a few times as much
 * as the fallback's own result moves when the inputs change in those digits. */
#include "api/check_call.h"
#include "measure/trial.h"

#include <math.h>
#include <stdio.h>

enum { SENSITIVITY_MARGIN = 4 };

static int trusted_bits(const struct hone_element *element)
{
    return element->fraction_bits / 2 + 2;
}

static double tolerance_of(const struct hone_mode *mode)
{
    double tolerance = mode->tolerance > 0 ? 1 / (double)mode->tolerance : 0;
    for (int i = 0; i < mode->loaded->argument_count; i++) {
        const struct hone_argument *argument = &mode->loaded->arguments[i];
        double own = 1 / (double)(UINT64_C(1) << trusted_bits(&argument->element));
        if (argument->written && argument->element.floating && own > tolerance)
            tolerance = own;
    }
    return tolerance;
}

/* Flips the last trusted bit in about half of a buffer's normal numbers. Doing so again undoes it. */
static void perturb(struct hone_test_buffer *buffer, int argument)
{
    const struct hone_element *element = &buffer->argument->element;
    size_t bytes = (size_t)element->word_bytes;
    int bit = element->fraction_bits - trusted_bits(element);
    uint64_t top = (UINT64_C(1) << (8 * element->word_bytes - 1 - element->fraction_bits)) - 1;
    for (size_t at = 0;
         element->floating && !element->values && !element->fields && bit >= 0 && at < buffer->size;
         at += bytes) {
        unsigned char *word = (unsigned char *)buffer->initial + at;
        uint64_t bits = 0;
        for (size_t i = 0; i < bytes; i++)
            bits |= (uint64_t)word[i] << 8 * i;
        uint64_t exponent = bits >> element->fraction_bits & top;
        if (exponent != 0 && exponent != top && hone_pick(argument, at) % 2)
            word[bit / 8] ^= 1U << bit % 8;
    }
    buffer->spoiled = true;
}

static void perturb_all(struct hone_trial *trial)
{
    for (int i = 0; i < HONE_MAX_ARGUMENTS; i++)
        if (trial->buffers[i].argument)
            perturb(&trial->buffers[i], i);
}

static hone_status allow_for_sensitivity(struct hone_trial *trial)
{
    struct hone_verdict verdict;
    perturb_all(trial);
    hone_status status = hone_reset_trial(trial);
    if (status == HONE_OK)
        status = hone_run_trial(trial, NULL, &verdict);
    for (int i = 0; status == HONE_OK && i < HONE_MAX_ARGUMENTS; i++) {
        struct hone_test_buffer *buffer = &trial->buffers[i];
        if (!buffer->expected || (status = hone_read_back(trial, buffer)) != HONE_OK)
            continue;
        double moved = hone_compare(buffer, trial->seen, true).distance;
        buffer->allowance = isinf(moved) ? 0 : SENSITIVITY_MARGIN * moved;
    }
    perturb_all(trial);
    return status;
}

static hone_status check_selection(struct hone_trial *trial, struct hone_verdict *verdict)
{
    trial->only_fallbacks = false;
    hone_status status = hone_check_variant(trial, NULL, false, verdict);
    trial->only_fallbacks = true;
    return status;
}

static hone_status compare_with_fallback(struct hone_trial *trial, const struct hone_entry *selected)
{
    struct hone_verdict verdict = {0};
    trial->tolerance = tolerance_of(trial->problem.mode);
    trial->only_fallbacks = true;
    hone_status status = hone_check_variant(trial, NULL, true, &verdict);
    /* A device that cannot run the fallback has nothing to compare with. */
    if (status == HONE_UNSUPPORTED || status == HONE_BUILD_FAILED)
        return HONE_OK;
    if (status == HONE_OK && (status = check_selection(trial, &verdict)) == HONE_WRONG_RESULT &&
        !verdict.strayed && (status = allow_for_sensitivity(trial)) == HONE_OK)
        status = check_selection(trial, &verdict);
    if (status != HONE_WRONG_RESULT)
        return status;
    char found[512];
    const hone_table *table = trial->problem.mode->loaded->table;
    snprintf(found, sizeof found, "%.511s", trial->handle->failure.message);
    return hone_fail(trial->handle, status, "%s in %s with %s fails HONE_CHECK against the fallback: %s",
                     table->kernel, table->precision, selected->row->parameters, found);
}

hone_status hone_check_new_variants(const struct hone_run *run, struct hone_problem *problem)
{
    hone_handle *handle = run->handle;
    struct hone_run dry_run = {.handle = handle};
    hone_status status = hone_run_selected(&dry_run, problem);
    if (status != HONE_OK || !dry_run.met_unchecked)
        return status;
    cl_int code = run->given.count > 0 ? clWaitForEvents(run->given.count, run->given.events) : CL_SUCCESS;
    status =
        hone_opencl(handle, code == CL_SUCCESS ? clFinish(run->queue) : code, "wait for the call's data");
    struct hone_trial trial = {0};
    if (status == HONE_OK)
        status = hone_open_trial_of_call(handle, problem, &trial);
    if (status == HONE_OK)
        status = compare_with_fallback(&trial, dry_run.chosen);
    hone_close_trial(&trial);
    dry_run = (struct hone_run){.handle = handle, .marks_checked = true};
    return status == HONE_OK ? hone_run_selected(&dry_run, problem) : status;
}
