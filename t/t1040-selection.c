/* Selection, device names and bundles, on a driver that poses as any device. */
#include "base/checksummed_file.h"
#include "core/bundle.h"
#include "spy.h"

#include <stdio.h>
#include <unistd.h>

#define THIS_GPU                                                                                             \
    {                                                                                                        \
        "gpu", "NVIDIA", "SM8.6", "A10"                                                                      \
    }
#define STEP(kernel, arguments) "(launch \"" kernel "\" (group 1) (groups n) (arguments " arguments "))"

static void expect_choice(const struct null_device *posed, const char *const *options,
                          const hone_table *table, int64_t n, const char *label)
{
    struct fixture fixture = open_spy(posed, options);
    EXPECT_RUNS(&fixture, table, n, label);
    close_spy(&fixture);
}

/* The outer rows are the nearer to the problem, and come first. */
static void tiers(void)
{
    const struct sketch rows[] = {
        {"another type", {"cpu", "NVIDIA", "SM8.6", "A10"}, "n=1000", NULL},
        {"another vendor", {"gpu", "AMD", "gfx1031", "Radeon"}, "n=1000", NULL},
        {"any device", .sizes = "n=1000"},
        {"type", {.type = "gpu"}, "n=2000", NULL},
        {"vendor", {"gpu", "NVIDIA", "SM7.0", "V100"}, "n=3000", NULL},
        {"architecture", {"gpu", "NVIDIA", "SM8.6", "A40"}, "n=4000", NULL},
        {"device", THIS_GPU, "n=5000", NULL},
    };
    for (size_t count = 0; count <= COUNT(rows); count++)
        expect_choice(&SOME_GPU, UNCACHED, sketch_table(rows, count), 1000,
                      count > 2 ? rows[count - 1].label : "fallback");
}

static void nearest(void)
{
    const struct sketch rows[] = {
        {"small", THIS_GPU, "n=100", NULL},
        {"large", THIS_GPU, "n=10000", NULL},
        {"large again", THIS_GPU, "n=10000", NULL},
        {"default", {.type = "gpu"}, "n=5000000", NULL},
    };
    const hone_table *table = sketch_table(rows, COUNT(rows));
    struct fixture fixture = open_spy(&SOME_GPU, UNCACHED);
    EXPECT_RUNS(&fixture, table, 1, "small");
    EXPECT_RUNS(&fixture, table, 999, "small");
    EXPECT_RUNS(&fixture, table, 1001, "large");
    EXPECT_RUNS(&fixture, table, 2560000, "large");
    EXPECT_RUNS(&fixture, table, 2560001, "default");
    close_spy(&fixture);
}

static void other_architecture(void)
{
    const struct sketch rows[] = {{"vendor", {"gpu", "NVIDIA", "SM9.0", "H100"}, "n=1000", NULL},
                                  {"default", {.type = "gpu"}, "n=100000", NULL}};
    expect_choice(&SOME_GPU, UNCACHED, sketch_table(rows, 2), 8000, "vendor");
    expect_choice(&SOME_GPU, UNCACHED, sketch_table(rows, 2), 8001, "default");
}

static void all_far(void)
{
    const struct sketch rows[] = {{"tuned", THIS_GPU, "n=1000", NULL}, {"default", .sizes = "n=2000"}};
    expect_choice(&SOME_GPU, UNCACHED, sketch_table(rows, 2), 1, "tuned");
    expect_choice(&SOME_GPU, UNCACHED, sketch_table(rows, 2), 10000000, "default");
}

static void skipping(void)
{
    const struct sketch rows[] = {
        {"for even sizes",
         .plan = "(plan (needs (need \"even n\" (= (% n 2) 0))) (steps " STEP("twice", "") "))"},
        {"for halves", .plan = "(plan (extensions \"cl_khr_fp6\") (steps " STEP("twice", "") "))"},
        {"malformed", .plan = "(plan (steps"},
        {"too much scratch",
         .plan = "(plan (locals t) (scratch (bytes t 9999999999)) (steps " STEP("twice", "") "))"},
        {.label = "unbuildable"},
        {.label = "greedy"},
        {.label = "unlaunchable"},
        {"fails before it writes",
         .plan = "(plan (steps " STEP("twice", "(buffer x)") STEP("unlaunchable", "") "))"},
    };
    const hone_table *table = sketch_table(rows, COUNT(rows));
    struct fixture fixture = open_spy(&SOME_GPU, UNCACHED);
    EXPECT_RUNS(&fixture, table, 1024, "for even sizes");
    EXPECT_RUNS(&fixture, table, 1023, "fallback");
    int compiled = spy.compiled;
    EXPECT_RUNS(&fixture, table, 1023, "fallback");
    EXPECT(spy.compiled == compiled);
    close_spy(&fixture);
}

