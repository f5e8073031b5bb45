/* A block is reused where the new call comes after its last use anyway. Making a call wait for another could
 * deadlock the program, if the other waits for an event that the program sets later. So a call is made to
 * wait only when many blocks are busy, and only for a call that waits for nothing more than it does itself.
 *
 * An event costs a GPU's driver as much as a small kernel does, so on an in-order queue a block gets one only
 * when another queue wants it. */
#include "core/scratch.h"
#include "core/image.h"

#include <stdlib.h>

/* "Many blocks" are this many that would fit, or this share of the device's memory. */
enum { MANY_BLOCKS = 8, SHARE_OF_MEMORY = 16 };
enum { MAX_BLOCKS = 32 };

/* A buffer of at least this size, or exactly this image. */
struct wanted_block {
    size_t size;
    struct hone_image image;
    bool is_counters;
};

struct hone_block {
    cl_mem memory;
    size_t size;
    const struct hone_scratch_user *holder; /* the plan under way that holds it, if one does */
    struct hone_image image;                /* its `pixels` may be gone */
    bool is_counters;                       /* then it holds zeros between plans */
    /* Its last use, if it has had one. */
    cl_command_queue queue; /* retained */
    cl_event event;         /* may be NULL for an in-order queue */
    uint64_t run;
    /* What else is known of that use, on an out-of-order queue. The events are retained. */
    cl_event successor;             /* of the latest call that is known to end after it */
    cl_event waits[HONE_MAX_WAITS]; /* its call's wait list */
    cl_uint wait_count;
    bool waits_are_known;
    struct hone_block *next;
};

static bool block_fits(const struct hone_block *block, const struct wanted_block *wanted)
{
    return block->size >= wanted->size && block->is_counters == wanted->is_counters &&
           hone_images_are_alike(&block->image, &wanted->image);
}

static bool is_listed(cl_event event, struct hone_wait_list waits)
{
    for (cl_uint i = 0; i < waits.count; i++)
        if (waits.events[i] == event)
            return true;
    return false;
}

static bool has_ended(cl_event event)
{
    cl_int state = CL_QUEUED;
    clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL);
    return state <= CL_COMPLETE;
}

static bool is_waited_for(const struct hone_block *block, struct hone_wait_list waits)
{
    return is_listed(block->event, waits) || is_listed(block->successor, waits);
}

static bool is_available(const struct hone_block *block, const struct hone_scratch_user *user)
{
    if (block->holder)
        return false;
    if (!block->queue || block->run == user->serial || (block->queue == user->queue && !user->out_of_order))
        return true;
    return is_waited_for(block, user->given) || (block->event && has_ended(block->event));
}

/* Whether nothing can hold up the block's last use that does not hold up this call too. A barrier in their
 * queue holds up both, and whatever that use was itself made to wait for has passed this test. */
static bool is_safe_to_wait_for(const struct hone_block *block, const struct hone_scratch_user *user)
{
    for (cl_uint i = 0; i < block->wait_count; i++)
        if (!is_listed(block->waits[i], user->given) && !has_ended(block->waits[i]))
            return false;
    return block->waits_are_known;
}

static void replace_event(cl_event *held, cl_event event)
{
    if (event)
        clRetainEvent(event);
    if (*held)
        clReleaseEvent(*held);
    *held = event;
}

static void forget_use(struct hone_block *block)
{
    replace_event(&block->event, NULL);
    replace_event(&block->successor, NULL);
    while (block->wait_count > 0)
        replace_event(&block->waits[--block->wait_count], NULL);
}

