/* The tables of cases, and the text that names a case. */
#include "routine.h"

#include <jansson.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { RANDOM_SHAPES = 20, RANDOM_SEED = 1, LARGEST_SIZE = 1 << 30 };

static const char *const gpu_headline[] = {"gemm/single/4096x4096x4096/NN",
                                           "gemm/single/4096x4096x4096/NT",
                                           "gemm/single/4096x4096x4096/TN",
                                           "gemm/single/4096x4096x4096/TT",
                                           "gemm/single/4095x4097x4093/TN",
                                           "gemm/half/4096x4096x4096/NN",
                                           "gemm/half/4096x4096x4096/NT",
                                           "gemm/half/4096x4096x4096/TN",
                                           "gemm/half/4096x4096x4096/TT",
                                           "gemm/bfloat16/4096x4096x4096/NN",
                                           "gemm/bfloat16/4096x4096x4096/NT",
                                           "gemm/bfloat16/4096x4096x4096/TN",
                                           "gemm/bfloat16/4096x4096x4096/TT",
                                           "gemm/double/4096x4096x4096/NN",
                                           "gemm/complex-single/2048x2048x2048/NN",
                                           "gemm/complex-double/2048x2048x2048/NN",
                                           NULL};

static const char *const cpu_headline[] = {"gemm/single/1024x1024x1024/NN",
                                           "gemm/single/2048x2048x2048/NN",
                                           "gemm/double/1024x1024x1024/NN",
                                           "gemm/double/2048x2048x2048/NN",
                                           "gemm/complex-single/1024x1024x1024/NN",
                                           "gemm/complex-single/2048x2048x2048/NN",
                                           "gemm/complex-double/1024x1024x1024/NN",
                                           "gemm/complex-double/2048x2048x2048/NN",
                                           "gemm/half/1024x1024x1024/NN",
                                           "gemm/bfloat16/1024x1024x1024/NN",
                                           NULL};

static const char *const suite[] = {"gemm/single/256x256x256/NN",
                                    "gemm/single/512x512x512/NN",
                                    "gemm/single/1024x1024x1024/NN",
                                    "gemm/single/2048x2048x2048/NN",
                                    "gemm/single/1000x1001x999/TN",
                                    "gemm/single/4096x16x4096/NN",
                                    "gemm/single/16x4096x4096/NN",
                                    "gemm/single/1x1029x12544/NT",
                                    "gemm/single/64x64x65536/NN",
                                    "gemm/single/32x50176x144/NN",
                                    "gemm/single/128x361x1152/NN",
                                    "gemm/single/100x384x384x36/NN",
                                    NULL};

/* Skinny products beside the same work as GEMV. */
static const char *const skinny[] = {"gemm/single/8x3200x3200/NN", "gemv/single/3200x1x3200/TN",
                                     "gemm/single/1x1029x12544/NT", "gemv/single/1029x1x12544/NN", NULL};

/* A power of two must be no cliff. */
static const char *const gpu_large[] = {"gemm/single/8000x8000x8000/NN", "gemm/single/8192x8192x8192/NN",
                                        NULL};

static const char *const gpu_solves[] = {"trsm/single/4096x4096x4096/NN", "trsv/single/8192x1x8192/NN", NULL};
static const char *const cpu_solves[] = {"trsm/single/1024x1024x1024/NN", "trsv/single/4096x1x4096/NN", NULL};

static void append(struct cases *cases, const char *table, struct problem problem)
{
    cases->items = realloc(cases->items, (cases->count + 1) * sizeof *cases->items);
    if (!cases->items)
        fail("out of memory");
    cases->items[cases->count++] = (struct bench_case){table, problem};
}

static bool sizes_suit_routine(const struct problem *p)
{
    const char *form = p->routine->form;
    const size_t sizes[] = {p->m, p->n, p->k};
    bool suits = (p->batch == 1 || p->routine->batched_name) && form[6] != "TN"[p->transa] &&
                 form[7] != "TN"[p->transb];
    for (size_t i = 0; i < COUNT(sizes); i++)
        suits &= sizes[i] == (form[2 * i] == '1' ? 1 : form[2 * i] == 'M' ? p->m : sizes[i]);
    const double volume = (double)p->m * (double)p->n * (double)p->k * (double)p->batch;
    return suits && volume > 0 && volume < 0x1p56 && p->m <= LARGEST_SIZE && p->n <= LARGEST_SIZE &&
           p->k <= LARGEST_SIZE && p->batch <= LARGEST_SIZE;
}

static bool parse_sizes(const char *text, struct problem *problem)
{
    size_t *const sizes[] = {&problem->m, &problem->n, &problem->k, &problem->batch};
    for (size_t i = 0; i < COUNT(sizes); i++) {
        char *end;
        *sizes[i] = strtoul(text, &end, 10);
        if (!*end)
            return i >= 2;
        text = end + 1;
    }
    return false;
}

void add_case(struct cases *cases, const char *table, const char *text)
{
    char routine[32], precision[32], sizes[64], modes[3];
    int length = 0;
    struct problem problem = {.batch = 1};
    sscanf(text, "%31[^/]/%31[^/]/%63[0-9xX]/%2[NTnt]%n", routine, precision, sizes, modes, &length);
    if (!length || text[length] || !modes[1] || !parse_sizes(sizes, &problem))
        fail("'%s' is not a case, such as gemm/single/64x64x64/NT", text);
    problem.transa = modes[0] == 'T' || modes[0] == 't';
    problem.transb = modes[1] == 'T' || modes[1] == 't';
    problem.routine = routine_named(routine);
    if (!problem.routine)
        fail("%s: unknown routine '%s'", text, routine);
    while (strcasecmp(precisions[problem.precision].name, precision) != 0)
        if (++problem.precision == PRECISIONS)
            fail("%s: unknown precision '%s'", text, precision);
    if (!sizes_suit_routine(&problem))
        fail("%s: %s cannot be timed with these sizes and modes", text, routine);
    append(cases, table, problem);
}

