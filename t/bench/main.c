/* Times Hone and its peers in turn, and prints the ratios. */
#include "bench.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <getopt.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char usage[] =
    "Usage: bench [OPTION]... [PATTERN]...\n"
    "Times whole calls of Hone beside its peers, in the cases whose labels hold a PATTERN (* and ? are "
    "wild).\n"
    "\n"
    "  --device D     an index, or part of a name (default: the first GPU, or else the first device)\n"
    "  --peers A,B    some of openblas, mkl, cublas, clblast, clblast-best and single, or none (default:\n"
    "                 all present); single is Hone streaming as many bytes in single precision\n"
    "  --pairs N      timings of each contender, from 1 to 999 (default 9)\n"
    "  --lone         wait for each call, where calls are otherwise made back to back\n"
    "  --awake        keep each core busy at the lowest priority, for a host that has other work\n"
    "  --lock FILE    lock this file while timing, to take turns with other runs or with tuners\n"
    "  --no-rows      run Hone as on a device that nobody has tuned\n"
    "  --seed N       of the shapes in the table 'untuned' (default 1)\n"
    "  --case CASE    time this case and no table: ROUTINE/PRECISION/MxNxK[xBATCH]/MODES; may be repeated\n"
    "  --list         print the labels and stop\n";

static const struct peer *const peers[] = {&hone_peer,    &openblas_peer,     &mkl_peer,   &cublas_peer,
                                           &clblast_peer, &clblast_best_peer, &single_peer};

/* The peers that run on the host. Hone is also compared with whichever of them is the faster in each case. */
enum { HONE, OPENBLAS, MKL, PEERS = COUNT(peers), FASTER = PEERS, FASTER_IN_LONG_CALLS, COMPARISONS };
enum { MOST_PAIRS = 999, MOST_CALLS = 256, BAD_USAGE = 2 };

/* In seconds. A call that is not long is mostly the waking of a CPU driver's threads. */
static const double shortest_timing = 4e-3, shortest_warming = 2e-3, longest_warmed_call = 40e-3,
                    long_call = 0.5e-3;

struct options {
    const char *device, *peers;
    size_t pairs;
    unsigned long long seed;
    bool list, lone;
};

struct contender {
    const struct peer *peer;
    struct call call;
    bool ready, lone;
    double times[MOST_PAIRS];
};

/* A table's ratios in one precision, to one peer. */
struct summary {
    int count;
    double log_sum, worst;
};

static bool present[PEERS], any_fault;

static double time_calls(const struct contender *contender, int calls)
{
    const int at_once = contender->lone ? 1 : calls;
    const double start = seconds();
    for (int made = 0; made < calls; made += at_once)
        if (contender->peer->run(&contender->call, at_once) != DONE)
            fail("%s failed in a call that it had made before", contender->peer->name);
    return (seconds() - start) / calls;
}

static int calls_in(double span, double call)
{
    return 1 + (int)fmin(span / call, MOST_CALLS - 1);
}

/* Untimed calls first wake the contender's threads and fill its caches, while the last one's fall idle. */
static void take_turn(struct contender *contender, size_t pair)
{
    double estimate = pair > 0 ? contender->times[pair - 1] : time_calls(contender, 1);
    if (estimate < longest_warmed_call)
        estimate = time_calls(contender, calls_in(shortest_warming, estimate));
    contender->times[pair] = time_calls(contender, calls_in(shortest_timing, estimate));
}

/* Makes the first call, which may compile, and checks it. */
static void prepare(struct contender *contender, const struct operands *operands, int first_slot)
{
    const struct peer *peer = contender->peer;
    set_timing_lock(F_RDLCK); /* copies to a GPU disturb the timings of other processes */
    contender->call = place_operands(operands, peer->memory, first_slot);
    set_timing_lock(F_UNLCK);
    const enum outcome outcome = peer->run(&contender->call, 1);
    contender->ready = outcome == DONE && output_is_right(operands, peer, &contender->call);
    if (!contender->ready && outcome != UNSUPPORTED) {
        printf(" %s %s;", peer->name, outcome == DONE ? "is WRONG" : "FAILED");
        any_fault |= peer == &hone_peer;
    }
}

static void prepare_another(struct contender *contender, struct problem problem)
{
    struct operands *operands = make_operands(&problem);
    prepare(contender, operands, OPERANDS);
    free(operands);
}

