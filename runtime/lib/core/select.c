/* Rows near the problem come first, by tier and then by distance. Then come the far ones, by distance and
 * then from the outermost tier, as a default is a safer guess than a row tuned for something else. */
#include "core/select.h"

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

static inline bool precedes(const struct hone_rank *a, const struct hone_rank *b)
{
    if (a->group != b->group)
        return a->group < b->group;
    if (a->group == HONE_NEAR && a->entry->tier != b->entry->tier)
        return a->entry->tier < b->entry->tier;
    if (a->distance != b->distance)
        return a->distance < b->distance;
    if (a->entry->tier != b->entry->tier)
        return a->entry->tier > b->entry->tier;
    return a->position < b->position;
}

bool hone_next_row(const struct hone_problem *problem, struct hone_rank *rank)
{
    bool degenerate = hone_evaluate(problem->mode->degenerate, problem->slots);
    double place[HONE_MAX_SIZES];
    int count = hone_coordinates(problem->mode, problem->slots, place);
    struct hone_rank best = {0}, each = {0};
    for (each.entry = problem->mode->entries; each.entry; each.entry = each.entry->next, each.position++) {
        hone_role role = each.entry->row->role;
        if (role == HONE_CANDIDATE || (role == HONE_ROW && degenerate))
            continue;
        each.distance = distance(each.entry->place, place, count);
        bool far = each.distance > farthest_near(each.entry);
        each.group = role == HONE_FALLBACK ? HONE_LAST : far ? HONE_FAR : HONE_NEAR;
        if ((!rank->entry || precedes(rank, &each)) && (!best.entry || precedes(&each, &best)))
            best = each;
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
