/* Scratch memory: a pool of device buffers that plans borrow. */
#ifndef HONE_SCRATCH_H
#define HONE_SCRATCH_H

#include "base/sexpr.h"
#include "core/handle.h"

enum { HONE_MAX_WAITS = 16 };

struct hone_wait_list {
    cl_uint count;
    const cl_event *events;
};

/* One plan, in one call of the library. */
struct hone_scratch_user {
    hone_handle *handle;
    cl_command_queue queue;
    bool out_of_order, wants_poison;
    uint64_t serial;             /* of the call */
    struct hone_wait_list given; /* by the program, for the call */
    /* Taking scratch memory may append events that the plan's first launch must also wait for. The places
     * before them are left for those that it waits for already. */
    cl_uint wait_count;
    cl_event waits[HONE_MAX_WAITS];
};

/* Puts memory in the slot of each (bytes NAME SIZE), (counters NAME SIZE) and (image NAME PIXELS WIDTH HEIGHT
 * DEPTH). Success or not, hone_return_scratch must follow. */
hone_status hone_take_scratch(struct hone_scratch_user *user, const struct hone_node *list,
                              hone_value *slots);

/* Follows a plan's steps, and takes their status. Where scratch memory is poisoned, it checks that the plan's
 * counters are zero again. It drops those of a plan that failed. */
hone_status hone_settle_counters(const struct hone_scratch_user *user, hone_status status);

/* `used` says whether the plan has enqueued anything, and `last` is its latest event if it has one. */
void hone_return_scratch(const struct hone_scratch_user *user, bool used, cl_event last);

/* Lets the pool follow a chain of calls on an out-of-order queue, including those that use no scratch memory.
 */
void hone_note_call_end(hone_handle *handle, uint64_t serial, struct hone_wait_list given, cl_event last);

void hone_free_scratch(hone_handle *handle);

#endif
