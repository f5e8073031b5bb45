#include "product.h"

#include <hone.h>

enum { POISON = 0xff, GUARD = 64 };

const size_t word_bytes[] = {4, 8, 1, 4, 2, 2};

/* Doubles get numbers whose products a float cannot hold. */
const struct precision_facts precisions[PRECISIONS] = {
    {"single", FLOAT32, FLOAT32, 1, 9},         {"double", FLOAT64, FLOAT64, 1, 99999},
    {"complex-single", FLOAT32, FLOAT32, 2, 9}, {"complex-double", FLOAT64, FLOAT64, 2, 99999},
    {"int8", SIGNED8, SIGNED32, 1, 127},        {"bfloat16", SHORT_FLOAT, SHORT_FLOAT, 1, 9},
    {"half", HALF_FLOAT, HALF_FLOAT, 1, 9},
};

union word_value {
    float float32;
    double float64;
    int8_t signed8;
    int32_t signed32;
    uint32_t bits32;
    uint16_t bits16;
};

/* A normal half is a float with three bits less of exponent, and 13 less of fraction. */
static const uint32_t HALF_REBIAS = (127 - 15) << 23, MAGNITUDE = 0x7fffffff;

/* Drops the low bits of a float: to nearest, and ties to even. */
static uint32_t shorten(uint32_t bits, int dropped)
{
    return (bits + (1U << (dropped - 1)) - 1 + (bits >> dropped & 1)) >> dropped;
}

void put_word(enum word word, void *to, double value)
{
    union word_value held = {.float64 = value};
    const uint32_t bits = (union word_value){.float32 = (float)value}.bits32;
    if (word == FLOAT32)
        held.float32 = (float)value;
    else if (word == SIGNED8)
        held.signed8 = (int8_t)value;
    else if (word == SIGNED32)
        held.signed32 = (int32_t)value;
    else if (word == SHORT_FLOAT)
        held.bits16 = (uint16_t)shorten(bits, 16);
    else if (word == HALF_FLOAT)
        held.bits16 =
            value == 0 ? 0 : (uint16_t)(bits >> 31 << 15 | shorten((bits & MAGNITUDE) - HALF_REBIAS, 13));
    memcpy(to, &held, word_bytes[word]);
}

double get_word(enum word word, const void *from)
{
    union word_value held;
    memcpy(&held, from, word_bytes[word]);
    if (word == SHORT_FLOAT)
        return (union word_value){.bits32 = (uint32_t)held.bits16 << 16}.float32;
    if (word == HALF_FLOAT) {
        const uint32_t magnitude = (held.bits16 & 0x7fffU) << 13;
        const double size = (union word_value){.bits32 = magnitude ? magnitude + HALF_REBIAS : 0}.float32;
        return held.bits16 >> 15 ? -size : size;
    }
    return word == FLOAT32   ? held.float32
           : word == FLOAT64 ? held.float64
           : word == SIGNED8 ? held.signed8
                             : (double)held.signed32;
}

double as_stored(enum word word, double value)
{
    union word_value held;
    put_word(word, &held, value);
    return get_word(word, &held);
}

static size_t element_bytes(const struct operand *x)
{
    return x->parts * word_bytes[x->word];
}

static unsigned char *element(const struct operand *x, size_t i, size_t j, size_t batch)
{
    return x->image + (x->first + i * x->down + j * x->across + batch * x->stride) * element_bytes(x);
}

static size_t slack(struct product *product, size_t most)
{
    return product->scattered && draw(&product->seed, 0, 1) ? draw(&product->seed, 1, most) : 0;
}

/* Half of the scattered buffers have no guard zone at their end, so they are exactly as large as needed. */
static void lay_out(struct product *product, struct operand *x, hone_transpose transpose)
{
    bool by_columns = (product->layout == HONE_COLUMN_MAJOR) == (transpose == HONE_NO_TRANS);
    size_t length = by_columns ? x->rows : x->columns, lines = by_columns ? x->columns : x->rows;
    bool interleaved = product->batch > 1 && slack(product, 4) == 1;
    x->first = x->offset = slack(product, 20);
    x->ld = (length > 0 ? length : 1) * (interleaved ? product->batch : 1) + slack(product, 9);
    x->stride = interleaved ? length : x->ld * lines + slack(product, 5);
    x->down = by_columns ? 1 : x->ld;
    x->across = by_columns ? x->ld : 1;
    size_t count = x->offset + (slack(product, 1) ? 0 : GUARD);
    if (length * lines * product->batch > 0)
        count += length + (lines - 1) * x->ld + (product->batch - 1) * x->stride;
    x->bytes = (count > 0 ? count : 1) * element_bytes(x);
}

