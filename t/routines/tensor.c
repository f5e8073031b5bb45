#include "tensor.h"

#include <math.h>

static size_t element_bytes(void)
{
    return word_bytes[precisions[current].input];
}

struct tensor new_tensor(size_t length, size_t tokens, size_t heads, size_t batch, size_t unit)
{
    struct tensor t = {length, {tokens, heads, batch}, .offset = unit * draw(&seed, 0, 2), .size = length};
    const size_t first = heads * batch > 1 ? draw(&seed, 0, 2) : 0, turn = draw(&seed, 1, 2);
    for (size_t i = 0; i < 3; i++) {
        const size_t axis = (first + i * turn) % 3;
        t.step[axis] = (t.size + unit - 1) / unit * unit + unit * draw(&seed, 0, 1);
        t.size += (t.count[axis] ? t.count[axis] - 1 : 0) * t.step[axis];
    }
    t.size += t.offset;
    t.image = memset(malloc(t.size * element_bytes() + 1), 0xff, t.size * element_bytes());
    return t;
}

size_t lines_of(const struct tensor *t)
{
    return t->count[0] * t->count[1] * t->count[2];
}

static unsigned char *word_at(const struct tensor *t, size_t line, size_t i)
{
    const size_t token = line % t->count[0], matrix = line / t->count[0];
    const size_t start =
        token * t->step[0] + matrix % t->count[1] * t->step[1] + matrix / t->count[1] * t->step[2];
    return t->image + (t->offset + start + i) * element_bytes();
}

void put(struct tensor *t, size_t line, size_t i, double value)
{
    if (current == HALF && !isfinite(value))
        memcpy(word_at(t, line, i), &(uint16_t){isnan(value) ? 0x7e00 : 0xfc00}, 2);
    else
        put_word(precisions[current].input, word_at(t, line, i), value);
}

double get(const struct tensor *t, size_t line, size_t i)
{
    uint16_t bits;
    memcpy(&bits, word_at(t, line, i), 2);
    const int exponent = bits >> 10 & 31, fraction = bits & 1023;
    if (current == HALF && (exponent == 0 || exponent == 31))
        return (bits >> 15 ? -1 : 1) * (exponent == 0 ? ldexp(fraction, -24) : fraction ? NAN : INFINITY);
    return get_word(precisions[current].input, word_at(t, line, i));
}

double sample(void)
{
    return ((double)draw(&seed, 0, 1999) - 999.5) / 1000;
}

struct tensor filled(struct tensor t, double spread)
{
    for (size_t line = 0; line < lines_of(&t); line++)
        for (size_t i = 0; i < t.length; i++)
            put(&t, line, i, spread * sample());
    return t;
}

struct tensor maybe(struct tensor t)
{
    if (draw(&seed, 0, 2))
        return t;
    free(t.image);
    return (struct tensor){0};
}

cl_mem upload(struct tensor *t)
{
    if (!t->buffer && t->image && t->size > 0)
        t->buffer = new_buffer(&fixture, CL_MEM_COPY_HOST_PTR, t->size * element_bytes(), t->image);
    return t->buffer;
}

void release(struct tensor *t)
{
    if (t->buffer)
        clReleaseMemObject(t->buffer);
    free(t->image);
}

double *new_doubles(size_t count)
{
    return calloc(count + 1, sizeof(double));
}

void expect_output(struct tensor *t, double *expected, double slack, const char *call)
{
    const double rounding = current == SINGLE ? 0x1p-23 : current == HALF ? 0x1p-10 : 0x1p-7;
    EXPECT_CL(clEnqueueReadBuffer(fixture.queue, t->buffer, CL_TRUE, 0, t->size * element_bytes(), t->image,
                                  0, NULL, NULL));
    for (size_t line = 0; line < lines_of(t); line++) {
        const double *wanted = expected + line * t->length;
        double largest = 0;
        for (size_t i = 0; i < t->length; i++)
            largest = fmax(largest, fabs(wanted[i]));
        for (size_t i = 0; i < t->length; i++) {
            const double got = get(t, line, i), least = current == HALF ? 0x1p-24 : 0;
            EXPECT_THAT(isnan(wanted[i])
                            ? isnan(got)
                            : fabs(got - wanted[i]) <= rounding * fabs(wanted[i]) + slack * largest + least,
                        "%s: element %zu of line %zu is %.9g, not %.9g", call, i, line, got, wanted[i]);
            memset(word_at(t, line, i), 0xff, element_bytes());
        }
    }
    for (size_t byte = 0; byte < t->size * element_bytes(); byte++)
        EXPECT_THAT(t->image[byte] == 0xff, "%s wrote to byte %zu, between the elements", call, byte);
    free(expected);
}
