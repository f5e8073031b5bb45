/* Compares what a plan passes with what its kernels take. Drivers check little of that, and may crash. */
#include "core/kernel_arguments.h"
#include "core/program.h"
#include "worker.h"

#include <stdlib.h>
#include <string.h>

struct parameter {
    cl_kernel_arg_address_qualifier space;
    cl_kernel_arg_access_qualifier access;
    char type[128], name[128];
};

/* One of OpenCL's own number types. A name that the source has defined has no bytes, and is not judged. */
struct number_type {
    bool floating;
    int word_bytes, bytes;
};

static struct number_type number_type_named(const char *name)
{
    static const char *const words[] = {"char", "short", "int", "long", "", "half", "float", "double"};
    name += strncmp(name, "unsigned ", 9) == 0 ? 9 : *name == 'u';
    for (int i = 0; i < 8; i++) {
        size_t length = strlen(words[i]);
        if (length == 0 || strncmp(name, words[i], length) != 0)
            continue;
        char *end;
        long lanes = strtol(name + length, &end, 10);
        if (strspn(end, " *") == strlen(end) && lanes >= 0 && lanes <= 16)
            return (struct number_type){i > 4, 1 << i % 4,
                                        (1 << i % 4) * (int)(lanes + (lanes == 0 || lanes == 3))};
    }
    return (struct number_type){0};
}

static bool read_parameter(cl_kernel kernel, cl_uint index, struct parameter *read)
{
    *read = (struct parameter){0};
    clGetKernelArgInfo(kernel, index, CL_KERNEL_ARG_NAME, sizeof read->name - 1, read->name, NULL);
    return !clGetKernelArgInfo(kernel, index, CL_KERNEL_ARG_ADDRESS_QUALIFIER, sizeof read->space,
                               &read->space, NULL) &&
           !clGetKernelArgInfo(kernel, index, CL_KERNEL_ARG_ACCESS_QUALIFIER, sizeof read->access,
                               &read->access, NULL) &&
           !clGetKernelArgInfo(kernel, index, CL_KERNEL_ARG_TYPE_NAME, sizeof read->type - 1, read->type,
                               NULL);
}

/* The type of the spec's argument that a node names, unless it is a struct or the plan's own. */
static struct number_type declared_type(const struct hone_loaded_table *loaded, const struct hone_node *name)
{
    for (int i = 0; i < loaded->argument_count; i++) {
        const struct hone_element *element = &loaded->arguments[i].element;
        if (loaded->arguments[i].slot == name->integer && !element->fields)
            return (struct number_type){element->floating, element->word_bytes, (int)element->bytes};
    }
    return (struct number_type){0};
}

static struct number_type passed_type(const struct hone_loaded_table *loaded, const struct hone_node *passed)
{
    if (passed->head == HONE_INT || passed->head == HONE_LONG)
        return number_type_named(passed->text);
    return passed->head == HONE_VALUE ? number_type_named(hone_text_at(passed, 1))
                                      : declared_type(loaded, passed->first);
}

/* Short floats travel as integers, and 0 has the same bits in every type. */
static bool value_fits(const struct hone_node *passed, struct number_type given, struct number_type taken)
{
    bool is_zero = passed->first->kind == HONE_INTEGER && passed->first->integer == 0;
    return !given.bytes || !taken.bytes ||
           (given.bytes == taken.bytes &&
            (given.floating == taken.floating || given.word_bytes < 4 || is_zero));
}

static bool fits(const struct hone_loaded_table *loaded, const struct hone_node *passed,
                 const struct parameter *taken)
{
    bool is_named_image = strncmp(taken->type, "image", 5) == 0 && !strchr(taken->type, '*');
    bool is_pointer = taken->space != CL_KERNEL_ARG_ADDRESS_PRIVATE;
    if (is_pointer && (is_named_image || taken->access != CL_KERNEL_ARG_ACCESS_NONE) &&
        !strchr(taken->type, '*')) {
        const char *kind = passed->head == HONE_IMAGE ? hone_text_at(hone_item(passed, 1), 0) : NULL;
        return kind && (!is_named_image || (strncmp(taken->type, kind, strlen(kind)) == 0 &&
                                            strcmp(taken->type + strlen(kind), "_t") == 0));
    }
    switch (passed->head) {
    case HONE_IMAGE:
        return is_named_image;
    case HONE_LOCAL:
        return taken->space == CL_KERNEL_ARG_ADDRESS_LOCAL;
    case HONE_BUFFER:
    case HONE_OUTPUT:
        return is_pointer && taken->space != CL_KERNEL_ARG_ADDRESS_LOCAL;
    case HONE_SAMPLER:
        return !is_pointer && !number_type_named(taken->type).bytes;
    default:
        return !is_pointer && strcmp(taken->type, "sampler_t") != 0 &&
               value_fits(passed, passed_type(loaded, passed), number_type_named(taken->type));
    }
}

