/* Every shipped spec on posed devices, and under lower limits on work-groups than any of those has. */
#include "core/problem.h"
#include "core/run_plan.h"
#include "spy.h"

#include <glob.h>
#include <libgen.h>
#include <stdio.h>

static const char *const NAMES[] = {"single", "half",     "double",        "complex-single",
                                    "int8",   "bfloat16", "complex-double"};

static glob_t spec_files;
static int lone_launches;

static void count_lone_launch(void)
{
    lone_launches += spy.group[0] * spy.group[1] * spy.group[2] == 1;
}

/* NULL if the library lacks the spec in this precision, or the device lacks the precision. */
static const hone_table *table_of(size_t spec, const char *precision, const struct posed_device *posed)
{
    char path[4096];
    snprintf(path, sizeof path, "%s", spec_files.gl_pathv[spec]);
    char *name = basename(path);
    name[strcspn(name, ".")] = '\0';
    bool lacks = strstr(precision, "double") && !strstr(posed->extensions, "cl_khr_fp64");
    return lacks ? NULL : hone_table_named(name, precision);
}

/* The default problem in some mode, or with each of its sizes drawn from up to that. */
static void draw_problem(hone_handle *handle, const hone_table *table, uint64_t *seed,
                         struct hone_problem *problem)
{
    struct hone_loaded_table *loaded;
    EXPECT_OK(handle, hone_load_table(handle, table, &loaded));
    const char *mode = loaded->modes[draw(seed, 0, (size_t)loaded->mode_count - 1)].name;
    EXPECT_OK(handle, hone_make_problem(handle, table, mode, (struct hone_placement){0}, problem));
    struct hone_problem drawn = *problem;
    for (int i = 0; i < loaded->size_count; i++)
        if (!loaded->integers[i])
            drawn.slots[HONE_FACTS + i].integer =
                (int64_t)draw(seed, 1, (size_t)drawn.slots[HONE_FACTS + i].integer);
    hone_place(&drawn, (struct hone_placement){.offset = 1, .padding = 1, .increment = 1});
    if (draw(seed, 0, 2) &&
        (!drawn.mode->legal || hone_evaluate(hone_item(drawn.mode->legal, 0), drawn.slots)))
        *problem = drawn;
}

/* Returns how many of its launches had groups of one work-item. */
static int run_spec(const struct posed_device *posed, const hone_table *table, uint64_t seed)
{
    struct fixture fixture = open_posed(posed, UNCACHED);
    spy.on_launch = count_lone_launch;
    lone_launches = 0;
    for (int round = 0; round < 3; round++) {
        struct hone_problem problem;
        struct hone_run run = {.handle = fixture.handle, .queue = fixture.queue};
        draw_problem(fixture.handle, table, &seed, &problem);
        EXPECT_THAT(hone_run_selected(&run, &problem) == HONE_OK,
                    "%s, with limits of %zu, %zu and %zux%zux%zu: %s", posed->label, posed->group,
                    posed->kernel_group, posed->items[0], posed->items[1], posed->items[2],
                    fixture.handle->failure.message);
        if (run.last)
            clReleaseEvent(run.last);
    }
    EXPECT_THAT(spy.launches > 0, "%s launched nothing", table->kernel);
    close_spy(&fixture);
    return lone_launches;
}

/* In single, and one other precision for each spec. */
static void run_all(const struct posed_device *posed, uint64_t seed, bool wants_groups)
{
    for (size_t spec = 0; spec < spec_files.gl_pathc; spec++) {
        const char *const chosen[] = {"single", NAMES[draw(&seed, 1, COUNT(NAMES) - 1)]};
        for (size_t i = 0; i < COUNT(chosen); i++) {
            const hone_table *table = table_of(spec, chosen[i], posed);
            bool is_lone = table && run_spec(posed, table, seed) > 0;
            /* A few specs work on single numbers. */
            EXPECT_THAT(!wants_groups || !is_lone || run_spec(posed_device("H100"), table, seed) > 0,
                        "%s in %s has groups of one on %s, with limits of %zu and %zu", table->kernel,
                        table->precision, posed->label, posed->group, posed->kernel_group);
        }
    }
}

enum { SMALL_GROUP = 32 };

static void real_devices(void)
{
    for (size_t i = 0; i < POSED_DEVICE_COUNT; i++)
        run_all(&POSED_DEVICES[i], i + 1,
                !POSED_DEVICES[i].cpu_floats && POSED_DEVICES[i].group >= SMALL_GROUP);
}

static void device_limits(void)
{
    for (size_t most = 1; most <= 128; most *= 2) {
        struct posed_device posed = *posed_device(most & 0x55 ? "UHD 620" : "Mali-T628");
        posed.group = posed.items[0] = posed.items[1] = posed.items[2] = most;
        posed.kernel_group = 0;
        run_all(&posed, most, most >= SMALL_GROUP);
    }
}

static void kernel_limits(void)
{
    for (size_t most = 1; most <= 128; most *= 2) {
        struct posed_device posed = *posed_device(most & 0x55 ? "RX 7900 XTX" : "A100");
        posed.kernel_group = most;
        run_all(&posed, most, most >= SMALL_GROUP);
    }
}

static void dimension_limits(void)
{
    static const size_t limits[][3] = {{1024, 1, 1}, {1, 1024, 64}, {16, 16, 1}, {1, 1, 1}};
    for (size_t i = 0; i < COUNT(limits); i++) {
        struct posed_device posed = *posed_device("RTX 4090");
        memcpy(posed.items, limits[i], sizeof posed.items);
        run_all(&posed, i + 1, limits[i][0] >= 16 && limits[i][1] >= 16);
    }
}

/* Were it found only at its launch, the first kernel would have written the output already. */
static void refused_ahead(void)
{
    const struct sketch row = {
        "two kernels", .plan = "(plan (steps (launch \"twice\" (group 1) (groups n) (arguments (output y)))"
                               " (launch \"twice\" (group 8 8) (groups 1 1) (arguments))))"};
    for (int limit = 0; limit < 2; limit++) {
        struct posed_device posed = *posed_device("Mali-G52");
        *(limit ? &posed.kernel_group : &posed.items[1]) = limit ? 63 : 7;
        hone_table table = *sketch_table(&row, 1);
        ((hone_row *)table.rows)[1].plan =
            (const char *[]){"(plan (steps (launch \"twice\" (group 1) (groups n) (arguments))))", NULL};
        struct fixture fixture = open_posed(&posed, UNCACHED);
        EXPECT_RUNS(&fixture, &table, 8, "fallback");
        EXPECT(spy.launches == 1);
        close_spy(&fixture);
    }
}

int main(void)
{
    const char *top = getenv("top_srcdir"), *const patterns[] = {"*.lua", "l*/*.lua"};
    for (size_t i = 0; i < COUNT(patterns); i++) {
        char pattern[4096];
        snprintf(pattern, sizeof pattern, "%s/kernels/%s", top ? top : ".", patterns[i]);
        if (glob(pattern, i ? GLOB_APPEND : 0, NULL, &spec_files) != 0)
            return 1;
    }
    check("every spec launches on every real device, and on a GPU in groups of more than one", real_devices);
    check("so it does under any limit on a device's work-groups, down to 1", device_limits);
    check("and under any limit on a kernel's", kernel_limits);
    check("and on each dimension", dimension_limits);
    check("a plan with a group that is too large is passed over before it launches anything", refused_ahead);
    globfree(&spec_files);
    return finish();
}
