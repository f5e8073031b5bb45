#include "base/sexpr.h"

static int64_t wrap(uint64_t bits)
{
    return (int64_t)bits;
}

static int64_t negate(int64_t a)
{
    return wrap(0 - (uint64_t)a);
}

static int64_t floor_div(int64_t a, int64_t b)
{
    if (b == 0 || b == -1)
        return b == 0 ? 0 : negate(a);
    return a / b - (a % b != 0 && (a < 0) != (b < 0));
}

static int64_t gcd(int64_t a, int64_t b)
{
    uint64_t x = (uint64_t)(a < 0 ? negate(a) : a), y = (uint64_t)(b < 0 ? negate(b) : b);
    while (y != 0) {
        uint64_t rest = x % y;
        x = y;
        y = rest;
    }
    return wrap(x);
}

/* Newton's method, from a power of two that is at or above the root. */
static int64_t floor_sqrt(int64_t a)
{
    int64_t root = 1;
    for (int64_t rest = a; rest > 0; rest /= 4)
        root *= 2;
    while (root > 0 && root > a / root)
        root = (root + a / root) / 2;
    return a > 0 ? root : 0;
}

static int64_t combine(enum hone_head head, int64_t a, int64_t b)
{
    switch (head) {
    case HONE_ADD:
        return wrap((uint64_t)a + (uint64_t)b);
    case HONE_SUBTRACT:
        return wrap((uint64_t)a - (uint64_t)b);
    case HONE_MULTIPLY:
        return wrap((uint64_t)a * (uint64_t)b);
    case HONE_DIVIDE:
        return floor_div(a, b);
    case HONE_REMAINDER:
        return wrap((uint64_t)a - (uint64_t)floor_div(a, b) * (uint64_t)b);
    case HONE_CEIL_DIV:
        return negate(floor_div(negate(a), b));
    case HONE_MIN:
        return a < b ? a : b;
    case HONE_MAX:
        return a > b ? a : b;
    case HONE_GCD:
        return gcd(a, b);
    case HONE_EQUAL:
        return a == b;
    case HONE_LESS:
        return a < b;
    case HONE_AT_MOST:
        return a <= b;
    case HONE_AND:
        return a && b;
    case HONE_OR:
        return a || b;
    default:
        return 0;
    }
}

static int64_t evaluate_list(const struct hone_node *list, const hone_value *slots);

/* Half of all nodes are leaves. Evaluating those inline saves a function call for each. */
static inline int64_t value_of(const struct hone_node *node, const hone_value *slots)
{
    if (node->kind == HONE_LIST)
        return evaluate_list(node, slots);
    return node->kind == HONE_WORD ? slots[node->integer].integer : node->integer;
}

static int64_t evaluate_list(const struct hone_node *list, const hone_value *slots)
{
    if (list->integer < 2)
        return list->head == HONE_FLOOR_SQRT ? floor_sqrt(hone_evaluate(list->first, slots)) : 0;
    const struct hone_node *second = list->first->next;
    int64_t first = value_of(list->first, slots);
    if (list->head == HONE_CHOOSE)
        return hone_evaluate(first ? second : second->next, slots);
    return combine(list->head, first, value_of(second, slots));
}

int64_t hone_evaluate(const struct hone_node *expression, const hone_value *slots)
{
    return expression ? value_of(expression, slots) : 0;
}
