/* Random operands, and the check of an output against sums made on the host.
 *
 * An operand repeats a random pattern, so that gigabytes cost no more than a copy. The patterns' lengths are
 * distinct primes: they fall in step neither with each other nor with a column. */
#include "routine.h"

#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { SAMPLES = 64, LARGEST_ELEMENT = 16 };

static const size_t periods[OPERANDS] = {262147, 262139, 262133};

struct operands {
    struct problem problem;
    const double complex *patterns[OPERANDS];
    size_t sample_count;
    struct sample samples[SAMPLES];
};

static bool is_integer(const struct format *format)
{
    return format->exponent_bits == 0;
}

static double epsilon(const struct format *format)
{
    return is_integer(format) ? 0 : ldexp(1, -format->fraction_bits);
}

static int bias(const struct format *format)
{
    return (1 << (format->exponent_bits - 1)) - 1;
}

/* Cuts off the bits that the format lacks. The value must not overflow it. */
static void encode_real(const struct format *format, double value, void *to)
{
    if (is_integer(format)) {
        memcpy(to, format->bytes == 1 ? (void *)&(int8_t){(int8_t)value} : &(int32_t){(int32_t)value},
               format->bytes);
    } else if (format->bytes == sizeof(double)) {
        memcpy(to, &value, sizeof value);
    } else if (format->bytes == sizeof(float)) {
        memcpy(to, &(float){(float)value}, sizeof(float));
    } else {
        const int lowest = 1 - bias(format), exponent = ilogb(value) > lowest ? ilogb(value) : lowest;
        const int significand = (int)ldexp(fabs(value), format->fraction_bits - exponent);
        const int sign = (value < 0) << (8 * format->bytes - 1);
        const int bits = sign + ((exponent - lowest) << format->fraction_bits) + significand;
        memcpy(to, &(uint16_t){(uint16_t)bits}, format->bytes);
    }
}

static double decode_real(const struct format *format, const void *from)
{
    union {
        double wide;
        float single;
        uint16_t bits;
        int8_t signed8;
        int32_t signed32;
    } in = {0};
    memcpy(&in, from, format->bytes);
    if (is_integer(format))
        return format->bytes == 1 ? in.signed8 : in.signed32;
    if (format->bytes > sizeof in.bits)
        return format->bytes == sizeof in.wide ? in.wide : in.single;
    const int unit = 1 << format->fraction_bits, sign = 1 << (8 * format->bytes - 1);
    const int field = in.bits % sign / unit, fraction = in.bits % unit;
    if (field > 2 * bias(format))
        return NAN;
    const double magnitude =
        ldexp(field ? unit + fraction : 2 * fraction, field - bias(format) - format->fraction_bits);
    return in.bits & sign ? -magnitude : magnitude;
}

static void encode(const struct problem *problem, enum operand operand, double complex value, char *to)
{
    const struct format *format = format_of(problem, operand);
    encode_real(format, creal(value), to);
    if (operand_element_bytes(problem, operand) > format->bytes)
        encode_real(format, cimag(value), to + format->bytes);
}

static double complex decode(const struct problem *problem, enum operand operand, const char *from)
{
    const struct format *format = format_of(problem, operand);
    return decode_real(format, from) + I * (operand_element_bytes(problem, operand) > format->bytes
                                                ? decode_real(format, from + format->bytes)
                                                : 0);
}

/* The value as an input holds it. */
static double complex rounded(const struct problem *problem, double complex value)
{
    char bytes[LARGEST_ELEMENT];
    encode(problem, A, value, bytes);
    return decode(problem, A, bytes);
}

/* A triangle is close to the identity, so that solving in place again and again stays in range. */
static double complex diagonal(const struct problem *problem, size_t i)
{
    const double gap = fmax(epsilon(format_of(problem, A)), 0x1p-9);
    return rounded(problem, i % 2 ? 1 + gap : 1 - gap);
}

static double complex *make_pattern(const struct problem *problem, enum operand operand)
{
    const double largest = is_integer(format_of(problem, A)) ? 16 : 1;
    const double scale = is_solve(problem) && operand == A ? 0.25 / (double)problem->m : largest;
    double complex *pattern = allocate(periods[operand], sizeof *pattern);
    unsigned long long state = operand + 1;
    for (size_t i = 0; i < periods[operand]; i++) {
        const double real = 2 * uniform(&state) - 1, imaginary = 2 * uniform(&state) - 1;
        pattern[i] = rounded(problem, scale * (real + I * imaginary));
    }
    if (problem->routine->adjust)
        problem->routine->adjust(problem, operand, pattern);
    return pattern;
}

/* Most cases have the patterns of the one before, which take longer to make than a short case does to time.
 */
