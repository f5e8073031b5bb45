/* hone_search, on the candidates of fixtures/twice.lua. Just one is both right and far quicker than the
 * default. */
#include "chain.h"
#include "core/problem.h"
#include "core/run_plan.h"
#include "harness.h"
#include "twice.h"

#include <math.h>
#include <stdio.h>
#include <unistd.h>

enum { CANDIDATES = 10 };

static struct fixture fixture;

struct record {
    size_t cancel_at, calls;
    unsigned pause_us;
    char order[256];
    hone_progress last;
};

static hone_status expected_status(const char *parameters)
{
    if (strcmp(parameters, "WAY=slow") == 0 || strcmp(parameters, "WAY=quick") == 0)
        return HONE_OK;
    return strcmp(parameters, "WAY=broken") == 0 ? HONE_BUILD_FAILED : HONE_WRONG_RESULT;
}

/* Only a candidate that is the best so far is checked at other problems, so one that is wrong only there
 * may be reported as right, but never as the best. */
static int note(const hone_progress *progress, void *context)
{
    struct record *record = context;
    bool hides = strstr(progress->parameters, "_only") || strstr(progress->parameters, "no_offset");
    EXPECT(progress->tried == ++record->calls && progress->total == CANDIDATES && progress->best_ms > 0);
    EXPECT_THAT(hides || progress->status == expected_status(progress->parameters), "%s got status %d",
                progress->parameters, progress->status);
    EXPECT_THAT(expected_status(progress->best_parameters) == HONE_OK, "%s leads", progress->best_parameters);
    EXPECT(progress->status != HONE_OK || progress->ms >= progress->best_ms);
    EXPECT_OK(fixture.handle, hone_prepare(fixture.handle, tuned_twice_table("single"), NULL));
    size_t used = strlen(record->order);
    snprintf(record->order + used, sizeof record->order - used, "%s ", progress->parameters);
    record->last = *progress;
    usleep(record->pause_us);
    return record->calls == record->cancel_at;
}

static hone_status search(const char *problem, hone_order order, double seconds, struct record *record)
{
    return hone_search(fixture.handle, tuned_twice_table("single"), problem, order, seconds,
                       record ? note : NULL, record);
}

static const hone_row *selected_row(void)
{
    struct hone_problem problem;
    struct hone_run dry_run = {.handle = fixture.handle};
    EXPECT(hone_make_problem(fixture.handle, tuned_twice_table("single"), "n=1024",
                             (struct hone_placement){0}, &problem) == HONE_OK);
    EXPECT(hone_run_selected(&dry_run, &problem) == HONE_OK);
    return dry_run.chosen->row;
}

static bool selects(const char *parameters)
{
    return strcmp(selected_row()->parameters, parameters) == 0;
}

static void search_all(void)
{
    struct record record = {0};
    fixture = open_fixture(NULL, NULL);
    EXPECT(selects("WAY=slow"));
    EXPECT_OK(fixture.handle, search("n=1024", HONE_EXHAUSTIVE, 0, &record));
    EXPECT(record.calls == CANDIDATES && strcmp(record.last.best_parameters, "WAY=quick") == 0);
    EXPECT_THAT(strstr(selected_row()->note, " probes, 0 left out"), "%s", selected_row()->note);
    EXPECT(count_files("home/bundles/*", NULL) == 1 && count_files("home/cache/*", NULL) == 2);
    EXPECT(selects("WAY=quick"));
    close_fixture(&fixture);
}

static void use_winner(void)
{
    fixture = open_fixture(NULL, NULL);
    EXPECT(selects("WAY=quick"));
    close_fixture(&fixture);
}

static void exhaustive(void)
{
    in_processes(1, search_all);
    in_processes(1, use_winner);
}

/* Each candidate in turn is given its chance against the slow default, at a size that is small and even. */
static void wrong_at_the_edges(void)
{
    const hone_table *whole = unpacked(tuned_twice_table("single"));
    for (size_t i = 0; i < whole->row_count; i++) {
        if (whole->rows[i].role != HONE_CANDIDATE ||
            expected_status(whole->rows[i].parameters) != HONE_WRONG_RESULT)
            continue;
        const hone_row rows[] = {whole->rows[0], whole->rows[1], whole->rows[i]};
        hone_table table = *whole;
        table.rows = rows;
        table.row_count = COUNT(rows);
        fixture = open_fixture(NULL, UNCACHED);
        EXPECT_OK(fixture.handle,
                  hone_search(fixture.handle, &table, "n=128", HONE_EXHAUSTIVE, 0, NULL, NULL));
        EXPECT_THAT(count_files("home/bundles/*", NULL) == 0, "%s won", rows[2].parameters);
        close_fixture(&fixture);
    }
}

