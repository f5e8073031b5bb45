/* Problems: made from text or from a call. */
#ifndef HONE_PROBLEM_H
#define HONE_PROBLEM_H

#include "core/loaded_table.h"

struct hone_shape {
    int64_t rows, columns, batches;
    bool unread;
    int64_t inner, outer_stride; /* a tensor's batches come in sets of `inner`; otherwise both are 0 */
    const cl_long *table;        /* what a call's table of offsets adds to each batch's place, or NULL */
};

/* How many elements a batch lies past the first. */
int64_t hone_batch_offset(struct hone_shape shape, int64_t stride, int64_t batch);

/* `node` is the buffer's item in its mode's shapes. */
struct hone_shape hone_shape_of(const struct hone_node *node, const struct hone_problem *problem);

/* The same for an argument by its index, with its table of offsets once that has been uploaded. */
struct hone_shape hone_shape_of_argument(const struct hone_problem *problem, int index);

/* The elements that a buffer needs, its offset included; as a double, which cannot overflow. */
double hone_extent(struct hone_shape shape, const hone_value *buffer);

/* An argument's image in that shape. Its slots are made to describe the pixels as a dense matrix. */
struct hone_image hone_place_image(const struct hone_argument *argument, struct hone_shape shape,
                                   hone_value *slots);

/* Appends a problem's sizes, as in "m=1,n=2". */
void hone_describe_sizes(const struct hone_problem *problem, struct hone_string *text);

/* Whether each setting of a mode has the value that `text` gives it, or else `defaults`. */
bool hone_mode_matches(const char *mode, const char *text, const char *defaults, bool any_case);

/* How a made-up problem lies in its buffers. */
struct hone_placement {
    int64_t offset, padding, increment;
};

/* Lays the buffers out for the problem's sizes. */
void hone_place(struct hone_problem *problem, struct hone_placement placement);

/* A problem with no buffers yet, from text such as "m=64,transa=T". */
hone_status hone_make_problem(hone_handle *handle, const hone_table *table, const char *text,
                              struct hone_placement placement, struct hone_problem *problem);

/* Finds the mode that a `call` node leads to, and keeps it as the node's memo. */
hone_status hone_resolve_call(hone_handle *handle, struct hone_loaded_table *callers, struct hone_node *call);

/* The problem that a `call` node describes, in terms of the caller's slots. */
hone_status hone_pass_problem(hone_handle *handle, struct hone_loaded_table *callers, struct hone_node *call,
                              const hone_value *slots, struct hone_problem *problem);

#endif