static void record_use(struct hone_block *block, const struct hone_scratch_user *user, cl_event last)
{
    forget_use(block);
    replace_event(&block->event, last);
    if (user->queue != block->queue) {
        clRetainCommandQueue(user->queue);
        if (block->queue)
            clReleaseCommandQueue(block->queue);
    }
    block->queue = user->queue;
    block->run = user->serial;
    block->waits_are_known = user->out_of_order && user->given.count <= HONE_MAX_WAITS;
    for (; block->waits_are_known && block->wait_count < user->given.count; block->wait_count++)
        replace_event(&block->waits[block->wait_count], user->given.events[block->wait_count]);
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
    forget_use(block);
    if (block->queue)
        clReleaseCommandQueue(block->queue);
    clReleaseMemObject(block->memory);
    free(block);
}

/* Before the pool grows, it drops the blocks that proved too small, and the oldest. */
static void make_room(const struct hone_scratch_user *user, const struct wanted_block *wanted)
{
    int count = 0;
    for (struct hone_block **link = &user->handle->scratch; *link;) {
        bool stale = (*link)->is_counters == wanted->is_counters && (*link)->run != user->serial &&
                     is_available(*link, user);
        if (stale || (!(*link)->holder && ++count >= MAX_BLOCKS))
            free_block(link);
        else
            link = &(*link)->next;
    }
}

/* The zeros come from the host, so that no launch has to wait for a command that writes them. */
static hone_status create_counters(hone_handle *handle, size_t size, cl_mem *made)
{
    void *zeros = calloc(size, 1);
    if (!zeros)
        return hone_out_of_memory(handle);
    cl_int code;
    *made = clCreateBuffer(handle->context, CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR, size, zeros, &code);
    free(zeros);
    return hone_opencl(handle, code, "allocate counters");
}

static hone_status add_block(const struct hone_scratch_user *user, const struct wanted_block *wanted)
{
    hone_handle *handle = user->handle;
    make_room(user, wanted);
    struct hone_block *block = calloc(1, sizeof *block);
    if (!block)
        return hone_out_of_memory(handle);
    hone_status status = wanted->is_counters ? create_counters(handle, wanted->size, &block->memory)
                                             : hone_create_memory(handle, &wanted->image, wanted->size,
                                                                  "allocate scratch memory", &block->memory);
    if (status != HONE_OK) {
        free(block);
        return status;
    }
    block->size = wanted->size;
    block->image = wanted->image;
    block->is_counters = wanted->is_counters;
    block->next = handle->scratch;
    handle->scratch = block;
    return HONE_OK;
}

static struct hone_block *best_fit(const struct hone_scratch_user *user, const struct wanted_block *wanted)
{
    struct hone_block *best = NULL;
    for (struct hone_block *block = user->handle->scratch; block; block = block->next)
        if (block_fits(block, wanted) && (!best || block->size < best->size) && is_available(block, user))
            best = block;
    return best;
}

/* If many blocks of this queue are busy, adds the one that was used longest ago to what the plan waits for.
 */
static struct hone_block *wait_for_block(struct hone_scratch_user *user, const struct wanted_block *wanted)
{
    struct hone_block *oldest = NULL;
    cl_ulong busy = 0, bytes = 0;
    for (struct hone_block *block = user->handle->scratch; block; block = block->next) {
        if (block->holder || block->queue != user->queue || !block_fits(block, wanted))
            continue;
        busy++;
        bytes += block->size;
        if ((!oldest || block->run < oldest->run) && is_safe_to_wait_for(block, user))
            oldest = block;
    }
    bool are_many = busy >= MANY_BLOCKS || bytes >= user->handle->device.memory_bytes / SHARE_OF_MEMORY;
    if (!oldest || !are_many || user->wait_count >= HONE_MAX_WAITS)
        return NULL;
    user->waits[user->wait_count++] = oldest->event;
    return oldest;
}

