/* Turns a packed table, as the generator writes it, into a plain one that has just the rows for one device.
 */
#ifndef HONE_PACKED_TABLE_H
#define HONE_PACKED_TABLE_H

#include "core/bundle.h"
#include "device/device.h"

struct hone_unpacked {
    hone_table table; /* its strings are the packed table's */
    hone_row *rows;
    struct hone_row_cost *costs; /* one for each row */
    const char **lines;          /* those of all its texts, each text ending with NULL */
    const hone_table **callees;
};

/* False if memory runs out. The caller releases `unpacked` either way. */
bool hone_unpack_table(const hone_packed_table *packed, const struct hone_device *device,
                       struct hone_unpacked *unpacked);
void hone_release_unpacked(struct hone_unpacked *unpacked);

#endif
