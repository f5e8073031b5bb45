/* How well selection predicts the H100's rows of GEMM, with no device. Each row in turn is left out, and the
 * others are asked about its problem. */
#include "../spy.h"
#include "core/problem.h"
#include "core/select.h"
#include "core/variant.h"

#include <math.h>
#include <stdio.h>

enum { MOST_ROWS = 4096 };

struct tally {
    size_t rows, timed, by_prediction, by_distance;
    double errors[MOST_ROWS], log_speeds;
};

static bool is_variant_of(const struct hone_rank *rank, const struct hone_entry *row)
{
    return rank->entry && strcmp(rank->entry->row->parameters, row->row->parameters) == 0;
}

/* A row counts if another has its variant. */
static void judge(hone_handle *handle, struct hone_problem *problem, const struct hone_entry *row,
                  struct tally *tally)
{
    struct hone_rank first = {0}, nearest = {0}, own = {0};
    for (struct hone_rank rank = {0}; hone_next_row(problem, &rank);) {
        if (hone_variant_applies(handle, rank.entry, problem) != HONE_OK)
            continue;
        first = first.entry ? first : rank;
        if (rank.entry->tier == HONE_SAME_DEVICE &&
            (!nearest.entry || rank.own.distance < nearest.own.distance))
            nearest = rank;
        if (rank.entry->tier == HONE_SAME_DEVICE && rank.predicted_ms > 0 && is_variant_of(&rank, row))
            own = rank;
    }
    if (!own.entry)
        return;
    tally->rows++;
    tally->by_prediction += is_variant_of(&first, row);
    tally->by_distance += is_variant_of(&nearest, row);
    tally->log_speeds += first.predicted_ms > 0 ? fmin(log(first.predicted_ms / own.predicted_ms), 0) : 0;
    double measured_ms = row->scale * row->cost->value;
    if (measured_ms > 0 && tally->timed < MOST_ROWS)
        tally->errors[tally->timed++] = fabs(own.predicted_ms / measured_ms - 1);
}

static void leave_each_out(hone_handle *handle, struct hone_mode *mode, struct tally *tally)
{
    for (struct hone_entry **link = &mode->entries; *link; link = &(*link)->next) {
        struct hone_entry *row = *link;
        struct hone_problem problem;
        char text[256];
        if (row->tier != HONE_SAME_DEVICE || !row->cost)
            continue;
        snprintf(text, sizeof text, "%s,%s", row->row->sizes, mode->name);
        EXPECT_OK(handle,
                  hone_make_problem(handle, mode->loaded->table, text, (struct hone_placement){0}, &problem));
        *link = row->next;
        judge(handle, &problem, row, tally);
        *link = row;
    }
}

int main(void)
{
    static const char *const no_files[] = {"bundles", "", "cache", "", NULL};
    static const char *const names[] = {"half",           "bfloat16",       "single", "double",
                                        "complex-single", "complex-double", "int8"};
    struct fixture fixture = open_posed(posed_device("H100"), no_files);
    puts("                       its variant is chosen by    its predicted    error in its time");
    puts("precision       rows   distance    prediction      share of speed   median    90%");
    for (size_t i = 0; i < COUNT(names); i++) {
        static struct tally tally;
        struct hone_loaded_table *loaded;
        tally = (struct tally){0};
        EXPECT_OK(fixture.handle, hone_load_table(fixture.handle, hone_xgemm_table(names[i]), &loaded));
        for (int mode = 0; mode < loaded->mode_count; mode++)
            leave_each_out(fixture.handle, &loaded->modes[mode], &tally);
        EXPECT_THAT(tally.timed > 0, "the library was built without the H100's rows");
        printf("%-15s %4zu %10zu %13zu %19.2f %7.0f%% %5.0f%%\n", names[i], tally.rows, tally.by_distance,
               tally.by_prediction, exp(tally.log_speeds / (double)tally.rows),
               100 * quantile(tally.errors, tally.timed, 0.5),
               100 * quantile(tally.errors, tally.timed, 0.9));
    }
    close_spy(&fixture);
    return 0;
}
