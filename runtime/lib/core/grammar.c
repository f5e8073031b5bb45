#include "core/grammar.h"

#include <string.h>

/* What may stand in a place of a list. */
enum place {
    NOTHING,
    TEXT,
    INTEGER,
    NAME,
    EXPRESSION,
    VALUE, /* an expression, or the bytes of a scalar */
    INTERFACE,
    INTERFACE_PART,
    INTEGER_VALUES,
    ARGUMENT,
    ELEMENT,
    FIELD,
    TRAIT,
    MODE,
    MODE_PART,
    SHAPE,
    DATA,
    DATA_PART,
    DATA_KIND,
    FILLING, /* of a buffer, or the bytes of a scalar */
    REGION,
    ROUTINE,
    ROUTINE_PART,
    CHOICE,
    CASE,
    VALUES,
    COST,
    COST_LOCALS,
    PLAN,
    PLAN_PART,
    EDIT,
    NEED,
    SCRATCH,
    STEP,
    GROUP,
    GROUPS,
    KERNEL_ARGUMENTS,
    KERNEL_ARGUMENT,
    MEMORY,
    PIXELS,
    PIECE, /* of a value; also its bytes */
    REAL,  /* also an integer, a name or the bytes of a double */
    PLACES
};

/* What messages call the places in which a later version is likely to put something new. */
static const char *const place_names[PLACES] = {
    [EXPRESSION] = "operator",
    [ARGUMENT] = "kind of argument",
    [STEP] = "step",
    [KERNEL_ARGUMENT] = "kind of kernel argument",
};

enum { MOST_FIXED = 6 };

