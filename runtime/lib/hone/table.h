/* What generated code shares with the library. Programs have no need of it. */
#ifndef HONE_TABLE_H
#define HONE_TABLE_H

#include <hone/runtime.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The library reads tables of both formats. The generator writes packed ones. */
enum { HONE_TABLE_FORMAT = 1, HONE_PACKED_TABLE_FORMAT = 2 };

/* A long text is an array of pieces that ends with NULL, as C limits the length of a literal. */
typedef const char *const *hone_text;

typedef struct hone_identity {
    const char *type, *vendor, *architecture, *name;
} hone_identity;

typedef enum hone_role { HONE_ROW, HONE_FALLBACK, HONE_CANDIDATE } hone_role;

typedef struct hone_row {
    hone_role role;
    hone_identity device; /* with empty fields, it is a default */
    const char *modes, *sizes, *parameters, *note;
    hone_text plan, source;
} hone_row;

struct hone_table {
    int format;
    const char *kernel, *precision;
    const char *hash; /* the stamps of the bundles that suit it, separated by spaces */
    hone_text interface_text;
    const hone_row *rows;
    size_t row_count;
    const hone_table *const *callees; /* ends with NULL */
};

/* A run of the sequence below: its start times HONE_SLICE_UNIT, plus its length, which is less than that. */
typedef uint32_t hone_slice;
enum { HONE_SLICE_UNIT = 256 };

/* What the packed tables of one C file share. Variants differ in few lines, so each line is stored once, and
 * a text is a few slices of one long sequence of line numbers. */
typedef struct hone_text_pool {
    const char *const *lines; /* with their line ends; also the short strings of rows */
    const uint16_t *sequence;
    const uint32_t *wide_sequence; /* in its place, where there are more than 65536 lines */
    const hone_slice *slices;
    const uint32_t *texts; /* text i has the slices from texts[i] up to texts[i + 1] */
    size_t text_count;
    const hone_identity *devices;
} hone_text_pool;

/* A row without pointers, each of which would cost a shared library a relocation. */
typedef struct hone_packed_row {
    hone_role role;
    uint32_t device;
    uint32_t modes, sizes, parameters, note; /* lines */
    uint32_t plan, source;                   /* texts */
    uint32_t cost;                           /* a text plus 1, or 0 for none */
    float scale;                             /* milliseconds for each unit of that cost, or 0 if unknown */
} hone_packed_row;

/* A table of the same C file, or else the function of libhone that finds a shipped one. */
typedef struct hone_callee {
    const hone_table *table;
    const hone_table *(*find)(const char *precision);
    const char *precision;
} hone_callee;

typedef struct hone_packed_table {
    hone_table table; /* with only its format, kernel, precision and hash */
    const hone_text_pool *pool;
    uint32_t interface_text;
    const hone_packed_row *rows;
    size_t row_count;
    const hone_callee *callees;
    size_t callee_count;
} hone_packed_table;

/* An argument: a number, or else a cl_mem or the address of a scalar. */
typedef struct hone_value {
    int64_t integer;
    const void *pointer;
} hone_value;

HONE_API hone_status hone_call(hone_handle *handle, const hone_table *table, const char *routine,
                               const hone_value *arguments, cl_command_queue queue, cl_uint wait_count,
                               const cl_event *wait_list, cl_event *event);

typedef struct hone_choice {
    int64_t sizes[8]; /* those asked for, and on return those to pad to */
    const char *parameters, *source, *options;
} hone_choice;

/* For a spec with more than 8 sizes and integers, hone_choose must get the first member of one of these. */
typedef struct hone_wide_choice {
    hone_choice choice;
    int64_t more_sizes[8];
} hone_wide_choice;

/* `mode` counts the combinations of the spec's modes, the last varying fastest. */
HONE_API hone_status hone_choose(hone_handle *handle, const hone_table *table, int64_t mode,
                                 hone_choice *choice);

#ifdef __cplusplus
}
#endif

#endif