static const double complex *pattern_for(const struct problem *problem, enum operand operand)
{
    static struct {
        double complex *pattern;
        bool is_plain;
    } kept[PRECISIONS][OPERANDS];
    const bool is_plain = !is_solve(problem) && !problem->routine->adjust && !problem->routine->writes_a;
    double complex **pattern = &kept[problem->precision][operand].pattern;
    if (!is_plain || !kept[problem->precision][operand].is_plain) {
        free(*pattern);
        *pattern = make_pattern(problem, operand);
    }
    kept[problem->precision][operand].is_plain = is_plain;
    return *pattern;
}

/* A walk along a row or column of an operand. */
struct walk {
    const double complex *pattern;
    size_t at, step, period;
};

static struct walk walk_from(const struct operands *operands, enum operand operand, size_t index, size_t step)
{
    const size_t period = periods[operand];
    return (struct walk){operands->patterns[operand], index % period, step % period, period};
}

static double complex next(struct walk *walk)
{
    const double complex value = walk->pattern[walk->at];
    walk->at += walk->step;
    if (walk->at >= walk->period)
        walk->at -= walk->period;
    return value;
}

const struct problem *problem_of(const struct operands *operands)
{
    return &operands->problem;
}

double complex element(const struct operands *operands, enum operand operand, size_t index)
{
    return operands->patterns[operand][index % periods[operand]];
}

size_t pattern_length(enum operand operand)
{
    return periods[operand];
}

void add_term(struct sample *sample, double complex term)
{
    sample->value += term;
    sample->magnitude += fabs(creal(term)) + fabs(cimag(term));
}

/* Substitutes through the sample's right-hand side, as far as the sample. A solve on the right side is one on
 * the left with both matrices transposed. */
void expect_solution(const struct operands *operands, struct sample *sample)
{
    const struct problem *p = &operands->problem;
    const bool is_right = has_argument(p->routine, RIGHT), is_transposed = p->transa != is_right;
    const bool is_forward = has_argument(p->routine, UPPER) == is_transposed;
    const size_t m = p->m, step = is_right ? p->n : 1, own = sample->index / step % m;
    const size_t down = is_transposed ? m : 1, across = is_transposed ? 1 : m;
    const size_t first = is_forward ? 0 : own, end = is_forward ? own + 1 : m;
    double complex *solution = allocate(m, sizeof *solution);
    for (size_t i = first; i < end; i++)
        solution[i] = element(operands, C, sample->index - own * step + i * step);
    for (size_t done = 0; done < end - first; done++) {
        const size_t j = is_forward ? done : m - 1 - done, top = is_forward ? j + 1 : first;
        struct walk column = walk_from(operands, A, top * down + j * across, down);
        solution[j] /= diagonal(p, j);
        for (size_t i = top; i < (is_forward ? end : j); i++)
            solution[i] -= next(&column) * solution[j];
    }
    sample->value = solution[own];
    sample->magnitude = sqrt((double)m); /* each of m steps rounds a value near 1 */
    free(solution);
}

void expect_copy(const struct operands *operands, struct sample *sample)
{
    const struct problem *p = &operands->problem;
    if (p->routine->reads_output)
        add_term(sample, element(operands, C, sample->index));
    add_term(sample, element(operands, A,
                             p->transa ? sample->index % p->m * p->n + sample->index / p->m : sample->index));
}

void expect_product(const struct operands *operands, struct sample *sample)
{
    const struct problem *p = &operands->problem;
    const size_t i = sample->index % p->m, j = sample->index / p->m % p->n,
                 matrix = sample->index / (p->m * p->n);
    const size_t a = matrix * p->m * p->k, b = matrix * p->k * p->n;
    struct walk row = walk_from(operands, A, a + (p->transa ? i * p->k : i), p->transa ? 1 : p->m);
    struct walk column = walk_from(operands, B, b + (p->transb ? j : j * p->k), p->transb ? p->n : 1);
    if (p->routine->reads_output)
        add_term(sample, element(operands, C, sample->index));
    for (size_t l = 0; l < p->k; l++)
        add_term(sample, next(&row) * next(&column));
}

struct operands *make_operands(const struct problem *problem)
{
    struct operands *operands = allocate(1, sizeof *operands);
    operands->problem = *problem;
    for (enum operand operand = A; operand < OPERANDS; operand++)
        operands->patterns[operand] = pattern_for(problem, operand);

    /* The last element, the first, then random ones. Those of a solve are dear. */
    const size_t outputs = elements_of(shape_of(problem, C)) * problem->batch,
                 most = is_solve(problem) ? 8 : SAMPLES;
    unsigned long long state = outputs;
    operands->sample_count = outputs < most ? outputs : most;
    for (size_t i = 0; i < operands->sample_count; i++) {
        const size_t index = i == 0 ? outputs - 1 : i == 1 ? 0 : (size_t)(uniform(&state) * (double)outputs);
        operands->samples[i].index = index;
        problem->routine->expect(operands, &operands->samples[i]);
    }
    return operands;
}