/* A list with this head may stand in `place`. It has the `fixed` items, and then any number of `rest`. */
static const struct rule {
    const char *head;
    enum place place, fixed[MOST_FIXED], rest;
} rules[] = {
    {"interface", INTERFACE, {NOTHING}, INTERFACE_PART},
    {"names", INTERFACE_PART, {NOTHING}, NAME},
    {"sizes", INTERFACE_PART, {NOTHING}, INTEGER},
    {"integers", INTERFACE_PART, {NOTHING}, INTEGER_VALUES},
    {"least", INTERFACE_PART, {NOTHING}, INTEGER},
    {"default", INTERFACE_PART, {TEXT}, NOTHING},
    {"arguments", INTERFACE_PART, {NOTHING}, ARGUMENT},
    {"modes", INTERFACE_PART, {NOTHING}, MODE},
    {"routines", INTERFACE_PART, {NOTHING}, ROUTINE},
    {"values", INTEGER_VALUES, {NAME, INTEGER}, INTEGER},
    {"scalar", ARGUMENT, {NAME, TEXT, ELEMENT}, NOTHING},
    {"array", ARGUMENT, {NAME, TEXT, ELEMENT}, TRAIT},
    {"vector", ARGUMENT, {NAME, TEXT, ELEMENT}, TRAIT},
    {"matrix", ARGUMENT, {NAME, TEXT, ELEMENT}, TRAIT},
    {"element", ELEMENT, {TEXT, INTEGER, INTEGER, INTEGER, INTEGER, INTEGER}, TEXT},
    {"image", ARGUMENT, {NAME, TEXT, ELEMENT, PIXELS}, NOTHING},
    {"pixels", PIXELS, {TEXT, TEXT, INTEGER, INTEGER}, NOTHING},
    {"tensor", TRAIT, {NOTHING}, NOTHING},
    {"in_place", TRAIT, {NAME}, NOTHING},
    {"struct", ELEMENT, {INTEGER, FIELD}, FIELD},
    {"field", FIELD, {TEXT, INTEGER, INTEGER, ELEMENT}, NOTHING},
    {"mode", MODE, {TEXT}, MODE_PART},
    {"shapes", MODE_PART, {NOTHING}, SHAPE},
    {"legal", MODE_PART, {EXPRESSION, TEXT}, NOTHING},
    {"empty", MODE_PART, {EXPRESSION}, NOTHING},
    {"degenerate", MODE_PART, {EXPRESSION}, NOTHING},
    {"tolerance", MODE_PART, {INTEGER}, NOTHING},
    {"data", MODE_PART, {NOTHING}, DATA_PART},
    {"coordinates", MODE_PART, {NOTHING}, EXPRESSION},
    {"scalar", SHAPE, {NOTHING}, NOTHING},
    {"shape", SHAPE, {EXPRESSION, EXPRESSION, EXPRESSION, EXPRESSION}, NOTHING},
    {"tensor", SHAPE, {EXPRESSION, EXPRESSION, EXPRESSION, EXPRESSION, EXPRESSION, NAME}, NOTHING},
    {"routine", ROUTINE, {TEXT, ROUTINE_PART, ROUTINE_PART, ROUTINE_PART}, NOTHING},
    {"names", ROUTINE_PART, {NOTHING}, NAME},
    {"choices", ROUTINE_PART, {NOTHING}, CHOICE},
    {"cases", ROUTINE_PART, {NOTHING}, CASE},
    {"choice", CHOICE, {NAME, INTEGER, INTEGER}, NOTHING},
    {"call", CASE, {TEXT, TEXT, VALUES}, NOTHING},
    {"refuse", CASE, {TEXT}, NOTHING},
    {"arguments", VALUES, {NOTHING}, VALUE},
    {"widen", VALUE, {NAME, INTEGER}, NOTHING},
    {"given", VALUE, {NAME}, NOTHING},

    {"data", DATA, {NOTHING}, DATA_PART},
    {"tolerance", DATA_PART, {INTEGER}, NOTHING},
    {"tolerances", DATA_PART, {NOTHING}, INTEGER},
    {"from_file", DATA_PART, {NOTHING}, INTEGER},
    {"floor", DATA_PART, {INTEGER}, NOTHING},
    {"rounding", DATA_PART, {EXPRESSION, INTEGER, INTEGER, INTEGER, INTEGER}, NOTHING},
    {"exact", DATA_PART, {INTEGER}, NOTHING},
    {"unverified", DATA_PART, {INTEGER}, NOTHING},
    {"unguarded", DATA_PART, {INTEGER}, NOTHING},
    {"fits", DATA_PART, {EXPRESSION}, NOTHING},
    {"arguments", DATA_PART, {NOTHING}, FILLING},
    {"kinds", DATA_PART, {NOTHING}, DATA_KIND},
    {"kind", DATA_KIND, {TEXT, DATA}, NOTHING},
    {"contents", FILLING, {TEXT}, NOTHING},
    {"fill", FILLING, {NOTHING}, REGION},
    {"region", REGION, {EXPRESSION, TEXT}, NOTHING},
    {"planted", REGION, {EXPRESSION, TEXT, EXPRESSION, EXPRESSION}, NOTHING},

    {"cost", COST, {TEXT, TEXT, COST_LOCALS}, EXPRESSION},
    {"locals", COST_LOCALS, {NOTHING}, NAME},

    {"plan", PLAN, {NOTHING}, PLAN_PART},
    {"extensions", PLAN_PART, {NOTHING}, TEXT},
    {"options", PLAN_PART, {TEXT}, NOTHING},
    {"edits", PLAN_PART, {NOTHING}, EDIT},
    {"locals", PLAN_PART, {NOTHING}, NAME},
    {"needs", PLAN_PART, {NOTHING}, NEED},
    {"scratch", PLAN_PART, {NOTHING}, SCRATCH},
    {"steps", PLAN_PART, {NOTHING}, STEP},
    {"replace", EDIT, {TEXT, TEXT}, NOTHING},
    {"need", NEED, {TEXT, EXPRESSION}, NOTHING},
    {"bytes", SCRATCH, {NAME, EXPRESSION}, NOTHING},
    {"counters", SCRATCH, {NAME, EXPRESSION}, NOTHING},
    {"image", SCRATCH, {NAME, PIXELS, EXPRESSION, EXPRESSION, EXPRESSION}, NOTHING},
    {"launch", STEP, {TEXT, GROUP, GROUPS, KERNEL_ARGUMENTS}, NOTHING},
    {"call", STEP, {TEXT, TEXT, VALUES}, NOTHING},
    {"repeat", STEP, {NAME, EXPRESSION}, STEP},
    {"group", GROUP, {EXPRESSION}, EXPRESSION},
    {"groups", GROUPS, {EXPRESSION}, EXPRESSION},
    {"arguments", KERNEL_ARGUMENTS, {NOTHING}, KERNEL_ARGUMENT},
    {"int", KERNEL_ARGUMENT, {EXPRESSION}, NOTHING},
    {"long", KERNEL_ARGUMENT, {EXPRESSION}, NOTHING},
    {"local", KERNEL_ARGUMENT, {EXPRESSION}, NOTHING},
    {"scalar", KERNEL_ARGUMENT, {NAME, INTEGER}, NOTHING},
    {"buffer", KERNEL_ARGUMENT, {NAME}, NOTHING},
    {"output", KERNEL_ARGUMENT, {NAME}, NOTHING},
    {"image", KERNEL_ARGUMENT, {MEMORY, PIXELS}, EXPRESSION},
    {"sampler", KERNEL_ARGUMENT, {INTEGER, TEXT, TEXT}, NOTHING},
    {"value", KERNEL_ARGUMENT, {TEXT, TEXT}, PIECE},
    {"buffer", MEMORY, {NAME}, NOTHING},
    {"output", MEMORY, {NAME}, NOTHING},
    {"integer", PIECE, {INTEGER, INTEGER, EXPRESSION}, NOTHING},
    {"real", PIECE, {INTEGER, REAL}, NOTHING},
    {"whole", REAL, {EXPRESSION}, NOTHING},
    {"sqrt", REAL, {REAL}, NOTHING},
    {"+", REAL, {REAL, REAL}, NOTHING},
    {"-", REAL, {REAL, REAL}, NOTHING},
    {"*", REAL, {REAL, REAL}, NOTHING},
    {"/", REAL, {REAL, REAL}, NOTHING},
};

