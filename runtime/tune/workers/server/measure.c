/* The requests that run variants. */
#include "base/os.h"
#include "core/grammar.h"
#include "core/program.h"
#include "core/run_plan.h"
#include "core/select.h"
#include "core/variant.h"
#include "measure/spares.h"
#include "meter.h"
#include "worker.h"

#include <inttypes.h>
#include <math.h>
#include <pthread.h>
#include <string.h>

/* Longer than a timing's, so that the device seldom waits for the host. */
static const double ENERGY_SAMPLE_SECONDS = 5e-3;

/* A screening goes on for some rounds with the variants that are CLOSE to the best, and then compares the
 * outputs of a few that are LEVEL with it. */
enum { SCREENING_ROUNDS = 5, MOST_COMPARED = 3 };
static const double SCREENING_SAMPLE_SECONDS = 2.5e-4, SCREENING_SECONDS = 0.02, CLOSE = 1.12,
                    LONE_CLOSE = 1.6, LEVEL = 1.03;

static struct hone_trial *trial_named_by(struct worker *worker, const struct hone_node *request)
{
    int64_t slot = request ? hone_integer_at(request, 0) : -1;
    return slot >= 0 && slot < MAX_TRIALS && worker->trials[slot].handle ? &worker->trials[slot] : NULL;
}

/* Builds all that a variant needs, its callees included. A NULL entry is selection. */
static hone_status build(struct worker *worker, struct hone_trial *trial, struct hone_entry *entry)
{
    struct hone_run dry_run = {.handle = worker->handle};
    begin(worker, COMPILING);
    return entry ? check_signatures(worker, entry, hone_run_variant(&dry_run, entry, &trial->problem))
                 : hone_run_selected(&dry_run, &trial->problem);
}

static void note_transfer(void *worker, bool begins)
{
    begin(worker, begins ? TRANSFERRING : COMPILING);
}

static hone_status check(struct worker *worker, struct hone_trial *trial, struct hone_entry *entry,
                         bool as_expected, struct hone_verdict *verdict)
{
    trial->on_transfer = note_transfer;
    trial->listener = worker;
    begin(worker, TRANSFERRING);
    hone_status status = hone_reset_trial(trial);
    if (status != HONE_OK)
        return status;
    begin(worker, CHECKING);
    status = hone_run_trial(trial, entry, verdict);
    if (status != HONE_OK)
        return status;
    begin(worker, COMPILING);
    status = hone_compare_trial(trial, as_expected, verdict);
    hone_print(&worker->reply, " (busy \"%.9g\") (error \"%g\") (strayed %d)", verdict->busy_ms,
               verdict->error, verdict->strayed);
    if (status == HONE_WRONG_RESULT && !verdict->strayed)
        hone_print(&worker->reply, " (worst %d %" PRId64 ")", verdict->argument, verdict->index);
    return status;
}

/* Takes the table that ends a request, and builds its variants. Only in a screening may some of them not
 * apply. */
static hone_status load_batch(struct worker *worker, struct hone_trial *trial, struct hone_node *request)
{
    struct hone_node **link = &request->first;
    while (*link && (*link)->next)
        link = &(*link)->next;
    struct batch previous = worker->batch, *batch = &worker->batch;
    *batch = (struct batch){.bundle = hone_read_bundle(*link)};
    *link = NULL;
    const bool is_screening = strcmp(request->text, "screen") == 0;
    hone_status status =
        batch->bundle && batch->bundle->table.row_count <= (is_screening ? MAX_SCREENED : MAX_RACERS)
            ? HONE_OK
            : HONE_BAD_TABLE;
    if (status == HONE_OK && hone_evaluate(trial->problem.mode->degenerate, trial->problem.slots))
        status = hone_fail(worker->handle, HONE_UNSUPPORTED, "only the fallback runs this problem");
    while (status == HONE_OK && batch->count < (int)batch->bundle->table.row_count) {
        struct hone_entry *entry = &batch->entries[batch->count];
        *entry =
            (struct hone_entry){.row = &batch->bundle->rows[batch->count++], .mode = trial->problem.mode};
        status = build(worker, trial, entry);
        batch->applies[batch->count - 1] = status == HONE_OK;
        if (is_screening && status == HONE_UNSUPPORTED)
            status = HONE_OK;
    }
    release_batch(worker->handle, &previous);
    return status;
}

