#include "core/loaded_table.h"
#include "base/os.h"
#include "core/bundle.h"
#include "core/problem.h"
#include "core/select.h"
#include "core/variant.h"

#include <stdlib.h>
#include <string.h>

static bool read_arguments(struct hone_loaded_table *loaded)
{
    static const char *const kinds[] = {"scalar", "array", "vector", "matrix"};
    int slot = HONE_FACTS + loaded->size_count;
    HONE_EACH (node, hone_field(loaded->description, "arguments")) {
        if (loaded->argument_count == HONE_MAX_ARGUMENTS)
            return false;
        struct hone_argument *argument = &loaded->arguments[loaded->argument_count++];
        while (argument->kind < HONE_IS_MATRIX && strcmp(node->text, kinds[argument->kind]) != 0)
            argument->kind++;
        argument->name = hone_text_at(node, 0);
        argument->written = strcmp(hone_text_at(node, 1), "in") != 0;
        argument->slot = slot;
        slot += argument->kind == HONE_IS_SCALAR ? 1 : HONE_BUFFER_SLOTS;
        if (!hone_read_element(hone_item(node, 2), &argument->element))
            return false;
    }
    /* The last two names are the indices that test data is made from. */
    return slot + 2 == hone_length(loaded->names);
}

static bool read_modes(struct hone_loaded_table *loaded, struct hone_node *modes)
{
    loaded->mode_count = 0;
    HONE_EACH (node, modes) {
        struct hone_mode *mode = &loaded->modes[loaded->mode_count++];
        *mode = (struct hone_mode){.loaded = loaded,
                                   .name = hone_text_at(node, 0),
                                   .shapes = hone_field(node, "shapes"),
                                   .legal = hone_field(node, "legal"),
                                   .empty = hone_item(hone_field(node, "empty"), 0),
                                   .degenerate = hone_item(hone_field(node, "degenerate"), 0),
                                   .data = hone_field(node, "data")};
        if (hone_length(mode->shapes) != loaded->argument_count)
            return false;
    }
    return hone_bind(modes, loaded->names, NULL);
}

static bool bind_routines(struct hone_loaded_table *loaded)
{
    loaded->routines = hone_field(loaded->description, "routines");
    HONE_EACH (routine, loaded->routines)
        if (!hone_bind(routine, hone_field(routine, "names"), NULL))
            return false;
    return true;
}

static hone_status read_interface(struct hone_loaded_table *loaded)
{
    if (loaded->table->format != HONE_TABLE_FORMAT)
        return HONE_BAD_TABLE;
    hone_status status = hone_parse_text(loaded->table->interface_text, &loaded->description);
    if (status != HONE_OK)
        return status;
    struct hone_node *modes = hone_field(loaded->description, "modes");
    loaded->names = hone_field(loaded->description, "names");
    loaded->size_count = (int)hone_length(hone_field(loaded->description, "sizes"));
    loaded->modes = calloc((size_t)hone_length(modes) + 1, sizeof *loaded->modes);
    if (!loaded->modes)
        return HONE_OUT_OF_MEMORY;
    bool valid = loaded->size_count <= HONE_MAX_SIZES && read_arguments(loaded) &&
                 read_modes(loaded, modes) && bind_routines(loaded);
    return valid ? HONE_OK : HONE_BAD_TABLE;
}

struct hone_mode *hone_find_mode(const struct hone_loaded_table *loaded, const char *name)
{
    for (int i = 0; i < loaded->mode_count; i++)
        if (strcmp(loaded->modes[i].name, name) == 0)
            return &loaded->modes[i];
    return NULL;
}

/* Puts the rows that concern this device in front, in their own order. */
static hone_status add_rows(hone_handle *handle, struct hone_loaded_table *loaded, const hone_table *table)
{
    for (size_t i = table->row_count; i-- > 0;) {
        const hone_row *row = &table->rows[i];
        enum hone_tier tier = hone_tier_of(&row->device, &handle->device.identity);
        struct hone_mode *mode = tier == HONE_NO_TIER ? NULL : hone_find_mode(loaded, row->modes);
        if (!mode)
            continue;
        struct hone_entry *entry = malloc(sizeof *entry);
        if (!entry)
            return hone_out_of_memory(handle);
        *entry =
            (struct hone_entry){row, mode, tier, .bundled = table != loaded->table, .next = mode->entries};
        int64_t sizes[HONE_MAX_SIZES];
        hone_read_sizes(loaded, row->sizes, sizes);
        for (int size = 0; size < loaded->size_count; size++)
            entry->place[size] = hone_coordinate(sizes[size]);
        mode->entries = entry;
    }
    return HONE_OK;
}

hone_status hone_adopt_bundle(hone_handle *handle, struct hone_loaded_table *loaded,
                              struct hone_bundle *bundle)
{
    bundle->next = loaded->bundles;
    loaded->bundles = bundle;
    return add_rows(handle, loaded, &bundle->table);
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

static void free_table(hone_handle *handle, struct hone_loaded_table *loaded)
{
    for (int i = 0; i < loaded->mode_count; i++) {
        for (struct hone_entry *entry = loaded->modes[i].entries, *next; entry; entry = next) {
            next = entry->next;
            hone_release_variant(handle, entry);
            free(entry);
        }
    }
    hone_free_bundles(loaded->bundles);
    hone_free_tree(loaded->description);
    free(loaded->modes);
    free(loaded);
}

static hone_status read_table(hone_handle *handle, struct hone_loaded_table *loaded)
{
    hone_status status = read_interface(loaded);
    if (status != HONE_OK)
        return hone_fail(handle, status, "%s", hone_status_text(status));
    status = add_rows(handle, loaded, loaded->table);
    if (status == HONE_OK && handle->reads_system_bundles)
        status = add_bundles(handle, loaded, HONE_SYSTEM_BUNDLES);
    return status == HONE_OK ? add_bundles(handle, loaded, handle->bundle_folder) : status;
}

hone_status hone_load_table(hone_handle *handle, const hone_table *table, struct hone_loaded_table **loaded)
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
    hone_status status = read_table(handle, fresh);
    if (status != HONE_OK) {
        free_table(handle, fresh);
        return status;
    }
    fresh->next = handle->loaded_tables;
    *loaded = handle->loaded_tables = fresh;
    return HONE_OK;
}

void hone_free_loaded_tables(hone_handle *handle)
{
    while (handle->loaded_tables) {
        struct hone_loaded_table *loaded = handle->loaded_tables;
        handle->loaded_tables = loaded->next;
        free_table(handle, loaded);
    }
}
