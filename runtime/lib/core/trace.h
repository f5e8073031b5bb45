/* With HONE_TRACE=FILE in the environment, each call is appended to FILE, for `hone tune --workload` and
 * hone_prepare_trace. */
#ifndef HONE_TRACE_H
#define HONE_TRACE_H

#include "core/loaded_table.h"

/* A trace that cannot be written is no reason to fail a call, so neither of these can fail. */
#define HONE_TRACE_HEADING "# hone trace "
enum { HONE_TRACE_FORMAT = 2 };

void hone_start_trace(hone_handle *handle);
void hone_trace(const hone_handle *handle, const struct hone_problem *problem);

#endif
