/* Compares what a plan passes with what its kernels take. Drivers check little of that, and may crash. */
#include "core/kernel_arguments.h"
#include "core/program.h"
#include "worker.h"

#include <stdio.h>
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

/* The spec's argument that a scalar, a buffer or an image stands for; NULL for the plan's own. */
static const struct hone_argument *declaration_of(const struct hone_loaded_table *loaded,
                                                  const struct hone_node *passed)
{
    if (passed->head == HONE_IMAGE)
        passed = passed->first;
    bool is_named = passed->head == HONE_SCALAR || passed->head == HONE_BUFFER || passed->head == HONE_OUTPUT;
    for (int i = 0; is_named && i < loaded->argument_count; i++)
        if (loaded->arguments[i].slot == passed->first->integer)
            return &loaded->arguments[i];
    return NULL;
}

static struct number_type passed_type(const struct hone_loaded_table *loaded, const struct hone_node *passed)
{
    if (passed->head == HONE_INT || passed->head == HONE_LONG)
        return number_type_named(passed->text);
    if (passed->head == HONE_VALUE)
        return number_type_named(hone_text_at(passed, 1));
    const struct hone_argument *declared = declaration_of(loaded, passed);
    const struct hone_element *element = declared ? &declared->element : NULL;
    return element && !element->fields
               ? (struct number_type){element->floating, element->word_bytes, (int)element->bytes}
               : (struct number_type){0};
}

/* The size that the spec gives a struct, or the structs in a buffer; 0 for anything else. */
static size_t struct_bytes(const struct hone_loaded_table *loaded, const struct hone_node *passed)
{
    const struct hone_argument *declared = declaration_of(loaded, passed);
    if (passed->head != HONE_VALUE || passed_type(loaded, passed).bytes)
        return declared && declared->element.fields ? declared->element.bytes : 0;
    int64_t bytes = 0;
    for (const struct hone_node *piece = hone_item(passed, 2); piece; piece = piece->next)
        bytes += piece->kind == HONE_STRING ? piece->integer : hone_integer_at(piece, 0);
    return (size_t)bytes;
}

/* The size of a type of the source's own, or 0 if it cannot be learnt. OpenCL has no query for it, so it is
 * made the work-group size of a kernel that never runs. */
static size_t size_in_source(hone_handle *handle, const struct hone_entry *entry, const char *type)
{
    char added[256];
    snprintf(added, sizeof added,
             "\n__attribute__((reqd_work_group_size(sizeof(%.*s), 1, 1))) kernel void hone_size(void) {}\n",
             (int)strcspn(type, "*"), type);
    const char *const source[] = {hone_source_of(entry->program), added, NULL};
    struct hone_program *program = NULL;
    size_t group[3] = {0};
    hone_get_program(handle, source, entry->plan, HONE_CANDIDATE, &program);
    cl_kernel kernel = program && program->built ? clCreateKernel(program->built, "hone_size", NULL) : NULL;
    if (kernel) {
        clGetKernelWorkGroupInfo(kernel, handle->device.id, CL_KERNEL_COMPILE_WORK_GROUP_SIZE, sizeof group,
                                 group, NULL);
        clReleaseKernel(kernel);
    }
    hone_drop_program(handle, program);
    return group[0];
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
    hone_handle *handle;
    bool measures_structs;
    struct hone_string mismatch, doubt;
};

/* Appends what explains a mismatch, or a doubt about an argument that fits. */
static bool explain(const struct hone_entry *entry, const struct hone_node *passed,
                    const struct parameter *taken, const struct findings *found, struct hone_string *why)
{
    const struct hone_loaded_table *loaded = entry->mode->loaded;
    const struct hone_argument *declared = declaration_of(loaded, passed);
    const size_t own =
        found->measures_structs && !number_type_named(taken->type).bytes ? struct_bytes(loaded, passed) : 0;
    const size_t wanted = own ? size_in_source(found->handle, entry, taken->type) : 0;
    if (wanted && wanted != own)
        hone_print(why, ", whose struct has %zu bytes in the spec and %zu in the source", own, wanted);
    else if (declared && declared->image.type && !declared->written &&
             taken->access == CL_KERNEL_ARG_ACCESS_WRITE_ONLY)
        hone_print(why, ", which is no output, though the kernel's is write_only");
    else if (holds_another_type(loaded, passed, taken) ||
             (passed->head == HONE_SCALAR && number_type_named(taken->type).bytes &&
              !fits(loaded, passed, taken)))
        hone_print(why, ", which the spec declares with another type; see `typed`");
    return why->size > 0;
}

static void check_argument(const struct hone_entry *entry, const struct hone_node *launch, cl_uint index,
                           const struct parameter *taken, struct findings *found)
{
    const struct hone_node *passed = hone_item(hone_item(launch, 3), index);
    struct hone_string why = {0};
    bool is_explained = explain(entry, passed, taken, found, &why);
    bool is_buffer = passed->head == HONE_BUFFER || passed->head == HONE_OUTPUT;
    struct hone_string *text = !fits(entry->mode->loaded, passed, taken) || (is_explained && !is_buffer)
                                   ? &found->mismatch
                               : is_explained && !found->doubt.size ? &found->doubt
                                                                    : NULL;
    if (text) {
        describe_mismatch(launch, index, taken, passed, text);
        hone_append(text, why.bytes, why.size);
    }
    free(why.bytes);
}

static void check_launch(const struct hone_entry *entry, const struct hone_node *launch,
                         struct findings *found)
{
    const struct hone_node *passed = hone_item(hone_item(launch, 3), 0);
    cl_kernel kernel = clCreateKernel(entry->program->built, hone_text_at(launch, 0), NULL);
    cl_uint takes = 0, passes = (cl_uint)hone_length(hone_item(launch, 3));
    struct parameter taken;
    if (!kernel)
        return;
    clGetKernelInfo(kernel, CL_KERNEL_NUM_ARGS, sizeof takes, &takes, NULL);
    for (cl_uint i = 0;
         !found->mismatch.size && (i < takes ? read_parameter(kernel, i, &taken) : passed != NULL); i++) {
        if (i >= takes || !passed)
            describe_mismatch(launch, i, i < takes ? &taken : NULL, passed, &found->mismatch);
        else
            check_argument(entry, launch, i, &taken, found);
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
    /* Measuring a struct takes a build, and so is done only for the first variant, which is the baseline. */
    struct findings found = {.handle = worker->handle, .measures_structs = !worker->has_checked_signatures};
    worker->has_checked_signatures = true;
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
