/* Scratch memory: a pool of device buffers that plans borrow. */
#ifndef HONE_SCRATCH_H
#define HONE_SCRATCH_H

#include "base/sexpr.h"
#include "core/handle.h"

/* One plan, in one call of the library. */
struct hone_scratch_user {
    hone_handle *handle;
    cl_command_queue queue;
    bool out_of_order, wants_poison;
    uint64_t serial; /* of the call */
    int level;       /* 1 for the call's own plan, 2 for a plan that it calls, and so on */
};

/* Puts a buffer in the slot of each (bytes NAME SIZE). Success or not, hone_return_scratch must follow. */
hone_status hone_take_scratch(const struct hone_scratch_user *user, const struct hone_node *list,
                              hone_value *slots);

/* `used` says whether the call has enqueued anything, and `last` is its latest event if it has one. */
void hone_return_scratch(const struct hone_scratch_user *user, bool used, cl_event last);

void hone_free_scratch(hone_handle *handle);

#endif
