#include "core/loaded_table.h"
#include "base/os.h"
#include "core/bundle.h"
#include "core/select.h"

#include <stdlib.h>
#include <string.h>

/* Puts the rows that concern this device in front, in their own order. A bundled row whose cost cannot be
 * read is passed over. */
static hone_status add_rows(hone_handle *handle, struct hone_loaded_table *loaded, const hone_table *table,
                            const struct hone_row_cost *costs)
{
    hone_value slots[HONE_MAX_SLOTS] = {0};
    memcpy(slots, handle->device.facts, sizeof handle->device.facts);
    for (size_t i = table->row_count; i-- > 0;) {
        const hone_row *row = &table->rows[i];
        enum hone_tier tier = hone_tier_of(&row->device, &handle->device);
        struct hone_mode *mode = tier == HONE_NO_TIER ? NULL : hone_find_mode(loaded, row->modes);
        if (!mode || (handle->untuned && tier < HONE_SAME_TYPE))
            continue;
        struct hone_entry *entry = malloc(sizeof *entry);
        if (!entry)
            return hone_out_of_memory(handle);
        *entry =
            (struct hone_entry){row, mode, tier, .bundled = table != loaded->contents, .next = mode->entries};
        int64_t sizes[HONE_MAX_SIZES];
        hone_read_sizes(loaded, row->sizes, sizes);
        for (int size = 0; size < loaded->size_count; size++)
            slots[HONE_FACTS + size].integer = sizes[size];
        hone_coordinates(mode, slots, entry->place);
        entry->sizes_hash = hone_hash_sizes(loaded, slots);
        hone_status status = costs && costs[i].text ? hone_attach_cost(handle, entry, costs[i]) : HONE_OK;
        if (status == HONE_OK)
            mode->entries = entry;
        else
            free(entry);
        if (status == HONE_OUT_OF_MEMORY || (status != HONE_OK && table == loaded->contents))
            return status;
    }
    return HONE_OK;
}

hone_status hone_adopt_bundle(hone_handle *handle, struct hone_loaded_table *loaded,
                              struct hone_bundle *bundle)
{
    bundle->next = loaded->bundles;
    loaded->bundles = bundle;
    return add_rows(handle, loaded, &bundle->table, bundle->costs);
}

/* A bundle that is damaged, or was made from another version of the spec, is passed over. */
static hone_status add_bundles(hone_handle *handle, struct hone_loaded_table *loaded, const char *folder)
{
    struct hone_listing listing = hone_list_bundles(folder, loaded->table);
    hone_status status = HONE_OK;
    for (size_t i = listing.count; status == HONE_OK && i-- > 0;) {
        struct hone_bundle *bundle = hone_load_bundle(listing.files[i].path);
        if (bundle && hone_bundle_serves(bundle, loaded->table))
            status = hone_adopt_bundle(handle, loaded, bundle);
        else
            hone_free_bundles(bundle);
    }
    hone_free_listing(&listing);
    return status;
}

static void free_table(struct hone_loaded_table *loaded)
{
    for (int i = 0; i < loaded->mode_count; i++) {
        for (struct hone_entry *entry = loaded->modes[i].entries, *next; entry; entry = next) {
            next = entry->next;
            free(entry);
        }
        hone_free_costs(&loaded->modes[i]);
    }
    free(loaded->remembered);
    hone_free_bundles(loaded->bundles);
    hone_release_interface(loaded);
    hone_release_unpacked(&loaded->unpacked);
    free(loaded);
}

static hone_status find_contents(hone_handle *handle, struct hone_loaded_table *loaded)
{
    const hone_table *table = loaded->table;
    loaded->contents = table->format == HONE_TABLE_FORMAT ? table : &loaded->unpacked.table;
    if (table->format == HONE_TABLE_FORMAT)
        return HONE_OK;
    if (table->format != HONE_PACKED_TABLE_FORMAT)
        return hone_fail(handle, HONE_BAD_TABLE,
                         "the table has format %d, and this version of Hone reads %d at most", table->format,
                         HONE_PACKED_TABLE_FORMAT);
    const hone_packed_table *packed = (const hone_packed_table *)table;
    bool unpacked = hone_unpack_table(packed, &handle->device, &loaded->unpacked);
    return unpacked ? HONE_OK : hone_out_of_memory(handle);
}

static hone_status read_table(hone_handle *handle, struct hone_loaded_table *loaded,
                              const struct hone_row_cost *costs)
{
    hone_status status = find_contents(handle, loaded);
    if (status != HONE_OK)
        return status;
    status = hone_read_interface(handle, loaded);
    if (status == HONE_OK)
        status = add_rows(handle, loaded, loaded->contents, costs ? costs : loaded->unpacked.costs);
    if (status != HONE_OK)
        hone_prefix_error(handle, loaded->table);
    if (status == HONE_OK && handle->reads_system_bundles)
        status = add_bundles(handle, loaded, HONE_SYSTEM_BUNDLES);
    return status == HONE_OK ? add_bundles(handle, loaded, handle->bundle_folder) : status;
}

static hone_status load_with_costs(hone_handle *handle, const hone_table *table,
                                   const struct hone_row_cost *costs, struct hone_loaded_table **loaded)
{
    for (*loaded = handle->loaded_tables; *loaded; *loaded = (*loaded)->next)
        if ((*loaded)->table == table)
            return HONE_OK;
    if (!table)
        return hone_fail_argument(handle, HONE_INVALID_ARGUMENT, "table", "is NULL");
    struct hone_loaded_table *fresh = calloc(1, sizeof *fresh);
    if (!fresh)
        return hone_out_of_memory(handle);
    fresh->table = table;
    hone_status status = read_table(handle, fresh, costs);
    if (status != HONE_OK) {
        free_table(fresh);
        return status;
    }
    fresh->next = handle->loaded_tables;
    *loaded = handle->loaded_tables = fresh;
    return HONE_OK;
}

hone_status hone_load_table(hone_handle *handle, const hone_table *table, struct hone_loaded_table **loaded)
{
    return load_with_costs(handle, table, NULL, loaded);
}

hone_status hone_load_bundled_table(hone_handle *handle, const struct hone_bundle *bundle)
{
    struct hone_loaded_table *loaded;
    return load_with_costs(handle, &bundle->table, bundle->costs, &loaded);
}

void hone_free_loaded_tables(hone_handle *handle)
{
    while (handle->loaded_tables) {
        struct hone_loaded_table *loaded = handle->loaded_tables;
        handle->loaded_tables = loaded->next;
        free_table(loaded);
    }
}
