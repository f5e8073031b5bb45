/* Selection by predicted time, and what a handle and the cache remember of it. */
#include "base/checksummed_file.h"
#include "core/problem.h"
#include "core/select.h"
#include "spy.h"

#include <stdio.h>

/* A row of this device, in a bundle. Its time is in the unit of its cost, and is its cost times `scale`. */
struct timed {
    const char *label;
    int64_t n;
    const char *cost;   /* what follows the series; NULL for none */
    int scale;          /* 0 if it is unknown */
    const char *series; /* NULL for the usual one; empty for a default */
    const char *form;
};

/* Rows with one label share a variant, and so its texts. */
static size_t first_like(const struct timed *rows, size_t i)
{
    size_t first = 0;
    while (strcmp(rows[first].label, rows[i].label) != 0)
        first++;
    return first;
}

static const hone_table *table_with(const struct timed *rows, size_t count)
{
    const hone_table *table = sketch_table(NULL, 0);
    struct hone_string text = {0};
    hone_print(&text, "(table 1 \"twice\" \"single\" \"%s\" (texts \"\"", table->hash);
    hone_quote(&text, "(plan (steps (launch \"twice\" (group 1) (groups n) (arguments))))");
    for (const struct timed *row = rows; row < rows + count; row++) {
        char cost[256];
        snprintf(cost, sizeof cost, "(cost \"%s\" \"%s\" %s)", row->form ? row->form : "",
                 row->series ? row->series : "here", row->cost ? row->cost : "");
        hone_quote(&text, row->label);
        hone_quote(&text, cost);
    }
    hone_print(&text, ") (rows");
    for (size_t i = 0; i < count; i++) {
        bool is_default = rows[i].series && !*rows[i].series;
        size_t source = 2 + 2 * first_like(rows, i);
        hone_print(&text, " (row \"gpu\" %s \"\" \"n=%lld\" \"%s\" \"\" 1 %zu",
                   is_default ? "\"\" \"\" \"\"" : "\"NVIDIA\" \"SM8.6\" \"A10\"", (long long)rows[i].n,
                   rows[i].label, source);
        if (rows[i].cost)
            hone_print(&text, " (cost %zu %d 1)", source + 1, rows[i].scale);
        hone_print(&text, ")");
    }
    hone_print(&text, "))");
    EXPECT(hone_write_checksummed("home/bundles/twice.single.bundle", text.bytes, text.size));
    free(text.bytes);
    return table;
}

static void expect_choice(const struct timed *rows, size_t count, int64_t n, const char *label)
{
    const hone_table *table = table_with(rows, count);
    struct fixture fixture = open_spy(&SOME_GPU, UNCACHED);
    for (int call = 0; call < 2; call++)
        EXPECT_RUNS(&fixture, table, n, label);
    close_spy(&fixture);
}

#define LINEAR "(locals) n"
#define IN_THOUSANDS "(locals waves) (ceil_div n 1000) (* waves 1000)"

static void least_time(void)
{
    const struct timed rows[] = {{"coarse", 2000, IN_THOUSANDS, .scale = 100},
                                 {"fine", 100, LINEAR, .scale = 130}};
    expect_choice(rows, 2, 1100, "fine");
    expect_choice(rows, 2, 2001, "fine");
    expect_choice(rows, 2, 1900, "coarse");
    expect_choice(rows, 2, 100000, "coarse");
}

static void margins(void)
{
    expect_choice(
        (struct timed[]){{"nearest", 1000, LINEAR, .scale = 1000}, {"rival", 1500, LINEAR, .scale = 995}}, 2,
        1100, "nearest");
    expect_choice(
        (struct timed[]){{"nearest", 1000, LINEAR, .scale = 1000}, {"rival", 1500, LINEAR, .scale = 960}}, 2,
        1100, "rival");
    expect_choice(
        (struct timed[]){{"nearest", 1000, LINEAR, .scale = 1000}, {"rival", 1 << 20, LINEAR, .scale = 960}},
        2, 1100, "nearest");
}

static void exact_row(void)
{
    const struct timed rows[] = {{"exact", 1000, LINEAR, .scale = 100},
                                 {"faster", 2000, LINEAR, .scale = 10}};
    expect_choice(rows, 2, 1000, "exact");
    expect_choice(rows, 2, 1001, "faster");
}

static void near_scales_count_most(void)
{
    const struct timed rows[] = {{"uneven", 100, LINEAR, .scale = 50},
                                 {"uneven", 100000, LINEAR, .scale = 200},
                                 {"even", 128, LINEAR, .scale = 100},
                                 {"even", 90000, LINEAR, .scale = 100}};
    expect_choice(rows, COUNT(rows), 130, "uneven");
    expect_choice(rows, COUNT(rows), 110000, "even");
}

