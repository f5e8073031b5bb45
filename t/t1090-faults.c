/* Each allocation and OpenCL call in the library fails in turn. A call then gives an error or the right
 * result, the handle still works, and nothing is left held. */
#define FAULTY_DECLARATIONS_ONLY
#include "faulty.h"

#include "chain.h"
#include "spy.h"
#include "twice.h"

#include <hone.h>
#include <limits.h>
#include <stdio.h>

enum { MAX_SITES = 256, N = 24 };

struct site {
    const char *file;
    int line, reached;
};

static struct site sites[MAX_SITES], victim;
static int site_count;
static bool struck;
static struct fixture fixture;

long fault_held;

bool fault_strikes(const char *file, int line)
{
    struct site *site = sites;
    while (site < sites + site_count && (site->line != line || site->file != file))
        site++;
    if (site == sites + site_count) {
        EXPECT(++site_count <= MAX_SITES);
        *site = (struct site){file, line, 0};
    }
    bool strikes = ++site->reached == victim.reached && line == victim.line && file == victim.file;
    struck |= strikes;
    return strikes;
}

void *fault_hold(void *made)
{
    fault_held += made != NULL;
    return made;
}

void *fault_refuse(cl_int *code)
{
    if (code)
        *code = CL_OUT_OF_HOST_MEMORY;
    return NULL;
}

cl_int fault_hold_event(cl_int code, const cl_event *event)
{
    fault_held += code == CL_SUCCESS && event;
    return code;
}

void *fault_resize(void *memory, size_t size)
{
    fault_held += !memory;
    return realloc(memory, size);
}

void fault_free(void *memory)
{
    fault_held -= memory != NULL;
    free(memory);
}

#define EXPECT_HERE(condition)                                                                               \
    EXPECT_THAT(condition, "%s, with failure %d at %s:%d", #condition, victim.reached, victim.file,          \
                victim.line)

/* A failure strikes once, so a second attempt must succeed. */
static void attempt(hone_status (*action)(void))
{
    bool struck_before = struck;
    hone_status status = action();
    if (status == HONE_OK)
        return;
    EXPECT_HERE(struck && !struck_before);
    EXPECT_HERE(!fixture.handle || hone_last_error(fixture.handle)->status == status);
    EXPECT_HERE(action() == HONE_OK);
}

static hone_status open_handle(void)
{
    return hone_open(fixture.context, fixture.device, NULL, &fixture.handle);
}

static void play(hone_status (*action)(void))
{
    for (int i = 0; i < site_count; i++)
        sites[i].reached = 0;
    struck = false;
    attempt(open_handle);
    attempt(action);
    hone_close(fixture.handle);
    fixture.handle = NULL;
    EXPECT_HERE(fault_held == 0);
}

/* Fails each place in the source the first `most` times that it is reached. */
static void fail_in_turn(hone_status (*action)(void), void (*reset)(void), int most)
{
    struct site reached[MAX_SITES];
    int failures = 0;
    hone_close(fixture.handle);
    reset();
    play(action);
    memcpy(reached, sites, sizeof sites);
    for (const struct site *site = reached, *end = reached + site_count; site < end; site++) {
        for (int time = 1; time <= site->reached && time <= most; time++, failures += struck) {
            victim = (struct site){site->file, site->line, time};
            reset();
            play(action);
        }
    }
    EXPECT(failures > 30);
    printf("%d failures at %d places\n", failures, site_count);
}

static void keep_files(void)
{
}

static void empty_the_cache(void)
{
    if (count_files("home/cache/*", NULL) > 0)
        damage_files("home/cache/*", EMPTIED);
}

static hone_status release_own(hone_status status, cl_event event)
{
    EXPECT_HERE((status == HONE_OK) == (event != NULL));
    if (event) {
        fault_held--;
        clReleaseEvent(event);
    }
    return status;
}

static hone_status solve_on_spy(void)
{
    cl_mem buffer = (cl_mem)fixture.context;
    cl_event event;
    hone_status status =
        hone_strsm(fixture.handle, HONE_ROW_MAJOR, HONE_LEFT, HONE_LOWER, HONE_NO_TRANS, HONE_NON_UNIT, 1000,
                   1000, 1, buffer, 0, 1000, buffer, 0, 1000, fixture.queue, 0, NULL, &event);
    return release_own(status, event);
}