/* A kernel may mean to read a buffer as another type, so this is only a doubt. */
static bool holds_another_type(const struct hone_loaded_table *loaded, const struct hone_node *passed,
                               const struct parameter *taken)
{
    if (passed->head != HONE_BUFFER && passed->head != HONE_OUTPUT)
        return false;
    struct number_type given = passed_type(loaded, passed), read = number_type_named(taken->type);
    return given.bytes && read.word_bytes > 1 &&
           (given.word_bytes != read.word_bytes ||
            (given.floating != read.floating && given.word_bytes >= 4));
}

static void describe_mismatch(const struct hone_node *launch, cl_uint index, const struct parameter *taken,
                              const struct hone_node *passed, struct hone_string *text)
{
    hone_print(text, "argument %u of the kernel %s is ", index + 1, hone_text_at(launch, 0));
    if (taken)
        hone_print(text, "`%s%s %s`", taken->space == CL_KERNEL_ARG_ADDRESS_LOCAL ? "local " : "",
                   taken->type, taken->name);
    hone_print(text, "%s, but the plan passes ", taken ? "" : "missing");
    if (passed)
        hone_describe_passed(passed, text);
    else
        hone_print(text, "nothing for it");
}

struct findings {
    struct hone_string mismatch, doubt;
};

static void check_launch(const struct hone_entry *entry, const struct hone_node *launch,
                         struct findings *found)
{
    const struct hone_loaded_table *loaded = entry->mode->loaded;
    const struct hone_node *passed = hone_item(hone_item(launch, 3), 0);
    cl_kernel kernel = clCreateKernel(entry->program->built, hone_text_at(launch, 0), NULL);
    cl_uint takes = 0, passes = (cl_uint)hone_length(hone_item(launch, 3));
    struct parameter taken;
    if (!kernel)
        return;
    clGetKernelInfo(kernel, CL_KERNEL_NUM_ARGS, sizeof takes, &takes, NULL);
    for (cl_uint i = 0;
         !found->mismatch.size && (i < takes ? read_parameter(kernel, i, &taken) : passed != NULL); i++) {
        if (i >= takes || !passed || !fits(loaded, passed, &taken))
            describe_mismatch(launch, i, i < takes ? &taken : NULL, passed, &found->mismatch);
        else if (!found->doubt.size && holds_another_type(loaded, passed, &taken)) {
            describe_mismatch(launch, i, &taken, passed, &found->doubt);
            hone_print(&found->doubt, ", which the spec declares with another type; see `typed`");
        }
        passed = passed ? passed->next : NULL;
    }
    if (found->mismatch.size && takes != passes)
        hone_print(&found->mismatch, "; it takes %u arguments, but the plan passes %u", takes, passes);
    clReleaseKernel(kernel);
}

static void check_steps(const struct hone_entry *entry, const struct hone_node *steps, struct findings *found)
{
    HONE_EACH (step, steps) {
        if (step->head == HONE_LAUNCH && !found->mismatch.size)
            check_launch(entry, step, found);
        if (step->head == HONE_REPEAT)
            check_steps(entry, step, found);
    }
}

hone_status check_signatures(struct worker *worker, const struct hone_entry *entry, hone_status built)
{
    struct findings found = {0};
    if (worker->handle->describes_kernels && entry->program && entry->program->built)
        check_steps(entry, hone_field(entry->plan, "steps"), &found);
    if (found.mismatch.size && hone_finish(&found.mismatch))
        built = hone_fail(worker->handle, HONE_BUILD_FAILED, "%s", found.mismatch.bytes);
    if (found.doubt.size && hone_finish(&found.doubt)) {
        hone_print(&worker->reply, " (doubt");
        hone_quote(&worker->reply, found.doubt.bytes);
        hone_print(&worker->reply, ")");
    }
    free(found.mismatch.bytes);
    free(found.doubt.bytes);
    return built;
}
