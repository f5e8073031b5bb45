/* The products that programs make: layers of models, and the updates of blocked factorisations. */
#include "routine.h"

#include <math.h>

enum { UNTUNED_SHAPES = 60, MOST_TOKENS = 2048 };

static const enum precision timed_precisions[] = {SINGLE, HALF, DOUBLE};

/* Weights, by their numbers of outputs and inputs: attention's projections, and the two feed-forward ones. */
/* clang-format off */
static const struct { size_t outputs, inputs; } layers[] = {
    {4096, 4096}, {1024, 4096}, {14336, 4096}, {4096, 14336}, /* Llama 3 8B */
    {2304, 768},  {768, 768},   {3072, 768},   {768, 3072},   /* BERT base, and ViT base */
    {3072, 1024}, {1024, 1024}, {4096, 1024},  {1024, 4096},  /* BERT large, and ViT large */
    {1280, 1280}, {5120, 1280}, {1280, 5120},                 /* Whisper large */
};
/* clang-format on */

/* 197 is a ViT's image, and 1500 is 30 seconds of Whisper's sound. */
static const size_t token_counts[] = {1, 8, 32, 197, 512, 1500, MOST_TOKENS};

/* A CPU is spared the products that would take it longer than a tenth of a second or so. */
static bool is_affordable(const struct problem *problem, bool on_cpu)
{
    return !on_cpu || work_of(problem) <= 0x1p33;
}

static struct problem product(const char *routine, size_t m, size_t n, size_t k, enum precision precision)
{
    return (struct problem){routine_named(routine), m, n, k, 1, precision, false, false};
}

/* As frameworks store them: the weights of an output are adjacent, and so are the numbers of a token. */
static void add_layers(struct cases *cases, enum precision precision, bool on_cpu)
{
    for (size_t i = 0; i < COUNT(layers); i++) {
        bool is_repeated = false;
        for (size_t j = 0; j < i; j++)
            is_repeated |= layers[j].outputs == layers[i].outputs && layers[j].inputs == layers[i].inputs;
        for (size_t j = 0; j < COUNT(token_counts) && !is_repeated; j++) {
            struct problem problem =
                product("gemm", layers[i].outputs, token_counts[j], layers[i].inputs, precision);
            problem.transa = true;
            if (is_affordable(&problem, on_cpu))
                add_problem(cases, "layers", problem);
        }
    }
}

/* A panel of width k meets the rest of a matrix: LU's and Cholesky's updates of it, and QR's projection. */
static void add_updates(struct cases *cases, enum precision precision, bool on_cpu)
{
    for (size_t order = 1024; order <= 8192; order *= 2)
        for (size_t panel = 32; panel <= 512; panel *= 4) {
            const size_t rest = order - panel;
            struct problem kinds[] = {product("update", rest, rest, panel, precision),
                                      product("update", rest, rest, panel, precision),
                                      product("gemm", panel, rest, order, precision)};
            kinds[1].transb = kinds[2].transa = true;
            for (size_t i = 0; i < COUNT(kinds) && is_affordable(&kinds[i], on_cpu); i++)
                add_problem(cases, "updates", kinds[i]);
        }
}

static size_t log_uniform(unsigned long long *state, double least, double most)
{
    return (size_t)(least * pow((most + 1) / least, uniform(state)));
}

/* Half of such sizes are multiples of 8, as those that programs choose are. */
static size_t size_between(unsigned long long *state, double least, double most)
{
    const size_t size = log_uniform(state, least, most);
    return uniform(state) < 0.5 ? size : (size + 7) / 8 * 8;
}

/* With the tokens across, or one time in four down, as a row-major program's call has them. */
static void draw_layer(struct problem *problem, unsigned long long *state)
{
    const size_t count = COUNT(layers), layer = (size_t)(uniform(state) * (double)count);
    const size_t tokens = log_uniform(state, 1, MOST_TOKENS), outputs = layers[layer].outputs;
    const bool is_across = uniform(state) < 0.75;
    problem->m = is_across ? outputs : tokens;
    problem->n = is_across ? tokens : outputs;
    problem->k = layers[layer].inputs;
}

static void draw_update(struct problem *problem, unsigned long long *state)
{
    problem->routine = routine_named("update");
    problem->m = size_between(state, 512, 8192);
    problem->n = uniform(state) < 0.5 ? problem->m : size_between(state, 512, 8192);
    problem->k = (size_t)32 << (int)(5 * uniform(state));
}

static void draw_any(struct problem *problem, unsigned long long *state)
{
    problem->m = size_between(state, 64, 4096);
    problem->n = size_between(state, 64, 4096);
    problem->k = size_between(state, 64, 4096);
}

static bool is_power_of_two(size_t size)
{
    return (size & (size - 1)) == 0;
}

/* The shipped rows lie at powers of two and at the suite's shapes, so neither is drawn. */
static bool may_have_a_row(const struct cases *cases, const struct problem *p)
{
    for (size_t i = 0; i < cases->count; i++) {
        const struct problem *other = &cases->items[i].problem;
        if (other->m == p->m && other->n == p->n && other->k == p->k && other->precision == p->precision)
            return true;
    }
    return is_power_of_two(p->m) && is_power_of_two(p->n) && is_power_of_two(p->k);
}

static void add_untuned(struct cases *cases, enum precision precision, bool on_cpu, unsigned long long seed)
{
    static void (*const kinds[])(struct problem *, unsigned long long *) = {draw_layer, draw_update,
                                                                            draw_layer, draw_any};
    unsigned long long state = seed * (INT8 + 1) + precision;
    for (size_t count = 0; count < UNTUNED_SHAPES;) {
        struct problem problem = product("gemm", 1, 1, 1, precision);
        problem.transa = uniform(&state) < 0.5;
        problem.transb = uniform(&state) < 0.5;
        kinds[count % COUNT(kinds)](&problem, &state);
        if (is_affordable(&problem, on_cpu) && !may_have_a_row(cases, &problem)) {
            add_problem(cases, "untuned", problem);
            count++;
        }
    }
}

void add_shapes(struct cases *cases, bool on_cpu, unsigned long long seed)
{
    for (size_t i = 0; i < COUNT(timed_precisions); i++)
        add_layers(cases, timed_precisions[i], on_cpu);
    for (size_t i = 0; i < COUNT(timed_precisions); i++)
        add_updates(cases, timed_precisions[i], on_cpu);
    for (size_t i = 0; i < COUNT(timed_precisions); i++)
        add_untuned(cases, timed_precisions[i], on_cpu, seed);
}
