/* hone_choose: what a call would run, for hosts that pad their buffers to a variant's tile. */
#include "base/os.h"
#include "core/problem.h"
#include "core/program.h"
#include "core/run_plan.h"
#include "core/select.h"
#include "core/variant.h"

enum { FIRST_SIZES = sizeof((hone_choice *)0)->sizes / sizeof(int64_t) };
_Static_assert(FIRST_SIZES + sizeof((hone_wide_choice *)0)->more_sizes / sizeof(int64_t) == HONE_MAX_SIZES,
               "a wide choice holds any sizes");

static const int64_t LARGEST_SIZE = INT64_C(1) << 48;

/* Rounds up each size that `condition` wants to be a multiple of a number. True if one has grown. */
static bool round_up_for(const struct hone_node *condition, struct hone_problem *problem)
{
    const struct hone_node *left = hone_item(condition, 0), *right = hone_item(condition, 1);
    if (right && condition->head == HONE_AND)
        return round_up_for(left, problem) || round_up_for(right, problem);
    if (!right || condition->head != HONE_EQUAL || left->head != HONE_REMAINDER ||
        right->kind != HONE_INTEGER || right->integer != 0)
        return false;
    const struct hone_node *name = hone_item(left, 0), *factor = hone_item(left, 1);
    if (!factor || factor->kind != HONE_INTEGER || factor->integer < 1 || name->kind != HONE_WORD ||
        name->integer < HONE_FACTS || name->integer >= HONE_FACTS + problem->mode->loaded->size_count)
        return false;
    int64_t *size = &problem->slots[name->integer].integer, excess = *size % factor->integer;
    if (excess == 0 || factor->integer - excess > LARGEST_SIZE - *size)
        return false;
    *size += factor->integer - excess;
    return true;
}

static bool pad_for(const struct hone_entry *entry, struct hone_problem *problem)
{
    bool grown = round_up_for(hone_item(problem->mode->legal, 0), problem);
    HONE_EACH (need, entry->needs)
        grown |= round_up_for(hone_item(need, 1), problem);
    return grown;
}

/* Pads a problem until a row suits it, and builds that row's variant. */
static hone_status try_padded(hone_handle *handle, struct hone_entry *entry, struct hone_problem *problem,
                              bool *grown)
{
    struct hone_run dry_run = {.handle = handle};
    hone_status status = hone_variant_applies(handle, entry, problem);
    if (!entry->plan)
        return status;
    while (pad_for(entry, problem))
        *grown = true;
    hone_place(problem, (struct hone_placement){0});
    if (!hone_evaluate(hone_item(problem->mode->legal, 0), problem->slots))
        return hone_fail_argument(handle, HONE_INVALID_ARGUMENT, "problem", "is legal only where %s",
                                  hone_text_at(problem->mode->legal, 1));
    return hone_run_variant(&dry_run, entry, problem);
}

/* Padding can bring another row nearer. So selection starts again after it, and ends at a problem for which
 * a call gets the very row that is returned. */
static hone_status settle(hone_handle *handle, struct hone_problem *problem, struct hone_entry **chosen)
{
    hone_status status = hone_fail(handle, HONE_BAD_TABLE, "has no fallback");
    for (struct hone_rank rank = {0}; hone_next_row(problem, &rank);) {
        struct hone_problem padded = *problem;
        bool grown = false;
        *chosen = rank.entry;
        status = try_padded(handle, rank.entry, &padded, &grown);
        if (status == HONE_OK && !grown)
            break;
        if (status == HONE_OK) {
            *problem = padded;
            rank = (struct hone_rank){0};
        }
    }
    return status;
}

static int64_t *size_in(hone_choice *choice, int size)
{
    return size < FIRST_SIZES ? &choice->sizes[size]
                              : &((hone_wide_choice *)choice)->more_sizes[size - FIRST_SIZES];
}

static hone_status make_choice(hone_handle *handle, struct hone_loaded_table *loaded, int64_t mode,
                               hone_choice *choice)
{
    struct hone_problem problem;
    struct hone_entry *chosen = NULL;
    if (mode < 0 || mode >= loaded->mode_count)
        return hone_fail_argument(handle, HONE_INVALID_ARGUMENT, "problem",
                                  "has a mode that is out of range");
    hone_status status = hone_make_problem(handle, loaded->table, loaded->modes[mode].name,
                                           (struct hone_placement){0}, &problem);
    for (int i = 0; status == HONE_OK && i < loaded->size_count; i++) {
        problem.slots[HONE_FACTS + i].integer = *size_in(choice, i);
        if (*size_in(choice, i) < 0 || *size_in(choice, i) > LARGEST_SIZE)
            status = hone_fail_argument(handle, HONE_INVALID_ARGUMENT,
                                        hone_text_at(loaded->names, HONE_FACTS + i), "must be at most 2^48");
    }
    if (status == HONE_OK)
        status = settle(handle, &problem, &chosen);
    if (status != HONE_OK || !chosen)
        return status;
    for (int i = 0; i < loaded->size_count; i++)
        *size_in(choice, i) = problem.slots[HONE_FACTS + i].integer;
    choice->parameters = chosen->row->parameters;
    choice->source = hone_source_of(chosen->program);
    choice->options = chosen->program->options;
    return HONE_OK;
}

hone_status hone_choose(hone_handle *handle, const hone_table *table, int64_t mode, hone_choice *choice)
{
    struct hone_loaded_table *loaded;
    if (!handle)
        return HONE_INVALID_ARGUMENT;
    hone_enter(handle);
    if (!choice)
        return hone_leave(handle, hone_fail_argument(handle, HONE_INVALID_ARGUMENT, "choice", "is NULL"));
    hone_status status = hone_load_table(handle, table, &loaded);
    return hone_leave(handle, status == HONE_OK ? make_choice(handle, loaded, mode, choice) : status);
}
