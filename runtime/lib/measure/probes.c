#include "measure/probes.h"
#include "core/variant.h"

#include <stdio.h>
#include <string.h>

/* How far a size is searched, one by one, for a value that meets a variant's needs. */
enum { MOST_STEPS = 1024 };

/* Limits on a probe's cost; see cost_of. */
static const double CHEAP_COST = 0x1p23, AFFORDABLE_COST = 0x1p26;

static const struct hone_placement DENSE = {0, 0, 1};

struct probe_list {
    hone_handle *handle;
    struct hone_entry *entry;
    const struct hone_problem *tuned;
    bool fixed_sizes;
    int size_count, dimensions, count;
    int64_t own[HONE_MAX_SIZES], defaults[HONE_MAX_SIZES];
    struct hone_probe *probes;
};

static int64_t smaller(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static int64_t larger(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

/* The values at which the spec wants a size checked, or NULL if it is not one of its integers. */
static const struct hone_node *integer_values(const struct probe_list *list, int size)
{
    return list->tuned->mode->loaded->integers[size];
}

struct hone_problem hone_problem_of(const struct hone_probe *probe, const struct hone_problem *tuned)
{
    struct hone_problem problem = *tuned;
    for (int i = 0; i < problem.mode->loaded->size_count; i++)
        problem.slots[HONE_FACTS + i].integer = probe->sizes[i];
    hone_place(&problem, probe->placement);
    return problem;
}

/* Fitting a probe to what the spec calls legal and the variant needs. Both are arbitrary conditions, so this
 * starts from the tuned problem, which meets them, and moves towards the wanted one for as long as they hold.
 */

static bool probe_applies(const struct probe_list *list, const struct hone_probe *probe)
{
    struct hone_problem problem = hone_problem_of(probe, list->tuned);
    return hone_evaluate(hone_item(problem.mode->legal, 0), problem.slots) &&
           hone_variant_applies(list->handle, list->entry, &problem) == HONE_OK;
}

/* A search for one value, for the sizes in a mask. */
struct move {
    const int64_t *wanted; /* all the sizes */
    unsigned mask;
    bool keeps_order; /* sizes must rank as the wanted ones do, and not merely differ where those do */
};

static int compare_sizes(int64_t a, int64_t b)
{
    return (a > b) - (a < b);
}

/* Rounding must not make a problem square, as that hides a kernel that confuses two sizes. */
static bool try_size(const struct probe_list *list, struct hone_probe *probe, struct move move, int64_t value)
{
    struct hone_probe moved = *probe;
    for (int i = 0; i < list->size_count; i++) {
        if (!(move.mask >> i & 1))
            continue;
        moved.sizes[i] = value;
        for (int j = 0; j < i; j++) {
            int order = compare_sizes(probe->sizes[j], value),
                wanted = compare_sizes(move.wanted[j], move.wanted[i]);
            if (!(move.mask >> j & 1) && !integer_values(list, j) && wanted != 0 &&
                (move.keeps_order ? order != wanted : order == 0))
                return false;
        }
    }
    if (!probe_applies(list, &moved))
        return false;
    *probe = moved;
    return true;
}

/* Tries the values from a size's wanted one up, then that rounded to powers of two, then the same downwards.
 */
static bool move_sizes(const struct probe_list *list, struct hone_probe *probe, struct move move, int size)
{
    int64_t target = move.wanted[size], most = 2 * larger(target, list->own[size]) + 8;
    for (int64_t value = target; value < target + MOST_STEPS && value <= most; value++)
        if (try_size(list, probe, move, value))
            return true;
    for (int64_t unit = MOST_STEPS; (target / unit + 1) * unit <= most; unit *= 2)
        if (try_size(list, probe, move, (target / unit + 1) * unit))
            return true;
    for (int64_t value = target - 1; value > target - MOST_STEPS && value > 0; value--)
        if (try_size(list, probe, move, value))
            return true;
    for (int64_t unit = MOST_STEPS; unit <= target; unit *= 2)
        if (try_size(list, probe, move, target / unit * unit))
            return true;
    return false;
}

/* An integer takes the wanted value, or else keeps the one that it has. */
static void move_integer(const struct probe_list *list, struct hone_probe *probe, int size, int64_t wanted)
{
    struct hone_probe moved = *probe;
    moved.sizes[size] = wanted;
    if (probe_applies(list, &moved))
        *probe = moved;
}

static void fit_sizes(const struct probe_list *list, struct hone_probe *probe, const int64_t *wanted)
{
    /* In the second pass a size can get past one that held it back, as in m >= n. */
    for (int pass = 0; pass < 2; pass++)
        for (int i = 0; i < list->size_count; i++)
            if (integer_values(list, i))
                move_integer(list, probe, i, wanted[i]);
            else if (!move_sizes(list, probe, (struct move){wanted, 1U << i, true}, i))
                move_sizes(list, probe, (struct move){wanted, 1U << i, false}, i);
    /* Sizes that could not move alone may have to be equal. */
    unsigned stuck = 0;
    int last = 0;
    for (int i = 0; i < list->size_count; i++) {
        if (!integer_values(list, i) && probe->sizes[i] == list->own[i] && wanted[i] != list->own[i]) {
            stuck |= 1U << i;
            last = i;
        }
    }
    if (stuck & (stuck - 1))
        move_sizes(list, probe, (struct move){wanted, stuck, false}, last);
}

/* Keeps as much of a placement as the variant allows: it may need alignment, or an increment of 1. */
static void fit_placement(const struct probe_list *list, struct hone_probe *probe)
{
    const struct hone_placement given = probe->placement;
    const struct hone_placement choices[] = {given,
                                             {given.offset, given.padding, 1},
                                             {64 * given.offset, 64 * given.padding, given.increment},
                                             {64 * given.offset, 64 * given.padding, 1},
                                             {64 * given.offset, 0, 1}};
    for (size_t i = 0; i < sizeof choices / sizeof *choices; i++) {
        probe->placement = choices[i];
        if (probe_applies(list, probe))
            return;
    }
    probe->placement = DENSE;
}

static bool has_only_arrays(const struct hone_loaded_table *loaded)
{
    for (int i = 0; i < loaded->argument_count; i++)
        if (loaded->arguments[i].kind >= HONE_IS_VECTOR && !loaded->arguments[i].image.type)
            return false;
    return true;
}

static bool has_probe(const struct probe_list *list, const struct hone_probe *probe)
{
    for (const struct hone_probe *other = list->probes; other < list->probes + list->count; other++)
        if (memcmp(other->sizes, probe->sizes, sizeof probe->sizes) == 0 &&
            memcmp(&other->placement, &probe->placement, sizeof probe->placement) == 0 &&
            strcmp(other->data, probe->data) == 0 && other->simulated == probe->simulated)
            return true;
    return false;
}

/* The probes. */

enum shape { OWN, ONES, TINY, SMALL, ODD, ROUND, RISING, SPANNING, SIMULATED };
enum { BASIC = 1, TESTS_SIZES = 2, FOLLOWS = 4, FOR_OCLGRIND = 8 };

static void add_probe(struct probe_list *list, const int64_t *wanted, struct hone_placement placement,
                      const char *data, unsigned flags)
{
    struct hone_probe probe = {.placement = has_only_arrays(list->tuned->mode->loaded) ? DENSE : placement,
                               .is_basic = flags & BASIC,
                               .tests_sizes = flags & TESTS_SIZES,
                               .follows = flags & FOLLOWS,
                               .simulated = flags & FOR_OCLGRIND};
    snprintf(probe.data, sizeof probe.data, "%s", data);
    memcpy(probe.sizes, list->own, sizeof probe.sizes);
    fit_placement(list, &probe);
    if (!list->fixed_sizes)
        fit_sizes(list, &probe, wanted);
    for (int i = 0; i < list->size_count; i++)
        probe.is_basic &= integer_values(list, i) || probe.sizes[i] <= larger(list->own[i], 7);
    if (!has_probe(list, &probe))
        list->probes[list->count++] = probe;
}

/* An odd size below `most` and about `limit`, which is smaller for each later size. */
static int64_t odd_size(int i, int64_t most, int64_t limit)
{
    return most == 1 ? 2 : (smaller(most - 1 - 2 * (int64_t)i, limit * (10 - i % 8) / 10) - 1) | 1;
}

/* Each probe takes an integer's next value. The integers start at different places, so that a kernel cannot
 * confuse two that have the same list. */
static int64_t wanted_integer(const struct probe_list *list, int i)
{
    const struct hone_node *values = integer_values(list, i);
    return hone_integer_at(values, 1 + (list->count + i) % (hone_length(values) - 1));
}

/* In elements. */
static double largest_buffer(const struct probe_list *list, const int64_t *sizes)
{
    struct hone_problem problem = *list->tuned;
    double largest = 1;
    for (int i = 0; i < list->size_count; i++)
        problem.slots[HONE_FACTS + i].integer = sizes[i];
    HONE_EACH (node, problem.mode->shapes) {
        struct hone_shape shape = hone_shape_of(node, &problem);
        double elements = (double)shape.rows * (double)shape.columns * (double)shape.batches;
        largest = elements > largest ? elements : largest;
    }
    return largest;
}

/* Up to 4. One size counts as two if it is both sides of a matrix. */
static int count_dimensions(const struct probe_list *list)
{
    int64_t sizes[HONE_MAX_SIZES] = {0}, doubled[HONE_MAX_SIZES] = {0};
    int count = 0;
    for (int i = 0; i < list->size_count; i++) {
        bool is_dimension = !integer_values(list, i) && list->defaults[i] > 1;
        count += is_dimension;
        sizes[i] = is_dimension ? 256 : list->own[i];
        doubled[i] = is_dimension ? 512 : list->own[i];
    }
    double growth = largest_buffer(list, doubled) / largest_buffer(list, sizes);
    return (int)smaller(larger(count, growth > 6 ? 3 : growth > 3 ? 2 : 0), 4);
}

static int64_t wanted_size(const struct probe_list *list, enum shape shape, int i)
{
    /* By the number of dimensions: a size that spans several work-groups and is quick on a device, or on
     * Oclgrind. */
    static const int64_t spans[] = {40, 100000, 700, 290, 40}, simulated[] = {8, 3000, 72, 40, 8};
    static const int64_t tiny[] = {7, 3, 5, 2, 2, 2, 2, 2};
    if (integer_values(list, i) && shape != OWN)
        return wanted_integer(list, i);
    int dimensions = list->dimensions;
    int64_t own = list->own[i], most = larger(own, list->defaults[i]), span = spans[dimensions];
    const int64_t sizes[] = {[OWN] = own,
                             [ONES] = 1,
                             [TINY] = tiny[i % 8],
                             [SMALL] = odd_size(i, own, smaller(span / 4, 1500)),
                             [ODD] = odd_size(i, own, span),
                             [ROUND] = smaller(own, span * (9 + i) / 192 * 16),
                             [RISING] =
                                 smaller(simulated[dimensions] / 4 * (1 + smaller(i, 3)), 2 * most) | 1,
                             [SPANNING] = odd_size(i, most, span),
                             [SIMULATED] = odd_size(i, most, simulated[dimensions])};
    /* A size that is 1 by default counts repeats, such as batches, and a few will do. */
    return shape == OWN ? own : larger(list->defaults[i] == 1 ? smaller(sizes[shape], 3) : sizes[shape], 1);
}

static void add_shape(struct probe_list *list, enum shape shape, struct hone_placement placement,
                      const char *data, unsigned flags)
{
    int64_t wanted[HONE_MAX_SIZES] = {0};
    for (int i = 0; i < list->size_count; i++)
        wanted[i] = wanted_size(list, shape, i);
    add_probe(list, wanted, placement, data, flags);
}

/* Kernels often have paths of their own for a scalar of 0 or 1. */
static void add_special_scalars(struct probe_list *list)
{
    const struct hone_loaded_table *loaded = list->tuned->mode->loaded;
    char data[sizeof list->probes->data];
    for (int i = 0; i < loaded->argument_count; i++) {
        if (loaded->arguments[i].kind != HONE_IS_SCALAR)
            continue;
        snprintf(data, sizeof data, "%s=0", loaded->arguments[i].name);
        add_shape(list, ROUND, DENSE, data, BASIC);
        add_shape(list, SMALL, (struct hone_placement){1, 0, 1}, data, BASIC);
        snprintf(data, sizeof data, "%s=1", loaded->arguments[i].name);
        add_shape(list, SMALL, DENSE, data, 0);
    }
}

/* All that the library knows of a problem's cost: the product of its sizes, or its largest buffer if that is
 * more. */
static double cost_of(const struct probe_list *list, const int64_t *sizes)
{
    double result = 1, elements = largest_buffer(list, sizes);
    for (int i = 0; i < list->size_count; i++)
        result *= integer_values(list, i) ? 1 : (double)sizes[i];
    return result > elements ? result : elements;
}

/* Adds a probe above the sizes in the mask: twice as large where that is cheap, and else by a sixteenth. */
static void add_above(struct probe_list *list, const int64_t *sizes, unsigned mask)
{
    int64_t wanted[HONE_MAX_SIZES] = {0};
    for (int64_t part = 1; part <= 16; part *= 16) {
        for (int i = 0; i < list->size_count; i++)
            wanted[i] = mask >> i & 1 && !integer_values(list, i) && sizes[i] > 1
                            ? (sizes[i] + sizes[i] / part + 1 + 2 * (int64_t)i) | 1
                            : sizes[i];
        if (cost_of(list, wanted) <= CHEAP_COST)
            break;
    }
    add_probe(list, wanted, DENSE, "extremes near the end", TESTS_SIZES);
}

/* A winner also serves problems above its own. Where that would be too costly, the sizes are exceeded one at
 * a time, while the others stay small. */
static void add_large_problems(struct probe_list *list)
{
    int64_t largest[HONE_MAX_SIZES] = {0}, sizes[HONE_MAX_SIZES] = {0};
    if (cost_of(list, list->defaults) <= CHEAP_COST / 2)
        add_probe(list, list->defaults, DENSE, HONE_SMALL_INTEGERS, 0);
    for (int i = 0; i < list->size_count; i++)
        largest[i] = integer_values(list, i) ? list->own[i] : larger(list->own[i], list->defaults[i]);
    if (cost_of(list, largest) <= AFFORDABLE_COST) {
        add_above(list, largest, ~0U);
        return;
    }
    if (cost_of(list, list->own) <= AFFORDABLE_COST)
        add_above(list, list->own, ~0U);
    for (int large = 0; large < list->size_count; large++) {
        for (int i = 0; i < list->size_count; i++)
            sizes[i] = i == large ? largest[i] : wanted_size(list, SMALL, i);
        if (!integer_values(list, large) && largest[large] > 1)
            add_above(list, sizes, 1U << large);
    }
}

int hone_list_probes(hone_handle *handle, struct hone_entry *entry, const struct hone_problem *tuned,
                     bool fixed_sizes, struct hone_probe *probes)
{
    const struct hone_loaded_table *loaded = tuned->mode->loaded;
    struct probe_list list = {handle, entry, tuned, fixed_sizes, loaded->size_count, .probes = probes};
    if (hone_variant_applies(handle, entry, tuned) != HONE_OK)
        return 0;
    hone_read_sizes(loaded, "", list.defaults);
    for (int i = 0; i < list.size_count; i++)
        list.own[i] = tuned->slots[HONE_FACTS + i].integer;
    list.dimensions = count_dimensions(&list);

    add_shape(&list, OWN, DENSE, HONE_SMALL_INTEGERS, BASIC);
    add_shape(&list, ONES, DENSE, HONE_SMALL_INTEGERS, BASIC);
    add_shape(&list, TINY, (struct hone_placement){3, 2, 2}, HONE_SMALL_INTEGERS, BASIC);
    add_shape(&list, SMALL, (struct hone_placement){1, 3, -3}, "reals", BASIC | TESTS_SIZES);
    add_shape(&list, ODD, DENSE, HONE_SMALL_INTEGERS, BASIC);
    add_shape(&list, ROUND, (struct hone_placement){64, 32, 1}, HONE_SMALL_INTEGERS, BASIC);
    add_special_scalars(&list);
    add_shape(&list, RISING, DENSE, HONE_SMALL_INTEGERS, 0);
    add_shape(&list, SMALL, DENSE, "negative values", 0);
    add_shape(&list, SMALL, DENSE, "positive values", 0);
    add_shape(&list, SMALL, DENSE, "floats of differing size", 0);
    add_shape(&list, SMALL, DENSE, "huge floats", FOLLOWS);
    add_shape(&list, SMALL, DENSE, "large integers", 0);
    add_shape(&list, SMALL, DENSE, "whole-range integers", FOLLOWS);
    add_shape(&list, SMALL, DENSE, "large scalars", 0);
    add_shape(&list, SPANNING, DENSE, "the maximum first", 0);
    add_shape(&list, SPANNING, DENSE, "the maximum last", 0);
    add_shape(&list, SPANNING, DENSE, "the maximum inside", TESTS_SIZES);
    add_shape(&list, OWN, DENSE, "reals", BASIC);
    add_large_problems(&list);
    add_shape(&list, SIMULATED, DENSE, HONE_SMALL_INTEGERS, FOR_OCLGRIND);
    return list.count;
}
