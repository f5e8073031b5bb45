/* Which defaults each family of GPUs gets, on devices that the spy poses. */
#include "spy.h"

#include <hone.h>
#include <stdio.h>

#define TILED(tile, block) "through local memory. A work-group computes " tile " of C, and a work-item " block
#define REGISTERS(tile, block)                                                                               \
    "without local memory. A work-group computes " tile " of C, and a work-item " block

#define MATRIX(warp) "by matrix instructions. A work-group computes 128 x 128 of C, and a warp " warp

static const char *const NAMES[] = {"single", "double", "complex-single", "complex-double", "half", "int8"};
static const char *const DEFAULTS_ONLY[] = {"cache", "", "rows", "defaults", NULL};
static const char NONZERO[16] = {1};

/* Of the launches since `watch`: the first one's source, and the extremes of their work-groups. */
static struct {
    char source[sizeof spy.launched];
    size_t least, most;
} seen;

static void note_launch(void)
{
    size_t items = 1;
    for (size_t i = 0; i < COUNT(spy.group); i++)
        items *= spy.group[i] ? spy.group[i] : 1;
    if (seen.most == 0)
        memcpy(seen.source, spy.launched, sizeof seen.source);
    seen.least = seen.least && seen.least < items ? seen.least : items;
    seen.most = seen.most > items ? seen.most : items;
}

static void watch(void)
{
    memset(&seen, 0, sizeof seen);
    spy.on_launch = note_launch;
}

static void multiply(const struct fixture *f, const char *precision, hone_transpose transa,
                     hone_transpose transb, size_t m, size_t n, size_t k)
{
    cl_mem x = (cl_mem)f->context;
    watch();
    EXPECT_OK(f->handle,
              hone_gemm(f->handle, hone_precision_named(precision), HONE_COLUMN_MAJOR, transa, transb, m, n,
                        k, NONZERO, x, 0, transa == HONE_NO_TRANS ? m : k, x, 0,
                        transb == HONE_NO_TRANS ? k : n, NONZERO, x, 0, m, f->queue, 0, NULL, NULL));
}

static void large_products(void)
{
    static const struct {
        const char *device, *kernel;
        int launches;
    } expected[] = {
        {"GTX 1080", TILED("128 x 128", "8 x 8"), 1},
        {"MI300X", TILED("128 x 128", "8 x 8"), 1},
        {"RX 7900 XTX", TILED("128 x 128", "8 x 8"), 1},
        {"RX 7900 XTX, Mesa", TILED("128 x 128", "8 x 8"), 1},
        {"RX 580", TILED("64 x 64", "4 x 4"), 1},
        {"Ryzen 5700G", TILED("64 x 64", "4 x 4"), 1},
        {"UHD 620", TILED("64 x 64", "4 x 8"), 1},
        {"Iris Xe, Mesa", TILED("64 x 64", "4 x 8"), 1},
        {"Arc A770", TILED("64 x 64", "4 x 8"), 1},
        {"Arc B580", TILED("64 x 64", "4 x 8"), 1},
        {"Apple M1", REGISTERS("32 x 32", "4 x 4"), 1},
        {"Adreno 640", REGISTERS("64 x 64", "8 x 4"), 2},
        {"Adreno 750", REGISTERS("64 x 64", "8 x 4"), 2},
        {"Mali-T628", REGISTERS("32 x 32", "4 x 4"), 1},
        {"Mali-G610", REGISTERS("32 x 32", "4 x 4"), 1},
        {"Mali-G57, Mesa", REGISTERS("32 x 32", "4 x 4"), 1},
    };
    for (size_t i = 0; i < 2 * COUNT(expected); i++) {
        struct fixture f = open_posed(posed_device(expected[i / 2].device), DEFAULTS_ONLY);
        const size_t side = 4096 + i % 2; /* the odd one is unaligned */
        multiply(&f, "single", HONE_NO_TRANS, HONE_NO_TRANS, side, side, side);
        EXPECT_THAT(strstr(seen.source, expected[i / 2].kernel) && spy.launches == expected[i / 2].launches,
                    "%s at %zu: %d launches of %s", expected[i / 2].device, side, spy.launches, seen.source);
        close_spy(&f);
    }
}