static void faults_in_a_solve(void)
{
    fixture = open_spy(&SOME_GPU, NULL);
    fail_in_turn(solve_on_spy, empty_the_cache, is_thorough() ? 200 : 20);
    EXPECT(spy.alive == 0);
}

/* Two rounds of fixtures/chain.lua make y + 4 x + 7. */
static hone_status run_chain(void)
{
    float values[N];
    for (int i = 0; i < N; i++)
        values[i] = (float)i;
    cl_mem x = new_buffer(&fixture, CL_MEM_COPY_HOST_PTR, sizeof values, values);
    cl_mem y = new_buffer(&fixture, CL_MEM_COPY_HOST_PTR, sizeof values, values);
    cl_event event;
    hone_status status = tuned_schain(fixture.handle, N, 2, x, 0, 1, y, 0, 1, fixture.queue, 0, NULL, &event);
    EXPECT_CL(clEnqueueReadBuffer(fixture.queue, y, CL_TRUE, 0, sizeof values, values, 0, NULL, NULL));
    for (int i = 0; status == HONE_OK && i < N; i++)
        EXPECT_HERE(values[i] == (float)(5 * i + 7));
    clReleaseMemObject(x);
    clReleaseMemObject(y);
    return release_own(status, event);
}

static void faults_in_a_plan(void)
{
    fixture = open_fixture(NULL, NULL);
    fail_in_turn(run_chain, keep_files, is_thorough() ? INT_MAX : 2);
}

static int note_leader(const hone_progress *progress, void *context)
{
    (void)context;
    EXPECT_HERE(strcmp(progress->best_parameters, "WAY=slow") == 0 ||
                strcmp(progress->best_parameters, "WAY=quick") == 0);
    return progress->tried == 3;
}

static hone_status search(void)
{
    return hone_search(fixture.handle, tuned_twice_table("single"), "n=64", HONE_EXHAUSTIVE, 0, note_leader,
                       NULL);
}

static void forget_winners(void)
{
    if (count_files("home/bundles/*", NULL) > 0)
        damage_files("home/bundles/*", EMPTIED);
}

static void faults_in_a_search(void)
{
    fixture = open_fixture(NULL, NULL);
    fail_in_turn(search, forget_winners, 1);
}

static long resident_kilobytes(void)
{
    char line[256];
    long kilobytes = 0;
    FILE *status = fopen("/proc/self/status", "r");
    EXPECT(status);
    while (fgets(line, sizeof line, status))
        if (strncmp(line, "VmRSS:", 6) == 0)
            kilobytes = strtol(line + 6, NULL, 10);
    fclose(status);
    EXPECT(kilobytes > 0);
    return kilobytes;
}

/* A sanitizer keeps freed memory for a while, so only the count means anything under one. */
static void many_contexts(void)
{
    const int contexts = is_thorough() ? 1000 : 40;
    struct fixture first = open_fixture(NULL, NULL); /* or PoCL would set up its compiler anew each time */
    long held = fault_held, settled = 0;
    for (int i = 0; i < contexts; i++) {
        fixture = open_fixture(NULL, NULL);
        EXPECT(run_chain() == HONE_OK);
        close_fixture(&fixture);
        EXPECT(fault_held == held);
        settled = i == 20 ? resident_kilobytes() : settled;
    }
    long growth = resident_kilobytes() - settled;
    EXPECT_THAT(getenv("ASAN_OPTIONS") || growth < 16L * 1024, "memory grew by %ld KiB", growth);
    close_fixture(&first);
}

int main(void)
{
    check("any failure in a solve, with its callees, scratch and cache, is survived", faults_in_a_solve);
    check("any failure in a plan gives an error or the right result", faults_in_a_plan);
    check_thoroughly("no failure in a search lets a wrong candidate lead", faults_in_a_search);
    check("contexts are made and released in bounded memory", many_contexts);
    return finish();
}
