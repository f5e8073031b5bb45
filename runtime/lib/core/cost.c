/* (cost "form" "series" (locals NAME...) EXPRESSION...) has an expression for each local, and then the cost.
 */
#include "core/cost.h"
#include "core/grammar.h"

#include <float.h>
#include <stdlib.h>
#include <string.h>

enum { FORM_ITEM, SERIES_ITEM, LOCALS_ITEM, FIRST_EXPRESSION };

static hone_status read_cost(hone_handle *handle, const struct hone_node *names, struct hone_cost *cost)
{
    hone_status status = hone_read_cost_text(handle, cost->text, &cost->tree);
    if (status != HONE_OK)
        return status;
    const struct hone_node *locals = hone_item(cost->tree, LOCALS_ITEM);
    if (hone_length(cost->tree) != FIRST_EXPRESSION + hone_length(locals) + 1 ||
        hone_length(names) + hone_length(locals) > HONE_MAX_SLOTS)
        return hone_fail(handle, HONE_BAD_TABLE, "has a cost that is malformed");
    const char *form = hone_text_at(cost->tree, FORM_ITEM);
    cost->form = hone_hash(form, strlen(form));
    return hone_bind_names(handle, cost->tree, names, locals);
}

static struct hone_cost *series_of(struct hone_cost *cost)
{
    const char *name = hone_text_at(cost->tree, SERIES_ITEM);
    for (const struct hone_cost *other = cost->next; other; other = other->next)
        if (strcmp(hone_text_at(other->tree, SERIES_ITEM), name) == 0)
            return other->series;
    return *name ? cost : NULL;
}

hone_status hone_attach_cost(hone_handle *handle, struct hone_entry *entry, struct hone_row_cost given)
{
    struct hone_mode *mode = entry->mode;
    entry->scale = given.scale;
    for (entry->cost = mode->costs; entry->cost; entry->cost = entry->cost->next)
        if (entry->cost->text == given.text && strcmp(entry->cost->parameters, entry->row->parameters) == 0)
            return HONE_OK;
    struct hone_cost *cost = malloc(sizeof *cost);
    if (!cost)
        return hone_out_of_memory(handle);
    *cost = (struct hone_cost){given.text, entry->row->parameters, .next = mode->costs};
    hone_status status = read_cost(handle, mode->loaded->names, cost);
    if (status != HONE_OK) {
        hone_free_tree(cost->tree);
        free(cost);
        return status;
    }
    cost->series = series_of(cost);
    entry->cost = mode->costs = cost;
    return HONE_OK;
}

void hone_free_costs(struct hone_mode *mode)
{
    while (mode->costs) {
        struct hone_cost *cost = mode->costs;
        mode->costs = cost->next;
        hone_free_tree(cost->tree);
        free(cost);
    }
}

double hone_evaluate_cost(const struct hone_cost *cost, const struct hone_mode *mode, hone_value *slots)
{
    hone_value *local = slots + hone_length(mode->loaded->names);
    const struct hone_node *expression = hone_item(cost->tree, FIRST_EXPRESSION);
    for (; expression->next; expression = expression->next)
        local++->integer = hone_evaluate(expression, slots);
    int64_t value = hone_evaluate(expression, slots);
    return value < 0 ? (double)FLT_MAX : (double)(value > 0 ? value : 1);
}