static void lay_out_vector(struct product *product, struct operand *x)
{
    const size_t length = x->rows * x->columns, step = 1 + slack(product, 2);
    const size_t span = length > 0 ? (length - 1) * step : 0;
    x->increment = slack(product, 2) == 1 ? -(ptrdiff_t)step : (ptrdiff_t)step;
    x->offset = product->scattered ? slack(product, 20) : GUARD;
    x->first = x->offset + (x->increment < 0 ? span : 0);
    x->down = x->across = (size_t)x->increment;
    x->bytes = (x->offset + span + 1 + (slack(product, 1) ? 0 : GUARD)) * element_bytes(x);
}

static void fill(struct product *product, struct operand *x, hone_transpose transpose)
{
    size_t largest = precisions[product->precision].largest;
    for (size_t at = 0; at < x->rows * x->columns * product->batch; at++) {
        unsigned char *to = element(x, at % x->rows, at / x->rows % x->columns, at / x->rows / x->columns);
        for (size_t part = 0; part < x->parts; part++) {
            double value = (double)draw(&product->seed, 0, 2 * largest) - (double)largest;
            put_word(x->word, to + part * word_bytes[x->word], value);
            x->values[at] += part == 0 ? value : transpose == HONE_CONJ_TRANS ? -value * I : value * I;
        }
    }
}

static void make_operand(const struct fixture *fixture, struct product *product, struct operand *x,
                         hone_transpose transpose, bool is_read)
{
    x->parts = precisions[product->precision].parts;
    x->far = product->far;
    if (x->increment)
        lay_out_vector(product, x);
    else
        lay_out(product, x, transpose);
    x->image = malloc(x->bytes);
    x->block = product->host_memory ? malloc(x->bytes + element_bytes(x)) : NULL;
    x->values = calloc(x->rows * x->columns * product->batch + 1, sizeof *x->values);
    EXPECT(x->image && x->values);
    memset(x->image, POISON, x->bytes);
    if (is_read)
        fill(product, x, transpose);
    size_t start = x->far * element_bytes(x);
    x->buffer = new_buffer(fixture, x->block ? CL_MEM_USE_HOST_PTR : 0, start + x->bytes,
                           x->block ? x->block + element_bytes(x) : NULL);
    EXPECT_CL(
        clEnqueueWriteBuffer(fixture->queue, x->buffer, CL_TRUE, start, x->bytes, x->image, 0, NULL, NULL));
}

static void free_operand(struct operand *x)
{
    clReleaseMemObject(x->buffer);
    free(x->image);
    free(x->block);
    free(x->values);
}

union scalar encode(enum precision precision, double complex value)
{
    union scalar scalar;
    enum word word = precision >= BFLOAT16 ? FLOAT32 : precisions[precision].output;
    put_word(word, &scalar, creal(value));
    put_word(word, (char *)&scalar + word_bytes[word], cimag(value));
    return scalar;
}

#define SHAPE p->layout, p->transa, p->transb, p->m, p->n, p->k
#define ONE(alpha, beta) SHAPE, alpha, MATRIX(a), MATRIX(b), beta, MATRIX(c), fixture->queue, 0, NULL, NULL
#define MANY(alpha, beta)                                                                                    \
    SHAPE, alpha, MATRIX(a), a->stride, MATRIX(b), b->stride, beta, MATRIX(c), c->stride, p->batch,          \
        fixture->queue, 0, NULL, NULL