static const struct rule *rule_for(const struct hone_node *list, enum place place)
{
    static const struct rule unary = {"", EXPRESSION, {EXPRESSION}, NOTHING};
    static const struct rule binary = {"", EXPRESSION, {EXPRESSION, EXPRESSION}, NOTHING};
    static const struct rule choose = {"", EXPRESSION, {EXPRESSION, EXPRESSION, EXPRESSION}, NOTHING};
    if (place == EXPRESSION && list->head == HONE_FLOOR_SQRT)
        return &unary;
    if (place == EXPRESSION && list->head >= HONE_ADD && list->head <= HONE_CHOOSE)
        return list->head == HONE_CHOOSE ? &choose : &binary;
    for (const struct rule *rule = rules; rule < rules + sizeof rules / sizeof *rules; rule++)
        if (rule->place == place && strcmp(rule->head, list->text) == 0)
            return rule;
    return NULL;
}

static bool atom_fits(const struct hone_node *atom, enum place place)
{
    if (atom->kind == HONE_STRING)
        return place == TEXT || place == VALUE || place == FILLING || place == PIECE || place == REAL;
    return place == EXPRESSION || place == VALUE || place == REAL ||
           place == (atom->kind == HONE_WORD ? NAME : INTEGER);
}

static hone_status refuse_unknown(hone_handle *handle, const char *what, const char *name)
{
    return hone_fail(handle, HONE_BAD_TABLE, "has the %s '%s', which this version of Hone does not know",
                     what, name);
}

static hone_status check_node(hone_handle *handle, const struct hone_node *node, enum place place)
{
    if (node->kind != HONE_LIST && atom_fits(node, place))
        return HONE_OK;
    if (node->kind != HONE_LIST)
        return hone_fail(handle, HONE_BAD_TABLE, "has '%s' where it does not belong", node->text);
    place = place == VALUE && !rule_for(node, VALUE) ? EXPRESSION : place;
    const struct rule *rule = rule_for(node, place);
    if (!rule)
        return refuse_unknown(handle, place_names[place] ? place_names[place] : "part", node->text);
    int fixed = 0;
    while (fixed < MOST_FIXED && rule->fixed[fixed] != NOTHING)
        fixed++;
    if (hone_length(node) < fixed || (hone_length(node) > fixed && rule->rest == NOTHING))
        return hone_fail(handle, HONE_BAD_TABLE,
                         "has a '%s' with %lld items, where this version of Hone knows %d", node->text,
                         (long long)hone_length(node), fixed);
    hone_status status = HONE_OK;
    int64_t index = 0;
    for (const struct hone_node *item = node->first; item && status == HONE_OK; item = item->next, index++)
        status = check_node(handle, item, index < fixed ? rule->fixed[index] : rule->rest);
    return status;
}

static hone_status read_text(hone_handle *handle, hone_text text, enum place place, struct hone_node **tree)
{
    hone_status status = hone_parse_text(text, tree);
    if (status == HONE_OUT_OF_MEMORY)
        return hone_out_of_memory(handle);
    if (status != HONE_OK)
        return hone_fail(handle, status, "has text that is not an S-expression");
    return check_node(handle, *tree, place);
}

hone_status hone_read_interface_text(hone_handle *handle, hone_text text, struct hone_node **tree)
{
    return read_text(handle, text, INTERFACE, tree);
}

hone_status hone_read_plan_text(hone_handle *handle, hone_text text, struct hone_node **tree)
{
    return read_text(handle, text, PLAN, tree);
}

hone_status hone_read_cost_text(hone_handle *handle, hone_text text, struct hone_node **tree)
{
    return read_text(handle, text, COST, tree);
}

hone_status hone_check_test_data(hone_handle *handle, const struct hone_node *data)
{
    return check_node(handle, data, DATA);
}

hone_status hone_bind_names(hone_handle *handle, struct hone_node *tree, const struct hone_node *names,
                            const struct hone_node *locals)
{
    const struct hone_node *unbound = hone_bind(tree, names, locals);
    return unbound ? refuse_unknown(handle, "name", unbound->text) : HONE_OK;
}