static void many_variants_reach_farther(void)
{
    const struct timed rows[] = {{"default", 60000, .series = ""},
                                 {"one", 200, LINEAR, .scale = 100},
                                 {"another", 100, LINEAR, .scale = 200}};
    expect_choice(rows, 2, 70000, "default");
    expect_choice(rows, 3, 70000, "one");
    expect_choice(rows, 3, 110000, "default");
}

static void other_rows(void)
{
    const struct timed rows[] = {{"slow", 1000, LINEAR, .scale = 100},
                                 {"fast", 2000, LINEAR, .scale = 50},
                                 {"timed elsewhere", 4000, LINEAR, 1, .series = "there"},
                                 {"without a cost", .n = 500},
                                 {"without a scale", 100, LINEAR, 0, NULL, "another form"}};
    expect_choice(rows, COUNT(rows), 900, "fast");
    expect_choice(rows, COUNT(rows), 3000, "timed elsewhere");
    expect_choice(rows, COUNT(rows), 600, "without a cost");
    expect_choice(rows, COUNT(rows), 110, "without a scale");
}

static void defaults(void)
{
    struct timed rows[] = {{"tuned", 1000, "(locals) (* n 10)", .scale = 100},
                           {"default", 1000, "(locals) (* n 8)", .series = ""}};
    expect_choice(rows, 2, 1100, "tuned");
    rows[1].cost = "(locals) (* n 7)";
    expect_choice(rows, 2, 1100, "default");
    expect_choice(rows, 2, 1000, "tuned");
    rows[1].form = "untimed";
    expect_choice(rows, 2, 1100, "tuned");
}

static void next_best(void)
{
    const struct timed rows[] = {{"unbuildable", 1000, LINEAR, .scale = 10},
                                 {"nearer", 1100, LINEAR, .scale = 100},
                                 {"faster", 1000000, LINEAR, .scale = 50}};
    expect_choice(rows, COUNT(rows), 1000, "faster");
}

static void odd_costs(void)
{
    const struct timed nearest = {"nearest", 1000, LINEAR, .scale = 100};
    expect_choice(
        (struct timed[]){nearest, {"overflows", 2000, "(locals) (* n 9000000000000000)", .scale = 1}}, 2,
        1100, "nearest");
    const char *const unknown[] = {"(locals) (cube n)", "(locals) m",     "(locals a) n",
                                   "(locals) n n",      "(locals a) a n", ""};
    for (size_t i = 0; i < COUNT(unknown); i++)
        expect_choice((struct timed[]){nearest, {"unknown", 1100, unknown[i], .scale = 1}}, 2, 1100,
                      "nearest");
}

/* There are more problems than a table remembers. */
static void remembered_choices(void)
{
    const struct timed rows[] = {{"coarse", 2000, IN_THOUSANDS, .scale = 100},
                                 {"fine", 100, LINEAR, .scale = 110},
                                 {"unbuildable", 5000, "(locals) (+ n (* 9000 (% n 3)))", .scale = 90}};
    const hone_table *table = table_with(rows, COUNT(rows));
    struct fixture fixture = open_spy(&SOME_GPU, UNCACHED);
    uint64_t seed = 1;
    for (int call = 0; call < 40000; call++) {
        int64_t n = (int64_t)draw(&seed, 1, 12000);
        struct hone_problem problem;
        struct hone_rank rank = {0};
        char text[32];
        snprintf(text, sizeof text, "n=%lld", (long long)n);
        EXPECT_OK(fixture.handle,
                  hone_make_problem(fixture.handle, table, text, (struct hone_placement){0}, &problem));
        do
            EXPECT(hone_next_row(&problem, &rank));
        while (strcmp(rank.entry->row->parameters, "unbuildable") == 0);
        EXPECT_RUNS(&fixture, table, n, rank.entry->row->parameters);
    }
    EXPECT(spy.compiled == 3);
    close_spy(&fixture);
}

static bool first_choice_has(hone_handle *handle, const hone_table *table, const char *text,
                             const char *words)
{
    struct hone_problem problem;
    struct hone_rank rank = {0};
    EXPECT_OK(handle, hone_make_problem(handle, table, text, (struct hone_placement){0}, &problem));
    EXPECT(hone_next_row(&problem, &rank));
    if (rank.entry->tier != HONE_SAME_DEVICE)
        skip();
    return rank.predicted_ms > 0 && strstr(rank.entry->row->parameters, words);
}