static void prepare_all(struct contender contenders[PEERS], const struct problem *problem)
{
    struct operands *operands = make_operands(problem);
    struct problem widened = *problem;
    widened.precision = SINGLE;
    for (size_t i = 0; i < PEERS && (i == HONE || contenders[HONE].ready); i++) {
        contenders[i].peer = peers[i];
        if (!present[i])
            continue;
        if (peers[i] == &single_peer) {
            if (is_streaming(problem) && !is_solve(problem) && problem->precision != SINGLE)
                prepare_another(&contenders[i], as_many_bytes(problem, SINGLE));
        } else if (peers[i]->widens_16_bit && is_gemm(problem) && element_bytes(problem->precision) == 2) {
            prepare_another(&contenders[i], widened);
        } else if (i == HONE || problem->precision < INT8 || (peers[i] == &cublas_peer && is_gemm(problem))) {
            prepare(&contenders[i], operands, 0);
        }
    }
    free(operands);
}

static double time_at(const struct contender *contender, size_t pairs, double fraction)
{
    double times[MOST_PAIRS];
    memcpy(times, contender->times, pairs * sizeof *times);
    return quantile(times, pairs, fraction);
}

static void report_rate(const struct problem *problem, double time)
{
    const double rate = 1e-9 * work_of(problem) / time;
    printf(" %9.3f ms %8.1f %s", 1e3 * time, rate, is_streaming(problem) ? "GB/s  " : "GFLOPS");
}

static void record(struct summary *summary, double ratio)
{
    summary->worst = summary->count++ ? fmin(summary->worst, ratio) : ratio;
    summary->log_sum += log(ratio);
}

static double report_ratio(const struct contender *hone, const struct contender *other, size_t pairs)
{
    const double work_ratio = work_of(&hone->call.problem) / work_of(&other->call.problem);
    double ratios[MOST_PAIRS];
    for (size_t pair = 0; pair < pairs; pair++)
        ratios[pair] = work_ratio * other->times[pair] / hone->times[pair];
    const double median = quantile(ratios, pairs, 0.5);
    printf("  %s %.2f [%.2f %.2f] best %.2f", other->peer->name, median, quantile(ratios, pairs, 0.25),
           quantile(ratios, pairs, 0.75), work_ratio * time_at(other, pairs, 0) / time_at(hone, pairs, 0));
    if (other->lone)
        printf(" (%.1f us against %.1f)", 1e6 * time_at(hone, pairs, 0.5), 1e6 * time_at(other, pairs, 0.5));
    return median;
}

static void report_ratios(const struct contender contenders[PEERS], size_t pairs,
                          struct summary summaries[COMPARISONS])
{
    double least_ratio = INFINITY, least_time = INFINITY;
    for (size_t i = HONE + 1; i < PEERS; i++) {
        if (!contenders[i].ready)
            continue;
        const double ratio = report_ratio(&contenders[HONE], &contenders[i], pairs);
        record(&summaries[i], ratio);
        if (i == OPENBLAS || i == MKL) {
            least_ratio = fmin(least_ratio, ratio);
            least_time = fmin(least_time, time_at(&contenders[i], pairs, 0.5));
        }
    }
    if (isinf(least_ratio))
        return;
    printf("  faster %.2f%s", least_ratio, least_time < long_call ? " (short)" : "");
    record(&summaries[FASTER], least_ratio);
    if (least_time >= long_call)
        record(&summaries[FASTER_IN_LONG_CALLS], least_ratio);
}

static void run_case(const struct bench_case *item, const struct options *options,
                     struct summary summaries[COMPARISONS])
{
    struct contender *contenders = allocate(PEERS, sizeof *contenders);
    for (size_t i = 0; i < PEERS; i++)
        contenders[i].lone = item->lone || options->lone;
    prepare_all(contenders, &item->problem);
    set_timing_lock(F_WRLCK);
    for (size_t pair = 0; pair < options->pairs; pair++)
        for (size_t i = 0; i < PEERS; i++)
            if (contenders[i].ready)
                take_turn(&contenders[i], pair);
    set_timing_lock(F_UNLCK);

    if (contenders[HONE].ready) {
        report_rate(&item->problem, time_at(&contenders[HONE], options->pairs, 0.5));
        report_ratios(contenders, options->pairs, summaries);
    } else {
        printf(" not timed");
    }
    for (size_t i = 0; i < PEERS; i++)
        release_operands(&contenders[i].call, peers[i]->memory);
    free(contenders);
}

static const char *comparison_name(size_t index)
{
    return index < PEERS     ? peers[index]->name
           : index == FASTER ? "the faster on the host"
                             : "the faster on the host, where it takes 0.5 ms or more";
}

