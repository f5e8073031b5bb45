#include "base/sexpr.h"

#include <math.h>
#include <string.h>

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

static int64_t whole_power(int64_t base, int64_t exponent)
{
    uint64_t result = 1;
    for (uint64_t factor = (uint64_t)base; exponent > 0; exponent /= 2, factor *= factor)
        result *= exponent % 2 ? factor : 1;
    return wrap(result);
}

/* The least power of `base` that reaches `a`. */
static int64_t ceil_log(int64_t a, int64_t base)
{
    int64_t exponent = 0;
    for (; a > 1 && base > 1; exponent++)
        a = (a - 1) / base + 1;
    return exponent;
}

/* It is the inner step of both ways to evaluate, and compilers find it too long to inline by themselves. */
#ifdef __GNUC__
__attribute__((always_inline))
#endif
static inline int64_t
combine(enum hone_head head, int64_t a, int64_t b)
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
    case HONE_POWER:
        return whole_power(a, b);
    case HONE_CEIL_LOG:
        return ceil_log(a, b);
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

int64_t hone_evaluate_list(const struct hone_node *list, const hone_value *slots)
{
    if (list->integer < 2)
        return list->head == HONE_FLOOR_SQRT ? floor_sqrt(hone_evaluate(list->first, slots)) : 0;
    const struct hone_node *second = list->first->next;
    int64_t first = hone_evaluate(list->first, slots);
    if (list->head == HONE_CHOOSE)
        return hone_evaluate(first ? second : second->next, slots);
    if (list->head == (first ? HONE_OR : HONE_AND))
        return first != 0;
    return combine(list->head, first, hone_evaluate(second, slots));
}

void hone_evaluate_operations(struct hone_operation *operations, int count, const hone_value *slots)
{
    for (struct hone_operation *each = operations; each < operations + count; each++) {
        if (each->kind == HONE_WORD)
            each->value = slots[each->operands[0]].integer;
        if (each->kind != HONE_LIST)
            continue;
        int64_t first = operations[each->operands[0]].value, second = operations[each->operands[1]].value;
        if (each->head == HONE_CHOOSE)
            each->value = first ? second : operations[each->operands[2]].value;
        else
            each->value =
                each->head == HONE_FLOOR_SQRT ? floor_sqrt(first) : combine(each->head, first, second);
    }
}

/* Newton's method, from half the exponent. */
double hone_square_root(double x)
{
    if (!(x > 0) || isinf(x))
        return x < 0 ? NAN : x;
    uint64_t bits;
    double root;
    memcpy(&bits, &x, sizeof bits);
    bits = bits / 2 + (UINT64_C(1023) << 51);
    memcpy(&root, &bits, sizeof root);
    for (int step = 0; step < 6; step++)
        root = (root + x / root) / 2;
    return root;
}

double hone_evaluate_real(const struct hone_node *real, const hone_value *slots)
{
    double a = 0;
    if (real->kind == HONE_STRING && real->integer == sizeof a)
        memcpy(&a, real->text, sizeof a);
    if (real->kind != HONE_LIST)
        return real->kind == HONE_STRING ? a : (double)hone_evaluate(real, slots);
    if (strcmp(real->text, "whole") == 0)
        return (double)hone_evaluate(real->first, slots);
    a = hone_evaluate_real(real->first, slots);
    if (!real->first->next)
        return hone_square_root(a);
    double b = hone_evaluate_real(real->first->next, slots);
    if (real->head == HONE_ADD || real->head == HONE_SUBTRACT)
        return real->head == HONE_ADD ? a + b : a - b;
    return real->head == HONE_MULTIPLY ? a * b : a / b;
}
