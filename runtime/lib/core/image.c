#include "core/image.h"

#include <string.h>

static const size_t IMAGE_ORIGIN[3];

static cl_mem_object_type image_type_named(const char *name)
{
    static const struct {
        const char *name;
        cl_mem_object_type type;
    } types[] = {
        {"image1d", CL_MEM_OBJECT_IMAGE1D},
        {"image1d_buffer", CL_MEM_OBJECT_IMAGE1D_BUFFER},
        {"image1d_array", CL_MEM_OBJECT_IMAGE1D_ARRAY},
        {"image2d", CL_MEM_OBJECT_IMAGE2D},
        {"image2d_array", CL_MEM_OBJECT_IMAGE2D_ARRAY},
        {"image3d", CL_MEM_OBJECT_IMAGE3D},
    };
    for (size_t i = 0; i < sizeof types / sizeof *types; i++)
        if (strcmp(name, types[i].name) == 0)
            return types[i].type;
    return 0;
}

static cl_channel_type channel_type_named(const char *kind, int64_t bytes)
{
    static const struct {
        const char *kind;
        cl_channel_type by_bytes[5];
    } types[] = {
        {"float", {[2] = CL_HALF_FLOAT, [4] = CL_FLOAT}},
        {"signed", {[1] = CL_SIGNED_INT8, [2] = CL_SIGNED_INT16, [4] = CL_SIGNED_INT32}},
        {"unsigned", {[1] = CL_UNSIGNED_INT8, [2] = CL_UNSIGNED_INT16, [4] = CL_UNSIGNED_INT32}},
        {"normalized signed", {[1] = CL_SNORM_INT8, [2] = CL_SNORM_INT16}},
        {"normalized unsigned", {[1] = CL_UNORM_INT8, [2] = CL_UNORM_INT16}},
    };
    for (size_t i = 0; bytes > 0 && bytes <= 4 && i < sizeof types / sizeof *types; i++)
        if (strcmp(kind, types[i].kind) == 0)
            return types[i].by_bytes[bytes];
    return 0;
}

hone_status hone_read_pixels(hone_handle *handle, const struct hone_node *pixels, struct hone_image *image)
{
    static const cl_channel_order orders[5] = {[1] = CL_R, [2] = CL_RG, [4] = CL_RGBA};
    const char *kind = hone_text_at(pixels, 1);
    int64_t channels = hone_integer_at(pixels, 3);
    *image = (struct hone_image){.type = image_type_named(hone_text_at(pixels, 0)),
                                 .format = {channels > 0 && channels <= 4 ? orders[channels] : 0,
                                            channel_type_named(kind, hone_integer_at(pixels, 2))},
                                 .normalized = strstr(kind, "normalized"),
                                 .pixels = pixels,
                                 .extent = {1, 1, 1}};
    if (image->type && image->format.image_channel_order && image->format.image_channel_data_type)
        return HONE_OK;
    return hone_fail(handle, HONE_BAD_TABLE, "has an '%s' of a kind that this version of Hone does not know",
                     hone_text_at(pixels, 0));
}

hone_status hone_read_sized_pixels(hone_handle *handle, const struct hone_node *pixels,
                                   const hone_value *slots, struct hone_image *image)
{
    hone_status status = hone_read_pixels(handle, pixels, image);
    const struct hone_node *extent = pixels->next;
    for (int axis = 0; axis < 3 && extent; axis++, extent = extent->next) {
        int64_t length = hone_evaluate(extent, slots);
        image->extent[axis] = length > 1 ? (size_t)length : 1;
    }
    return status;
}

size_t hone_image_bytes(const struct hone_image *image)
{
    return image->extent[0] * image->extent[1] * image->extent[2] *
           (size_t)hone_integer_at(image->pixels, 2) * (size_t)hone_integer_at(image->pixels, 3);
}

bool hone_images_are_alike(const struct hone_image *a, const struct hone_image *b)
{
    return a->type == b->type && memcmp(&a->format, &b->format, sizeof a->format) == 0 &&
           memcmp(a->extent, b->extent, sizeof a->extent) == 0;
}

/* The axis that counts an array's layers, or 0. */
static int layer_axis(cl_mem_object_type type)
{
    return type == CL_MEM_OBJECT_IMAGE1D_ARRAY ? 1 : type == CL_MEM_OBJECT_IMAGE2D_ARRAY ? 2 : 0;
}

#define IMAGE_FORMAT "an %s of %zu x %zu x %zu pixels, each with %d %s channels of %d bits"
#define IMAGE_FACTS(image)                                                                                   \
    hone_text_at((image)->pixels, 0), (image)->extent[0], (image)->extent[1], (image)->extent[2],            \
        (int)hone_integer_at((image)->pixels, 3), hone_text_at((image)->pixels, 1),                          \
        8 * (int)hone_integer_at((image)->pixels, 2)

