/* Rows near the problem come first, by tier and then by distance. Then come the far ones, by distance and
 * then from the outermost tier, as a default is a safer guess than a row tuned for something else. Rows with
 * costs stay together in their series, where the nearest of them stands, and go by predicted time. */
#include "core/select.h"

#include <stdlib.h>
#include <string.h>

/* Predictions err, so a variant must be predicted to beat that of the nearest row by a margin. The margin
 * grows with the distance of its own nearest row, and is far wider for a default, which was never timed. */
static const double MARGIN = 0.01, MARGIN_PER_SQUARED_DOUBLING = 0.001, DEFAULTS_MARGIN = 0.3;

enum { REMEMBERED_SETS = 2048, REMEMBERED_WAYS = 4 };

struct hone_remembered {
    uint64_t key;
    struct hone_entry *entry;
};

/* The largest distance at which a row counts as near. For a cube, 256 allows six times its side. A row from
 * another architecture is near only up to twice its side: that architecture's best rows may need hardware
 * which this device lacks, and a default is then better than its other rows, tuned for other shapes. */
static double farthest_near(const struct hone_entry *entry)
{
    return entry->tier == HONE_SAME_VENDOR ? 8 : 256;
}

static double distance(const double *from, const double *to, int count)
{
    double larger = 1, smaller = 1;
    for (int i = 0; i < count; i++) {
        larger *= from[i] > to[i] ? from[i] : to[i];
        smaller *= from[i] < to[i] ? from[i] : to[i];
    }
    return larger / smaller;
}

/* Near enough to the logarithm to base 2, for which the library would have to link libm. */
static double doublings(double ratio)
{
    int64_t bits;
    memcpy(&bits, &ratio, sizeof bits);
    return (double)bits * 0x1p-52 - 1023;
}

static struct hone_rank by_distance(struct hone_entry *entry, int position, const double *place, int count)
{
    double away = distance(entry->place, place, count);
    struct hone_standing own = {away > farthest_near(entry) ? HONE_FAR : HONE_NEAR, entry->tier, away,
                                position};
    if (entry->row->role == HONE_FALLBACK)
        own.group = HONE_LAST;
    return (struct hone_rank){entry, own, own, 0, 0};
}

static inline bool stands_before(const struct hone_standing *a, const struct hone_standing *b)
{
    if (a->group != b->group)
        return a->group < b->group;
    if (a->group == HONE_NEAR && a->tier != b->tier)
        return a->tier < b->tier;
    if (a->distance != b->distance)
        return a->distance < b->distance;
    if (a->tier != b->tier)
        return a->tier > b->tier;
    return a->position < b->position;
}

static inline bool precedes(const struct hone_rank *a, const struct hone_rank *b)
{
    if (a->leading.position != b->leading.position)
        return stands_before(&a->leading, &b->leading);
    return a->score != b->score ? a->score < b->score : stands_before(&a->own, &b->own);
}

/* Integers are no part of the distance, so a row can be as near as any without being at the very problem. */
static bool is_nearer(const struct hone_rank *a, const struct hone_rank *b, uint64_t sizes)
{
    bool is_exact = a->entry->sizes_hash == sizes;
    return is_exact != (b->entry->sizes_hash == sizes) ? is_exact : stands_before(&a->own, &b->own);
}

/* A series with many variants has one for most problems, so its rows need not lie close together. */
static void widen_nearness(struct hone_rank *nearest, int variants)
{
    if (nearest->entry->tier < HONE_SAME_VENDOR &&
        nearest->own.distance <= variants * farthest_near(nearest->entry))
        nearest->own.group = HONE_NEAR;
}

/* Finds the nearest row of each variant and series, and averages each variant's scales. Near rows count most.
 */
static void survey_rows(const struct hone_mode *mode, const double *place, int count, uint64_t sizes)
{
    for (struct hone_cost *cost = mode->costs; cost; cost = cost->next) {
        cost->rank.entry = NULL;
        cost->nearest = NULL;
        cost->variants = 0;
        cost->weighted_scales = cost->total_weight = 0;
    }
    int position = 0;
    for (struct hone_entry *entry = mode->entries; entry; entry = entry->next, position++) {
        struct hone_cost *cost = entry->cost;
        if (!cost)
            continue;
        struct hone_rank rank = by_distance(entry, position, place, count);
        if (!cost->rank.entry || is_nearer(&rank, &cost->rank, sizes))
            cost->rank = rank;
        double remoteness = 1 + doublings(rank.own.distance);
        double weight = entry->scale > 0 ? 1 / (remoteness * remoteness) : 0;
        cost->weighted_scales += weight * entry->scale;
        cost->total_weight += weight;
    }
    for (struct hone_cost *cost = mode->costs; cost; cost = cost->next) {
        struct hone_cost *series = cost->rank.entry ? cost->series : NULL;
        if (series && (!series->nearest || is_nearer(&cost->rank, &series->nearest->rank, sizes)))
            series->nearest = cost;
        if (series)
            series->variants++;
    }
    for (struct hone_cost *cost = mode->costs; cost; cost = cost->next)
        if (cost->nearest)
            widen_nearness(&cost->nearest->rank, cost->variants);
}

/* Milliseconds for each unit of cost. A variant with no scale of its own takes that of its form, or else 0.
 */
static double scale_in(const struct hone_mode *mode, const struct hone_cost *cost,
                       const struct hone_cost *series)
{
    if (cost->total_weight > 0)
        return cost->weighted_scales / cost->total_weight;
    double scales = 0, weight = 0;
    for (const struct hone_cost *other = mode->costs; other; other = other->next) {
        if (other->series == series && other->form == cost->form) {
            scales += other->weighted_scales;
            weight += other->total_weight;
        }
    }
    return weight > 0 ? scales / weight : 0;
}

