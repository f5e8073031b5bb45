/* hone_search: the library's own small tuner, over the candidates that were generated with a table. */
#include "base/checksummed_file.h"
#include "core/bundle.h"
#include "core/program.h"
#include "core/select.h"
#include "core/variant.h"
#include "measure/probes.h"
#include "measure/timing.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

struct search {
    hone_handle *handle;
    struct hone_problem problem;
    struct hone_trial trial;
    struct hone_entry **candidates;
    struct hone_verdict incumbent, best; /* their checked runs */
    struct hone_probe probes[HONE_MAX_PROBES];
    char checked[96]; /* what the best has passed */
    hone_progress progress;
};

static hone_status start_trial(hone_handle *handle, const struct hone_problem *problem,
                               const struct hone_node *data, struct hone_trial *trial)
{
    struct hone_verdict verdict;
    hone_status status = hone_open_trial(handle, problem, data, trial);
    return status == HONE_OK
               ? hone_check_variant(trial, hone_fitting_fallback(handle, problem), true, &verdict)
               : status;
}

enum outcome { NOT_APPLICABLE, LEFT_OUT, PASSED, FAILED, OUTCOMES };

/* A probe is left out if the fallback cannot pass it. A failure is recorded in the handle. */
static enum outcome run_probe(struct search *search, struct hone_entry *entry, const struct hone_probe *probe,
                              const struct hone_node *data)
{
    struct hone_problem problem = hone_problem_of(probe, &search->problem);
    struct hone_trial trial;
    struct hone_verdict verdict;
    enum outcome outcome = LEFT_OUT;
    if (start_trial(search->handle, &problem, data, &trial) == HONE_OK) {
        hone_status status = hone_evaluate(problem.mode->degenerate, trial.problem.slots)
                                 ? HONE_UNSUPPORTED
                                 : hone_check_variant(&trial, entry, false, &verdict);
        outcome = status == HONE_OK              ? PASSED
                  : status == HONE_UNSUPPORTED   ? NOT_APPLICABLE
                  : status == HONE_OUT_OF_MEMORY ? LEFT_OUT
                                                 : FAILED;
    }
    hone_close_trial(&trial);
    return outcome;
}

/* A winner will serve other problems too. The probes are made anew for each, as they follow its needs. */
static hone_status run_probes(struct search *search, struct hone_entry *entry)
{
    const struct hone_mode *mode = search->problem.mode;
    const struct hone_node *fits = hone_item(hone_field(mode->data, "fits"), 0);
    bool fixed_sizes = fits && fits->kind != HONE_INTEGER;
    int count = hone_list_probes(search->handle, entry, &search->problem, fixed_sizes, search->probes);
    /* The first probe is the problem itself, which the candidate has just passed. */
    int counts[OUTCOMES] = {[PASSED] = 1};
    enum outcome outcome = PASSED;
    for (const struct hone_probe *probe = search->probes + 1; probe < search->probes + count; probe++) {
        const struct hone_node *data = hone_find_data(mode, probe->data);
        if (probe->simulated || (!data && !probe->tests_sizes)) {
            outcome = NOT_APPLICABLE;
            continue;
        }
        if (!(probe->follows && outcome == LEFT_OUT))
            outcome = run_probe(search, entry, probe, data ? data : mode->data);
        if (outcome == LEFT_OUT && data && probe->tests_sizes) {
            counts[LEFT_OUT]++;
            outcome = run_probe(search, entry, probe, mode->data);
        }
        if (outcome == FAILED)
            return search->handle->failure.error.status;
        counts[outcome]++;
    }
    snprintf(search->checked, sizeof search->checked, "%d probes, %d left out%s", counts[PASSED],
             counts[LEFT_OUT], hone_field(mode->data, "kinds") ? "" : "; the table has only small integers");
    return HONE_OK;
}

static hone_status list_candidates(struct search *search, hone_order order)
{
    size_t entries = 1, count = 0;
    for (const struct hone_entry *entry = search->problem.mode->entries; entry; entry = entry->next)
        entries++;
    struct hone_entry **list = search->candidates = calloc(entries, sizeof(struct hone_entry *));
    if (!list)
        return hone_out_of_memory(search->handle);
    /* Seeded by the clock, so that searches that are cut short see different candidates. */
    double seed = hone_seconds();
    for (struct hone_entry *entry = search->problem.mode->entries; entry; entry = entry->next) {
        if (entry->row->role != HONE_CANDIDATE)
            continue;
        const double draw[] = {seed, (double)count};
        size_t place = order == HONE_RANDOM ? hone_hash(draw, sizeof draw) % (count + 1) : count;
        list[count++] = list[place];
        list[place] = entry;
    }
    search->progress.total = count;
    if (count > 0 && search->problem.mode->data)
        return HONE_OK;
    return hone_fail_argument(
        search->handle, HONE_INVALID_ARGUMENT, "table",
        "has no candidates for this device and these modes; add them with hone gen --candidates");
}

static hone_status try_entry(struct search *search, struct hone_entry *entry)
{
    hone_progress *progress = &search->progress;
    struct hone_verdict verdict = {0};
    struct hone_samples samples = {0};
    hone_status status = hone_check_variant(&search->trial, entry, false, &verdict);
    if (status == HONE_OK && !hone_is_far_slower(&verdict, progress->best_ms))
        status = hone_time_variant(&search->trial, &verdict, progress->best_ms, &samples);
    progress->ms = status != HONE_OK   ? 0
                   : samples.count > 0 ? hone_median(samples.ms, (size_t)samples.count)
                                       : verdict.busy_ms;
    if (status != HONE_OK || !verdict.entry || (search->best.entry && progress->ms >= progress->best_ms))
        return status;
    if (entry)
        status = run_probes(search, entry);
    if (status == HONE_OK) {
        search->best = verdict;
        progress->best_ms = progress->ms;
        progress->best_parameters = verdict.entry->row->parameters;
    }
    return status;
}

