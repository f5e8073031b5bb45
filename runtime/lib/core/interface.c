#include "core/interface.h"
#include "core/grammar.h"

#include <stdlib.h>
#include <string.h>

/* The names of the slots: this library's facts of the device, and then the table's other names. A table may
 * have been made when there were fewer facts or more, and finds each by its name. */
static hone_status list_names(hone_handle *handle, struct hone_loaded_table *loaded)
{
    static const char device[] = "device.";
    struct hone_string text = {0};
    const struct hone_node *own = hone_field(loaded->description, "names");
    hone_print(&text, "(names");
    for (int fact = 0; fact < HONE_FACTS; fact++)
        hone_print(&text, " %s%s", device, hone_fact_name(fact));
    HONE_EACH (name, own)
        if (strncmp(name->text, device, strlen(device)) != 0)
            hone_print(&text, " %s", name->text);
    hone_print(&text, ")");
    bool listed = hone_finish(&text) && hone_parse(text.bytes, text.size, &loaded->names) == HONE_OK;
    free(text.bytes);
    return listed ? HONE_OK : hone_out_of_memory(handle);
}

/* (KIND NAME "access" (element ...) PIXELS or TRAIT...), where the grammar has checked the kind */
static hone_status read_argument(hone_handle *handle, const struct hone_node *node,
                                 struct hone_argument *argument)
{
    static const char *const kinds[] = {"scalar", "array", "vector", "matrix"};
    const char *access = hone_text_at(node, 1);
    while (argument->kind < HONE_IS_MATRIX && strcmp(node->text, kinds[argument->kind]) != 0)
        argument->kind++;
    argument->name = hone_text_at(node, 0);
    argument->is_tensor = hone_field(node, "tensor");
    argument->in_place = hone_text_at(hone_field(node, "in_place"), 0);
    argument->read = strcmp(access, "out") != 0;
    argument->written = hone_lists_word("out inout", access, strlen(access));
    argument->on_host = hone_lists_word("host offsets", access, strlen(access));
    if (!hone_lists_word("in out inout host offsets", access, strlen(access)))
        return hone_fail(handle, HONE_BAD_TABLE,
                         "has the access '%s', which this version of Hone does not know", access);
    if (!hone_read_element(hone_item(node, 2), &argument->element))
        return hone_fail(handle, HONE_BAD_TABLE,
                         "has '%s' elements in %s, of a kind that this version of Hone does not know",
                         hone_text_at(hone_item(node, 2), 0), argument->name);
    if (strcmp(node->text, "image") != 0)
        return HONE_OK;
    hone_status status = hone_read_pixels(handle, hone_item(node, 3), &argument->image);
    if (argument->image.type == CL_MEM_OBJECT_IMAGE1D || argument->image.type == CL_MEM_OBJECT_IMAGE1D_BUFFER)
        argument->kind = HONE_IS_ARRAY;
    const struct hone_node *pixels = argument->image.pixels;
    if (status == HONE_OK &&
        (int64_t)argument->element.bytes != hone_integer_at(pixels, 2) * hone_integer_at(pixels, 3))
        return hone_fail(handle, HONE_BAD_TABLE, "has the image %s, which is malformed", argument->name);
    return status;
}

/* The table of offsets for the buffer A is called A_offsets. */
static bool link_offsets(struct hone_loaded_table *loaded, struct hone_argument *offsets)
{
    for (struct hone_argument *buffer = loaded->arguments;
         buffer < loaded->arguments + loaded->argument_count; buffer++) {
        size_t length = strlen(buffer->name);
        if (strncmp(offsets->name, buffer->name, length) == 0 &&
            strcmp(offsets->name + length, "_offsets") == 0 && buffer->kind >= HONE_IS_VECTOR) {
            buffer->offsets = offsets;
            offsets->places = buffer;
        }
    }
    return offsets->places;
}

static hone_status read_arguments(hone_handle *handle, struct hone_loaded_table *loaded)
{
    const struct hone_node *list = hone_field(loaded->description, "arguments");
    int64_t sizes = hone_length(hone_field(loaded->description, "sizes"));
    if (sizes > HONE_MAX_SIZES || hone_length(list) > HONE_MAX_ARGUMENTS)
        return hone_fail(handle, HONE_BAD_TABLE, "has more than %d sizes or %d other arguments",
                         HONE_MAX_SIZES, HONE_MAX_ARGUMENTS);
    loaded->size_count = (int)sizes;
    int slot = HONE_FACTS + loaded->size_count;
    HONE_EACH (node, list) {
        struct hone_argument *argument = &loaded->arguments[loaded->argument_count++];
        hone_status status = read_argument(handle, node, argument);
        if (status != HONE_OK)
            return status;
        argument->slot = slot;
        slot += argument->kind == HONE_IS_SCALAR ? 1 : HONE_BUFFER_SLOTS + argument->is_tensor;
    }
    struct hone_argument *next = loaded->arguments;
    HONE_EACH (node, list) {
        struct hone_argument *argument = next++;
        bool is_offsets = strcmp(hone_text_at(node, 1), "offsets") == 0;
        if (argument->on_host &&
            (argument->kind != HONE_IS_ARRAY || (is_offsets && !link_offsets(loaded, argument))))
            return hone_fail(handle, HONE_BAD_TABLE, "has the host array %s, which is malformed",
                             argument->name);
    }
    /* The last two names are the indices that test data is made from. */
    if (slot + 2 != hone_length(loaded->names))
        return hone_fail(handle, HONE_BAD_TABLE, "has names that do not match its arguments");
    return HONE_OK;
}