static void report_digest(struct worker *worker, const struct hone_trial *trial)
{
    hone_print(&worker->reply, " (digest \"");
    for (const struct hone_test_buffer *each = trial->buffers; each < trial->buffers + HONE_MAX_ARGUMENTS;
         each++)
        if (each->expected)
            hone_print(&worker->reply, "%016" PRIx64, hone_hash(each->expected, each->size));
    hone_print(&worker->reply, "\")");
}

/* (trial SLOT "problem" OFFSET PADDING INCREMENT COLD (data ...) [(table ...)]) runs the fallback, or else
 * the variant in the table, and from then on expects its output. The tuner checks that against the spec's
 * reference. */
hone_status handle_trial(struct worker *worker, struct hone_node **request)
{
    struct hone_node *given = *request;
    int64_t slot = hone_integer_at(given, 0);
    struct hone_placement placement = {hone_integer_at(given, 2), hone_integer_at(given, 3),
                                       hone_integer_at(given, 4)};
    struct hone_problem problem;
    struct hone_verdict verdict;
    if (slot < 0 || slot >= MAX_TRIALS || placement.offset < 0 || placement.padding < 0)
        return HONE_INVALID_ARGUMENT;
    struct hone_trial *trial = &worker->trials[slot];
    close_trial(worker, slot);
    worker->trial_requests[slot] = *request;
    *request = NULL;
    hone_status status = hone_make_problem(worker->handle, &worker->tables->table, hone_text_at(given, 1),
                                           placement, &problem);
    if (status != HONE_OK)
        return status;
    struct hone_entry *baseline = hone_fallback_of(problem.mode);
    struct hone_node *data = hone_field(given, "data");
    status = baseline && data ? hone_check_test_data(worker->handle, data) : HONE_BAD_TABLE;
    if (status == HONE_OK)
        status = hone_bind_names(worker->handle, data, problem.mode->loaded->names, NULL);
    if (status != HONE_OK)
        return status;
    begin(worker, COMPILING);
    status = hone_open_trial(worker->handle, &problem, data, trial);
    if (status == HONE_OK && hone_field(given, "table")) {
        status = load_batch(worker, trial, given);
        baseline = worker->batch.count > 0 ? worker->batch.entries : baseline;
    } else if (status == HONE_OK) {
        baseline = hone_fitting_fallback(worker->handle, &problem);
    }
    if (status == HONE_OK)
        status = build(worker, trial, baseline);
    if (status == HONE_OK)
        status = check(worker, trial, baseline, true, &verdict);
    if (status == HONE_OK && hone_integer_at(given, 5)) {
        begin(worker, TRANSFERRING);
        status = hone_add_cache_spares(trial);
        begin(worker, COMPILING);
    }
    if (status == HONE_OK)
        report_digest(worker, trial);
    else
        close_trial(worker, slot);
    hone_print(&worker->reply, " (back_to_back 1)");
    return status;
}

/* (read SLOT ARGUMENT FIRST COUNT STEP) gives expected elements, numbered down each column in turn. */
hone_status handle_read(struct worker *worker, struct hone_node **request)
{
    const struct hone_trial *trial = trial_named_by(worker, *request);
    int64_t argument = hone_integer_at(*request, 1), first = hone_integer_at(*request, 2),
            count = hone_integer_at(*request, 3), step = hone_integer_at(*request, 4);
    if (!trial || argument < 0 || argument >= HONE_MAX_ARGUMENTS || !trial->buffers[argument].expected ||
        first < 0 || step < 1)
        return HONE_INVALID_ARGUMENT;
    const struct hone_test_buffer *buffer = &trial->buffers[argument];
    int64_t rows = buffer->shape.rows, columns = buffer->shape.columns;
    hone_print(&worker->reply, " (elements");
    for (int64_t at = first; count-- > 0 && at < rows * columns * buffer->shape.batches; at += step) {
        size_t position = hone_position(buffer, at % rows, at / rows % columns, at / rows / columns);
        hone_append_quoted(&worker->reply, buffer->expected + position, buffer->argument->element.bytes);
    }
    hone_print(&worker->reply, ")");
    return HONE_OK;
}

