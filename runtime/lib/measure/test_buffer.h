/* A buffer of test data between guard zones, and what it should hold after a call. */
#ifndef HONE_TEST_BUFFER_H
#define HONE_TEST_BUFFER_H

#include "core/problem.h"

struct hone_test_buffer {
    const struct hone_argument *argument;
    struct hone_shape shape;
    int64_t offset, ld, stride; /* in elements; the offset is that of element 0 */
    size_t guard, size;         /* in bytes: each guard zone, and the whole */
    cl_mem guarded, memory;     /* the whole, and the part that kernels get */
    char *initial, *expected;   /* an input is expected to stay as it was, and has no second copy */
    bool is_updated;            /* a call both reads and writes it */
    bool has_gaps;              /* parts of it are meant to stay poisoned */
    bool is_from_file;          /* what it should hold, which may then have infinities and NaNs */
    bool whole;                 /* every expected element is a whole number */
    double largest;             /* of the expected elements */
    double allowance;           /* a difference that is allowed, whatever the tolerance */
    bool spoiled;               /* the device's copy may no longer be the initial one */
    struct hone_image image;    /* if it is one; then it has no guard zones */
};

/* Which of a palette's 256 elements goes at an index of an argument. */
unsigned hone_pick(int argument, uint64_t index);

/* A guard zone is a multiple of any device's alignment. */
enum { HONE_GUARD_BYTES = 16384 };

/* Makes the buffer for an argument, full of poison, and puts it in the argument's slot. */
hone_status hone_make_test_buffer(hone_handle *handle, struct hone_problem *problem, int argument,
                                  size_t guard, struct hone_test_buffer *buffer);
void hone_free_test_buffer(struct hone_test_buffer *buffer);

/* `fill` is (contents "elements") or (fill (planted WHERE "palette" I J)... (region WHERE "palette")...). */
void hone_fill_test_buffer(struct hone_test_buffer *buffer, struct hone_problem *problem, int argument,
                           const struct hone_node *fill);

/* Where element (i, j) of a batch lies in `initial` or `expected`. */
size_t hone_position(const struct hone_test_buffer *buffer, int64_t i, int64_t j, int64_t batch);

/* Takes an output's elements in `seen` as the expected ones. False if one of them is not a number. */
bool hone_expect(struct hone_test_buffer *buffer, const char *seen);

/* How a buffer differs from what it should hold. */
struct hone_difference {
    double distance;                   /* of the element that is furthest from the expected one */
    int64_t i, j, batch, index;        /* of that element */
    char seen[HONE_MAX_ELEMENT_BYTES]; /* its value */
    bool strayed;                      /* something else has changed: an input, a guard or the padding */
    int64_t stray;                     /* the first such element, counted from the buffer's start */
};

/* Overwrites `seen`. With `any_nan`, elements that are not expected to be finite are passed over. */
struct hone_difference hone_compare(const struct hone_test_buffer *buffer, char *seen, bool any_nan);

struct hone_agreement {
    int64_t worst;  /* the index of the element that differs most */
    double largest; /* of the given elements that are finite */
    bool whole;     /* they all are */
};

/* Compares the expected elements with dense ones from elsewhere. */
struct hone_agreement hone_compare_with(const struct hone_test_buffer *buffer, const char *elements,
                                        size_t size);

/* Appends, for instance, "y(5) is 3 where 4 is expected". */
void hone_describe_difference(const struct hone_test_buffer *buffer, const struct hone_difference *difference,
                              struct hone_string *text);

#endif
