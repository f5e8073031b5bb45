/* The program cache, and the options of hone_open. */
#define _GNU_SOURCE 1 /* NOLINT(bugprone-reserved-identifier): for RTLD_NEXT */
#include "spy.h"
#include "twice.h"

#include <dlfcn.h>
#include <stdio.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#define ENTRIES "home/cache/*"

static int sources;

/* Stands between the library and the ICD loader, to count what a real driver is given to compile. */
HONE_API cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char **strings,
                                              const size_t *lengths, cl_int *errcode_ret)
{
    cl_program (*next)(cl_context, cl_uint, const char **, const size_t *, cl_int *);
    void *found = dlsym(RTLD_NEXT, "clCreateProgramWithSource");
    memcpy(&next, &found, sizeof next);
    sources++;
    return next(context, count, strings, lengths, errcode_ret);
}

/* On the last device of a context that has them all. */
static void call_on_device(void)
{
    cl_device_id devices[4];
    cl_uint count = find_devices(devices, COUNT(devices));
    struct fixture fixture = {devices[count - 1], clCreateContext(NULL, count, devices, NULL, NULL, NULL),
                              NULL, NULL};
    fixture.queue = new_queue(&fixture, 0);
    EXPECT(hone_open(fixture.context, fixture.device, NULL, &fixture.handle) == HONE_OK);
    float value = 21;
    cl_mem x = new_buffer(&fixture, CL_MEM_COPY_HOST_PTR, sizeof value, &value),
           y = new_buffer(&fixture, 0, sizeof value, NULL);
    EXPECT_OK(fixture.handle,
              tuned_stwice(fixture.handle, 1, x, 0, 1, y, 0, 1, fixture.queue, 0, NULL, NULL));
    EXPECT_CL(clEnqueueReadBuffer(fixture.queue, y, CL_TRUE, 0, sizeof value, &value, 0, NULL, NULL));
    EXPECT(value == 42);
    clReleaseMemObject(x);
    clReleaseMemObject(y);
    close_fixture(&fixture);
}

static void call_cold(void)
{
    call_on_device();
    EXPECT(sources == 1);
}

/* PoCL finishes compiling at the first launch, with a linker that it starts as a process. */
static void call_warm(void)
{
    struct rusage children;
    call_on_device();
    EXPECT(sources == 0);
    EXPECT(getrusage(RUSAGE_CHILDREN, &children) == 0 && children.ru_minflt == 0);
}

static void second_process(void)
{
    in_processes(1, call_cold);
    in_processes(1, call_warm);
}

static void several_devices(void)
{
    setenv("POCL_DEVICES", "pthread pthread", 1);
    second_process();
}

static void damaged_entries(void)
{
    in_processes(1, call_cold);
    for (enum damage damage = 0; damage < DAMAGES; damage++) {
        damage_files(ENTRIES, damage);
        in_processes(1, call_cold);
        in_processes(1, call_warm);
    }
}

/* Whether a new handle has to compile this source. */
static bool compiles(const struct null_device *posed, const char *const *options, struct sketch sketch)
{
    struct fixture fixture = open_spy(posed, options);
    EXPECT_RUNS(&fixture, sketch_table(&sketch, 1), 1024, sketch.label);
    close_spy(&fixture);
    EXPECT(spy.compiled + spy.loaded == 1);
    return spy.compiled;
}

static bool compiles_label(const char *const *options, const char *label)
{
    return compiles(&SOME_GPU, options, (struct sketch){.label = label});
}

#define LAUNCH "(steps (launch \"twice\" (group 1) (groups n) (arguments)))"

static void keys(void)
{
    const struct null_device other = {"NVIDIA A40", "NVIDIA Corporation", CL_DEVICE_TYPE_GPU, 86};
    for (int cold = 1; cold >= 0; cold--) {
        spy.driver = "1";
        EXPECT(compiles_label(NULL, "one") == cold);
        EXPECT(compiles_label(NULL, "two") == cold);
        EXPECT(compiles(&other, NULL, (struct sketch){.label = "one"}) == cold);
        EXPECT(compiles(&SOME_GPU, NULL,
                        (struct sketch){"one", .plan = "(plan (options \"-w\") " LAUNCH ")"}) == cold);
        spy.driver = "2";
        EXPECT(compiles_label(NULL, "one") == cold);
    }
}

static void edits(void)
{
    const struct sketch sketches[] = {
        {"a b a", .plan = "(plan (edits (replace \"a\" \"c\") (replace \"absent\" \"\")) " LAUNCH ")"},
        {"a b a", .plan = "(plan (edits (replace \"a\" \"cc\") (replace \" b\" \"\")) " LAUNCH ")"},
    };
    for (int warm = 0; warm < 2; warm++) {
        struct fixture fixture = open_spy(&SOME_GPU, NULL);
        for (int call = 0; call < 3; call++)
            EXPECT_RUNS(&fixture, sketch_table(sketches, 2), 1024, "cc cc");
        EXPECT(spy.compiled == (warm ? 0 : 2));
        close_spy(&fixture);
    }
}

static time_t clock_offset;

HONE_API time_t time(time_t *now) /* NOLINT(readability-inconsistent-declaration-parameter-name) */
{
    (void)now;
    return 1700000000 + clock_offset;
}