static void older_nvidia_cards(void)
{
    static const struct {
        const char *device, *precision, *kernel;
    } expected[] = {
        {"T4", "half", MATRIX("64 x 64")},
        {"T4", "int8", MATRIX("64 x 64")},
        {"GTX 1650", "half", TILED("128 x 128", "8 x 8")},
        {"GTX 1650", "int8", MATRIX("8 x 8")},
        {"GTX 1080", "half", TILED("128 x 128", "8 x 8")},
        {"GTX 1080", "int8", MATRIX("8 x 8")},
        {"RX 7900 XTX", "int8", TILED("128 x 128", "8 x 8")}, /* its instructions have never run */
    };
    for (size_t i = 0; i < COUNT(expected); i++) {
        struct fixture f = open_posed(posed_device(expected[i].device), DEFAULTS_ONLY);
        multiply(&f, expected[i].precision, HONE_TRANS, HONE_NO_TRANS, 2048, 2048, 2048);
        EXPECT_THAT(strstr(seen.source, expected[i].kernel), "%s in %s: %s", expected[i].device,
                    expected[i].precision, seen.source);
        close_spy(&f);
    }
}

static void bulk_copies_only_on_hopper(void)
{
    static const char *const labels[] = {"H100", "A100", "RTX 5090"};
    for (size_t i = 0; i < COUNT(labels); i++) {
        struct fixture f = open_posed(posed_device(labels[i]), UNCACHED);
        hone_choice token = {.sizes = {14336, 1, 4096}};
        EXPECT_OK(f.handle, hone_choose(f.handle, hone_xqgemm_table("half"), 0, &token));
        EXPECT_THAT(strstr(token.parameters, i == 0 ? "BULK=true" : "BULK=false"), "%s: %s", labels[i],
                    token.parameters);
        close_spy(&f);
    }
}

/* The card works on its own copy of the program's memory, and that starts aligned. */
static void offsets_into_host_memory(void)
{
    static _Alignas(16) cl_half memory[16];
    static const struct {
        size_t start, offset;
        bool is_aligned;
    } cases[] = {{0, 8, true}, {8, 0, true}, {4, 0, false}, {4, 4, false}};
    struct fixture f = open_posed(posed_device("A100"), DEFAULTS_ONLY);
    cl_mem x = (cl_mem)f.context;
    for (size_t i = 0; i < COUNT(cases); i++) {
        const size_t at = cases[i].offset;
        spy.host_memory = memory + cases[i].start;
        watch();
        EXPECT_OK(f.handle, hone_hattention(f.handle, 0, 1, 1, 1, 512, 512, 64, 64, 1, x, at, 64, 0, 0, x, at,
                                            64, 0, 0, x, at, 64, 0, 0, NULL, 0, 0, 0, 0, x, 1 << 20, 64, 0, 0,
                                            f.queue, 0, NULL, NULL));
        EXPECT_THAT((strstr(seen.source, "tiles of 16 rows") != NULL) == cases[i].is_aligned, "case %zu: %s",
                    i, seen.source);
    }
    spy.host_memory = NULL;
    close_spy(&f);
}

static void other_gpus(void)
{
    struct posed_device posed = *posed_device("Apple M1");
    posed.name = posed.vendor = "Unheard of";
    static const char *const kernels[] = {TILED("64 x 64", "4 x 4"), TILED("64 x 64", "4 x 8"),
                                          REGISTERS("32 x 32", "4 x 4")};
    for (size_t i = 0; i < COUNT(kernels); i++, posed.group /= 2) {
        struct fixture f = open_posed(&posed, UNCACHED);
        multiply(&f, "half", HONE_TRANS, HONE_NO_TRANS, 2048, 2048, 2048);
        EXPECT_THAT(strstr(seen.source, kernels[i]), "with %zu work-items: %s", posed.group, seen.source);
        close_spy(&f);
    }
}