static hone_status read_integers(hone_handle *handle, struct hone_loaded_table *loaded)
{
    struct hone_node *integers = hone_field(loaded->description, "integers");
    hone_status status = hone_bind_names(handle, integers, loaded->names, NULL);
    for (const struct hone_node *values = hone_item(integers, 0); values && status == HONE_OK;
         values = values->next) {
        int64_t size = values->first->integer - HONE_FACTS;
        if (size < 0 || size >= loaded->size_count)
            return hone_fail(handle, HONE_BAD_TABLE, "has an integer that is not among its sizes");
        loaded->integers[size] = values;
    }
    return status;
}

static hone_status read_modes(hone_handle *handle, struct hone_loaded_table *loaded)
{
    struct hone_node *modes = hone_field(loaded->description, "modes");
    if (!(loaded->modes = calloc((size_t)hone_length(modes) + 1, sizeof *loaded->modes)))
        return hone_out_of_memory(handle);
    HONE_EACH (node, modes) {
        struct hone_mode *mode = &loaded->modes[loaded->mode_count++];
        *mode = (struct hone_mode){.loaded = loaded,
                                   .name = hone_text_at(node, 0),
                                   .shapes = hone_field(node, "shapes"),
                                   .legal = hone_field(node, "legal"),
                                   .empty = hone_item(hone_field(node, "empty"), 0),
                                   .degenerate = hone_item(hone_field(node, "degenerate"), 0),
                                   .coordinates = hone_field(node, "coordinates"),
                                   .tolerance = hone_integer_at(hone_field(node, "tolerance"), 0),
                                   .data = hone_field(node, "data")};
        if (hone_length(mode->shapes) != loaded->argument_count)
            return hone_fail(handle, HONE_BAD_TABLE, "has shapes that do not match its arguments");
        if (hone_length(mode->coordinates) > HONE_MAX_SIZES)
            return hone_fail(handle, HONE_BAD_TABLE, "has more than %d coordinates", HONE_MAX_SIZES);
    }
    return hone_bind_names(handle, modes, loaded->names, NULL);
}

hone_status hone_read_interface(hone_handle *handle, struct hone_loaded_table *loaded)
{
    hone_status status =
        hone_read_interface_text(handle, loaded->contents->interface_text, &loaded->description);
    if (status == HONE_OK)
        status = list_names(handle, loaded);
    if (status == HONE_OK)
        status = read_arguments(handle, loaded);
    if (status == HONE_OK)
        status = read_integers(handle, loaded);
    if (status == HONE_OK)
        status = read_modes(handle, loaded);
    loaded->least = hone_field(loaded->description, "least");
    loaded->routines = hone_field(loaded->description, "routines");
    HONE_EACH (routine, loaded->routines)
        if (status == HONE_OK)
            status = hone_bind_names(handle, routine, hone_field(routine, "names"), NULL);
    return status;
}

void hone_release_interface(struct hone_loaded_table *loaded)
{
    for (int i = 0; i < loaded->argument_count; i++)
        hone_release_element(&loaded->arguments[i].element);
    hone_free_tree(loaded->description);
    hone_free_tree(loaded->names);
    free(loaded->modes);
}

struct hone_mode *hone_find_mode(const struct hone_loaded_table *loaded, const char *name)
{
    for (int i = 0; i < loaded->mode_count; i++)
        if (strcmp(loaded->modes[i].name, name) == 0)
            return &loaded->modes[i];
    return NULL;
}

static double at_least_1(int64_t value)
{
    return (double)(value > 1 ? value : 1);
}

int hone_coordinates(const struct hone_mode *mode, const hone_value *slots, double *place)
{
    int count = 0;
    HONE_EACH (coordinate, mode->coordinates)
        place[count++] = at_least_1(hone_evaluate(coordinate, slots));
    for (int i = 0; !mode->coordinates && i < mode->loaded->size_count; i++)
        if (!mode->loaded->integers[i])
            place[count++] = at_least_1(slots[HONE_FACTS + i].integer);
    return count;
}

int hone_size_set_by(const struct hone_loaded_table *loaded, struct hone_setting setting)
{
    size_t digits = strspn(setting.value, "0123456789");
    if (digits == 0 || digits > 15 || digits != setting.value_length)
        return -1;
    for (int i = 0; i < loaded->size_count; i++) {
        const char *name = hone_text_at(loaded->names, HONE_FACTS + i);
        if (hone_setting_is_named(setting, name, strlen(name)))
            return i;
    }
    return -1;
}

void hone_read_sizes(const struct hone_loaded_table *loaded, const char *text, int64_t *sizes)
{
    const struct hone_node *defaults = hone_field(loaded->description, "sizes");
    for (int i = 0; i < loaded->size_count; i++)
        sizes[i] = hone_integer_at(defaults, i);
    for (struct hone_setting setting; hone_next_setting(&text, &setting);) {
        int size = hone_size_set_by(loaded, setting);
        if (size >= 0)
            sizes[size] = strtoll(setting.value, NULL, 10);
    }
}