static void tiles_fill_the_device(void)
{
    struct fixture fixture = open_posed(posed_device("H100"), UNCACHED);
    const hone_table *gemm = hone_xgemm_table("half"), *extension = hone_xgemm_batched_table("half");
    EXPECT(first_choice_has(fixture.handle, gemm, "m=4096,n=512,k=4096,transa=T", "MWG=128,NWG=128,"));
    EXPECT(first_choice_has(fixture.handle, gemm, "m=4096,n=4000,k=4096,transa=T", "WG=256,"));
    EXPECT(first_choice_has(fixture.handle, gemm, "m=1600,n=1200,k=1600", "FORM=wgmma"));
    EXPECT(first_choice_has(fixture.handle, extension, "m=4096,n=512,k=4096,transa=T", "FORM=mma"));
    close_spy(&fixture);
}

/* A default goes before rows that are far, and can be five times as slow. */
static void layers_are_near_rows(void)
{
    static const char *const names[] = {"half", "single", "double"};
    struct fixture fixture = open_posed(posed_device("H100"), UNCACHED);
    uint64_t seed = 1;
    for (size_t round = 0; round < 3000; round++) {
        const size_t tokens = draw(&seed, 1, (size_t)1 << draw(&seed, 0, 11));
        const size_t outputs = 768 * draw(&seed, 1, 18), inputs = 768 * draw(&seed, 1, 18);
        const size_t mode = draw(&seed, 0, 3), is_across = draw(&seed, 0, 1);
        struct hone_problem problem;
        struct hone_rank rank = {0};
        char text[96];
        snprintf(text, sizeof text, "m=%zu,n=%zu,k=%zu,transa=%c,transb=%c", is_across ? outputs : tokens,
                 is_across ? tokens : outputs, inputs, "NT"[mode / 2], "NT"[mode % 2]);
        EXPECT_OK(fixture.handle,
                  hone_make_problem(fixture.handle, hone_xgemm_table(names[round % COUNT(names)]), text,
                                    (struct hone_placement){0}, &problem));
        EXPECT(hone_next_row(&problem, &rank));
        const bool goes_to_gemv = tokens == 1 && rank.leading.tier == HONE_SAME_DEVICE &&
                                  strstr(rank.entry->row->parameters, "FORM=vector");
        EXPECT_THAT(rank.entry->tier == HONE_SAME_DEVICE || goes_to_gemv, "%s %s: %s",
                    names[round % COUNT(names)], text, rank.entry->row->parameters);
    }
    close_spy(&fixture);
}

static void floats_on_tensor_cores(void)
{
    struct posed_device model = *posed_device("H100");
    const char *const names[] = {"NVIDIA H100 80GB HBM3", "NVIDIA H200", "NVIDIA H800", "NVIDIA H20"};
    for (size_t i = 0; i < COUNT(names); i++) {
        model.name = names[i];
        struct fixture fixture = open_posed(&model, UNCACHED);
        hone_choice large = {.sizes = {3000, 3000, 3000, 1}};
        EXPECT_OK(fixture.handle, hone_choose(fixture.handle, hone_xgemm_table("single"), 0, &large));
        EXPECT_THAT(strstr(large.parameters, i < 2 ? "FORM=dmma" : "MWG=128,NDIMC"), "%s: %s", names[i],
                    large.parameters);
        close_spy(&fixture);
    }
}

/* The spy's binaries are not PTX, so no variant of wgmma builds. */
static void old_driver(void)
{
    struct fixture fixture = open_posed(posed_device("H100"), UNCACHED);
    hone_choice large = {.sizes = {4096, 4096, 4096, 1}};
    EXPECT_OK(fixture.handle, hone_choose(fixture.handle, hone_xgemm_table("half"), 0, &large));
    EXPECT_THAT(strstr(large.parameters, "FORM=mma") && strstr(large.parameters, "MWG=128"), "%s",
                large.parameters);
    close_spy(&fixture);
}

int main(void)
{
    check("the variant with the least predicted time runs, however far its row", least_time);
    check("to replace the nearest row's, it must win by a margin that grows with its distance", margins);
    check("a row at exactly the problem wins", exact_row);
    check("a variant's scale is chiefly that of its near rows", near_scales_count_most);
    check("a series is near over a distance that grows with its variants", many_variants_reach_farther);
    check("rows whose times cannot be compared keep their places by distance", other_rows);
    check("a default takes the scale of its form, and must win by far more", defaults);
    check("after a variant that does not build comes the next fastest, not the next nearest", next_best);
    check("a cost that overflows loses, and a bundled row whose cost cannot be read is passed over",
          odd_costs);
    check("a remembered choice is the one that ranking the rows gives", remembered_choices);
    check("on an H100, GEMM takes smaller tiles where large ones are too few, and its extensions predict too",
          tiles_fill_the_device);
    check("on an H100, a layer of any model gets a row, or at one token gemv", layers_are_near_rows);
    check("single runs on the tensor cores for double only where those are fast", floats_on_tensor_cores);
    check("an H100 whose driver refuses wgmma gets a large tile for a large product", old_driver);
    return finish();
}
