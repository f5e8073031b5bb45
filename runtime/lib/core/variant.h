/* A row's variant: whether it applies, and making it ready to run. */
#ifndef HONE_VARIANT_H
#define HONE_VARIANT_H

#include "core/loaded_table.h"

/* Whether the device and the problem have what the variant needs; HONE_UNSUPPORTED if not. Without a problem,
 * only what it needs of the device counts. */
hone_status hone_variant_applies(hone_handle *handle, struct hone_entry *entry,
                                 const struct hone_problem *problem);

/* The same, and then builds its program and kernels if that is still to do. */
hone_status hone_ready_variant(hone_handle *handle, struct hone_entry *entry,
                               const struct hone_problem *problem);

/* The first fallback whose work-groups the device and its driver allow, or else the last. It may be built. */
struct hone_entry *hone_fitting_fallback(hone_handle *handle, const struct hone_problem *problem);

/* Does nothing while another thread is using the variant. */
void hone_release_variant(hone_handle *handle, struct hone_entry *entry);
void hone_release_all_variants(hone_handle *handle);

#endif
