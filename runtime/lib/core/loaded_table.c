#include "core/loaded_table.h"
#include "base/os.h"
#include "core/bundle.h"
#include "core/problem.h"
#include "core/select.h"
#include "core/variant.h"

#include <stdlib.h>
#include <string.h>

static bool read_arguments(struct hone_family *family)
{
    static const char *const kinds[] = {"scalar", "array", "vector", "matrix"};
    int slot = HONE_FACTS + family->size_count;
    HONE_EACH (node, hone_field(family->description, "arguments")) {
        if (family->argument_count == HONE_MAX_ARGUMENTS)
            return false;
        struct hone_argument *argument = &family->arguments[family->argument_count++];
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
    return slot + 2 == hone_length(family->names);
}

static bool read_modes(struct hone_family *family, struct hone_node *modes)
{
    family->mode_count = 0;
    HONE_EACH (node, modes) {
        struct hone_mode *mode = &family->modes[family->mode_count++];
        *mode = (struct hone_mode){.family = family,
                                   .name = hone_text_at(node, 0),
                                   .shapes = hone_field(node, "shapes"),
                                   .legal = hone_field(node, "legal"),
                                   .empty = hone_item(hone_field(node, "empty"), 0),
                                   .degenerate = hone_item(hone_field(node, "degenerate"), 0),
                                   .data = hone_field(node, "data")};
        if (hone_length(mode->shapes) != family->argument_count)
            return false;
    }
    return hone_bind(modes, family->names, NULL);
}

static bool bind_routines(struct hone_family *family)
{
    family->routines = hone_field(family->description, "routines");
    HONE_EACH (routine, family->routines)
        if (!hone_bind(routine, hone_field(routine, "names"), NULL))
            return false;
    return true;
}

static hone_status read_interface(struct hone_family *family)
{
    if (family->table->format != HONE_TABLE_FORMAT)
        return HONE_BAD_TABLE;
    hone_status status = hone_parse_text(family->table->interface_text, &family->description);
    if (status != HONE_OK)
        return status;
    struct hone_node *modes = hone_field(family->description, "modes");
    family->names = hone_field(family->description, "names");
    family->size_count = (int)hone_length(hone_field(family->description, "sizes"));
    family->modes = calloc((size_t)hone_length(modes) + 1, sizeof *family->modes);
    if (!family->modes)
        return HONE_OUT_OF_MEMORY;
    bool valid = family->size_count <= HONE_MAX_SIZES && read_arguments(family) &&
                 read_modes(family, modes) && bind_routines(family);
    return valid ? HONE_OK : HONE_BAD_TABLE;
}

struct hone_mode *hone_find_mode(const struct hone_family *family, const char *name)
{
    for (int i = 0; i < family->mode_count; i++)
        if (strcmp(family->modes[i].name, name) == 0)
            return &family->modes[i];
    return NULL;
}

/* Puts the rows that concern this device in front, in their own order. */
static hone_status add_rows(hone_handle *handle, struct hone_family *family, const hone_table *table)
{
    for (size_t i = table->row_count; i-- > 0;) {
        const hone_row *row = &table->rows[i];
        enum hone_tier tier = hone_tier_of(&row->device, &handle->device.identity);
        struct hone_mode *mode = tier == HONE_NO_TIER ? NULL : hone_find_mode(family, row->modes);
        if (!mode)
            continue;
        struct hone_entry *entry = malloc(sizeof *entry);
        if (!entry)
            return hone_out_of_memory(handle);
        *entry =
            (struct hone_entry){row, mode, tier, .bundled = table != family->table, .next = mode->entries};
        int64_t sizes[HONE_MAX_SIZES];
        hone_read_sizes(family, row->sizes, sizes);
        for (int size = 0; size < family->size_count; size++)
            entry->place[size] = hone_coordinate(sizes[size]);
        mode->entries = entry;
    }
    return HONE_OK;
}

hone_status hone_adopt_bundle(hone_handle *handle, struct hone_family *family, struct hone_bundle *bundle)
{
    bundle->next = family->bundles;
    family->bundles = bundle;
    return add_rows(handle, family, &bundle->table);
}

/* A bundle that is damaged, or was made from another version of the spec, is passed over. */
static hone_status add_bundles(hone_handle *handle, struct hone_family *family, const char *folder)
{
    struct hone_listing listing = hone_list_bundles(folder, family->table);
    hone_status status = HONE_OK;
    for (size_t i = listing.count; status == HONE_OK && i-- > 0;) {
        struct hone_bundle *bundle = hone_load_bundle(listing.files[i].path);
        if (bundle && strcmp(bundle->table.hash, family->table->hash) == 0)
            status = hone_adopt_bundle(handle, family, bundle);
        else
            hone_free_bundles(bundle);
    }
    hone_free_listing(&listing);
    return status;
}

static void free_family(hone_handle *handle, struct hone_family *family)
{
    for (int i = 0; i < family->mode_count; i++) {
        for (struct hone_entry *entry = family->modes[i].entries, *next; entry; entry = next) {
            next = entry->next;
            hone_release_variant(handle, entry);
            free(entry);
        }
    }
    hone_free_bundles(family->bundles);
    hone_free_tree(family->description);
    free(family->modes);
    free(family);
}

static hone_status load_family(hone_handle *handle, struct hone_family *family)
{
    hone_status status = read_interface(family);
    if (status != HONE_OK)
        return hone_fail(handle, status, "%s", hone_status_text(status));
    status = add_rows(handle, family, family->table);
    if (status == HONE_OK && handle->reads_system_bundles)
        status = add_bundles(handle, family, HONE_SYSTEM_BUNDLES);
    return status == HONE_OK ? add_bundles(handle, family, handle->bundle_folder) : status;
}

hone_status hone_find_family(hone_handle *handle, const hone_table *table, struct hone_family **family)
{
    for (*family = handle->families; *family; *family = (*family)->next)
        if ((*family)->table == table)
            return HONE_OK;
    if (!table)
        return hone_blame(handle, HONE_INVALID_ARGUMENT, "table", "is NULL");
    struct hone_family *loaded = calloc(1, sizeof *loaded);
    if (!loaded)
        return hone_out_of_memory(handle);
    loaded->table = table;
    hone_status status = load_family(handle, loaded);
    if (status != HONE_OK) {
        free_family(handle, loaded);
        return status;
    }
    loaded->next = handle->families;
    *family = handle->families = loaded;
    return HONE_OK;
}

void hone_free_families(hone_handle *handle)
{
    while (handle->families) {
        struct hone_family *family = handle->families;
        handle->families = family->next;
        free_family(handle, family);
    }
}