#define TYPED(prefix)                                                                                        \
    (p->batch == 1 ? hone_##prefix##gemm(fixture->handle, ONE(alpha.prefix, beta.prefix))                    \
                   : hone_##prefix##gemm_strided_batched(fixture->handle, MANY(alpha.prefix, beta.prefix)))

static hone_status call(const struct fixture *fixture, const struct product *p, const struct operand *a,
                        const struct operand *b, const struct operand *c)
{
    const hone_precision *precision = hone_precision_named(precisions[p->precision].name);
    const union scalar alpha = encode(p->precision, p->alpha), beta = encode(p->precision, p->beta);
    if (p->routine)
        return p->routine->call(fixture, p, &(struct call){alpha, beta, a, b, c});
    if (!p->typed)
        return p->batch == 1 ? hone_gemm(fixture->handle, precision, ONE(&alpha, &beta))
                             : hone_gemm_strided_batched(fixture->handle, precision, MANY(&alpha, &beta));
    switch (p->precision) {
    case SINGLE:
        return TYPED(s);
    case DOUBLE:
        return TYPED(d);
    case COMPLEX_SINGLE:
        return TYPED(c);
    case COMPLEX_DOUBLE:
        return TYPED(z);
    case INT8:
        return TYPED(i8);
    case BFLOAT16:
        return TYPED(b);
    default:
        return TYPED(h);
    }
}

static double complex reference(const struct product *p, const struct operand *a, const struct operand *b,
                                const struct operand *c, size_t at)
{
    size_t i = at % p->m, j = at / p->m % p->n, batch = at / p->m / p->n;
    double complex sum = 0;
    if (p->routine && p->routine->lacks_b)
        sum = a->values[at];
    else
        for (size_t l = 0; l < p->k; l++)
            sum += a->values[i + (l + batch * p->k) * p->m] * b->values[l + (j + batch * p->n) * p->k];
    const double complex exact = p->alpha * sum + p->beta * c->values[at];
    return word_bytes[c->word] == 2 ? as_stored(c->word, creal(exact)) : exact;
}

/* A large product is checked only in its last row and column, and at a lattice of elements that touches
 * every row and column. */
static bool is_sampled(const struct product *p, size_t i, size_t j)
{
    return p->m * p->n * p->k < 1 << 25 || i == p->m - 1 || j == p->n - 1 || (i + 5 * j) % 31 == 0;
}

#define DESCRIPTION "%s in %s, layout %d, transpositions %d %d, %zu of %zu x %zu x %zu"
#define DESCRIBE(p)                                                                                          \
    (p)->routine ? (p)->routine->name : "gemm", precisions[(p)->precision].name, (p)->layout, (p)->transa,   \
        (p)->transb, (p)->batch, (p)->m, (p)->n, (p)->k

static void compare(const struct product *p, const struct operand *a, const struct operand *b,
                    struct operand *c)
{
    for (size_t at = 0; at < p->m * p->n * p->batch; at++) {
        size_t i = at % p->m, j = at / p->m % p->n;
        unsigned char *got = element(c, i, j, at / p->m / p->n);
        double complex value =
            get_word(c->word, got) + (c->parts == 2 ? get_word(c->word, got + word_bytes[c->word]) * I : 0);
        EXPECT_THAT(!is_sampled(p, i, j) || value == reference(p, a, b, c, at),
                    DESCRIPTION ": C(%zu, %zu) is %g, not %g", DESCRIBE(p), i, j, creal(value),
                    creal(reference(p, a, b, c, at)));
        memset(got, POISON, element_bytes(c));
    }
    for (size_t at = 0; at < c->bytes; at++)
        EXPECT_THAT(c->image[at] == POISON, DESCRIPTION ": byte %zu, outside C, changed", DESCRIBE(p), at);
}

void expect_product(const struct fixture *fixture, struct product product)
{
    enum word input = precisions[product.precision].input;
    struct operand a = {.word = input, .rows = product.m, .columns = product.k};
    struct operand b = {.word = input, .rows = product.k, .columns = product.n};
    struct operand c = {
        .word = precisions[product.precision].output, .rows = product.m, .columns = product.n};
    if (product.routine) {
        a.increment = strchr(product.routine->vectors, 'A') != NULL;
        b.increment = strchr(product.routine->vectors, 'B') != NULL;
        c.increment = strchr(product.routine->vectors, 'C') != NULL;
    }
    if (precisions[product.precision].parts == 1) {
        product.alpha = creal(product.alpha);
        product.beta = creal(product.beta);
    }
    make_operand(fixture, &product, &a, product.transa, product.alpha != 0);
    make_operand(fixture, &product, &b, product.transb, product.alpha != 0);
    make_operand(fixture, &product, &c, HONE_NO_TRANS, product.beta != 0);
    EXPECT_OK(fixture->handle, call(fixture, &product, &a, &b, &c));
    EXPECT_CL(clEnqueueReadBuffer(fixture->queue, c.buffer, CL_TRUE, c.far * element_bytes(&c), c.bytes,
                                  c.image, 0, NULL, NULL));
    compare(&product, &a, &b, &c);
    free_operand(&a);
    free_operand(&b);
    free_operand(&c);
}

struct product plain_product(enum precision precision, size_t m, size_t n, size_t k)
{
    return (struct product){precision,
                            HONE_COLUMN_MAJOR,
                            HONE_NO_TRANS,
                            HONE_NO_TRANS,
                            m,
                            n,
                            k,
                            .batch = 1,
                            .alpha = 2,
                            .beta = -3,
                            .typed = true,
                            .seed = m + 1000 * n + 1000000 * k};
}