/* A default competes in the first series that has timed its form, unless it stands before that anyway. */
static const struct hone_cost *series_for_default(const struct hone_mode *mode, const struct hone_cost *cost)
{
    const struct hone_cost *best = cost;
    for (const struct hone_cost *other = mode->costs; other; other = other->next)
        if (other->total_weight > 0 && other->form == cost->form && other->series &&
            stands_before(&other->series->nearest->rank.own, &best->rank.own))
            best = other->series->nearest;
    return best->series;
}

static void predict(const struct hone_mode *mode, struct hone_cost *cost, uint64_t sizes)
{
    struct hone_rank *rank = &cost->rank;
    const struct hone_cost *series = cost->series ? cost->series : series_for_default(mode, cost);
    if (!series)
        return;
    bool is_nearest = cost == series->nearest, is_exact = cost->series && rank->entry->sizes_hash == sizes;
    double scale = is_exact && rank->entry->scale > 0 ? rank->entry->scale : scale_in(mode, cost, series);
    if (scale == 0)
        return;
    double away = doublings(rank->own.distance);
    double margin =
        cost->series ? MARGIN * !is_nearest + MARGIN_PER_SQUARED_DOUBLING * away * away : DEFAULTS_MARGIN;
    rank->leading = series->nearest->rank.own;
    rank->predicted_ms = scale * cost->value;
    rank->score = is_nearest && is_exact ? 0 : rank->predicted_ms * (1 + margin);
}

/* The results stay in the costs, for the further steps of the same walk. */
static void predict_all(const struct hone_problem *problem, const double *place, int count)
{
    struct hone_mode *mode = problem->mode;
    uint64_t key = hone_selection_key(problem), sizes = hone_hash_sizes(mode->loaded, problem->slots);
    if (mode->predicted_for == key)
        return;
    mode->predicted_for = key;
    hone_evaluate_costs(problem);
    survey_rows(mode, place, count, sizes);
    for (struct hone_cost *cost = mode->costs; cost; cost = cost->next)
        if (cost->rank.entry)
            predict(mode, cost, sizes);
}

static inline void consider(const struct hone_rank *each, const struct hone_rank *last,
                            struct hone_rank *best)
{
    if ((!last->entry || precedes(last, each)) && (!best->entry || precedes(each, best)))
        *best = *each;
}

bool hone_next_row(const struct hone_problem *problem, struct hone_rank *rank)
{
    const struct hone_mode *mode = problem->mode;
    bool degenerate = hone_evaluate(mode->degenerate, problem->slots);
    double place[HONE_MAX_SIZES];
    int count = hone_coordinates(mode, problem->slots, place), position = 0;
    if (mode->costs && !degenerate)
        predict_all(problem, place, count);
    struct hone_rank best = {0};
    for (struct hone_entry *entry = mode->entries; entry; entry = entry->next, position++) {
        hone_role role = entry->row->role;
        if (role == HONE_CANDIDATE || (role == HONE_ROW && degenerate))
            continue;
        if (!entry->cost) {
            const struct hone_rank each = by_distance(entry, position, place, count);
            consider(&each, rank, &best);
        } else if (entry == entry->cost->rank.entry) {
            consider(&entry->cost->rank, rank, &best);
        }
    }
    *rank = best;
    return best.entry;
}

struct hone_entry *hone_fallback_of(const struct hone_mode *mode)
{
    struct hone_entry *entry = mode->entries;
    while (entry && entry->row->role != HONE_FALLBACK)
        entry = entry->next;
    return entry;
}

static uint64_t hash_slots(uint64_t hash, const hone_value *first, const hone_value *end)
{
    for (const hone_value *slot = first; slot < end; slot++) {
        hash = (hash ^ (uint64_t)slot->integer) * UINT64_C(0x9e3779b97f4a7c15);
        hash ^= hash >> 32;
    }
    return hash;
}

uint64_t hone_hash_sizes(const struct hone_loaded_table *loaded, const hone_value *slots)
{
    return hash_slots(1, slots + HONE_FACTS, slots + HONE_FACTS + loaded->size_count);
}

/* New rows go to the front of the list, so they retire all the keys from before. */
uint64_t hone_selection_key(const struct hone_problem *problem)
{
    const struct hone_mode *mode = problem->mode;
    uint64_t seed = (uintptr_t)mode->entries * UINT64_C(0xbf58476d1ce4e5b9);
    return hash_slots(seed, problem->slots + HONE_FACTS, problem->slots + hone_length(mode->loaded->names));
}

static struct hone_remembered *set_for(const struct hone_loaded_table *loaded, uint64_t key)
{
    return loaded->remembered + key % REMEMBERED_SETS * REMEMBERED_WAYS;
}

/* The key alone is compared. The row's needs are checked at every call, so a mistake could only cost time. */
struct hone_entry *hone_recall_row(const struct hone_mode *mode, uint64_t key)
{
    const struct hone_remembered *set = mode->loaded->remembered ? set_for(mode->loaded, key) : NULL;
    for (int way = 0; set && way < REMEMBERED_WAYS; way++)
        if (set[way].key == key && set[way].entry && set[way].entry->mode == mode)
            return set[way].entry;
    return NULL;
}

void hone_remember_row(struct hone_entry *entry, uint64_t key)
{
    struct hone_loaded_table *loaded = entry->mode->loaded;
    if (!loaded->remembered)
        loaded->remembered = calloc((size_t)REMEMBERED_SETS * REMEMBERED_WAYS, sizeof *loaded->remembered);
    if (!loaded->remembered)
        return;
    struct hone_remembered *set = set_for(loaded, key);
    memmove(set + 1, set, (REMEMBERED_WAYS - 1) * sizeof *set);
    *set = (struct hone_remembered){key, entry};
}