hone_status hone_create_image(hone_handle *handle, const struct hone_image *image, cl_mem buffer,
                              cl_mem *made)
{
    cl_int code = CL_SUCCESS;
    cl_image_desc description = {.image_type = image->type,
                                 .image_width = image->extent[0],
                                 .image_height = image->extent[1],
                                 .image_depth = image->extent[2],
                                 .image_array_size = image->extent[layer_axis(image->type)]};
    cl_mem own = NULL;
    if (image->type == CL_MEM_OBJECT_IMAGE1D_BUFFER && !buffer)
        own = clCreateBuffer(handle->context, CL_MEM_READ_WRITE, hone_image_bytes(image), NULL, &code);
    description.buffer = buffer ? buffer : own;
    *made = code == CL_SUCCESS
                ? clCreateImage(handle->context, CL_MEM_READ_WRITE, &image->format, &description, NULL, &code)
                : NULL;
    if (own)
        clReleaseMemObject(own);
    if (code == CL_INVALID_IMAGE_SIZE || code == CL_IMAGE_FORMAT_NOT_SUPPORTED ||
        code == CL_INVALID_OPERATION)
        return hone_fail(handle, HONE_UNSUPPORTED, "needs " IMAGE_FORMAT ", which the device cannot make",
                         IMAGE_FACTS(image));
    return hone_opencl(handle, code, "create an image");
}

hone_status hone_create_memory(hone_handle *handle, const struct hone_image *image, size_t size,
                               const char *action, cl_mem *made)
{
    cl_int code;
    if (image->type)
        return hone_create_image(handle, image, NULL, made);
    *made = clCreateBuffer(handle->context, CL_MEM_READ_WRITE, size, NULL, &code);
    return hone_opencl(handle, code, action);
}

hone_status hone_check_image(hone_handle *handle, const struct hone_image *image, cl_mem memory,
                             const char *name)
{
    static const cl_image_info axes[3] = {CL_IMAGE_WIDTH, CL_IMAGE_HEIGHT, CL_IMAGE_DEPTH};
    struct hone_image found = {0};
    clGetMemObjectInfo(memory, CL_MEM_TYPE, sizeof found.type, &found.type, NULL);
    if (found.type == image->type)
        clGetImageInfo(memory, CL_IMAGE_FORMAT, sizeof found.format, &found.format, NULL);
    for (int axis = 0; found.type == image->type && axis < 3; axis++) {
        cl_image_info query = axis > 0 && axis == layer_axis(found.type) ? CL_IMAGE_ARRAY_SIZE : axes[axis];
        clGetImageInfo(memory, query, sizeof(size_t), &found.extent[axis], NULL);
        found.extent[axis] += found.extent[axis] == 0;
    }
    if (hone_images_are_alike(image, &found))
        return HONE_OK;
    return hone_fail_argument(handle, HONE_INVALID_ARGUMENT, name, "must be " IMAGE_FORMAT,
                              IMAGE_FACTS(image));
}

cl_int hone_read_memory(cl_command_queue queue, const struct hone_image *image, cl_mem from, void *to,
                        size_t size)
{
    if (image->type)
        return clEnqueueReadImage(queue, from, CL_TRUE, IMAGE_ORIGIN, image->extent, 0, 0, to, 0, NULL, NULL);
    return clEnqueueReadBuffer(queue, from, CL_TRUE, 0, size, to, 0, NULL, NULL);
}

cl_int hone_write_memory(cl_command_queue queue, const struct hone_image *image, const void *from, cl_mem to,
                         size_t size)
{
    if (image->type)
        return clEnqueueWriteImage(queue, to, CL_TRUE, IMAGE_ORIGIN, image->extent, 0, 0, from, 0, NULL,
                                   NULL);
    return clEnqueueWriteBuffer(queue, to, CL_TRUE, 0, size, from, 0, NULL, NULL);
}

cl_int hone_copy_memory(cl_command_queue queue, const struct hone_image *image, cl_mem from, cl_mem to,
                        size_t size)
{
    /* PoCL copies these only by way of their buffers. */
    if (image->type == CL_MEM_OBJECT_IMAGE1D_BUFFER) {
        clGetMemObjectInfo(from, CL_MEM_ASSOCIATED_MEMOBJECT, sizeof(cl_mem), &from, NULL);
        clGetMemObjectInfo(to, CL_MEM_ASSOCIATED_MEMOBJECT, sizeof(cl_mem), &to, NULL);
    } else if (image->type) {
        return clEnqueueCopyImage(queue, from, to, IMAGE_ORIGIN, IMAGE_ORIGIN, image->extent, 0, NULL, NULL);
    }
    return clEnqueueCopyBuffer(queue, from, to, 0, 0, size, 0, NULL, NULL);
}

/* All ones is a NaN in every floating-point format. */
cl_int hone_poison_memory(cl_command_queue queue, const struct hone_image *image, cl_mem memory, size_t size)
{
    const cl_int ones[4] = {-1, -1, -1, -1};
    if (image->type)
        return clEnqueueFillImage(queue, memory, ones, IMAGE_ORIGIN, image->extent, 0, NULL, NULL);
    return clEnqueueFillBuffer(queue, memory, ones, 1, 0, size, 0, NULL, NULL);
}
