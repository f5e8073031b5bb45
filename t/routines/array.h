/* A buffer and its copy on the host, which a test changes to what the routine should leave. */
#ifndef ROUTINES_ARRAY_H
#define ROUTINES_ARRAY_H

#include "calls.h"

struct array {
    enum word word;
    size_t offset, bytes;
    ptrdiff_t increment;
    size_t first;
    unsigned char *image;
    cl_mem buffer;
};

#define ARRAY(a) upload(&(a)), (a).offset
#define STEPPED(a) ARRAY(a), (a).increment

/* All NaN. Half of them end exactly at their last element. */
struct array new_array(enum word word, size_t count);

struct array new_vector(enum word word, size_t length);
struct array filled(struct array a, size_t count, size_t largest);

unsigned char *word_at(const struct array *a, size_t i, size_t part);
double complex put(struct array *a, size_t i, double complex value);
double complex get(const struct array *a, size_t i);
cl_mem upload(struct array *a);

/* Compares the buffer with its copy, and frees both. */
void expect_and_free(struct array *a, const char *routine);

#endif
