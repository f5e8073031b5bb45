/* Images: making them, and moving their pixels as if they were dense buffers. */
#ifndef HONE_IMAGE_H
#define HONE_IMAGE_H

#include "base/sexpr.h"
#include "core/handle.h"

struct hone_image {
    cl_mem_object_type type; /* 0 for a buffer, which the functions that move data take too */
    cl_image_format format;
    bool normalized;
    const struct hone_node *pixels; /* (pixels "image2d" "kind of channel" CHANNEL-BYTES CHANNELS) */
    size_t extent[3];
};

/* An image of 1 by 1 by 1. */
hone_status hone_read_pixels(hone_handle *handle, const struct hone_node *pixels, struct hone_image *image);

/* The same with the extents that follow `pixels` in its list. */
hone_status hone_read_sized_pixels(hone_handle *handle, const struct hone_node *pixels,
                                   const hone_value *slots, struct hone_image *image);

size_t hone_image_bytes(const struct hone_image *image);
bool hone_images_are_alike(const struct hone_image *a, const struct hone_image *b);

/* An image1d_buffer is made over `buffer`, or if that is NULL over a new one. */
hone_status hone_create_image(hone_handle *handle, const struct hone_image *image, cl_mem buffer,
                              cl_mem *made);

/* The image, or else a buffer of that size. `action` is as for hone_opencl. */
hone_status hone_create_memory(hone_handle *handle, const struct hone_image *image, size_t size,
                               const char *action, cl_mem *made);

/* Refuses, as the argument of that name, memory that is not exactly such an image. */
hone_status hone_check_image(hone_handle *handle, const struct hone_image *image, cl_mem memory,
                             const char *name);

/* These take the first `size` bytes of a buffer, or the whole of an image. Reading and writing wait. */
cl_int hone_read_memory(cl_command_queue queue, const struct hone_image *image, cl_mem from, void *to,
                        size_t size);
cl_int hone_write_memory(cl_command_queue queue, const struct hone_image *image, const void *from, cl_mem to,
                         size_t size);
cl_int hone_copy_memory(cl_command_queue queue, const struct hone_image *image, cl_mem from, cl_mem to,
                        size_t size);
cl_int hone_poison_memory(cl_command_queue queue, const struct hone_image *image, cl_mem memory, size_t size);

#endif
