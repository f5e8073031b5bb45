/* What a call also does with HONE_CHECK=1 in the environment. It is for finding faults, and is slow. */
#ifndef HONE_CHECK_CALL_H
#define HONE_CHECK_CALL_H

#include "core/run_plan.h"

/* Refuses an output that shares memory with another argument. `names` is as for hone_check_arguments. */
hone_status hone_check_overlap(hone_handle *handle, const struct hone_problem *problem,
                               const struct hone_node *names);

/* If the call would run a variant for the first time, waits for its queue and events, and runs that variant
 * and the fallback on copies of its data. Gives HONE_WRONG_RESULT if they disagree. */
hone_status hone_check_new_variants(const struct hone_run *run, struct hone_problem *problem);

#endif