static void *place(const struct operands *operands, const struct memory *memory, enum operand operand,
                   int slot)
{
    const struct problem *problem = &operands->problem;
    const size_t count = elements_of(shape_of(problem, operand)) * problem->batch;
    const size_t size = operand_element_bytes(problem, operand), period = periods[operand];
    if (count == 0)
        return NULL;

    void *buffer = memory->allocate(count * size, slot);
    char *bytes = allocate(period, size);
    for (size_t i = 0; i < period && i < count; i++)
        encode(problem, operand, operands->patterns[operand][i], bytes + i * size);
    for (size_t i = 0; i < count; i += period)
        memory->write(buffer, i * size, bytes, (count - i < period ? count - i : period) * size);
    for (size_t i = 0; is_solve(problem) && operand == A && i < problem->m; i++) {
        encode(problem, A, diagonal(problem, i), bytes);
        memory->write(buffer, i * (problem->m + 1) * size, bytes, size);
    }
    free(bytes);
    return buffer;
}

static void make_batch_tables(struct call *call)
{
    const struct precision_facts *precision = &precisions[call->problem.precision];
    const size_t count = call->problem.batch, size = (size_t)precision->parts * precision->scalar->bytes;
    call->ones = allocate(count, size);
    call->zeros = allocate(count, size);
    for (size_t i = 0; i < count; i++)
        memcpy((char *)call->ones + i * size, call->one, size);
    for (enum operand operand = A; operand < OPERANDS; operand++) {
        call->offsets[operand] = allocate(count, sizeof(size_t));
        for (size_t i = 0; i < count; i++)
            call->offsets[operand][i] = i * elements_of(call->shapes[operand]);
    }
}

struct call place_operands(const struct operands *operands, const struct memory *memory, int first_slot)
{
    static const float single_one[2] = {1, 0};
    static const double double_one[2] = {1, 0}, zero[2] = {0, 0};
    static const int32_t integer_one = 1;
    struct call call = {.problem = operands->problem, .one = single_one, .zero = zero};
    if (precisions[call.problem.precision].scalar->bytes == sizeof(double))
        call.one = double_one;
    else if (is_integer(precisions[call.problem.precision].scalar))
        call.one = &integer_one;
    for (enum operand operand = A; operand < OPERANDS; operand++) {
        call.shapes[operand] = shape_of(&call.problem, operand);
        call.buffers[operand] = place(operands, memory, operand, first_slot + (int)operand);
    }
    make_batch_tables(&call);
    return call;
}

void release_operands(struct call *call, const struct memory *memory)
{
    for (enum operand operand = A; operand < OPERANDS; operand++) {
        if (call->buffers[operand])
            memory->release(call->buffers[operand]);
        free(call->offsets[operand]);
    }
    free(call->ones);
    free(call->zeros);
}

double complex output_at(const struct call *call, const struct memory *memory, size_t index)
{
    const size_t size = operand_element_bytes(&call->problem, C);
    char bytes[LARGEST_ELEMENT];
    memory->read(call->buffers[C], index * size, bytes, size);
    return decode(&call->problem, C, bytes);
}

/* Tensor cores cut TF32's factors short, and the sums of 8-bit floats. */
static double cut_short(const struct problem *problem)
{
    return problem->precision > INT8 ? 0x1p-7 / sqrt((double)problem->k) : 0;
}

/* The bound is tight enough to catch single's products cut to TF32, and one term lost from 65536. */
bool output_is_right(const struct operands *operands, const struct peer *peer, const struct call *call)
{
    const struct precision_facts *precision = &precisions[call->problem.precision];
    const struct format *sums = is_solve(&call->problem) ? precision->storage : precision->scalar;
    /* cuBLAS may round a product before it adds C. */
    const bool rounds_twice = peer == &cublas_peer && call->problem.routine->reads_output;
    const double again = rounds_twice ? epsilon(precision->output) : 0;
    for (size_t i = 0; i < operands->sample_count; i++) {
        const struct sample *sample = &operands->samples[i];
        const double bound = epsilon(precision->output) * (cabs(sample->value) + 0x1p-14) +
                             (8 * epsilon(sums) + cut_short(&call->problem) + again) * sample->magnitude;
        const double complex error = output_at(call, peer->memory, sample->index) - sample->value;
        if (call->problem.routine->result == INDEX ? error != peer->first_index : !(cabs(error) <= bound))
            return false;
    }
    return true;
}
