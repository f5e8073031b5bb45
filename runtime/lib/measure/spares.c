#include "measure/spares.h"

#include <stdlib.h>

enum { MAX_SETS = 256 };

static const char ALLOCATING[] = "allocate test data";

static size_t inner_size(const struct hone_test_buffer *buffer)
{
    return buffer->size - 2 * buffer->guard;
}

/* Where calls may find their data in the cache, the sets share the buffers that need no restoring. */
static bool is_copied(const struct hone_trial *trial, const struct hone_test_buffer *buffer)
{
    return buffer->argument && (trial->spares.cold || buffer->is_updated);
}

/* How many sets fit in so many bytes, and in a sixteenth of the device's memory. */
static size_t sets_in(const struct hone_trial *trial, double bytes)
{
    double share = (double)trial->handle->device.memory_bytes / 16, each = 1;
    for (int i = 0; i < HONE_MAX_ARGUMENTS; i++)
        each += is_copied(trial, &trial->buffers[i]) ? (double)trial->buffers[i].size : 0;
    double count = 1 + (bytes < share ? bytes : share) / each;
    return count < MAX_SETS ? (size_t)count : MAX_SETS;
}

/* A copy is followed by room for a guard zone, as a kernel that reads a little too far has been harmless. */
static hone_status copy_buffer(struct hone_trial *trial, int argument, cl_mem *copy)
{
    const struct hone_test_buffer *buffer = &trial->buffers[argument];
    cl_mem source = buffer->is_updated ? trial->spares.originals[argument] : buffer->memory;
    hone_status status =
        hone_create_memory(trial->handle, &buffer->image, buffer->size - buffer->guard, ALLOCATING, copy);
    if (status != HONE_OK)
        return status;
    cl_int code = hone_copy_memory(trial->queue, &buffer->image, source, *copy, inner_size(buffer));
    return hone_opencl(trial->handle, code, ALLOCATING);
}

static hone_status keep_original(struct hone_trial *trial, int argument)
{
    const struct hone_test_buffer *buffer = &trial->buffers[argument];
    cl_mem *original = &trial->spares.originals[argument];
    hone_status status =
        hone_create_memory(trial->handle, &buffer->image, inner_size(buffer), ALLOCATING, original);
    if (status != HONE_OK)
        return status;
    cl_int code = hone_write_memory(trial->queue, &buffer->image, buffer->initial + buffer->guard, *original,
                                    inner_size(buffer));
    return hone_opencl(trial->handle, code, ALLOCATING);
}

/* The first set is the trial's own buffers, and so is empty. */
static hone_status add_sets(struct hone_trial *trial, size_t count)
{
    struct hone_spares *spares = &trial->spares;
    if (!spares->sets && !(spares->sets = calloc(MAX_SETS, sizeof *spares->sets)))
        return hone_out_of_memory(trial->handle);
    hone_status status = HONE_OK;
    for (int i = 0; status == HONE_OK && i < HONE_MAX_ARGUMENTS; i++)
        if (trial->buffers[i].is_updated && !spares->originals[i])
            status = keep_original(trial, i);
    for (; status == HONE_OK && spares->count < count; spares->count++)
        for (int i = 0; status == HONE_OK && spares->count > 0 && i < HONE_MAX_ARGUMENTS; i++)
            if (is_copied(trial, &trial->buffers[i]))
                status = copy_buffer(trial, i, &spares->sets[spares->count][i]);
    return status == HONE_OK ? hone_opencl(trial->handle, clFinish(trial->queue), ALLOCATING) : status;
}

hone_status hone_add_cache_spares(struct hone_trial *trial)
{
    /* GPUs report their first-level caches, which are far smaller than the last. */
    double cache = (double)trial->handle->device.cache_bytes;
    trial->spares.cold = true;
    return add_sets(trial, sets_in(trial, 4 * (cache < 0x1p25 ? 0x1p25 : cache > 0x1p27 ? 0x1p27 : cache)));
}

hone_status hone_reserve_spares(struct hone_trial *trial, int *calls, double most_bytes)
{
    bool updates = false;
    for (int i = 0; i < HONE_MAX_ARGUMENTS; i++)
        updates |= trial->buffers[i].is_updated;
    size_t most = updates ? sets_in(trial, most_bytes) : MAX_SETS;
    if ((size_t)*calls > most)
        *calls = (int)most;
    size_t wanted = updates ? (size_t)*calls : 1;
    if (!trial->spares.cold)
        trial->spares.turn = 0;
    return wanted > trial->spares.count ? add_sets(trial, wanted) : HONE_OK;
}

static cl_mem memory_in(const struct hone_trial *trial, size_t set, int argument)
{
    cl_mem spare = trial->spares.sets[set][argument];
    return spare ? spare : trial->buffers[argument].memory;
}

void hone_take_spare(struct hone_trial *trial, struct hone_problem *problem)
{
    for (int i = 0; i < HONE_MAX_ARGUMENTS; i++)
        if (trial->buffers[i].argument)
            problem->slots[trial->buffers[i].argument->slot].pointer =
                memory_in(trial, trial->spares.turn, i);
    trial->spares.turn = (trial->spares.turn + 1) % trial->spares.count;
}

static cl_int restore_set(struct hone_trial *trial, size_t set)
{
    cl_int code = CL_SUCCESS;
    for (int i = 0; code == CL_SUCCESS && i < HONE_MAX_ARGUMENTS; i++)
        if (trial->buffers[i].is_updated)
            code = hone_copy_memory(trial->queue, &trial->buffers[i].image, trial->spares.originals[i],
                                    memory_in(trial, set, i), inner_size(&trial->buffers[i]));
    return code;
}

/* A set is restored after its turn and not before, so that this does not bring it into the cache. */
hone_status hone_restore_spares(struct hone_trial *trial, int calls)
{
    struct hone_spares *spares = &trial->spares;
    cl_int code = spares->first_is_spoiled ? restore_set(trial, 0) : CL_SUCCESS;
    spares->first_is_spoiled = false;
    for (size_t ago = (size_t)calls < spares->count ? (size_t)calls : spares->count;
         code == CL_SUCCESS && ago > 0; ago--)
        code = restore_set(trial, (spares->turn + spares->count - ago) % spares->count);
    return hone_opencl(trial->handle, code == CL_SUCCESS ? clFinish(trial->queue) : code,
                       "restore test data");
}
