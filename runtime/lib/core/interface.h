/* A spec as the library sees it: its sizes, arguments and modes, read from the interface in its table. */
#ifndef HONE_INTERFACE_H
#define HONE_INTERFACE_H

#include "base/element.h"
#include "base/settings.h"
#include "core/image.h"
#include "core/packed_table.h"
#include "device/tier.h"

/* A spec's integers count as sizes here. */
enum {
    HONE_MAX_SIZES = 16,
    HONE_MAX_ARGUMENTS = 20,
    HONE_MAX_SLOTS = HONE_FACTS + 123,
    HONE_MAX_WIDENED = 4
};

/* A problem's slots are the device's facts, the sizes, the arguments, and then a plan's own. A scalar has one
 * slot, a buffer these four, and a tensor one more. */
enum { HONE_MEMORY, HONE_OFFSET, HONE_LD, HONE_STRIDE, HONE_BUFFER_SLOTS };
enum { HONE_OUTER_STRIDE = HONE_BUFFER_SLOTS };

/* An array has no offset. In a call, the pointer in that slot of a host array is to the bytes of its copy. */
enum { HONE_HOST_COPY = HONE_OFFSET };

struct hone_argument {
    enum { HONE_IS_SCALAR, HONE_IS_ARRAY, HONE_IS_VECTOR, HONE_IS_MATRIX } kind;
    const char *name;
    int slot;
    bool read, written, on_host, is_tensor;
    const char *in_place; /* the name of the output that may be the same elements, or "" */
    /* A table of offsets and the buffer whose batches it places point to each other. */
    const struct hone_argument *places, *offsets;
    struct hone_element element;
    struct hone_image image; /* an image counts as a dense array, or as dense matrices */
};

/* A row, and as much of its variant as has been needed. */
struct hone_entry {
    const hone_row *row;
    struct hone_mode *mode;
    enum hone_tier tier;
    bool bundled;
    bool groups_vary;             /* from call to call */
    bool checked;                 /* against the fallback, by HONE_CHECK */
    double place[HONE_MAX_SIZES]; /* its coordinates */
    uint64_t sizes_hash;
    struct hone_cost *cost; /* NULL if only its distance counts */
    double scale;           /* milliseconds for each unit of that cost, or 0 if unknown */
    struct hone_node *plan, *needs, *scratch, *steps;
    struct hone_program *program;
    int users; /* calls that are building or running it, which keep it from being released */
    struct hone_entry *next;
};

/* One combination of the spec's modes. */
struct hone_mode {
    struct hone_loaded_table *loaded;
    const char *name;
    struct hone_node *shapes, *legal, *empty, *degenerate, *data;
    struct hone_node *coordinates; /* what selection measures distances in; NULL for the sizes */
    int64_t tolerance;    /* the reciprocal of the error that the spec allows, or 0 if it does not say */
    uint64_t prepared_by; /* the latest run of hone_prepare_all that came to it */
    struct hone_entry *entries; /* on a tie, the earlier wins */
    struct hone_cost *costs;
    struct hone_operation *operations; /* that compute those */
    int operation_count;
    uint64_t predicted_for; /* the key of the problem whose predictions those hold */
};

/* A table made ready for one device. */
struct hone_loaded_table {
    const hone_table *table;    /* as the program knows it */
    const hone_table *contents; /* the same, or what has been unpacked of it */
    struct hone_unpacked unpacked;
    struct hone_node *description, *names, *routines;
    int size_count, argument_count, mode_count;
    /* For each size that is an integer, (values NAME VALUE...) with the values to check it at. */
    const struct hone_node *integers[HONE_MAX_SIZES];
    const struct hone_node *least; /* the least value of each size; NULL if all are 0 */
    struct hone_argument arguments[HONE_MAX_ARGUMENTS];
    struct hone_mode *modes;
    struct hone_bundle *bundles;
    struct hone_remembered *remembered; /* by selection */
    struct hone_loaded_table *next;
};

struct hone_problem {
    struct hone_mode *mode;
    hone_value slots[HONE_MAX_SLOTS];
    _Alignas(
        double) char widened[HONE_MAX_WIDENED][32]; /* real scalars that it was passed for complex ones */
};

/* Reads the interface of `loaded->contents`. On failure too, the caller releases it. */
hone_status hone_read_interface(hone_handle *handle, struct hone_loaded_table *loaded);
void hone_release_interface(struct hone_loaded_table *loaded);

struct hone_mode *hone_find_mode(const struct hone_loaded_table *loaded, const char *name);

/* Writes where a problem lies for selection, and returns the number of coordinates. Only its sizes count. */
int hone_coordinates(const struct hone_mode *mode, const hone_value *slots, double *place);

/* The size that a setting gives a valid value to, or -1. */
int hone_size_set_by(const struct hone_loaded_table *loaded, struct hone_setting setting);

/* Reads the sizes in "m=1,n=2"; the others take their defaults. */
void hone_read_sizes(const struct hone_loaded_table *loaded, const char *text, int64_t *sizes);

#endif
