/* Elements, as the generator describes them: enough to read one without knowing its precision. */
#ifndef HONE_ELEMENT_H
#define HONE_ELEMENT_H

#include "base/sexpr.h"

enum { HONE_MAX_ELEMENT_BYTES = 1024 };

struct hone_element {
    bool floating, is_signed;
    bool finite;    /* a floating format without infinities, whose only NaN is all ones */
    bool summed;    /* its parts add up to one number, unlike those of a complex number */
    bool is_native; /* its words are the host's floats or doubles */
    int word_bytes, fraction_bits, words;
    size_t bytes;
    /* A struct has these and no words. It is floating if a field is, with the bits of the least precise. */
    struct hone_member *fields;
    int field_count;
    const char *values; /* if a word is a byte with a codec of its own: a little-endian float for each */
};

struct hone_member {
    const char *name;
    size_t offset, count;
    struct hone_element element;
};

/* On failure too, the caller releases the element. */
bool hone_read_element(const struct hone_node *description, struct hone_element *element);
void hone_release_element(struct hone_element *element);

/* Returns 0 if the element is exactly zero, 1 if it is exactly one, and otherwise 2. */
int hone_classify(const struct hone_element *element, const void *bytes);

/* The largest difference between the parts of two elements, or with `b` NULL the size of `a`. Infinite if
 * either holds a NaN. A struct's integers have no size, and are infinitely far apart if they differ. */
double hone_distance(const struct hone_element *element, const void *a, const void *b);

/* The same in those parts that are not the same infinity, or both NaN. */
double hone_distance_where_unlike(const struct hone_element *element, const void *a, const void *b);

bool hone_is_whole(const struct hone_element *element, const void *bytes);

/* Appends an element's value, with enough digits to tell it from its neighbours. */
void hone_print_element(struct hone_string *text, const struct hone_element *element, const void *bytes);

#endif
