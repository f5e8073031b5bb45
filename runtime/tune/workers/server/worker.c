/* Releases what a worker holds from one request to the next. */
#include "worker.h"

#include "core/program.h"
#include "core/variant.h"

#include <string.h>

void release_batch(hone_handle *handle, struct batch *batch)
{
    for (int i = 0; i < batch->count; i++)
        hone_release_variant(handle, &batch->entries[i]);
    hone_free_bundles(batch->bundle);
    *batch = (struct batch){0};
}

void close_trial(struct worker *worker, int64_t slot)
{
    hone_close_trial(&worker->trials[slot]);
    hone_free_tree(worker->trial_requests[slot]);
    worker->trial_requests[slot] = NULL;
}

static void close_trials(struct worker *worker)
{
    release_batch(worker->handle, &worker->batch);
    for (int slot = 0; slot < MAX_TRIALS; slot++)
        close_trial(worker, slot);
}

void close_handle(struct worker *worker)
{
    close_trials(worker);
    while (worker->kept_count > 0)
        hone_drop_program(worker->handle, worker->kept[--worker->kept_count]);
    hone_close(worker->handle);
    hone_free_bundles(worker->tables);
    worker->handle = NULL;
    worker->tables = NULL;
    worker->table_count = 0;
    memset(worker->callees, 0, sizeof worker->callees);
}