static void failing_late(void)
{
    const struct sketch row = {"writes", .plan = "(plan (steps " STEP("twice", "(output y)")
                                             STEP("unlaunchable", "") "))"};
    struct fixture fixture = open_spy(&SOME_GPU, UNCACHED);
    EXPECT_ERROR(fixture.handle, call_twice(&fixture, sketch_table(&row, 1), 8), HONE_OPENCL_ERROR, "",
                 "twice in single cannot run");
    EXPECT(hone_last_error(fixture.handle)->opencl == CL_OUT_OF_RESOURCES && spy.launches == 1);
    close_spy(&fixture);
}

/* A table with just this for its row and its fallback. */
static const hone_table *hopeless_table(struct sketch sketch)
{
    const hone_table *table = sketch_table((struct sketch[]){sketch, sketch}, 2);
    ((hone_row *)table->rows)[1].role = HONE_FALLBACK;
    ((hone_table *)table)->row_count = 2;
    return table;
}

static void expect_failure(const hone_table *table, hone_status status, const char *words, cl_int code)
{
    struct fixture fixture = open_spy(&SOME_GPU, UNCACHED);
    EXPECT_ERROR(fixture.handle, call_twice(&fixture, table, 8), status, "", words);
    EXPECT(hone_last_error(fixture.handle)->opencl == code);
    close_spy(&fixture);
}

static void nothing_left(void)
{
    expect_failure(hopeless_table((struct sketch){.label = "unbuildable"}), HONE_BUILD_FAILED,
                   "the compiler's log", CL_BUILD_PROGRAM_FAILURE);
    expect_failure(
        hopeless_table((struct sketch){
            "recursive", .plan = "(plan (steps (call \"twice\" \"\" (arguments n x 0 1 0 y 0 1 0))))"}),
        HONE_UNSUPPORTED, "nested more than", CL_SUCCESS);
}

static void no_doubles(void)
{
    spy.extensions = "cl_khr_fp16 cl_khr_fp64_not";
    struct fixture fixture = open_spy(&SOME_GPU, UNCACHED);
    cl_mem x = (cl_mem)fixture.context;
    EXPECT_ERROR(fixture.handle,
                 hone_dgemm(fixture.handle, HONE_COLUMN_MAJOR, HONE_NO_TRANS, HONE_NO_TRANS, 9, 9, 9, 1, x, 0,
                            9, x, 0, 9, 0, x, 0, 9, fixture.queue, 0, NULL, NULL),
                 HONE_UNSUPPORTED, "", "xgemm in double needs cl_khr_fp64");
    EXPECT(spy.compiled == 0);
    EXPECT_OK(fixture.handle, hone_prepare(fixture.handle, hone_xgemm_table("single"), NULL));
    close_spy(&fixture);
}

static void device_names(void)
{
    static const char AMD[] = "Advanced Micro Devices, Inc.", ASKS[] = "cl_amd_device_attribute_query";
    static const struct {
        const char *name, *vendor, *extensions, *board;
        hone_identity row;
    } cases[] = {
        {"gfx90c:xnack-", AMD, "", NULL, {"gpu", "?", "?", "gfx90c"}},
        {"gfx90c:xnack-", AMD, "", NULL, {"gpu", "?", "gfx90c", "?"}},
        {"gfx90c:xnack-", AMD, ASKS, NULL, {"gpu", "?", "?", "gfx90c"}},
        {"gfx90a:sramecc+:xnack-", AMD, ASKS, "AMD Instinct MI210", {"gpu", "?", "gfx90a", "?"}},
        {"gfx1031", AMD, ASKS, "AMD Radeon RX 6700 XT", {"gpu", "?", "?", "AMD Radeon RX 6700 XT"}},
        {"gfx1031", AMD, ASKS, "", {"gpu", "AMD", "?", "?"}},
        {"AMD Radeon RX 6700 XT (navi22, LLVM 15.0.6, DRM 3.48, 5.19.0-43-generic)",
         "AMD",
         "",
         NULL,
         {"gpu", "?", "?", "AMD Radeon RX 6700 XT"}},
        {"AMD Radeon (TM) RX 480 (polaris10, LLVM 15.0.6)",
         "AMD",
         "",
         NULL,
         {"gpu", "?", "?", "AMD Radeon (TM) RX 480"}},
        {"Mesa Intel(R) Graphics (ADL GT2)",
         "Intel",
         "",
         NULL,
         {"gpu", "?", "?", "Intel(R) Graphics (ADL GT2)"}},
        {"NVIDIA GeForce RTX 3060", "NVIDIA Corporation", "", NULL, {"gpu", "?", "?", "GeForce RTX 3060"}},
        {"pthread-znver3-AMD EPYC", "AuthenticAMD", "", NULL, {"cpu", "?", "?", "znver3-AMD EPYC"}},
        {"cpu-znver3-AMD EPYC", "AuthenticAMD", "", NULL, {"cpu", "?", "?", "znver3-AMD EPYC"}},
        {"  Intel(R) Xeon(R)   CPU ",
         "Intel(R) Corporation",
         "",
         NULL,
         {"cpu", "?", "?", "Intel(R) Xeon(R) CPU"}},
        {"cpu-skylake-avx512-Xeon", "GenuineIntel", "", NULL, {"cpu", "AMD", "SIMD512", "?"}},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        cl_device_type type = *cases[i].row.type == 'g' ? CL_DEVICE_TYPE_GPU : CL_DEVICE_TYPE_CPU;
        const struct null_device posed = {cases[i].name, cases[i].vendor, type | CL_DEVICE_TYPE_DEFAULT, 0};
        const struct sketch row = {cases[i].name, .device = cases[i].row};
        spy.extensions = cases[i].extensions;
        spy.board = cases[i].board;
        expect_choice(&posed, UNCACHED, sketch_table(&row, 1), 1024, row.label);
    }
}