static int compiles_on_the_way_to_fallback(const char *driver, time_t seconds_later)
{
    spy.driver = driver;
    clock_offset = seconds_later;
    struct fixture fixture = open_spy(&SOME_GPU, NULL);
    EXPECT_RUNS(&fixture, sketch_table(&(struct sketch){.label = "unbuildable"}, 1), 1024, "fallback");
    close_spy(&fixture);
    return spy.compiled;
}

static void refusals(void)
{
    EXPECT(compiles_on_the_way_to_fallback("1", 0) == 2);
    EXPECT(compiles_on_the_way_to_fallback("1", 86000) == 0);
    EXPECT(compiles_on_the_way_to_fallback("2", 86000) == 2);
    EXPECT(compiles_on_the_way_to_fallback("1", 87000) == 1);
    EXPECT(compiles_on_the_way_to_fallback("1", 88000) == 0);

    const struct sketch twice[] = {{.label = "unbuildable"}, {.label = "unbuildable"}};
    const hone_table *table = sketch_table(twice, 2);
    ((hone_row *)table->rows)[1].role = HONE_FALLBACK;
    ((hone_table *)table)->row_count = 2;
    struct fixture fixture = open_spy(&SOME_GPU, NULL);
    EXPECT_ERROR(fixture.handle, call_twice(&fixture, table, 8), HONE_BUILD_FAILED, "", "the compiler's log");
    EXPECT(spy.compiled == 1);
    close_spy(&fixture);
}

static void size_bound(void)
{
    char limit[32], large[sizeof spy.launched];
    const char *const options[] = {"cache_bytes", limit, NULL};
    size_t entry, total;
    EXPECT(compiles_label(NULL, "1") && count_files(ENTRIES, &entry) == 1);
    snprintf(limit, sizeof limit, "%zu", 3 * entry);
    /* Files are stamped by a coarse clock. Using 1 again leaves 2 as the least recently used. */
    for (const char *label = "2314"; *label; label++) {
        usleep(20000);
        EXPECT(compiles_label(options, (char[]){*label, 0}) == (*label != '1'));
    }
    EXPECT(count_files(ENTRIES, &total) == 3 && total == 3 * entry);
    /* One that could never fit does not drive out the rest. */
    usleep(20000);
    snprintf(large, sizeof large, "%0*d", (int)sizeof spy.launched - 1, 0);
    EXPECT(compiles_label(options, large));
    EXPECT(!compiles_label(options, "1") && !compiles_label(options, "3") && !compiles_label(options, "4"));
    EXPECT(compiles_label(options, "2"));
}

static void churn(void)
{
    static const char *const options[] = {"cache_bytes", "400", NULL};
    uint64_t seed = (uint64_t)getpid();
    for (int round = 0; round < 300; round++)
        compiles_label(options, (char[]){(char)draw(&seed, 'a', 'h'), 0});
}

static void racing(void)
{
    size_t total;
    in_processes(6, churn);
    EXPECT(count_files(ENTRIES, &total) > 0 && total <= 400 && count_files(ENTRIES ".tmp", NULL) == 0);
}

static void folders(void)
{
    EXPECT(compiles_label(UNCACHED, "one") && compiles_label(UNCACHED, "one") && count_files("*", NULL) == 0);
    EXPECT(compiles_label((const char *[]){"cache", "a/b c", NULL}, "one") &&
           count_files("a/b c/*", NULL) == 1);
    EXPECT(compiles_label((const char *[]){"cache", "/dev/null/unwritable", NULL}, "one"));

    char here[4096];
    EXPECT(getcwd(here, sizeof here));
    unsetenv("HONE_HOME");
    setenv("HOME", here, 1);
    setenv("XDG_CACHE_HOME", here, 1);
    EXPECT(compiles_label(NULL, "one") && count_files("hone/*", NULL) == 1);
    unsetenv("XDG_CACHE_HOME");
    EXPECT(compiles_label(NULL, "one") && count_files(".cache/hone/*", NULL) == 1);
    unsetenv("HOME");
    EXPECT(compiles_label(NULL, "one") && compiles_label(NULL, "one"));
}

static void bad_options(void)
{
    static const char *const options[][3] = {{"colour", "red"},     {"cache", NULL},
                                             {"rows", "mine"},      {"cache_bytes", ""},
                                             {"cache_bytes", "-1"}, {"cache_bytes", "1M"}};
    void *object = null_object(&SOME_GPU);
    hone_handle *handle = object;
    for (size_t i = 0; i < COUNT(options); i++)
        EXPECT(hone_open(object, object, options[i], &handle) == HONE_INVALID_ARGUMENT && !handle);
    EXPECT(hone_open(NULL, object, NULL, &handle) == HONE_INVALID_ARGUMENT);
    EXPECT(hone_open(object, NULL, NULL, &handle) == HONE_INVALID_ARGUMENT);
    EXPECT(hone_open(object, object, NULL, NULL) == HONE_INVALID_ARGUMENT);
}

int main(void)
{
    check("a first call in a second process compiles and links nothing", second_process);
    check("nor does it in a context of several devices", several_devices);
    check("a damaged entry is rebuilt", damaged_entries);
    check("the source, options, device and driver are each part of the key", keys);
    check("a program is kept with its edits, and is not run without one of them", edits);
    check("a refused build is not tried again for a day, except by another driver or for a fallback",
          refusals);
    check("the least recently used entries go when the cache is full", size_bound);
    check("processes that race for a small cache each get the right program", racing);
    check("the cache lies where the options or the environment say, or nowhere", folders);
    check("hone_open refuses bad options", bad_options);
    return finish();
}