/* (compare SLOT ARGUMENT "elements") sums up how the expected elements differ from those of a file. The tuner
 * judges the worst of them. */
hone_status handle_compare(struct worker *worker, struct hone_node **request)
{
    const struct hone_trial *trial = trial_named_by(worker, *request);
    const struct hone_node *given = hone_item(*request, 2);
    int64_t argument = hone_integer_at(*request, 1);
    if (!trial || argument < 0 || argument >= HONE_MAX_ARGUMENTS || !trial->buffers[argument].expected ||
        !given || given->kind != HONE_STRING)
        return HONE_INVALID_ARGUMENT;
    struct hone_agreement found =
        hone_compare_with(&trial->buffers[argument], given->text, (size_t)given->integer);
    hone_print(&worker->reply, " (agreement %" PRId64 " \"%.17g\" %d)", found.worst, found.largest,
               found.whole);
    return HONE_OK;
}

/* On a CPU, the enqueuing takes cores from the kernels, and so belongs in a call's time. */
static void begin_timing(struct worker *worker, struct hone_trial *trial)
{
    if (!worker->shares_cpu)
        build_device_clock(&worker->clock, worker->context, worker->device);
    begin(worker, TIMING);
    use_device_clock(&worker->clock, trial);
}

static void report_samples(struct worker *worker, const struct hone_samples *samples)
{
    hone_print(&worker->reply, " (samples");
    for (int i = 0; i < samples->count; i++)
        hone_print(&worker->reply, " \"%.6g\"", samples->ms[i]);
    hone_print(&worker->reply, ")");
}

/* Checks the variant in the table that ends a request, or selection if that is empty. */
static hone_status check_batch(struct worker *worker, struct hone_trial *trial, struct hone_node *request,
                               struct hone_verdict *verdict)
{
    hone_status status = load_batch(worker, trial, request);
    struct hone_entry *entry = worker->batch.count > 0 ? worker->batch.entries : NULL;
    if (status == HONE_OK && !entry)
        status = build(worker, trial, NULL);
    return status == HONE_OK ? check(worker, trial, entry, false, verdict) : status;
}

/* (measure SLOT TIMED BEST-NANOSECONDS (table ...)) checks one variant, or selection if the table is empty,
 * and then times it if asked to. */
hone_status handle_measure(struct worker *worker, struct hone_node **request)
{
    struct hone_trial *trial = trial_named_by(worker, *request);
    double best_ms = 1e-6 * (double)hone_integer_at(*request, 2);
    struct hone_verdict verdict = {0};
    hone_status status = trial ? check_batch(worker, trial, *request, &verdict) : HONE_INVALID_ARGUMENT;
    if (status != HONE_OK || !hone_integer_at(*request, 1))
        return status;
    struct hone_samples samples = {.count = 1, .ms = {verdict.busy_ms}};
    if (!hone_is_far_slower(&verdict, best_ms)) {
        begin_timing(worker, trial);
        status = hone_time_variant(trial, &verdict, best_ms, &samples);
    }
    report_samples(worker, &samples);
    return status;
}

/* (race SLOT WITH-SELECTION (table ...)) checks each variant, then times them in turn, selection first, and
 * says whether each beats the first. */
