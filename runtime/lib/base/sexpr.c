#include "base/sexpr.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_NESTING = 200 };

static const char *const head_names[HONE_HEADS] = {
    "",       "+",      "-",          "*",        "/",     "%",       "ceil_div", "min",
    "max",    "gcd",    "^",          "ceil_log", "=",     "<",       "<=",       "and",
    "or",     "choose", "floor_sqrt", "launch",   "call",  "repeat",  "int",      "long",
    "scalar", "buffer", "output",     "local",    "value", "sampler", "image",    "counters"};

struct reader {
    const char *at, *end;
    hone_status status;
};

static bool is_space(char byte)
{
    return byte == ' ' || byte == '\n' || byte == '\r';
}

/* The next byte that is not a space, or 0 at the end. */
static char peek(struct reader *reader)
{
    while (reader->at < reader->end && is_space(*reader->at))
        reader->at++;
    return (char)(reader->at < reader->end ? *reader->at : 0);
}

static struct hone_node *new_node(struct reader *reader, enum hone_node_kind kind, const char *text,
                                  size_t size)
{
    struct hone_node *node = calloc(1, sizeof *node + size + 1);
    if (!node) {
        reader->status = HONE_OUT_OF_MEMORY;
        return NULL;
    }
    node->kind = kind;
    memcpy(node->text, text, size);
    return node;
}

static struct hone_node *read_word(struct reader *reader, enum hone_node_kind kind)
{
    const char *start = reader->at;
    while (reader->at < reader->end && !is_space(*reader->at) && !strchr("()\"", *reader->at))
        reader->at++;
    if (reader->at == start)
        reader->status = HONE_BAD_TABLE;
    return new_node(reader, kind, start, (size_t)(reader->at - start));
}

static struct hone_node *read_atom(struct reader *reader)
{
    struct hone_node *node = read_word(reader, HONE_WORD);
    if (node && strspn(node->text, "-0123456789") > 0) {
        node->kind = HONE_INTEGER;
        node->integer = strtoll(node->text, NULL, 10);
    }
    return node;
}

static int hex_value(char digit)
{
    return digit <= '9' ? digit - '0' : digit - 'a' + 10;
}

/* The escapes are \n, \", \\, and a backslash with two hexadecimal digits. */
static void unescape(struct hone_node *node, size_t size)
{
    const char *from = node->text, *end = from + size;
    char *to = node->text;
    while (from < end) {
        char byte = *from++;
        if (byte == '\\') {
            byte = *from++;
            if (byte == 'n')
                byte = '\n';
            else if (byte != '"' && byte != '\\' && from < end)
                byte = (char)(hex_value(byte) * 16 + hex_value(*from++));
        }
        *to++ = byte;
    }
    *to = '\0';
    node->integer = to - node->text;
}

static struct hone_node *read_string(struct reader *reader)
{
    const char *start = ++reader->at;
    size_t size = 0, available = (size_t)(reader->end - start);
    while (size < available && start[size] != '"')
        size += start[size] == '\\' ? 2 : 1;
    if (size >= available) {
        reader->status = HONE_BAD_TABLE;
        return NULL;
    }
    reader->at += size + 1;
    struct hone_node *node = new_node(reader, HONE_STRING, start, size);
    if (node)
        unescape(node, size);
    return node;
}

static struct hone_node *read_node(struct reader *reader, int depth)
{
    if (peek(reader) != '(')
        return peek(reader) == '"' ? read_string(reader) : read_atom(reader);
    reader->at++;
    struct hone_node *list = read_word(reader, HONE_LIST);
    if (!list)
        return NULL;
    for (int head = 1; head < HONE_HEADS; head++)
        if (strcmp(list->text, head_names[head]) == 0)
            list->head = (enum hone_head)head;
    if (depth == MAX_NESTING)
        reader->status = HONE_BAD_TABLE;
    for (struct hone_node **link = &list->first; reader->status == HONE_OK; list->integer++) {
        if (peek(reader) == ')') {
            reader->at++;
            break;
        }
        *link = read_node(reader, depth + 1);
        if (*link)
            link = &(*link)->next;
    }
    return list;
}

hone_status hone_parse(const char *text, size_t size, struct hone_node **tree)
{
    struct reader reader = {text, text + size, HONE_OK};
    *tree = read_node(&reader, 0);
    peek(&reader);
    if (reader.status == HONE_OK && reader.at != reader.end)
        reader.status = HONE_BAD_TABLE;
    if (reader.status != HONE_OK) {
        hone_free_tree(*tree);
        *tree = NULL;
    }
    return reader.status;
}

hone_status hone_parse_text(hone_text text, struct hone_node **tree)
{
    struct hone_string whole = {0};
    hone_append_text(&whole, text);
    *tree = NULL;
    hone_status status = hone_finish(&whole) ? hone_parse(whole.bytes, whole.size, tree) : HONE_OUT_OF_MEMORY;
    free(whole.bytes);
    return status;
}

void hone_free_tree(struct hone_node *tree)
{
    while (tree) {
        struct hone_node *next = tree->next;
        hone_free_tree(tree->first);
        free(tree);
        tree = next;
    }
}

struct hone_node *hone_field(const struct hone_node *list, const char *head)
{
    HONE_EACH (item, list)
        if (item->kind == HONE_LIST && strcmp(item->text, head) == 0)
            return item;
    return NULL;
}

static bool find_slot(struct hone_node *word, const struct hone_node *names)
{
    HONE_EACH (name, names) {
        if (strcmp(name->text, word->text) == 0)
            return true;
        word->integer++;
    }
    return false;
}

const struct hone_node *hone_bind(struct hone_node *tree, const struct hone_node *names,
                                  const struct hone_node *locals)
{
    if (tree && tree->kind == HONE_WORD) {
        tree->integer = 0;
        return find_slot(tree, names) || find_slot(tree, locals) ? NULL : tree;
    }
    HONE_EACH (item, tree) {
        const struct hone_node *unbound = hone_bind(item, names, locals);
        if (unbound)
            return unbound;
    }
    return NULL;
}