#define BUNDLE "home/bundles/twice.single.bundle"

/* `hash` and `format` are NULL and 0 for the right ones. */
static void write_bundle(const char *path, struct sketch sketch, const char *hash, char format)
{
    struct hone_string text = {0};
    hone_table table = *sketch_table(&sketch, 1);
    table.hash = hash ? hash : table.hash;
    hone_write_bundle(&text, &table, table.rows);
    if (format)
        text.bytes[strlen("(table ")] = format;
    EXPECT(hone_write_checksummed(path, text.bytes, text.size));
    free(text.bytes);
}

static const struct sketch BUNDLED = {"bundled \"(\\\n", THIS_GPU, "n=1000", NULL};

static void expect_beside_built_in(const char *const *options, int64_t n, const char *label)
{
    const struct sketch rows[] = {{"built in", THIS_GPU, "n=1000", NULL},
                                  {"larger", THIS_GPU, "n=4000", NULL}};
    expect_choice(&SOME_GPU, options, sketch_table(rows, 2), n, label);
}

static void bundled_rows(void)
{
    write_bundle(BUNDLE, BUNDLED, NULL, 0);
    expect_beside_built_in(NULL, 1000, BUNDLED.label);
    expect_beside_built_in(NULL, 3000, "larger");
    usleep(20000);
    write_bundle("home/bundles/twice.single.z.bundle", (struct sketch){"newer", THIS_GPU, "n=1000", NULL},
                 NULL, 0);
    expect_beside_built_in(NULL, 1000, "newer");
}

static void bad_bundles(void)
{
    write_bundle(BUNDLE, BUNDLED, "another hash", 0);
    write_bundle("home/bundles/twice.single.future.bundle", BUNDLED, NULL, '9');
    write_bundle("home/bundles/twice.double.bundle", BUNDLED, NULL, 0);
    write_bundle(BUNDLE ".1.2.tmp", BUNDLED, NULL, 0);
    expect_beside_built_in(NULL, 1000, "built in");
    for (enum damage damage = 0; damage < DAMAGES; damage++) {
        write_bundle(BUNDLE, BUNDLED, NULL, 0);
        damage_files(BUNDLE, damage);
        expect_beside_built_in(NULL, 1000, "built in");
    }
}

/* The seal is made after the cut, so that the parser itself meets every kind of unfinished text. */
static void unfinished_bundles(void)
{
    struct hone_string text = {0};
    write_bundle(BUNDLE, BUNDLED, NULL, 0);
    EXPECT(hone_read_checksummed(BUNDLE, &text));
    for (size_t size = 0; size < text.size; size++) {
        EXPECT(hone_write_checksummed(BUNDLE, text.bytes, size));
        expect_beside_built_in(UNCACHED, 1000, "built in");
    }
    free(text.bytes);
}

static void bundle_folders(void)
{
    write_bundle(BUNDLE, BUNDLED, NULL, 0);
    write_bundle("own/twice.single.bundle", (struct sketch){"own", THIS_GPU, "n=100", NULL}, NULL, 0);
    expect_beside_built_in((const char *[]){"bundles", "", NULL}, 1000, "built in");
    expect_beside_built_in((const char *[]){"bundles", "own", NULL}, 1000, "built in");
    expect_beside_built_in((const char *[]){"bundles", "own", NULL}, 100, "own");
}

int main(void)
{
    check("the nearest tier that has a row wins", tiers);
    check("within a tier the nearest problem wins, unless it is far", nearest);
    check("another architecture's row is far sooner", other_architecture);
    check("where every row is far, the least far wins", all_far);
    check("a variant that does not apply, build or launch is skipped, and is compiled once", skipping);
    check("no other variant is tried once an output has been written", failing_late);
    check("when the fallback fails too, the error says why", nothing_left);
    check("a device without doubles says so", no_doubles);
    check("a device's rows are found under any driver's name for it", device_names);
    check("bundled rows are pooled with built-in ones, and the newest wins a tie", bundled_rows);
    check("a stale, foreign or damaged bundle is ignored", bad_bundles);
    check("so is one that is cut short at any byte", unfinished_bundles);
    check("a handle can read its bundles from another folder, or from none", bundle_folders);
    return finish();
}
