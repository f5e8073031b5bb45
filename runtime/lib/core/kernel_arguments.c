#include "core/kernel_arguments.h"

#include <stdlib.h>
#include <string.h>

/* What clSetKernelArg takes, with room for a value that is computed. */
struct passed {
    size_t size;
    const void *address;
    union {
        cl_int as_int;
        cl_long as_long;
        char bytes[HONE_MAX_ELEMENT_BYTES];
    };
};

static void append_bytes(struct passed *passed, const void *bytes, size_t size)
{
    if (size > sizeof passed->bytes - passed->size)
        return;
    memcpy(passed->bytes + passed->size, bytes, size);
    passed->size += size;
}

/* False if the value does not fit. */
static bool append_integer(struct passed *passed, int64_t value, int64_t bytes, bool is_signed)
{
    const int64_t half = bytes > 0 && bytes < 8 ? INT64_C(1) << (8 * bytes - 1) : 0;
    const cl_uchar as_char = (cl_uchar)value;
    const cl_ushort as_short = (cl_ushort)value;
    const cl_uint as_int = (cl_uint)value;
    const void *const by_bytes[9] = {[1] = &as_char, [2] = &as_short, [4] = &as_int, [8] = &value};
    if (bytes < 1 || bytes > 8 || !by_bytes[bytes])
        return false;
    append_bytes(passed, by_bytes[bytes], (size_t)bytes);
    return is_signed ? !half || (value >= -half && value < half) : value >= 0 && (!half || value < 2 * half);
}

/* A piece is "bytes", (integer BYTES SIGNED EXPRESSION) or (real BYTES REAL). */
static bool append_piece(struct passed *passed, const struct hone_node *piece, const hone_value *slots)
{
    int64_t bytes = hone_integer_at(piece, 0);
    if (piece->kind == HONE_STRING) {
        append_bytes(passed, piece->text, (size_t)piece->integer);
    } else if (hone_length(piece) == 3) {
        return append_integer(passed, hone_evaluate(hone_item(piece, 2), slots), bytes,
                              hone_integer_at(piece, 1));
    } else {
        const double wide = hone_evaluate_real(hone_item(piece, 1), slots);
        const float narrow = (float)wide;
        append_bytes(passed, bytes == 8 ? (const void *)&wide : &narrow, bytes == 8 ? 8 : 4);
    }
    return true;
}

/* (value "name" "type" PIECE...) */
static hone_status compute_value(hone_handle *handle, const struct hone_node *value, const hone_value *slots,
                                 struct passed *passed)
{
    for (const struct hone_node *piece = hone_item(value, 2); piece; piece = piece->next)
        if (!append_piece(passed, piece, slots))
            return hone_fail(handle, HONE_UNSUPPORTED, "needs the value of %s to fit its type, %s",
                             hone_text_at(value, 0), hone_text_at(value, 1));
    return HONE_OK;
}

/* (sampler NORMALIZED "addressing" "filter") */
static hone_status create_sampler(hone_handle *handle, struct hone_node *node)
{
    static const char *const modes[] = {"none", "clamp_to_edge", "clamp", "repeat", "mirrored_repeat"};
    const char *filter = hone_text_at(node, 2);
    cl_int code = CL_INVALID_VALUE;
    for (cl_uint i = 0; i < sizeof modes / sizeof *modes; i++)
        if (strcmp(hone_text_at(node, 1), modes[i]) == 0 &&
            hone_lists_word("nearest linear", filter, strlen(filter)))
            node->memo = clCreateSampler(handle->context, hone_integer_at(node, 0) != 0, CL_ADDRESS_NONE + i,
                                         *filter == 'l' ? CL_FILTER_LINEAR : CL_FILTER_NEAREST, &code);
    return hone_opencl(handle, code, "create a sampler");
}

/* (image MEMORY PIXELS) passes an image, and (image MEMORY PIXELS WIDTH) makes one over a buffer. */
static hone_status view_as_image(hone_handle *handle, struct hone_node *node, const hone_value *slots,
                                 struct passed *passed)
{
    struct hone_image image;
    const void *const *memory = &slots[node->first->first->integer].pointer;
    passed->address = hone_length(node) > 2 ? (const void *)&node->memo : memory;
    if (hone_length(node) == 2)
        return HONE_OK;
    cl_mem made = NULL;
    hone_status status = hone_read_sized_pixels(handle, hone_item(node, 1), slots, &image);
    if (status == HONE_OK)
        status = hone_create_image(handle, &image, (cl_mem)*memory, &made);
    node->memo = made;
    return status;
}

static hone_status pass_int(hone_handle *handle, int64_t value, struct passed *passed)
{
    if (value < INT32_MIN || value > INT32_MAX)
        return hone_fail(handle, HONE_UNSUPPORTED, "needs sizes, offsets and steps below 2^31");
    passed->size = sizeof(cl_int);
    passed->as_int = (cl_int)value;
    return HONE_OK;
}

