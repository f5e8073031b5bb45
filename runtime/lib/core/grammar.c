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

/* In `place`, a list may have this head, then the `fixed` items, and then any number of `rest`. */
static const struct rule {
    enum place place;
    const char *head;
    enum place fixed[MOST_FIXED], rest;
} rules[] = {
    {INTERFACE, "interface", {NOTHING}, INTERFACE_PART},
    {INTERFACE_PART, "names", {NOTHING}, NAME},
    {INTERFACE_PART, "sizes", {NOTHING}, INTEGER},
    {INTERFACE_PART, "integers", {NOTHING}, INTEGER_VALUES},
    {INTERFACE_PART, "least", {NOTHING}, INTEGER},
    {INTERFACE_PART, "default", {TEXT}, NOTHING},
    {INTERFACE_PART, "arguments", {NOTHING}, ARGUMENT},
    {INTERFACE_PART, "modes", {NOTHING}, MODE},
    {INTERFACE_PART, "routines", {NOTHING}, ROUTINE},
    {INTEGER_VALUES, "values", {NAME, INTEGER}, INTEGER},
    {ARGUMENT, "scalar", {NAME, TEXT, ELEMENT}, NOTHING},
    {ARGUMENT, "array", {NAME, TEXT, ELEMENT}, NOTHING},
    {ARGUMENT, "vector", {NAME, TEXT, ELEMENT}, NOTHING},
    {ARGUMENT, "matrix", {NAME, TEXT, ELEMENT}, NOTHING},
    {ELEMENT, "element", {TEXT, INTEGER, INTEGER, INTEGER, INTEGER, INTEGER}, NOTHING},
    {MODE, "mode", {TEXT}, MODE_PART},
    {MODE_PART, "shapes", {NOTHING}, SHAPE},
    {MODE_PART, "legal", {EXPRESSION, TEXT}, NOTHING},
    {MODE_PART, "empty", {EXPRESSION}, NOTHING},
    {MODE_PART, "degenerate", {EXPRESSION}, NOTHING},
    {MODE_PART, "tolerance", {INTEGER}, NOTHING},
    {MODE_PART, "data", {NOTHING}, DATA_PART},
    {MODE_PART, "coordinates", {NOTHING}, EXPRESSION},
    {SHAPE, "scalar", {NOTHING}, NOTHING},
    {SHAPE, "shape", {EXPRESSION, EXPRESSION, EXPRESSION, EXPRESSION}, NOTHING},
    {ROUTINE, "routine", {TEXT, ROUTINE_PART, ROUTINE_PART, ROUTINE_PART}, NOTHING},
    {ROUTINE_PART, "names", {NOTHING}, NAME},
    {ROUTINE_PART, "choices", {NOTHING}, CHOICE},
    {ROUTINE_PART, "cases", {NOTHING}, CASE},
    {CHOICE, "choice", {NAME, INTEGER, INTEGER}, NOTHING},
    {CASE, "call", {TEXT, TEXT, VALUES}, NOTHING},
    {CASE, "refuse", {TEXT}, NOTHING},
    {VALUES, "arguments", {NOTHING}, VALUE},
    {VALUE, "widen", {NAME, INTEGER}, NOTHING},

    {DATA, "data", {NOTHING}, DATA_PART},
    {DATA_PART, "tolerance", {INTEGER}, NOTHING},
    {DATA_PART, "floor", {INTEGER}, NOTHING},
    {DATA_PART, "rounding", {EXPRESSION, INTEGER, INTEGER, INTEGER, INTEGER}, NOTHING},
    {DATA_PART, "exact", {INTEGER}, NOTHING},
    {DATA_PART, "unverified", {INTEGER}, NOTHING},
    {DATA_PART, "unguarded", {INTEGER}, NOTHING},
    {DATA_PART, "fits", {EXPRESSION}, NOTHING},
    {DATA_PART, "arguments", {NOTHING}, FILLING},
    {DATA_PART, "kinds", {NOTHING}, DATA_KIND},
    {DATA_KIND, "kind", {TEXT, DATA}, NOTHING},
    {FILLING, "contents", {TEXT}, NOTHING},
    {FILLING, "fill", {NOTHING}, REGION},
    {REGION, "region", {EXPRESSION, TEXT}, NOTHING},
    {REGION, "planted", {EXPRESSION, TEXT, EXPRESSION, EXPRESSION}, NOTHING},

    {PLAN, "plan", {NOTHING}, PLAN_PART},
    {PLAN_PART, "extensions", {NOTHING}, TEXT},
    {PLAN_PART, "options", {TEXT}, NOTHING},
    {PLAN_PART, "edits", {NOTHING}, EDIT},
    {PLAN_PART, "locals", {NOTHING}, NAME},
    {PLAN_PART, "needs", {NOTHING}, NEED},
    {PLAN_PART, "scratch", {NOTHING}, SCRATCH},
    {PLAN_PART, "steps", {NOTHING}, STEP},
    {EDIT, "replace", {TEXT, TEXT}, NOTHING},
    {NEED, "need", {TEXT, EXPRESSION}, NOTHING},
    {SCRATCH, "bytes", {NAME, EXPRESSION}, NOTHING},
    {STEP, "launch", {TEXT, GROUP, GROUPS, KERNEL_ARGUMENTS}, NOTHING},
    {STEP, "call", {TEXT, TEXT, VALUES}, NOTHING},
    {STEP, "repeat", {NAME, EXPRESSION}, STEP},
    {GROUP, "group", {EXPRESSION}, EXPRESSION},
    {GROUPS, "groups", {EXPRESSION}, EXPRESSION},
    {KERNEL_ARGUMENTS, "arguments", {NOTHING}, KERNEL_ARGUMENT},
    {KERNEL_ARGUMENT, "int", {EXPRESSION}, NOTHING},
    {KERNEL_ARGUMENT, "long", {EXPRESSION}, NOTHING},
    {KERNEL_ARGUMENT, "local", {EXPRESSION}, NOTHING},
    {KERNEL_ARGUMENT, "scalar", {NAME, INTEGER}, NOTHING},
    {KERNEL_ARGUMENT, "buffer", {NAME}, NOTHING},
    {KERNEL_ARGUMENT, "output", {NAME}, NOTHING},
};

static const struct rule *rule_for(const struct hone_node *list, enum place place)
{
    static const struct rule unary = {EXPRESSION, "", {EXPRESSION}, NOTHING};
    static const struct rule binary = {EXPRESSION, "", {EXPRESSION, EXPRESSION}, NOTHING};
    static const struct rule choose = {EXPRESSION, "", {EXPRESSION, EXPRESSION, EXPRESSION}, NOTHING};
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
        return place == TEXT || place == VALUE || place == FILLING;
    return place == EXPRESSION || place == VALUE || place == (atom->kind == HONE_WORD ? NAME : INTEGER);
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