static void end_table(const char *table, struct summary summaries[PRECISIONS][COMPARISONS])
{
    for (enum precision precision = SINGLE; precision < PRECISIONS; precision++)
        for (size_t i = 0; i < COMPARISONS; i++) {
            const struct summary each = summaries[precision][i];
            if (each.count > 1)
                printf("%s in %s against %s: geometric mean %.2f, worst %.2f, of %d cases\n", table,
                       precisions[precision].name, comparison_name(i), exp(each.log_sum / each.count),
                       each.worst, each.count);
            summaries[precision][i] = (struct summary){0};
        }
}

static bool matches(const char *label, char *const *patterns)
{
    for (char *const *pattern = patterns; *pattern; pattern++) {
        char anywhere[2 * LABEL_SIZE];
        snprintf(anywhere, sizeof anywhere, "*%s*", *pattern);
        if (fnmatch(anywhere, label, FNM_CASEFOLD) == 0)
            return true;
    }
    return !*patterns;
}

static void run_cases(const struct cases *cases, char *const *patterns, const struct options *options)
{
    struct summary summaries[PRECISIONS][COMPARISONS] = {0};
    const char *table = NULL;
    for (size_t i = 0; i < cases->count; i++) {
        char label[LABEL_SIZE];
        label_case(&cases->items[i], label);
        if (!matches(label, patterns))
            continue;
        if (table && strcmp(table, cases->items[i].table) != 0)
            end_table(table, summaries);
        table = cases->items[i].table;
        printf("%-*s", options->list ? 0 : 50, label);
        if (!options->list)
            run_case(&cases->items[i], options, summaries[cases->items[i].problem.precision]);
        putchar('\n');
        fflush(stdout);
    }
    if (!table)
        fail("no case matches; --list prints them all");
    end_table(table, summaries);
}

static void open_named_peer(const char *name)
{
    for (size_t i = HONE + 1; i < PEERS; i++)
        if (strcmp(peers[i]->name, name) == 0 && (present[i] = present[i] || peers[i]->open()))
            return;
    if (strcmp(name, "none") != 0)
        fail("the peer '%s' is unknown, not installed, or not for this device", name);
}

static void open_peers(const char *names)
{
    for (size_t i = 0; i < PEERS; i++)
        present[i] = (i == HONE || !names) && peers[i]->open();
    char *copy = strdup(names ? names : ""), *rest = NULL;
    for (char *name = strtok_r(copy, ", ", &rest); name; name = strtok_r(NULL, ", ", &rest))
        open_named_peer(name);
    free(copy);
    puts("Hone's speed over each peer's: the median of the pairs, [quartiles], and the ratio of best times.");
}

static struct options parse_options(int argc, char **argv, struct cases *cases)
{
    static const struct option known[] = {
        {"device", required_argument, NULL, 'd'}, {"peers", required_argument, NULL, 'p'},
        {"pairs", required_argument, NULL, 'n'},  {"case", required_argument, NULL, 'c'},
        {"lone", no_argument, NULL, 'o'},         {"awake", no_argument, NULL, 'a'},
        {"lock", required_argument, NULL, 'k'},   {"no-rows", no_argument, NULL, 'r'},
        {"seed", required_argument, NULL, 's'},   {"list", no_argument, NULL, 'l'},
        {"help", no_argument, NULL, 'h'},         {0}};
    struct options options = {.device = "", .pairs = 9, .seed = 1};
    for (int code; (code = getopt_long(argc, argv, "", known, NULL)) != -1;) {
        char *end = "";
        if (code == 'd')
            options.device = optarg;
        else if (code == 'p')
            options.peers = optarg;
        else if (code == 'n')
            options.pairs = strtoul(optarg, &end, 10);
        else if (code == 'c')
            add_case(cases, "case", optarg);
        else if (code == 'a')
            keep_cores_awake();
        else if (code == 's')
            options.seed = strtoull(optarg, &end, 10);
        else if (code == 'k')
            open_timing_lock(optarg);
        options.list |= code == 'l';
        options.lone |= code == 'o';
        device.without_rows |= code == 'r';
        if (code == 'h' || code == '?' || *end || options.pairs < 1 || options.pairs > MOST_PAIRS) {
            fputs(usage, code == 'h' ? stdout : stderr);
            exit(code == 'h' ? EXIT_SUCCESS : BAD_USAGE);
        }
    }
    return options;
}

int main(int argc, char **argv)
{
    struct cases cases = {0};
    const struct options options = parse_options(argc, argv, &cases);
    open_device(options.device);
    if (cases.count == 0) {
        add_tables(&cases, device.is_cpu);
        add_shapes(&cases, device.is_cpu, options.seed);
    }
    if (!options.list)
        open_peers(options.peers);
    run_cases(&cases, argv + optind, &options);
    free(cases.items);
    return any_fault ? EXIT_FAILURE : EXIT_SUCCESS;
}
