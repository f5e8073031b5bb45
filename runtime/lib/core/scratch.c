/* A block is reused only where that adds no dependency between calls: making one call wait for another
 * could stall the program's queues, or deadlock them. An event costs a GPU's driver as much as a small kernel
 * does, so on an in-order queue a block gets one only when another queue wants it. */
#include "core/scratch.h"

#include <stdlib.h>

enum { MAX_BLOCKS = 32 };

struct hone_block {
    cl_mem memory;
    size_t size;
    int holder; /* the level of the plan that holds it; 0 if none does */
    /* Its last use, if it has had one. */
    cl_command_queue queue; /* retained */
    cl_event event;         /* may be NULL for an in-order queue */
    uint64_t run;
    struct hone_block *next;
};

static bool is_available(const struct hone_block *block, const struct hone_scratch_user *user)
{
    cl_int state = CL_QUEUED;
    if (block->holder)
        return false;
    if (!block->queue || block->run == user->serial || (block->queue == user->queue && !user->out_of_order))
        return true;
    if (block->event)
        clGetEventInfo(block->event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL);
    return state <= CL_COMPLETE;
}

static void record_use(struct hone_block *block, cl_command_queue queue, cl_event event)
{
    if (event)
        clRetainEvent(event);
    if (block->event)
        clReleaseEvent(block->event);
    if (queue && queue != block->queue)
        clRetainCommandQueue(queue);
    if (block->queue && queue != block->queue)
        clReleaseCommandQueue(block->queue);
    block->queue = queue;
    block->event = event;
}

/* Gives an event to each block of another queue, so that it can be taken or freed once that queue is done. */
static void mark_other_queues(const struct hone_scratch_user *user)
{
    for (struct hone_block *block = user->handle->scratch; block; block = block->next)
        if (block->queue && block->queue != user->queue && !block->event &&
            clEnqueueMarkerWithWaitList(block->queue, 0, NULL, &block->event) == CL_SUCCESS)
            clFlush(block->queue);
}

/* OpenCL keeps the memory until the commands that use it are done. */
static void free_block(struct hone_block **link)
{
    struct hone_block *block = *link;
    *link = block->next;
    record_use(block, NULL, NULL);
    clReleaseMemObject(block->memory);
    free(block);
}

/* Before the pool grows, it drops the blocks that proved too small, and the oldest. */
static void make_room(const struct hone_scratch_user *user)
{
    int count = 0;
    for (struct hone_block **link = &user->handle->scratch; *link;) {
        bool stale = (*link)->run != user->serial && is_available(*link, user);
        if (stale || (!(*link)->holder && ++count >= MAX_BLOCKS))
            free_block(link);
        else
            link = &(*link)->next;
    }
}

static hone_status add_block(const struct hone_scratch_user *user, size_t size)
{
    hone_handle *handle = user->handle;
    cl_int code;
    make_room(user);
    struct hone_block *block = calloc(1, sizeof *block);
    if (!block)
        return hone_out_of_memory(handle);
    block->memory = clCreateBuffer(handle->context, CL_MEM_READ_WRITE, size, NULL, &code);
    if (code != CL_SUCCESS) {
        free(block);
        return hone_opencl(handle, code, "allocate scratch memory");
    }
    block->size = size;
    block->next = handle->scratch;
    handle->scratch = block;
    return HONE_OK;
}

static struct hone_block *best_fit(const struct hone_scratch_user *user, size_t size)
{
    struct hone_block *best = NULL;
    for (struct hone_block *block = user->handle->scratch; block; block = block->next)
        if (block->size >= size && (!best || block->size < best->size) && is_available(block, user))
            best = block;
    return best;
}

static hone_status take_block(const struct hone_scratch_user *user, size_t size, hone_value *slot)
{
    struct hone_block *best = best_fit(user, size);
    if (!best || best->queue != user->queue) {
        mark_other_queues(user);
        best = best_fit(user, size);
    }
    if (!best) {
        hone_status status = add_block(user, size);
        if (status != HONE_OK)
            return status;
        best = user->handle->scratch;
    }
    best->holder = user->level;
    *slot = (hone_value){0, best->memory};
    if (!user->wants_poison)
        return HONE_OK;
    const unsigned char poison = 0xff;
    cl_int code = clEnqueueFillBuffer(user->queue, best->memory, &poison, 1, 0, size, 0, NULL, NULL);
    return hone_opencl(user->handle, code, "poison scratch memory");
}

hone_status hone_take_scratch(const struct hone_scratch_user *user, const struct hone_node *list,
                              hone_value *slots)
{
    hone_status status = HONE_OK;
    HONE_EACH (item, list) {
        const struct hone_node *name = hone_item(item, 0);
        int64_t size = hone_evaluate(hone_item(item, 1), slots);
        if (size < 0 || (uint64_t)size > user->handle->device.largest_buffer)
            return hone_fail(user->handle, HONE_UNSUPPORTED,
                             "needs more scratch memory than a buffer can hold");
        if (status == HONE_OK)
            status = take_block(user, size > 0 ? (size_t)size : 1, &slots[name->integer]);
    }
    return status;
}

void hone_return_scratch(const struct hone_scratch_user *user, bool used, cl_event last)
{
    for (struct hone_block *block = user->handle->scratch; block; block = block->next) {
        if (block->holder != user->level)
            continue;
        block->holder = 0;
        if (!used)
            continue;
        record_use(block, user->queue, last);
        block->run = user->serial;
    }
}

void hone_free_scratch(hone_handle *handle)
{
    while (handle->scratch)
        free_block(&handle->scratch);
}
