/* Scratch memory: a pool of device buffers that plans borrow. */
#ifndef HONE_SCRATCH_H
#define HONE_SCRATCH_H

#include "core/run_plan.h"

/* Puts a buffer in the slot of each (bytes NAME SIZE). Success or not, hone_return_scratch must follow. */
hone_status hone_take_scratch(struct hone_run *run, const struct hone_node *list, hone_value *slots);
void hone_return_scratch(struct hone_run *run);

void hone_free_scratch(hone_handle *handle);

#endif