void label_case(const struct bench_case *item, char label[LABEL_SIZE])
{
    const struct problem *p = &item->problem;
    char batch[24] = "";
    if (p->batch > 1)
        snprintf(batch, sizeof batch, "x%zu", p->batch);
    snprintf(label, LABEL_SIZE, "%s:%s/%s/%zux%zux%zu%s/%c%c", item->table, p->routine->name,
             precisions[p->precision].name, p->m, p->n, p->k, batch, "NT"[p->transa], "NT"[p->transb]);
}

static void add_list(struct cases *cases, const char *table, const char *const *texts)
{
    for (; *texts; texts++)
        add_case(cases, table, *texts);
}

static void add_alexnet(struct cases *cases)
{
    const char *folder = getenv("HONE_DATA");
    if (!folder || !*folder) {
        puts("HONE_DATA is not set, so the suite lacks AlexNet's shapes.");
        return;
    }
    char path[4096];
    snprintf(path, sizeof path, "%s/ck/gemm-sizes/AlexNet.json", folder);
    json_error_t error;
    json_t *shapes = json_load_file(path, 0, &error);
    if (!json_is_array(shapes))
        fail("%s:%d: %s", path, error.line < 1 ? 1 : error.line, shapes ? "not a list" : error.text);
    for (size_t i = 0; i < json_array_size(shapes); i++) {
        int m, n, k;
        if (json_unpack(json_array_get(shapes, i), "{s:i, s:i, s:i}", "m", &m, "n", &n, "k", &k) != 0 ||
            m < 1 || n < 1 || k < 1)
            fail("%s: shape %zu needs positive integers m, n and k", path, i + 1);
        append(cases, "suite", (struct problem){routine_named("gemm"), m, n, k, 1, SINGLE, false, false});
    }
    json_decref(shapes);
}

/* Each size is log-uniform from 64 to 4096. */
static void add_random(struct cases *cases)
{
    unsigned long long state = RANDOM_SEED;
    for (int i = 0; i < RANDOM_SHAPES; i++) {
        struct problem problem = {.routine = routine_named("gemm"), .precision = SINGLE, .batch = 1};
        problem.m = (size_t)exp2(6 + 6 * uniform(&state));
        problem.n = (size_t)exp2(6 + 6 * uniform(&state));
        problem.k = (size_t)exp2(6 + 6 * uniform(&state));
        problem.transa = uniform(&state) < 0.5;
        problem.transb = uniform(&state) < 0.5;
        append(cases, "random", problem);
    }
}

/* Every precision moves about as many bytes as single, on operands larger than the caches. */
static void add_streaming(struct cases *cases, bool on_cpu)
{
    const size_t length = on_cpu ? 1 << 25 : 1 << 28, side = on_cpu ? 8192 : 16384;
    const size_t copy_side = on_cpu ? 4096 : 16384;
    const struct problem singles[] = {
        {routine_named("axpy"), length, 1, 1, 1, SINGLE, false, false},
        {routine_named("dot"), 1, 1, length, 1, SINGLE, false, false},
        {routine_named("ger"), side, side, 1, 1, SINGLE, false, false},
        {routine_named("gemv"), side, 1, side, 1, SINGLE, false, false},
        {routine_named("gemv"), side, 1, side, 1, SINGLE, true, false},
        {routine_named("omatcopy"), copy_side, copy_side, 1, 1, SINGLE, true, false},
    };
    for (size_t i = 0; i < COUNT(singles); i++)
        for (enum precision precision = SINGLE; precision < PRECISIONS; precision++)
            append(cases, "streaming", as_many_bytes(&singles[i], precision));
}

/* The routines that name a case of their own, in BLAS's four precisions. */
static void add_level(struct cases *cases, const char *table, const struct routine *routine, bool on_cpu)
{
    for (; routine->name; routine++) {
        const char *sizes = on_cpu ? routine->cpu_case : routine->gpu_case;
        char text[LABEL_SIZE];
        if (!sizes)
            continue;
        snprintf(text, sizeof text, "%s/single/%s", routine->name, sizes);
        add_case(cases, table, text);
        const struct problem single = cases->items[cases->count - 1].problem;
        for (enum precision precision = DOUBLE; precision <= COMPLEX_DOUBLE; precision++) {
            struct problem other = is_streaming(&single) ? as_many_bytes(&single, precision) : single;
            other.precision = precision;
            append(cases, table, other);
        }
    }
}

void add_tables(struct cases *cases, bool on_cpu)
{
    add_list(cases, "headline", on_cpu ? cpu_headline : gpu_headline);
    add_list(cases, "suite", suite);
    add_alexnet(cases);
    add_random(cases);
    add_list(cases, "skinny", skinny);
    if (!on_cpu)
        add_list(cases, "large", gpu_large);
    add_streaming(cases, on_cpu);
    add_list(cases, "solves", on_cpu ? cpu_solves : gpu_solves);
    add_level(cases, "level1", level1, on_cpu);
    add_level(cases, "level2", level2, on_cpu);
    add_level(cases, "level3", level3, on_cpu);
}
