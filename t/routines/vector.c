#include "vector.h"

#include <math.h>

enum { POISON = 0xff };

static unsigned char *place_in(unsigned char *image, const struct vector *v, size_t i)
{
    const size_t step = v->inc > 0 ? i * (size_t)v->inc : (v->n - 1 - i) * (size_t)-v->inc;
    return image + (v->offset + step) * v->parts * word_bytes[v->word];
}

static unsigned char *image_of(const struct vector *v)
{
    unsigned char *image = malloc(v->bytes);
    EXPECT(image);
    memset(image, POISON, v->bytes);
    for (size_t i = 0; i < v->n; i++)
        for (size_t part = 0; part < v->parts && !isnan(creal(v->values[i])); part++)
            put_word(v->word, place_in(image, v, i) + part * word_bytes[v->word],
                     part ? cimag(v->values[i]) : creal(v->values[i]));
    return image;
}

void upload(const struct vector *v)
{
    unsigned char *image = image_of(v);
    EXPECT_CL(clEnqueueWriteBuffer(fixture.queue, v->buffer, CL_TRUE, 0, v->bytes, image, 0, NULL, NULL));
    free(image);
}

struct vector new_vector(enum word word, size_t parts, size_t n, size_t offset, ptrdiff_t inc, size_t largest)
{
    struct vector v = {word,
                       parts,
                       n,
                       offset,
                       (offset + n * (size_t)labs(inc) + GUARD) * parts * word_bytes[word],
                       inc,
                       calloc(n + 1, sizeof *v.values),
                       NULL};
    EXPECT(v.values);
    for (size_t i = 0; i < n; i++)
        v.values[i] = largest ? random_number(largest) : NAN;
    v.buffer = new_buffer(&fixture, 0, v.bytes, NULL);
    upload(&v);
    return v;
}

struct vector scattered(enum word word, size_t n, bool is_dense, size_t largest)
{
    static const ptrdiff_t increments[] = {1, 1, 2, 3, -1, -2};
    const ptrdiff_t inc = is_dense ? 1 : increments[draw(&seed, 0, COUNT(increments) - 1)];
    return new_vector(word, precisions[current].parts, n,
                      is_dense ? 64 * draw(&seed, 0, 1) : draw(&seed, 0, 20), inc, largest);
}

struct vector one_number(enum word word, size_t parts, double complex value)
{
    struct vector v = new_vector(word, parts, 1, draw(&seed, 0, 5), 1, 0);
    v.values[0] = value;
    upload(&v);
    return v;
}

void release(struct vector *v)
{
    clReleaseMemObject(v->buffer);
    free(v->values);
}

void expect_near(struct vector *v, const char *routine, double tolerance)
{
    unsigned char *image = malloc(v->bytes);
    EXPECT(image);
    EXPECT_CL(clEnqueueReadBuffer(fixture.queue, v->buffer, CL_TRUE, 0, v->bytes, image, 0, NULL, NULL));
    for (size_t i = 0; i < v->n * v->parts; i++) {
        unsigned char *at = place_in(image, v, i / v->parts) + i % v->parts * word_bytes[v->word];
        const double complex value = v->values[i / v->parts];
        const double got = get_word(v->word, at),
                     wanted = as_stored(v->word, i % v->parts ? cimag(value) : creal(value));
        EXPECT_THAT(got == wanted || (isfinite(wanted) && fabs(got - wanted) <= tolerance * cabs(value)) ||
                        (isnan(got) && isnan(wanted)),
                    "%s in %s: element %zu of %zu is %.17g, not %.17g", routine, precisions[current].name,
                    i / v->parts, v->n, got, wanted);
        memset(at, POISON, word_bytes[v->word]);
    }
    for (size_t i = 0; i < v->bytes; i++)
        EXPECT_THAT(image[i] == POISON, "%s in %s: byte %zu, outside the vector, changed", routine,
                    precisions[current].name, i);
    free(image);
}

void expect_values(struct vector *v, const char *routine)
{
    expect_near(v, routine, 0);
}

double rounding(void)
{
    const enum word word = precisions[current].output;
    return word == FLOAT64 ? 0x1p-50 : word == FLOAT32 ? 0x1p-21 : word == HALF_FLOAT ? 0x1p-10 : 0x1p-7;
}

void expect_result(struct vector result, const char *routine, double complex wanted, double tolerance)
{
    result.values[0] = wanted;
    expect_near(&result, routine, tolerance);
    release(&result);
}

double read_number(const struct vector *v)
{
    char bytes[8];
    EXPECT_CL(clEnqueueReadBuffer(fixture.queue, v->buffer, CL_TRUE, v->offset * word_bytes[v->word],
                                  word_bytes[v->word], bytes, 0, NULL, NULL));
    return get_word(v->word, bytes);
}
