/* Arrays that a call passes in host memory, such as a scalar or an offset for each batch. Kernels get copies.
 */
#ifndef HONE_HOST_ARRAYS_H
#define HONE_HOST_ARRAYS_H

#include "core/interface.h"

/* Puts a buffer in the slot of each host array of a problem whose arguments have been checked. */
hone_status hone_upload_host_arrays(hone_handle *handle, struct hone_problem *problem);

/* Ends a call's use of its copies, even if not all of them could be made. */
void hone_return_uploads(hone_handle *handle, const struct hone_problem *problem);

void hone_free_uploads(hone_handle *handle);

#endif
