#include "level1.h"

#include <math.h>

/* Element-wise routines. Each starts from what the last one left. */

static void transform(struct vector *x, struct vector *y, const double h[4])
{
    for (size_t i = 0; i < x->n; i++) {
        const double complex old_x = x->values[i];
        x->values[i] = h[0] * old_x + h[2] * y->values[i];
        y->values[i] = h[1] * old_x + h[3] * y->values[i];
    }
}

static void check_rotm(struct vector *x, struct vector *y, size_t round)
{
    static const double given[][5] = {
        {-1, 2, -1, 3, 1}, {0, NAN, 2, -3, NAN}, {1, 2, NAN, NAN, -1}, {-2, NAN, NAN, NAN, NAN}};
    static const double meant[][4] = {{2, -1, 3, 1}, {1, 2, -3, 1}, {2, -1, 1, -1}, {1, 0, 0, 1}};
    struct vector param = new_vector(x->word, 1, 5, draw(&seed, 0, 3), 1, 0);
    for (size_t i = 0; i < param.n; i++)
        param.values[i] = given[round % 4][i];
    upload(&param);
    RUN(rotm, x->n, WHOLE(*x), WHOLE(*y), AT(param));
    transform(x, y, meant[round % 4]);
    expect_values(x, "rotm");
    expect_values(y, "rotm");
    release(&param);
}

void check_pairs(size_t n, size_t round)
{
    const enum word word = precisions[current].output;
    struct vector x = scattered(word, n, round % 2, 4), y = scattered(word, n, round % 2, 4);
    RUN(swap, n, WHOLE(x), WHOLE(y));
    transform(&x, &y, (double[]){0, 1, 1, 0});
    expect_values(&x, "swap");
    expect_values(&y, "swap");

    const double complex alpha = random_number(2);
    const union scalar encoded = encode(current, alpha), c = encode(current, 2), s = encode(current, -1);
    RUN(scal, n, &encoded, WHOLE(x));
    for (size_t i = 0; i < n; i++)
        x.values[i] *= alpha;
    expect_values(&x, "scal");

    if (current != INT8) {
        RUN(rot, n, WHOLE(x), WHOLE(y), &c, &s);
        transform(&x, &y, (double[]){2, 1, -1, 2});
        expect_values(&x, "rot");
        expect_values(&y, "rot");
    }
    if (current != INT8 && !is_complex())
        check_rotm(&x, &y, round / 2);
    release(&x);
    release(&y);
}

void check_had_and_copy(size_t n, size_t round)
{
    const struct precision_facts *facts = &precisions[current];
    const double complex alpha = round % 5 == 4 ? 0 : random_number(1) + 2,
                         beta = round % 3 == 2 ? 0 : random_number(1) - 2;
    const union scalar scalars[] = {encode(current, alpha), encode(current, beta)};
    struct vector x = scattered(facts->input, n, round % 2, 9),
                  z = scattered(facts->output, n, round % 2, beta != 0 ? 9 : 0);
    struct vector y = scattered(facts->input, n, round % 2, alpha != 0 ? 9 : 0);
    RUN(had, n, &scalars[0], WHOLE(x), WHOLE(y), &scalars[1], WHOLE(z));
    for (size_t i = 0; i < n; i++)
        z.values[i] =
            (alpha != 0 ? alpha * x.values[i] * y.values[i] : 0) + (beta != 0 ? beta * z.values[i] : 0);
    expect_values(&z, "had");

    RUN(copy, n, WHOLE(x), WHOLE(z));
    memcpy(z.values, x.values, n * sizeof *z.values);
    expect_values(&z, "copy");
    release(&x);
    release(&y);
    release(&z);
}

void check_axpy_batched(size_t n, size_t round)
{
    enum { MOST = 5 };
    const struct precision_facts *facts = &precisions[current];
    const size_t count = draw(&seed, 0, MOST), step = round % 2 ? 1 : draw(&seed, 1, 2),
                 turn = draw(&seed, 0, MOST);
    const size_t room = round % 2 ? (n + 63) / 64 * 64 : n * step + 1;
    const size_t scalar_bytes = facts->parts * (facts->output == FLOAT64 ? 8 : 4);
    const bool backwards = round % 4 == 2;
    struct vector x = scattered(facts->input, room * MOST, true, 9),
                  y = scattered(facts->output, room * MOST, true, 9);
    size_t x_offsets[MOST], y_offsets[MOST];
    union scalar alphas[MOST];
    for (size_t b = 0; b < count; b++) {
        const double complex alpha = random_number(2);
        const size_t from = room * draw(&seed, 0, MOST - 1), to = room * ((2 * b + turn) % MOST);
        const union scalar encoded = encode(current, alpha);
        memcpy((char *)alphas + b * scalar_bytes, &encoded, scalar_bytes);
        x_offsets[b] = x.offset + from;
        y_offsets[b] = y.offset + to;
        for (size_t i = 0; i < n; i++)
            y.values[to + i * step] += alpha * x.values[from + (backwards ? n - 1 - i : i)];
    }
    RUN(axpy_batched, n, alphas, x.buffer, x_offsets, backwards ? -1 : 1, y.buffer, y_offsets,
        (ptrdiff_t)step, count);
    expect_values(&y, "axpy_batched");
    release(&x);
    release(&y);
}

/* Reductions */

static double magnitude(double complex x)
{
    return fabs(creal(x)) + fabs(cimag(x));
}

