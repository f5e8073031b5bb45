/* A copy is never written again, so any queue can read it at once. Programs tend to pass the same arrays in
 * call after call, and a new buffer costs more than a small kernel does, so the latest copies are kept. */
#include "api/host_arrays.h"
#include "core/problem.h"

#include <stdlib.h>
#include <string.h>

enum { KEPT_UPLOADS = 24 };

/* In elements. No kernel asks for more. */
enum { LARGEST_ALIGNMENT = 256 };

struct hone_upload {
    cl_mem memory;
    int users; /* arguments of calls under way */
    struct hone_upload *next;
    size_t size;
    _Alignas(cl_long) char bytes[];
};

/* OpenCL keeps the memory until the commands that use it are done. */
static void free_from(struct hone_upload **link)
{
    while (*link) {
        struct hone_upload *upload = *link;
        if (upload->users > 0) {
            link = &upload->next;
            continue;
        }
        *link = upload->next;
        clReleaseMemObject(upload->memory);
        free(upload);
    }
}

void hone_free_uploads(hone_handle *handle)
{
    free_from(&handle->uploads);
}

/* Takes a kept copy of these bytes out of the list. If there is none, it makes room for one. */
static struct hone_upload *take_kept(hone_handle *handle, const void *bytes, size_t size)
{
    struct hone_upload **link = &handle->uploads;
    for (int count = 1; *link && count < KEPT_UPLOADS; link = &(*link)->next, count++) {
        struct hone_upload *upload = *link;
        if (upload->size == size && memcmp(upload->bytes, bytes, size) == 0) {
            *link = upload->next;
            return upload;
        }
    }
    free_from(link);
    return NULL;
}

static hone_status upload_bytes(hone_handle *handle, const void *bytes, size_t size, hone_value *slot)
{
    struct hone_upload *upload = take_kept(handle, bytes, size);
    if (!upload) {
        cl_int code;
        if (!(upload = malloc(sizeof *upload + size)))
            return hone_out_of_memory(handle);
        upload->size = size;
        upload->users = 0;
        memcpy(upload->bytes, bytes, size);
        upload->memory = clCreateBuffer(handle->context, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, size,
                                        upload->bytes, &code);
        if (code != CL_SUCCESS) {
            free(upload);
            return hone_opencl(handle, code, "copy an array to the device");
        }
    }
    upload->users++;
    upload->next = handle->uploads;
    handle->uploads = upload;
    slot[HONE_MEMORY] = (hone_value){0, upload->memory};
    slot[HONE_HOST_COPY].pointer = upload->bytes;
    return HONE_OK;
}

/* Batch b lies at offset + b * stride + table[b]. The buffer's offset and stride are given the alignment that
 * all the batches share, so that a plan's conditions on them hold for every batch; the table has the rest. */
static hone_status upload_offsets(hone_handle *handle, hone_value *buffer, size_t count, hone_value *slot)
{
    const size_t *offsets = slot->pointer;
    cl_long *table = malloc(count * sizeof *table);
    if (!table)
        return hone_out_of_memory(handle);
    size_t differences = LARGEST_ALIGNMENT;
    for (size_t b = 0; b < count; b++)
        differences |= offsets[b] - offsets[0];
    const int64_t first = (int64_t)offsets[0], stride = (int64_t)(differences & -differences);
    for (size_t b = 0; b < count; b++)
        table[b] = (int64_t)offsets[b] - first - (int64_t)b * stride;
    buffer[HONE_OFFSET].integer += first;
    buffer[HONE_STRIDE].integer = stride;
    hone_status status = upload_bytes(handle, table, count * sizeof *table, slot);
    free(table);
    return status;
}

hone_status hone_upload_host_arrays(hone_handle *handle, struct hone_problem *problem)
{
    const struct hone_argument *next = problem->mode->loaded->arguments;
    hone_status status = HONE_OK;
    HONE_EACH (shape, problem->mode->shapes) {
        const struct hone_argument *argument = next++;
        if (!argument->on_host || status != HONE_OK)
            continue;
        hone_value *slot = &problem->slots[argument->slot];
        const int64_t count = hone_shape_of(shape, problem).rows;
        if (count <= 0 || hone_evaluate(problem->mode->empty, problem->slots))
            slot->pointer = NULL;
        else if (argument->places)
            status = upload_offsets(handle, &problem->slots[argument->places->slot], (size_t)count, slot);
        else
            status = upload_bytes(handle, slot->pointer, (size_t)count * argument->element.bytes, slot);
    }
    return status;
}

void hone_return_uploads(hone_handle *handle, const struct hone_problem *problem)
{
    const struct hone_loaded_table *loaded = problem->mode->loaded;
    for (int i = 0; handle->uploads && i < loaded->argument_count; i++) {
        const struct hone_argument *argument = &loaded->arguments[i];
        for (struct hone_upload *upload = handle->uploads; argument->on_host && upload; upload = upload->next)
            upload->users -= upload->memory == problem->slots[argument->slot].pointer;
    }
}
