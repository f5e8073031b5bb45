/* (cost "form" "series" (locals NAME...) EXPRESSION...) has an expression for each local, and then the cost.
 * A new problem needs all of a mode's costs, which have much in common. So they become one list of
 * operations, in which none is repeated. */
#include "core/cost.h"
#include "core/grammar.h"

#include <float.h>
#include <stdlib.h>
#include <string.h>

enum { FORM_ITEM, SERIES_ITEM, LOCALS_ITEM, FIRST_EXPRESSION };

struct flattening {
    struct hone_mode *mode;
    int locals[HONE_MAX_SLOTS]; /* by slot: the operation that gives it */
    int64_t known_slots;        /* the problem's, and the locals so far */
    hone_status status;
};

static bool is_same_operation(const struct hone_operation *a, const struct hone_operation *b)
{
    return a->operands[0] == b->operands[0] && a->operands[1] == b->operands[1] &&
           a->operands[2] == b->operands[2] && a->kind == b->kind && a->head == b->head &&
           (a->kind != HONE_INTEGER || a->value == b->value);
}

/* The place of an operation, which is added if it is new. It can stand no earlier than `first`. */
static int place_of_operation(struct flattening *state, struct hone_operation wanted, int first)
{
    struct hone_mode *mode = state->mode;
    for (int place = first; place < mode->operation_count; place++)
        if (is_same_operation(&mode->operations[place], &wanted))
            return place;
    enum { GROWTH = 256 };
    struct hone_operation *operations = mode->operations;
    if (mode->operation_count % GROWTH == 0)
        operations = realloc(operations, ((size_t)mode->operation_count + GROWTH) * sizeof *operations);
    if (!operations) {
        state->status = HONE_OUT_OF_MEMORY;
        return 0;
    }
    mode->operations = operations;
    operations[mode->operation_count] = wanted;
    return mode->operation_count++;
}

static int flatten(struct flattening *state, const struct hone_node *node)
{
    struct hone_operation operation = {.kind = node->kind, .head = node->head};
    int count = 0, first = 0;
    if (node->kind == HONE_WORD && node->integer >= state->known_slots)
        state->status = HONE_BAD_TABLE;
    else if (node->kind == HONE_WORD && node->integer >= hone_length(state->mode->loaded->names))
        return state->locals[node->integer];
    else if (node->kind == HONE_WORD)
        operation.operands[0] = (int)node->integer;
    else if (node->kind == HONE_INTEGER)
        operation.value = node->integer;
    HONE_EACH (item, node) {
        int operand = operation.operands[count++] = flatten(state, item);
        first = operand > first ? operand : first;
    }
    return state->status == HONE_OK ? place_of_operation(state, operation, first) : 0;
}

static hone_status add_operations(hone_handle *handle, struct hone_mode *mode, struct hone_node *tree,
                                  int *result)
{
    const struct hone_node *names = mode->loaded->names, *locals = hone_item(tree, LOCALS_ITEM);
    struct flattening state = {mode, .known_slots = hone_length(names)};
    hone_status status = hone_bind_names(handle, tree, names, locals);
    if (status != HONE_OK)
        return status;
    if (hone_length(tree) != FIRST_EXPRESSION + hone_length(locals) + 1 ||
        hone_length(names) + hone_length(locals) > HONE_MAX_SLOTS)
        state.status = HONE_BAD_TABLE;
    for (const struct hone_node *each = locals->next; each && state.status == HONE_OK; each = each->next) {
        *result = flatten(&state, each);
        if (each->next)
            state.locals[state.known_slots++] = *result;
    }
    if (state.status == HONE_OUT_OF_MEMORY)
        return hone_out_of_memory(handle);
    return state.status == HONE_OK ? HONE_OK
                                   : hone_fail(handle, state.status, "has a cost that is malformed");
}

static uint64_t hash_of_item(const struct hone_node *tree, int item)
{
    const char *name = hone_text_at(tree, item);
    return *name ? hone_hash(name, strlen(name)) : 0;
}

static hone_status read_cost(hone_handle *handle, struct hone_mode *mode, struct hone_cost *cost)
{
    struct hone_node *tree = NULL;
    hone_status status = hone_read_cost_text(handle, cost->text, &tree);
    if (status == HONE_OK)
        status = add_operations(handle, mode, tree, &cost->result);
    cost->form = hash_of_item(tree, FORM_ITEM);
    cost->series_name = hash_of_item(tree, SERIES_ITEM);
    hone_free_tree(tree);
    return status;
}

static struct hone_cost *series_of(struct hone_cost *cost)
{
    for (const struct hone_cost *other = cost->next; other; other = other->next)
        if (other->series_name == cost->series_name)
            return other->series;
    return cost->series_name ? cost : NULL;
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
    hone_status status = read_cost(handle, mode, cost);
    if (status != HONE_OK) {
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
        free(cost);
    }
    free(mode->operations);
}

void hone_evaluate_costs(const struct hone_problem *problem)
{
    const struct hone_mode *mode = problem->mode;
    hone_evaluate_operations(mode->operations, mode->operation_count, problem->slots);
    for (struct hone_cost *cost = mode->costs; cost; cost = cost->next) {
        int64_t value = mode->operations[cost->result].value;
        cost->value = value < 0 ? (double)FLT_MAX : (double)(value > 0 ? value : 1);
    }
}