static void check_sums(struct vector *x)
{
    const enum word word = precisions[current].output;
    double magnitudes = 0, sum = 0, squares = 0;
    for (size_t i = 0; i < x->n; i++) {
        magnitudes += magnitude(x->values[i]);
        sum += creal(x->values[i]) + cimag(x->values[i]);
        squares += creal(x->values[i] * conj(x->values[i]));
    }
    struct vector result = one_number(word, 1, NAN);
    RUN(asum, x->n, AT(result), WHOLE(*x));
    expect_result(result, "asum", word == HALF_FLOAT && magnitudes > 65519 ? 65536 : magnitudes,
                  0); /* how get_word reads infinity */
    result = one_number(word, 1, NAN);
    RUN(sum, x->n, AT(result), WHOLE(*x));
    expect_result(result, "sum", sum, 0);
    if (current == INT8)
        return;
    result = one_number(word, 1, NAN);
    RUN(nrm2, x->n, AT(result), WHOLE(*x));
    expect_result(result, "nrm2", sqrt(squares), rounding());
}

static size_t first_best(const struct vector *x, bool by_magnitude, double sign)
{
    size_t best = 0;
    for (size_t i = 0; i < x->n; i++) {
        const double complex a = x->values[i], b = x->values[best];
        if (isnan(creal(a)))
            return i;
        if (by_magnitude || is_complex() ? sign * magnitude(a) > sign * magnitude(b)
                                         : sign * creal(a) > sign * creal(b))
            best = i;
    }
    return best;
}

void check_indices(struct vector *x)
{
    static __typeof__(hone_iamax) *const routines[] = {hone_iamax, hone_iamin, hone_imax, hone_imin};
    static const char *const names[] = {"iamax", "iamin", "imax", "imin"};
    for (size_t i = 0; i < COUNT(routines); i++) {
        struct vector result = one_number(SIGNED32, 1, -1);
        EXPECT_OK(fixture.handle, routines[i](HANDLE, x->n, AT(result), WHOLE(*x), QUEUE));
        expect_result(result, names[i], (double)first_best(x, i < 2, i % 2 ? -1 : 1), 0);
    }
}

void check_reductions(size_t n, size_t round)
{
    static const double extremes[] = {9, -9, 0, NAN};
    struct vector x = scattered(precisions[current].input, n, round % 2, 2);
    check_sums(&x);
    check_indices(&x);
    for (size_t i = 0; i < n; i++)
        x.values[i] = x.values[i] != 0 ? x.values[i] : 1;
    const size_t kinds = round % 3 == 2 && current != INT8 ? 4 : 3;
    for (size_t i = 0; n > 0 && i < 3 * kinds; i++)
        x.values[draw(&seed, 0, n - 1)] = extremes[i % kinds];
    upload(&x);
    check_indices(&x);
    release(&x);
}

/* Rotations */

void check_rotg(double complex a, double complex b, double scale)
{
    const struct precision_facts *facts = &precisions[current];
    const double norm = hypot(cabs(a), cabs(b));
    const double complex lead = is_complex() || cabs(a) > cabs(b) ? a : b;
    const double complex r = b == 0 ? a : lead == 0 ? norm : lead / cabs(lead) * norm;
    const double complex c = b == 0 ? 1 : creal(a / r), s = b == 0 ? 0 : conj(b / r);
    struct vector first = one_number(facts->output, facts->parts, a * scale),
                  second = one_number(facts->output, facts->parts, b * scale);
    struct vector cosine = one_number(facts->output, 1, NAN),
                  sine = one_number(facts->output, facts->parts, NAN);
    RUN(rotg, AT(first), AT(second), AT(cosine), AT(sine));
    expect_result(first, "rotg's r", r * scale, rounding());
    expect_result(second, "rotg's b",
                  is_complex()                  ? b * scale
                  : b == 0 || cabs(a) > cabs(b) ? s
                  : c != 0                      ? 1 / c
                                                : 1,
                  rounding());
    expect_result(cosine, "rotg's c", c, rounding());
    expect_result(sine, "rotg's s", s, rounding());
}

void check_rotmg(double d1, double d2, double x, double y)
{
    const enum word word = precisions[current].output;
    struct vector v[] = {one_number(word, 1, d1), one_number(word, 1, d2), one_number(word, 1, x),
                         one_number(word, 1, y),  one_number(word, 1, x),  new_vector(word, 1, 5, 2, 1, 0)};
    RUN(rotmg, AT(v[0]), AT(v[1]), AT(v[2]), AT(v[3]), AT(v[5]));
    RUN(rotm, 1, WHOLE(v[4]), WHOLE(v[3]), AT(v[5]));
    const double new_x = read_number(&v[2]), new_y = read_number(&v[3]), before = d1 * x * x + d2 * y * y;
    EXPECT(fabs(read_number(&v[4]) - new_x) <= 4 * rounding() * fabs(new_x));
    EXPECT(fabs(read_number(&v[0]) * new_x * new_x - before) <= 4 * rounding() * before);
    EXPECT(sqrt(read_number(&v[1])) * fabs(new_y) <= 4 * rounding() * sqrt(before));
    for (size_t i = 0; i < 2; i++)
        EXPECT(read_number(&v[i]) >= 0x1p-24 && read_number(&v[i]) <= 0x1p24);
    for (size_t i = 0; i < COUNT(v); i++)
        release(&v[i]);
}