static void adreno_without_packing(void)
{
    struct posed_device posed = *posed_device("Adreno 740");
    struct fixture f = open_posed(&posed, UNCACHED);
    multiply(&f, "half", HONE_NO_TRANS, HONE_NO_TRANS, 4096, 8, 4096);
    EXPECT(strstr(seen.source, REGISTERS("32 x 32", "4 x 4")));
    close_spy(&f);
    posed.image_buffer = 65536;
    f = open_posed(&posed, UNCACHED);
    multiply(&f, "half", HONE_NO_TRANS, HONE_NO_TRANS, 2048, 2048, 2048);
    EXPECT(strstr(seen.source, REGISTERS("32 x 32", "4 x 4")) && spy.launches == 1);
    close_spy(&f);
}

static void never_the_fallback(void)
{
    uint64_t seed = 17;
    for (const struct posed_device *d = POSED_DEVICES; d < POSED_DEVICES + POSED_DEVICE_COUNT; d++) {
        struct fixture f = open_posed(d, UNCACHED);
        for (int round = 0; round < 60 && !d->cpu_floats && !d->sm && d->group >= 64; round++) {
            const char *precision = NAMES[draw(&seed, 0, COUNT(NAMES) - 1)];
            size_t sizes[3];
            for (size_t i = 0; i < COUNT(sizes); i++)
                sizes[i] = ((size_t)2 << draw(&seed, 0, 11)) + draw(&seed, 0, 1);
            const hone_transpose transa = (hone_transpose)draw(&seed, HONE_NO_TRANS, HONE_CONJ_TRANS);
            const hone_transpose transb = (hone_transpose)draw(&seed, HONE_NO_TRANS, HONE_CONJ_TRANS);
            if (strstr(precision, "double") && !strstr(d->extensions, "cl_khr_fp64"))
                continue;
            multiply(&f, precision, transa, transb, sizes[0], sizes[1], sizes[2]);
            EXPECT_THAT(strstr(seen.source, " local memory. A work-group"), "%s, %s: %s", d->label, precision,
                        seen.source);
        }
        close_spy(&f);
    }
}

static void solve(const struct fixture *f, const hone_precision *precision)
{
    cl_mem a = (cl_mem)f->context, x = (cl_mem)f->queue;
    EXPECT_OK(f->handle, hone_trsv(f->handle, precision, HONE_COLUMN_MAJOR, HONE_LOWER, HONE_NO_TRANS,
                                   HONE_NON_UNIT, 300, a, 0, 300, x, 1 << 20, 1, f->queue, 0, NULL, NULL));
    EXPECT_OK(f->handle, hone_tbsv(f->handle, precision, HONE_COLUMN_MAJOR, HONE_UPPER, HONE_TRANS, HONE_UNIT,
                                   300, 9, a, 0, 10, x, 1 << 20, 1, f->queue, 0, NULL, NULL));
    EXPECT_OK(f->handle,
              hone_trsm(f->handle, precision, HONE_COLUMN_MAJOR, HONE_LEFT, HONE_LOWER, HONE_NO_TRANS,
                        HONE_NON_UNIT, 16, 300, NONZERO, a, 0, 16, x, 1 << 20, 16, f->queue, 0, NULL, NULL));
}

static void solves_in_small_groups(void)
{
    struct posed_device posed = *posed_device("RX 580");
    for (posed.group = 16; posed.group <= 128; posed.group *= 2) {
        struct fixture f = open_posed(&posed, UNCACHED);
        watch();
        for (size_t i = 0; i < 5; i++)
            solve(&f, hone_precision_named(NAMES[i]));
        EXPECT_THAT(seen.least == (posed.group < 64 ? 16 : 64), "%zu of %zu", seen.least, posed.group);
        close_spy(&f);
    }
}

/* Elsewhere a work-group that waits for another might wait for ever. */
static void chains_only_on_nvidia(void)
{
    static const char *const labels[] = {"GTX 1080", "H100", "MI300X", "Arc A770", "Apple M1", "Adreno 750"};
    for (size_t i = 0; i < COUNT(labels); i++) {
        struct fixture f = open_posed(posed_device(labels[i]), UNCACHED);
        cl_mem x = (cl_mem)f.context;
        EXPECT_OK(f.handle, hone_strsv(f.handle, HONE_COLUMN_MAJOR, HONE_UPPER, HONE_TRANS, HONE_UNIT, 1000,
                                       x, 0, 1000, x, 1 << 20, 1, f.queue, 0, NULL, NULL));
        EXPECT_THAT((spy.launches == 2) == (i < 2), "%s: %d launches", labels[i], spy.launches);
        close_spy(&f);
    }
}