hone_status handle_race(struct worker *worker, struct hone_node **request)
{
    struct hone_trial *trial = trial_named_by(worker, *request);
    struct hone_entry *entries[MAX_RACERS + 1] = {NULL};
    struct hone_samples samples[MAX_RACERS + 1];
    struct hone_verdict verdict = {0};
    int count = hone_integer_at(*request, 1) != 0;
    hone_status status = trial ? load_batch(worker, trial, *request) : HONE_INVALID_ARGUMENT;
    if (status == HONE_OK && count > 0)
        status = build(worker, trial, NULL);
    for (int i = 0; i < worker->batch.count; i++)
        entries[count++] = &worker->batch.entries[i];
    for (int i = 0; status == HONE_OK && i < count; i++) {
        status = check(worker, trial, entries[i], false, &verdict);
        samples[i] = hone_start_samples(&verdict);
    }
    if (status != HONE_OK)
        return status;
    begin_timing(worker, trial);
    status = hone_race(trial, entries, count, samples);
    hone_print(&worker->reply, " (racers");
    for (int i = 0; status == HONE_OK && i < count; i++) {
        hone_print(&worker->reply, " (racer %d", hone_beats(&samples[i], &samples[0]));
        report_samples(worker, &samples[i]);
        hone_print(&worker->reply, ")");
    }
    hone_print(&worker->reply, ")");
    return status;
}

struct screened {
    struct hone_samples samples;
    double ms; /* their median, or infinite */
    bool is_compared;
    double error;
};

static void keep_program(struct worker *worker, struct hone_program *program)
{
    for (int i = 0; i < worker->kept_count; i++)
        if (worker->kept[i] == program)
            return;
    if (program && worker->kept_count < MAX_KEPT)
        (worker->kept[worker->kept_count++] = program)->users++;
}

/* The first call is not timed, since it may compile, or allocate scratch memory. */
static hone_status add_screening_sample(struct hone_trial *trial, struct hone_entry *entry,
                                        struct screened *own)
{
    hone_status status =
        own->samples.count ? HONE_OK : hone_add_sample(trial, entry, 0, &(struct hone_samples){0});
    if (status == HONE_OK)
        status = hone_add_sample(trial, entry, SCREENING_SAMPLE_SECONDS, &own->samples);
    struct hone_samples sorted = own->samples;
    own->ms = hone_median(sorted.ms, (size_t)sorted.count);
    return status;
}

static struct screened *fastest_uncompared(struct screened *all, int count)
{
    struct screened *fastest = NULL;
    for (struct screened *each = all; each < all + count; each++)
        if (!each->is_compared && each->ms < (fastest ? fastest->ms : INFINITY))
            fastest = each;
    return fastest;
}

/* A variant drops out once all of its samples are well above the best median. A lone one must be far above.
 */
static bool is_still_close(const struct screened *own, double best_ms)
{
    for (int i = 0; i < own->samples.count; i++)
        if (own->samples.ms[i] <= (own->samples.count == 1 ? LONE_CLOSE : CLOSE) * best_ms)
            return true;
    return false;
}

static hone_status time_screening(struct hone_trial *trial, struct batch *batch, struct screened *all)
{
    hone_status status = HONE_OK;
    double start = hone_seconds();
    for (int round = 0; round < SCREENING_ROUNDS && (round < 2 || hone_seconds() < start + SCREENING_SECONDS);
         round++) {
        const struct screened *fastest = fastest_uncompared(all, batch->count);
        const double best_ms = fastest ? fastest->ms : 0;
        for (int i = 0; status == HONE_OK && i < batch->count; i++)
            if (batch->applies[i] && (round == 0 || is_still_close(&all[i], best_ms)))
                status = add_screening_sample(trial, &batch->entries[i], &all[i]);
    }
    return status;
}

