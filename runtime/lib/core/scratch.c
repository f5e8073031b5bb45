/* A block is reused only where that adds no dependency between calls: making one call wait for another
 * could stall the program's queues, or deadlock them. An event costs a GPU's driver as much as a small kernel
 * does, so on an in-order queue a block gets one only when another queue wants it. */
#include "core/scratch.h"

#include <stdlib.h>

enum { MAX_BLOCKS = 32 };

struct hone_block {
    cl_mem memory;
    size_t size;
    int holder; /* how many plans held scratch once this was taken; 0 if it is not held */
    /* Its last use, if it has had one. */
    cl_command_queue queue; /* retained */
    cl_event event;         /* may be NULL for an in-order queue */
    uint64_t run;
    struct hone_block *next;
};

static bool is_available(const struct hone_block *block, const struct hone_run *run)
{
    cl_int state = CL_QUEUED;
    if (block->holder)
        return false;
    if (!block->queue || block->run == run->serial || (block->queue == run->queue && !run->out_of_order))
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
static void mark_other_queues(const struct hone_run *run)
{
    for (struct hone_block *block = run->handle->scratch; block; block = block->next)
        if (block->queue && block->queue != run->queue && !block->event &&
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
static void make_room(struct hone_run *run)
{
    int count = 0;
    for (struct hone_block **link = &run->handle->scratch; *link;) {
        bool stale = (*link)->run != run->serial && is_available(*link, run);
        if (stale || (!(*link)->holder && ++count >= MAX_BLOCKS))
            free_block(link);
        else
            link = &(*link)->next;
    }
}

static hone_status add_block(struct hone_run *run, size_t size)
{
    hone_handle *handle = run->handle;
    cl_int code;
    make_room(run);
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

static struct hone_block *best_fit(const struct hone_run *run, size_t size)
{
    struct hone_block *best = NULL;
    for (struct hone_block *block = run->handle->scratch; block; block = block->next)
        if (block->size >= size && (!best || block->size < best->size) && is_available(block, run))
            best = block;
    return best;
}

static hone_status take_block(struct hone_run *run, size_t size, hone_value *slot)
{
    struct hone_block *best = best_fit(run, size);
    if (!best || best->queue != run->queue) {
        mark_other_queues(run);
        best = best_fit(run, size);
    }
    if (!best) {
        hone_status status = add_block(run, size);
        if (status != HONE_OK)
            return status;
        best = run->handle->scratch;
    }
    best->holder = run->holding_scratch;
    *slot = (hone_value){0, best->memory};
    if (!run->inspected)
        return HONE_OK;
    const unsigned char poison = 0xff;
    cl_int code = clEnqueueFillBuffer(run->queue, best->memory, &poison, 1, 0, size, 0, NULL, NULL);
    return hone_opencl(run->handle, code, "poison scratch memory");
}

hone_status hone_take_scratch(struct hone_run *run, const struct hone_node *list, hone_value *slots)
{
    hone_status status = HONE_OK;
    if (!run->serial)
        run->serial = ++run->handle->runs;
    run->holding_scratch++;
    HONE_EACH (item, list) {
        const struct hone_node *name = hone_item(item, 0);
        int64_t size = hone_evaluate(hone_item(item, 1), slots);
        if (size < 0 || (uint64_t)size > run->handle->device.largest_buffer)
            return hone_fail(run->handle, HONE_UNSUPPORTED,
                             "needs more scratch memory than a buffer can hold");
        if (status == HONE_OK && name && name->kind == HONE_WORD)
            status = take_block(run, size > 0 ? (size_t)size : 1, &slots[name->integer]);
    }
    return status;
}

void hone_return_scratch(struct hone_run *run)
{
    for (struct hone_block *block = run->handle->scratch; block; block = block->next) {
        if (block->holder != run->holding_scratch)
            continue;
        block->holder = 0;
        if (run->launches == 0)
            continue;
        record_use(block, run->queue, run->last);
        block->run = run->serial;
    }
    run->holding_scratch--;
}

void hone_free_scratch(hone_handle *handle)
{
    while (handle->scratch)
        free_block(&handle->scratch);
}