/* Three orders agree by chance once in 10!^2 times. */
static void random_order(void)
{
    struct record records[3] = {0};
    bool differ = false;
    fixture = open_fixture(NULL, (const char *[]){"cache", "", "bundles", "", NULL});
    for (size_t i = 0; i < COUNT(records) && !differ; i++) {
        EXPECT_OK(fixture.handle, search(NULL, HONE_RANDOM, 0, &records[i]));
        const hone_table *table = unpacked(tuned_twice_table("single"));
        for (size_t row = 0; row < table->row_count; row++)
            EXPECT(strstr(records[i].order, table->rows[row].parameters));
        differ = strcmp(records[i].order, records[0].order) != 0;
    }
    EXPECT(differ && selects("WAY=quick") && count_files("*", NULL) == 0);
    close_fixture(&fixture);
}

static void cancelling(void)
{
    const hone_table *table = unpacked(tuned_twice_table("single"));
    struct record first = {.cancel_at = 1}, at_winner = {0};
    for (size_t i = 0; at_winner.cancel_at == 0 || strcmp(table->rows[i - 1].parameters, "WAY=quick") != 0;
         i++)
        at_winner.cancel_at += table->rows[i].role == HONE_CANDIDATE;
    fixture = open_fixture(NULL, UNCACHED);
    EXPECT_OK(fixture.handle, search(NULL, HONE_EXHAUSTIVE, 0, &first));
    EXPECT(first.calls == 1);
    EXPECT_OK(fixture.handle, search(NULL, HONE_EXHAUSTIVE, 0, &at_winner));
    EXPECT(at_winner.calls == at_winner.cancel_at && selects("WAY=quick"));
    close_fixture(&fixture);
}

static void time_budget(void)
{
    struct record none = {0}, some = {.pause_us = 400000};
    fixture = open_fixture(NULL, UNCACHED);
    EXPECT_OK(fixture.handle, search(NULL, HONE_EXHAUSTIVE, 1e-9, &none));
    EXPECT(none.calls == 0 && selects("WAY=slow"));
    EXPECT_OK(fixture.handle, search(NULL, HONE_EXHAUSTIVE, 1, &some));
    EXPECT(some.calls <= 3);
    close_fixture(&fixture);
}

/* Tables of the first release have one kind of test data. */
static void older_test_data(void)
{
    struct hone_problem problem;
    fixture = open_fixture(NULL, UNCACHED);
    EXPECT(hone_make_problem(fixture.handle, tuned_twice_table("single"), "", (struct hone_placement){0},
                             &problem) == HONE_OK);
    hone_field(problem.mode->data, "kinds")->text[0] = '\0';
    EXPECT_OK(fixture.handle, search(NULL, HONE_EXHAUSTIVE, 0, NULL));
    EXPECT(selects("WAY=quick") || selects("WAY=narrow_only"));
    EXPECT(strstr(selected_row()->note, "the table has only small integers"));
    close_fixture(&fixture);
}

static void unwritable(void)
{
    fixture = open_fixture(NULL, (const char *[]){"cache", "", "bundles", "/dev/null/bundles", NULL});
    EXPECT_ERROR(fixture.handle, search(NULL, HONE_EXHAUSTIVE, 0, NULL), HONE_CANNOT_SAVE, "",
                 "/dev/null/bundles");
    EXPECT(selects("WAY=quick"));
    close_fixture(&fixture);
}

static void bad_requests(void)
{
    fixture = open_fixture(NULL, UNCACHED);
    EXPECT_ERROR(fixture.handle, search("m=4", HONE_RANDOM, 0, NULL), HONE_INVALID_ARGUMENT, "problem",
                 "m=4");
    EXPECT_ERROR(fixture.handle, search("n=0", HONE_RANDOM, 0, NULL), HONE_INVALID_ARGUMENT, "problem",
                 "nothing to do");
    EXPECT_ERROR(fixture.handle, search("n=999999999999999", HONE_RANDOM, 0, NULL), HONE_OUT_OF_MEMORY, "x",
                 "smaller problem");
    EXPECT_ERROR(fixture.handle, search("", (hone_order)2, 0, NULL), HONE_INVALID_ARGUMENT, "order",
                 "HONE_RANDOM");
    EXPECT_ERROR(fixture.handle, search("", HONE_RANDOM, -1, NULL), HONE_INVALID_ARGUMENT, "seconds",
                 "at least 0");
    EXPECT_ERROR(fixture.handle, search("", HONE_RANDOM, NAN, NULL), HONE_INVALID_ARGUMENT, "seconds",
                 "at least 0");
    EXPECT_ERROR(fixture.handle,
                 hone_search(fixture.handle, tuned_chain_table("single"), "", HONE_RANDOM, 0, NULL, NULL),
                 HONE_INVALID_ARGUMENT, "table", "hone gen --candidates");
    close_fixture(&fixture);
}

int main(void)
{
    check("an exhaustive search finds the winner, which a later process uses", exhaustive);
    check("no wrong candidate wins, though it be wrong only at other sizes, at offsets or on large values",
          wrong_at_the_edges);
    check("a random search tries every candidate, in an order of its own", random_order);
    check("cancelling keeps the best so far", cancelling);
    check("no candidate is started once the time is up", time_budget);
    check_thoroughly("a table with older test data is searched, and the winner says so", older_test_data);
    check("a winner that cannot be saved still serves the handle", unwritable);
    check("a bad request names its argument", bad_requests);
    return finish();
}
