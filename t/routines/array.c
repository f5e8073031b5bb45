#include "array.h"

struct array new_array(enum word word, size_t count)
{
    struct array a = {word, .offset = draw(&seed, 0, 1) * draw(&seed, 1, 9), .increment = 1};
    a.bytes = (a.offset + count + 16 * draw(&seed, 0, 1)) * precisions[current].parts * word_bytes[word];
    a.image = memset(malloc(a.bytes), 0xff, a.bytes);
    return a;
}

struct array new_vector(enum word word, size_t length)
{
    const size_t step = draw(&seed, 0, 1) ? 1 : draw(&seed, 1, 3);
    struct array a = new_array(word, (length - 1) * step + 1);
    a.increment = draw(&seed, 0, 3) ? (ptrdiff_t)step : -(ptrdiff_t)step;
    a.first = a.increment < 0 ? (length - 1) * step : 0;
    return a;
}

unsigned char *word_at(const struct array *a, size_t i, size_t part)
{
    const size_t element = a->offset + a->first + i * (size_t)a->increment;
    return a->image + (element * precisions[current].parts + part) * word_bytes[a->word];
}

double complex put(struct array *a, size_t i, double complex value)
{
    for (size_t part = 0; part < precisions[current].parts; part++)
        put_word(a->word, word_at(a, i, part), part ? cimag(value) : creal(value));
    return value;
}

double complex get(const struct array *a, size_t i)
{
    return get_word(a->word, word_at(a, i, 0)) + (is_complex() ? I * get_word(a->word, word_at(a, i, 1)) : 0);
}

struct array filled(struct array a, size_t count, size_t largest)
{
    for (size_t i = 0; i < count; i++)
        put(&a, i, random_number(largest));
    return a;
}

cl_mem upload(struct array *a)
{
    return a->buffer = new_buffer(&fixture, CL_MEM_COPY_HOST_PTR, a->bytes, a->image);
}

void expect_and_free(struct array *a, const char *routine)
{
    unsigned char *got = malloc(a->bytes);
    if (!a->buffer)
        upload(a);
    EXPECT_CL(clEnqueueReadBuffer(fixture.queue, a->buffer, CL_TRUE, 0, a->bytes, got, 0, NULL, NULL));
    for (size_t at = 0, size = word_bytes[a->word]; at < a->bytes; at += size)
        EXPECT_THAT(memcmp(got + at, a->image + at, size) == 0 ||
                        get_word(a->word, got + at) == get_word(a->word, a->image + at),
                    "%s: word %zu is %g, not %g", routine, at / size, get_word(a->word, got + at),
                    get_word(a->word, a->image + at));
    clReleaseMemObject(a->buffer);
    free(a->image);
    free(got);
}