static void batches_are_tiled(void)
{
    static const char *const labels[] = {"GTX 1080", "RTX 4090", "MI300X", "Arc A770"};
    static const size_t offsets[] = {0, 1 << 22};
    static const float scalars[] = {1, 1};
    for (size_t i = 0; i < 2 * COUNT(labels); i++) {
        struct fixture f = open_posed(posed_device(labels[i / 2]), DEFAULTS_ONLY);
        const size_t n = i % 2 ? 2048 : 64;
        cl_mem x = (cl_mem)f.context;
        watch();
        EXPECT_OK(f.handle,
                  hone_gemm_batched(f.handle, hone_precision_named("single"), HONE_COLUMN_MAJOR,
                                    HONE_NO_TRANS, HONE_NO_TRANS, n, n, n, scalars, x, offsets, n, x, offsets,
                                    n, scalars, x, offsets, n, 2, f.queue, 0, NULL, NULL));
        EXPECT_THAT(strstr(seen.source, "through local memory"), "%s at %zu: %s", labels[i / 2], n,
                    seen.source);
        close_spy(&f);
    }
}

static void stream(const struct fixture *f)
{
    cl_mem x = (cl_mem)f->context;
    const size_t n = 2048, far = 1 << 23;
    hone_handle *h = f->handle;
    watch();
    EXPECT_OK(h, hone_saxpy(h, n * n, 2, x, 0, 1, x, far, 1, f->queue, 0, NULL, NULL));
    EXPECT_OK(h, hone_snrm2(h, n * n, x, far, x, 0, 1, f->queue, 0, NULL, NULL));
    EXPECT_OK(h, hone_sgemv(h, HONE_COLUMN_MAJOR, HONE_TRANS, n, n, 1, x, 0, n, x, far, 1, 0, x, 2 * far, 1,
                            f->queue, 0, NULL, NULL));
    EXPECT_OK(h, hone_ssymv(h, HONE_COLUMN_MAJOR, HONE_LOWER, n, 1, x, 0, n, x, far, 1, 0, x, 2 * far, 1,
                            f->queue, 0, NULL, NULL));
    EXPECT_OK(h, hone_sger(h, HONE_COLUMN_MAJOR, n, n, 1, x, far, 1, x, 2 * far, 1, x, 0, n, f->queue, 0,
                           NULL, NULL));
    EXPECT_OK(h, hone_somatcopy(h, HONE_COLUMN_MAJOR, HONE_TRANS, n, n, 1, x, 0, n, x, far, n, f->queue, 0,
                                NULL, NULL));
}

static void streams(void)
{
    struct fixture f = open_posed(posed_device("Mali-G610"), UNCACHED);
    stream(&f);
    EXPECT(seen.least == 64 && seen.most == 64);
    close_spy(&f);
    f = open_posed(posed_device("Arc A770"), UNCACHED);
    stream(&f);
    EXPECT(seen.least == 256 && seen.most == 256);
    close_spy(&f);
}

int main(void)
{
    check("each family gets its own kernel for a large product, aligned or not", large_products);
    check("NVIDIA's older cards use the tensor cores and dot products that they have", older_nvidia_cards);
    check("only Hopper gets the H100's rows that copy weights in bulk", bulk_copies_only_on_hopper);
    check("an offset does not make up for host memory that is not aligned", offsets_into_host_memory);
    check("an unknown GPU gets the largest work-group that it allows", other_gpus);
    check("an Adreno packs neither a skinny product nor one too large for its images",
          adreno_without_packing);
    check("no GPU that allows 64 work-items gets GEMM's fallback, in any precision, mode or shape",
          never_the_fallback);
    check("a GPU that allows 16 work-items or more solves in groups of at least 16", solves_in_small_groups);
    check("only NVIDIA's GPUs solve with work-groups that wait for each other", chains_only_on_nvidia);
    check("a batch with tables of offsets gets tiles on an untuned GPU", batches_are_tiled);
    check("a Mali streams in groups of 64, and an Arc in groups of 256", streams);
    return finish();
}
