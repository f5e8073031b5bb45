/* Loads a table for a handle's device: its interface, the rows that concern the device, and the user's
 * bundles. */
#ifndef HONE_LOADED_TABLE_H
#define HONE_LOADED_TABLE_H

#include "core/interface.h"

/* Loads the table on first use. */
hone_status hone_load_table(hone_handle *handle, const hone_table *table, struct hone_loaded_table **loaded);

/* The same for a table that came as a bundle, with its interface, as a worker's do. */
hone_status hone_load_bundled_table(hone_handle *handle, const struct hone_bundle *bundle);

/* The variants of their rows must have been released. */
void hone_free_loaded_tables(hone_handle *handle);

/* Puts a bundle's rows ahead of the others. The table owns the bundle, whatever the outcome. */
hone_status hone_adopt_bundle(hone_handle *handle, struct hone_loaded_table *loaded,
                              struct hone_bundle *bundle);

#endif
