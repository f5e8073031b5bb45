/* A buffer of test data between guard zones, and what it should hold after a call. */
#ifndef HONE_TEST_BUFFER_H
#define HONE_TEST_BUFFER_H

#include "core/problem.h"

struct hone_test_buffer {
    const struct hone_argument *argument;
    struct hone_shape shape;
    int64_t offset, ld, stride; /* in elements; the offset is that of element 0 */
    size_t size;                /* in bytes, with the guards */
    cl_mem guarded, memory;     /* the whole, and the part that kernels get */
    char *initial, *expected;   /* an input is expected to stay as it was, and has no second copy */
    bool has_gaps;              /* parts of it are meant to stay poisoned */
    bool whole;                 /* every expected element is a whole number */
    double largest;             /* of the expected elements */
    bool spoiled;               /* the device's copy may no longer be the initial one */
};

/* Which of a palette's 256 elements goes at an index of an argument. */
unsigned hone_pick(int argument, uint64_t index);

/* Makes the buffer for an argument from (fill (region WHERE "palette")...) or (contents "elements"),
 * and puts it in its slot. */
hone_status hone_make_test_buffer(hone_handle *handle, struct hone_problem *problem, int argument,
                                  const struct hone_node *fill, struct hone_test_buffer *buffer);
void hone_free_test_buffer(struct hone_test_buffer *buffer);

/* Where element (i, j) of a batch lies in `initial` or `expected`. */
size_t hone_position(const struct hone_test_buffer *buffer, int64_t i, int64_t j, int64_t batch);

/* Takes an output's elements in `seen` as the expected ones. False if one of them is not a number. */
bool hone_expect(struct hone_test_buffer *buffer, const char *seen);

/* The largest distance between an element in `seen` and the expected one. `*strayed` is set if anything
 * else has changed: an input, a guard, or the padding. Overwrites `seen`. */
double hone_compare(const struct hone_test_buffer *buffer, char *seen, bool *strayed);

#endif
