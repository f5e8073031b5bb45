/* S-expressions: the one syntax of interfaces, plans, bundles and worker messages, and the integer
 * expressions in them. Accessors take NULL for a node that is absent, so a malformed tree reads as empty. */
#ifndef HONE_SEXPR_H
#define HONE_SEXPR_H

#include "base/text.h"

enum hone_node_kind { HONE_INTEGER, HONE_WORD, HONE_STRING, HONE_LIST };

/* Lists with these heads are told apart as they are parsed, so that a call compares no strings. */
enum hone_head {
    HONE_OTHER,
    HONE_ADD,
    HONE_SUBTRACT,
    HONE_MULTIPLY,
    HONE_DIVIDE,
    HONE_REMAINDER,
    HONE_CEIL_DIV,
    HONE_MIN,
    HONE_MAX,
    HONE_GCD,
    HONE_POWER,
    HONE_CEIL_LOG,
    HONE_EQUAL,
    HONE_LESS,
    HONE_AT_MOST,
    HONE_AND,
    HONE_OR,
    HONE_CHOOSE,
    HONE_FLOOR_SQRT,
    HONE_LAUNCH,
    HONE_CALL,
    HONE_REPEAT,
    HONE_INT,
    HONE_LONG,
    HONE_SCALAR,
    HONE_BUFFER,
    HONE_OUTPUT,
    HONE_LOCAL,
    HONE_VALUE,
    HONE_SAMPLER,
    HONE_IMAGE,
    HONE_COUNTERS,
    HONE_HEADS
};

struct hone_node {
    enum hone_node_kind kind;
    enum hone_head head;
    int64_t integer; /* a number's value, a word's slot, a string's size or a list's length */
    struct hone_node *first, *next;
    void *memo;  /* what a step has resolved to */
    char text[]; /* a word, a string's bytes, or a list's head */
};

#define HONE_EACH(item, list)                                                                                \
    for (struct hone_node *item = (list) ? (list)->first : NULL; (item); (item) = (item)->next)

/* HONE_BAD_TABLE if the text is not exactly one tree. */
hone_status hone_parse(const char *text, size_t size, struct hone_node **tree);
hone_status hone_parse_text(hone_text text, struct hone_node **tree);
void hone_free_tree(struct hone_node *tree);

/* The accessors are inline, because each call of a routine uses them dozens of times. */
static inline struct hone_node *hone_item(const struct hone_node *list, int64_t index)
{
    HONE_EACH (item, list)
        if (index-- == 0)
            return item;
    return NULL;
}

static inline int64_t hone_length(const struct hone_node *list)
{
    return list && list->kind == HONE_LIST ? list->integer : 0;
}

static inline const char *hone_text_at(const struct hone_node *list, int64_t index)
{
    const struct hone_node *item = hone_item(list, index);
    return item ? item->text : "";
}

static inline int64_t hone_integer_at(const struct hone_node *list, int64_t index)
{
    const struct hone_node *item = hone_item(list, index);
    return item ? item->integer : 0;
}

/* The list in `list` that has this head. */
struct hone_node *hone_field(const struct hone_node *list, const char *head);

/* Gives each word its slot: its place in `names`, or in `locals` after those. Returns the first word that has
 * none, or NULL. */
const struct hone_node *hone_bind(struct hone_node *tree, const struct hone_node *names,
                                  const struct hone_node *locals);

int64_t hone_evaluate_list(const struct hone_node *list, const hone_value *slots);

/* Arithmetic is Lua's, as in the generator: it wraps, and division rounds down. Dividing by 0 gives 0.
 * Most expressions are a name or a number, and those cost no function call. */
static inline int64_t hone_evaluate(const struct hone_node *expression, const hone_value *slots)
{
    if (!expression)
        return 0;
    if (expression->kind == HONE_LIST)
        return hone_evaluate_list(expression, slots);
    return expression->kind == HONE_WORD ? slots[expression->integer].integer : expression->integer;
}

/* One node of many expressions, which are laid out in a list so that each node comes after its operands. */
struct hone_operation {
    enum hone_node_kind kind;
    enum hone_head head;
    int operands[3]; /* their places in the list; for a word, its slot */
    int64_t value;
};

/* Sets the value of each, as hone_evaluate would find it. */
void hone_evaluate_operations(struct hone_operation *operations, int count, const hone_value *slots);

/* An integer, a name, (whole EXPRESSION), the "bytes" of a double, (sqrt REAL), or + - * / of two reals. */
double hone_evaluate_real(const struct hone_node *real, const hone_value *slots);

/* The library does not link libm. */
double hone_square_root(double x);

#endif