static hone_status resolve_passed(hone_handle *handle, struct hone_node *argument, const hone_value *slots,
                                  struct passed *passed)
{
    const struct hone_node *first = argument->first;
    passed->size = 0;
    passed->address = passed->bytes;
    switch (argument->head) {
    case HONE_INT:
        return pass_int(handle, hone_evaluate(first, slots), passed);
    case HONE_LONG:
        passed->size = sizeof(cl_long);
        passed->as_long = hone_evaluate(first, slots);
        return HONE_OK;
    case HONE_VALUE:
        return compute_value(handle, argument, slots, passed);
    case HONE_LOCAL:
        passed->size = (size_t)hone_evaluate(first, slots);
        passed->address = NULL;
        return HONE_OK;
    case HONE_SCALAR:
        passed->size = (size_t)hone_integer_at(argument, 1);
        passed->address = slots[first->integer].pointer;
        return HONE_OK;
    case HONE_SAMPLER:
        passed->size = sizeof(cl_sampler);
        passed->address = &argument->memo;
        return create_sampler(handle, argument);
    case HONE_IMAGE:
        passed->size = sizeof(cl_mem);
        return view_as_image(handle, argument, slots, passed);
    default:
        passed->size = sizeof(cl_mem);
        passed->address = &slots[first->integer].pointer;
        return HONE_OK;
    }
}

void hone_describe_passed(const struct hone_node *argument, struct hone_string *text)
{
    const struct hone_node *first = argument->first;
    if (argument->head == HONE_VALUE)
        hone_print(text, "the %s %s", hone_text_at(argument, 1), first->text);
    else if (argument->head == HONE_IMAGE)
        hone_print(text, "the %s %s", hone_text_at(first->next, 0), first->first->text);
    else if (argument->head == HONE_LOCAL || argument->head == HONE_SAMPLER)
        hone_print(text, "%s", argument->head == HONE_LOCAL ? "local memory" : "a sampler");
    else if (first->kind == HONE_WORD)
        hone_print(text, "the %s %s", argument->head == HONE_OUTPUT ? "buffer" : argument->text, first->text);
    else
        hone_print(text, "%s", argument->head == HONE_INT ? "an int" : "a long");
}

static hone_status refuse_passed(hone_handle *handle, cl_int code, const struct hone_node *launch,
                                 cl_uint index)
{
    struct hone_string action = {0};
    hone_print(&action, "pass ");
    hone_describe_passed(hone_item(hone_item(launch, 3), index), &action);
    hone_print(&action, " as argument %u of the kernel %s", index + 1, hone_text_at(launch, 0));
    if (code == CL_INVALID_ARG_SIZE)
        hone_print(&action, ", whose type has another size");
    hone_status status = hone_opencl(handle, code, hone_finish(&action) ? action.bytes : "pass an argument");
    free(action.bytes);
    return status;
}

hone_status hone_set_arguments(hone_handle *handle, const struct hone_node *launch, const hone_value *slots,
                               struct hone_launched *launched)
{
    const struct hone_node *arguments = hone_item(launch, 3);
    struct passed passed;
    cl_uint index = 0;
    HONE_EACH (argument, arguments) {
        hone_status status = resolve_passed(handle, argument, slots, &passed);
        launched->has_temporaries |= argument->memo != NULL;
        if (status != HONE_OK)
            return status;
        cl_int code = clSetKernelArg(launch->memo, index, passed.size, passed.address);
        if (code != CL_SUCCESS)
            return refuse_passed(handle, code, launch, index);
        launched->writes |= (argument->head == HONE_IMAGE ? argument->first : argument)->head == HONE_OUTPUT;
        index++;
    }
    return HONE_OK;
}

static void CL_CALLBACK release_view(cl_event event, cl_int state, void *view)
{
    (void)event, (void)state;
    clReleaseMemObject(view);
}

static void CL_CALLBACK release_sampler(cl_event event, cl_int state, void *sampler)
{
    (void)event, (void)state;
    clReleaseSampler(sampler);
}

/* OpenCL should keep an object for as long as a command uses it, but PoCL does not keep these. */
void hone_release_temporaries(const struct hone_node *launch, cl_event event)
{
    const struct hone_node *arguments = hone_item(launch, 3);
    HONE_EACH (argument, arguments) {
        void(CL_CALLBACK * release)(cl_event, cl_int, void *) =
            argument->head == HONE_IMAGE ? release_view : release_sampler;
        if (argument->memo && (!event || clSetEventCallback(event, CL_COMPLETE, release, argument->memo)))
            release(event, CL_COMPLETE, argument->memo);
        argument->memo = NULL;
    }
}