static hone_status take_block(struct hone_scratch_user *user, const struct wanted_block *wanted,
                              hone_value *slot)
{
    struct hone_block *best = best_fit(user, wanted);
    if (!best || best->queue != user->queue) {
        mark_other_queues(user);
        best = best_fit(user, wanted);
    }
    if (!best)
        best = wait_for_block(user, wanted);
    if (!best) {
        hone_status status = add_block(user, wanted);
        if (status != HONE_OK)
            return status;
        best = user->handle->scratch;
    }
    best->holder = user;
    *slot = (hone_value){0, best->memory};
    if (!user->wants_poison || wanted->is_counters)
        return HONE_OK;
    cl_int code = hone_poison_memory(user->queue, &wanted->image, best->memory, wanted->size);
    return hone_opencl(user->handle, code, "poison scratch memory");
}

static hone_status read_wanted(hone_handle *handle, const struct hone_node *item, const hone_value *slots,
                               struct wanted_block *wanted)
{
    *wanted = (struct wanted_block){.is_counters = item->head == HONE_COUNTERS};
    if (item->head == HONE_IMAGE) {
        hone_status status = hone_read_sized_pixels(handle, hone_item(item, 1), slots, &wanted->image);
        wanted->size = hone_image_bytes(&wanted->image);
        return status;
    }
    int64_t size = hone_evaluate(hone_item(item, 1), slots);
    if (size < 0 || (uint64_t)size > handle->device.largest_buffer)
        return hone_fail(handle, HONE_UNSUPPORTED, "needs more scratch memory than a buffer can hold");
    wanted->size = (size_t)size;
    return HONE_OK;
}

hone_status hone_take_scratch(struct hone_scratch_user *user, const struct hone_node *list, hone_value *slots)
{
    hone_status status = HONE_OK;
    struct wanted_block wanted;
    HONE_EACH (item, list) {
        hone_value *slot = &slots[item->first->integer];
        *slot = (hone_value){0, NULL}; /* for empty space, as each buffer adds to the time of a launch */
        if (status == HONE_OK && (status = read_wanted(user->handle, item, slots, &wanted)) == HONE_OK &&
            wanted.size > 0)
            status = take_block(user, &wanted, slot);
    }
    return status;
}

static hone_status check_zeros(const struct hone_scratch_user *user, const struct hone_block *block)
{
    unsigned char *bytes = calloc(block->size, 1);
    if (!bytes)
        return hone_out_of_memory(user->handle);
    cl_int code = hone_read_memory(user->queue, &block->image, block->memory, bytes, block->size);
    size_t zeros = 0;
    while (code == CL_SUCCESS && zeros < block->size && bytes[zeros] == 0)
        zeros++;
    free(bytes);
    if (code == CL_SUCCESS && zeros < block->size)
        return hone_fail(user->handle, HONE_WRONG_RESULT, "did not set counter %zu back to zero",
                         zeros / sizeof(cl_uint));
    return hone_opencl(user->handle, code, "read counters");
}

hone_status hone_settle_counters(const struct hone_scratch_user *user, hone_status status)
{
    for (struct hone_block *block = user->handle->scratch; user->wants_poison && block; block = block->next)
        if (status == HONE_OK && block->holder == user && block->is_counters)
            status = check_zeros(user, block);
    for (struct hone_block **link = &user->handle->scratch; status != HONE_OK && *link;) {
        if ((*link)->holder == user && (*link)->is_counters)
            free_block(link);
        else
            link = &(*link)->next;
    }
    return status;
}

void hone_return_scratch(const struct hone_scratch_user *user, bool used, cl_event last)
{
    for (struct hone_block *block = user->handle->scratch; block; block = block->next) {
        if (block->holder != user)
            continue;
        block->holder = NULL;
        if (used)
            record_use(block, user, last);
    }
}

void hone_note_call_end(hone_handle *handle, uint64_t serial, struct hone_wait_list given, cl_event last)
{
    for (struct hone_block *block = handle->scratch; block; block = block->next)
        if (block->event && (block->run == serial || is_waited_for(block, given)))
            replace_event(&block->successor, last);
}

void hone_free_scratch(hone_handle *handle)
{
    while (handle->scratch)
        free_block(&handle->scratch);
}
