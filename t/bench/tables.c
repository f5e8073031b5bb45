/* The tables whose cases are fixed. */
#include "routine.h"

#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>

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

/* In the one layout in which cuBLAS has them all. */
static const char *const gpu_short[] = {"gemm/int8/4096x4096x4096/TN", "gemm/fp8-e4m3/4096x4096x4096/TN",
                                        "gemm/tf32/4096x4096x4096/TN", NULL};

/* So small that a call's time is that of starting it and of learning that it has ended. */
static const char *const latency[] = {"axpy/single/1024x1x1/NN", "gemv/single/64x1x64/NN",
                                      "gemm/single/32x32x32/NN", NULL};

static const char *const gpu_ranks[] = {"syrk/single/4096x4096x256/NN", "syrk/single/4096x4096x512/NN",
                                        "syrk/double/4096x4096x256/NN", "syrk/double/4096x4096x512/NN", NULL};
static const char *const cpu_ranks[] = {"syrk/single/2048x2048x256/NN", "syrk/single/2048x2048x512/NN",
                                        "syrk/double/2048x2048x256/NN", "syrk/double/2048x2048x512/NN", NULL};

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
        add_problem(cases, "suite",
                    (struct problem){routine_named("gemm"), m, n, k, 1, SINGLE, false, false});
    }
    json_decref(shapes);
}

static void add_suite(struct cases *cases)
{
    const size_t first = cases->count;
    add_list(cases, "suite", suite);
    add_alexnet(cases);
    const size_t end = cases->count;
    const enum precision others[] = {HALF, DOUBLE};
    for (size_t other = 0; other < COUNT(others); other++)
        for (size_t i = first; i < end; i++) {
            struct problem problem = cases->items[i].problem;
            problem.precision = others[other];
            add_problem(cases, "suite", problem);
        }
}

static void add_latency(struct cases *cases)
{
    const size_t first = cases->count;
    add_list(cases, "latency", latency);
    for (size_t i = first; i < cases->count; i++)
        cases->items[i].lone = true;
}

/* On a CPU, the larger triangles have fewer right-hand sides than their order. */
static void add_solves(struct cases *cases, bool on_cpu)
{
    for (enum precision precision = SINGLE; precision <= DOUBLE; precision++)
        for (size_t order = 512; order <= 8192; order *= 2) {
            const size_t most = on_cpu ? ((size_t)1 << 33) / (order * order) : order;
            const size_t sides = order < most ? order : most;
            add_problem(cases, "solves",
                        (struct problem){routine_named("trsv"), order, 1, order, 1, precision, false, false});
            add_problem(
                cases, "solves",
                (struct problem){routine_named("trsm"), order, sides, order, 1, precision, false, false});
        }
}

/* The other sides, triangles and transpositions, at orders that fill no block, and with few right-hand sides.
 */
static void add_other_solves(struct cases *cases)
{
    static const char *const routines[] = {"trsv",       "trsv_upper", "trsm",
                                           "trsm_upper", "trsm_right", "trsm_right_upper"};
    static const size_t orders[] = {600, 1500, 3000, 5001, 7000}, divisors[] = {1, 40, 4};
    for (enum precision precision = SINGLE; precision <= DOUBLE; precision++)
        for (size_t i = 0; i < 4 * COUNT(routines); i++) {
            const struct routine *routine = routine_named(routines[i / 4]);
            const size_t order = orders[i % COUNT(orders)];
            const size_t sides = routine->counts_operations ? order / divisors[i % COUNT(divisors)] : 1;
            add_problem(cases, "triangles",
                        (struct problem){routine, order, sides, order, 1, precision, i % 2, false});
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
        for (enum precision precision = SINGLE; precision <= INT8; precision++)
            add_problem(cases, "streaming", as_many_bytes(&singles[i], precision));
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
            add_problem(cases, table, other);
        }
    }
}

void add_tables(struct cases *cases, bool on_cpu)
{
    add_list(cases, "headline", on_cpu ? cpu_headline : gpu_headline);
    add_suite(cases);
    add_latency(cases);
    add_list(cases, "skinny", skinny);
    if (!on_cpu) {
        add_list(cases, "large", gpu_large);
        add_list(cases, "short", gpu_short);
    }
    add_streaming(cases, on_cpu);
    add_solves(cases, on_cpu);
    if (!on_cpu)
        add_other_solves(cases);
    add_level(cases, "level1", level1, on_cpu);
    add_level(cases, "level2", level2, on_cpu);
    add_level(cases, "level3", level3, on_cpu);
    add_list(cases, "ranks", on_cpu ? cpu_ranks : gpu_ranks);
}