static void try_candidates(struct search *search, double deadline, hone_progress_fn *report, void *context)
{
    hone_progress *progress = &search->progress;
    bool cancelled = false;
    while (!cancelled && progress->tried < progress->total && (deadline == 0 || hone_seconds() < deadline)) {
        struct hone_entry *entry = search->candidates[progress->tried++];
        progress->parameters = entry->row->parameters;
        progress->status = try_entry(search, entry);
        if (entry != search->best.entry)
            hone_release_variant(search->handle, entry);
        /* Other threads, and the callback itself, may use the handle between candidates. */
        hone_unlock(search->handle->mutex);
        cancelled = report && report(progress, context) != 0;
        hone_lock(search->handle->mutex);
    }
}

/* Each winner has a file of its own, so that searches in other processes cannot lose it. */
static bool save(const hone_handle *handle, const hone_table *table, const hone_row *row,
                 const struct hone_string *bundle)
{
    struct hone_string key = {0}, path = {0};
    hone_print(&key, "%s %s %s %s", table->hash, row->device.name, row->modes, row->sizes);
    hone_print(&path, "%s/%s.%s.%016" PRIx64 ".bundle", handle->bundle_folder, table->kernel,
               table->precision, hone_hash(key.bytes, key.size));
    bool saved =
        !key.failed && !path.failed && hone_write_checksummed(path.bytes, bundle->bytes, bundle->size);
    free(key.bytes);
    free(path.bytes);
    return saved;
}

static hone_status keep_winner(struct search *search)
{
    hone_handle *handle = search->handle;
    struct hone_loaded_table *loaded = search->problem.mode->loaded;
    struct hone_string sizes = {0}, text = {0};
    struct hone_node *tree = NULL;
    hone_row row = *search->best.entry->row;
    hone_describe_sizes(&search->problem, &sizes);
    row.device = handle->device.identity;
    row.sizes = hone_finish(&sizes);
    char note[sizeof search->checked + 32];
    snprintf(note, sizeof note, "found by hone_search: %s", search->checked);
    row.note = note;
    if (row.sizes)
        hone_write_bundle(&text, loaded->table, &row);
    if (hone_finish(&text))
        hone_parse(text.bytes, text.size, &tree);
    struct hone_bundle *bundle = hone_read_bundle(tree);
    hone_status status = bundle ? hone_adopt_bundle(handle, loaded, bundle) : hone_out_of_memory(handle);
    if (status == HONE_OK && search->best.entry->program)
        hone_cache_program(handle, search->best.entry->program);
    if (status == HONE_OK && *handle->bundle_folder && !save(handle, loaded->table, &row, &text))
        status = hone_fail(handle, HONE_CANNOT_SAVE,
                           "cannot write to %s; only this handle will use the winner", handle->bundle_folder);
    free(sizes.bytes);
    free(text.bytes);
    return status;
}

static hone_status conclude(struct search *search)
{
    struct hone_entry *const finalists[] = {search->incumbent.entry, search->best.entry};
    struct hone_samples samples[] = {hone_start_samples(&search->incumbent),
                                     hone_start_samples(&search->best)};
    if (finalists[0] == finalists[1])
        return HONE_OK;
    hone_status status = hone_race(&search->trial, finalists, 2, samples);
    return status == HONE_OK && hone_beats(&samples[1], &samples[0]) ? keep_winner(search) : status;
}

static hone_status check_request(const struct search *search, hone_order order, double seconds)
{
    const struct hone_problem *problem = &search->problem;
    if (order != HONE_EXHAUSTIVE && order != HONE_RANDOM)
        return hone_fail_argument(search->handle, HONE_INVALID_ARGUMENT, "order",
                                  "is neither HONE_EXHAUSTIVE nor HONE_RANDOM");
    if (!(seconds >= 0))
        return hone_fail_argument(search->handle, HONE_INVALID_ARGUMENT, "seconds", "must be at least 0");
    if (hone_evaluate(problem->mode->empty, problem->slots) ||
        hone_evaluate(problem->mode->degenerate, problem->slots))
        return hone_fail_argument(search->handle, HONE_INVALID_ARGUMENT, "problem",
                                  "leaves a candidate nothing to do");
    return HONE_OK;
}

hone_status hone_search(hone_handle *handle, const hone_table *table, const char *problem, hone_order order,
                        double seconds, hone_progress_fn *progress, void *context)
{
    if (!handle)
        return HONE_INVALID_ARGUMENT;
    double deadline = seconds > 0 ? hone_seconds() + seconds : 0;
    struct search search = {.handle = handle};
    search.progress.best_checked = search.checked;
    hone_enter(handle);
    hone_status status =
        hone_make_problem(handle, table, problem, (struct hone_placement){0}, &search.problem);
    if (status == HONE_OK)
        status = check_request(&search, order, seconds);
    if (status == HONE_OK)
        status = list_candidates(&search, order);
    if (status == HONE_OK)
        status = start_trial(handle, &search.problem, search.problem.mode->data, &search.trial);
    if (status == HONE_OK)
        status = try_entry(&search, NULL);
    if (status == HONE_OK) {
        search.incumbent = search.best;
        try_candidates(&search, deadline, progress, context);
        status = conclude(&search);
    }
    hone_close_trial(&search.trial);
    free(search.candidates);
    return hone_leave(handle, status);
}