static hone_status compare_fastest(struct worker *worker, struct hone_trial *trial, struct screened *all)
{
    hone_status status = HONE_OK;
    struct screened *best = fastest_uncompared(all, worker->batch.count), *next = best;
    for (int turn = 0; status == HONE_OK && turn < MOST_COMPARED && next && next->ms <= LEVEL * best->ms;
         turn++) {
        struct hone_verdict verdict = {0};
        status = check(worker, trial, &worker->batch.entries[next - all], false, &verdict);
        next->is_compared = true;
        next->error = verdict.error;
        next = fastest_uncompared(all, worker->batch.count);
    }
    return status;
}

/* (screen SLOT BEST-NANOSECONDS (table ...)) times many variants briefly, in turn, and checks the fastest.
 * That also shows whether any of the others has spoilt the inputs. */
hone_status handle_screen(struct worker *worker, struct hone_node **request)
{
    struct hone_trial *trial = trial_named_by(worker, *request);
    const struct hone_verdict guess = {
        .busy_ms = 2e-6 * (double)hone_integer_at(*request, 1)}; /* for half the calls */
    struct screened all[MAX_SCREENED] = {0};
    hone_status status = trial ? load_batch(worker, trial, *request) : HONE_INVALID_ARGUMENT;
    if (status != HONE_OK)
        return status;
    for (int i = 0; i < worker->batch.count; i++) {
        all[i] = (struct screened){hone_start_samples(&guess), .ms = INFINITY};
        keep_program(worker, worker->batch.entries[i].program);
    }
    begin_timing(worker, trial);
    status = time_screening(trial, &worker->batch, all);
    begin(worker, COMPILING);
    if (status == HONE_OK)
        status = compare_fastest(worker, trial, all);
    hone_print(&worker->reply, " (screened");
    for (int i = 0; status == HONE_OK && i < worker->batch.count; i++) {
        hone_print(&worker->reply, all[i].is_compared ? " (variant \"%g\"" : " (variant \"\"", all[i].error);
        report_samples(worker, &all[i].samples);
        hone_print(&worker->reply, ")");
    }
    hone_print(&worker->reply, ")");
    return status;
}

/* Keeps the device busy with a variant for as long as the meter needs. Gives the mean time of a call. */
static hone_status run_beside_meter(struct hone_trial *trial, const struct hone_verdict *checked,
                                    struct meter *meter, double *ms)
{
    pthread_t reader;
    if (pthread_create(&reader, NULL, measure_power, meter) != 0)
        return hone_out_of_memory(trial->handle);
    struct hone_samples samples = hone_start_samples(checked);
    hone_status status;
    double total = 0, count = 0;
    do {
        samples.count = 0;
        status = hone_add_sample(trial, checked->entry, ENERGY_SAMPLE_SECONDS, &samples);
        total += samples.ms[0];
        count++;
    } while (status == HONE_OK && !meter->is_done);
    pthread_join(reader, NULL);
    *ms = total / count;
    return status;
}

/* (energy SLOT (table ...)) checks one variant, or selection if the table is empty, and then gives the power
 * that the device draws while it runs, and the time of a call. */
hone_status handle_energy(struct worker *worker, struct hone_node **request)
{
    struct hone_trial *trial = trial_named_by(worker, *request);
    struct hone_verdict verdict = {0};
    struct meter meter;
    double ms = 0;
    hone_status status = trial ? check_batch(worker, trial, *request, &verdict) : HONE_INVALID_ARGUMENT;
    if (status != HONE_OK)
        return status;
    begin(worker, TIMING);
    trial->timer = (struct hone_timer){0}; /* its waits would lower the power */
    bool has_meter = open_meter(worker->handle, &meter) == HONE_OK;
    if (has_meter && (status = run_beside_meter(trial, &verdict, &meter, &ms)) != HONE_OK)
        return status;
    hone_print(&worker->reply, " (energy \"%.6g\" \"%.6g\")", meter.watts, ms);
    if (meter.watts > 0)
        return HONE_OK;
    hone_print(&worker->reply, " (no_meter 1)");
    return has_meter ? hone_fail(worker->handle, HONE_UNSUPPORTED, "its counter does not advance")
                     : HONE_UNSUPPORTED;
}
