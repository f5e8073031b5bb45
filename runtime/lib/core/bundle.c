/* (table FORMAT "kernel" "precision" "stamps" (texts "interface" "plan or source"...)
 *  (rows (row "type" "vendor" "architecture" "device" "modes" "sizes" "parameters" "note" PLAN SOURCE)...))
 * PLAN and SOURCE are places among the texts. The head of a row may also be `fallback`. A row may end with
 * (cost PLACE PICOSECONDS COST): its cost's text, and its time and its cost at its own problem. */
#include "core/bundle.h"
#include "base/checksummed_file.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { BUNDLE_FORMAT = 1, LEADING_ITEMS = 4, ROW_TEXTS = 8, ROW_ITEMS = ROW_TEXTS + 2 };

static bool refuse_bundle(struct hone_string *reason, const char *what, const char *name)
{
    if (reason)
        hone_print(reason, "%s '%.60s'", what, name);
    return false;
}

static bool is_list(const struct hone_node *node, const char *head)
{
    return node && node->kind == HONE_LIST && strcmp(node->text, head) == 0;
}

static bool is_place(const struct hone_node *item, int64_t texts)
{
    return item->kind == HONE_INTEGER && item->integer >= 0 && item->integer < texts;
}

static bool is_row_cost(const struct hone_node *cost, int64_t texts)
{
    return is_list(cost, "cost") && hone_length(cost) == 3 && is_place(cost->first, texts) &&
           is_place(hone_item(cost, 1), INT64_MAX) && is_place(hone_item(cost, 2), INT64_MAX) &&
           hone_integer_at(cost, 2) > 0;
}

static bool check_row(const struct hone_node *row, int64_t texts, struct hone_string *reason)
{
    if (!is_list(row, "row") && !is_list(row, "fallback"))
        return refuse_bundle(reason, "unknown kind of row", row->text);
    int index = 0;
    HONE_EACH (item, row) {
        if (index == ROW_ITEMS && !item->next && is_row_cost(item, texts))
            break;
        if (index >= ROW_ITEMS)
            return refuse_bundle(reason, "unknown item in a row", item->text);
        if (index++ < ROW_TEXTS ? item->kind != HONE_STRING : !is_place(item, texts))
            return refuse_bundle(reason, "malformed", row->text);
    }
    return index == ROW_ITEMS || refuse_bundle(reason, "malformed", row->text);
}

/* After the format and three names come `texts` and `rows`, and in a worker's table `callees`. */
static bool check_items(const struct hone_node *tree, struct hone_string *reason)
{
    static const char *const lists[] = {"texts", "rows", "callees"};
    int index = 0;
    HONE_EACH (item, tree) {
        int list = index - LEADING_ITEMS;
        if (list < 0 && item->kind != (index == 0 ? HONE_INTEGER : HONE_STRING))
            return refuse_bundle(reason, "malformed", "table");
        if (list >= 0 && (list >= (int)(sizeof lists / sizeof *lists) || !is_list(item, lists[list])))
            return refuse_bundle(reason, "unknown item in a table", item->text);
        index++;
    }
    return hone_field(tree, "rows") || refuse_bundle(reason, "malformed", "table");
}

bool hone_check_bundle(const struct hone_node *tree, struct hone_string *reason)
{
    if (!is_list(tree, "table"))
        return refuse_bundle(reason, "expected a table, not", tree ? tree->text : "");
    if (hone_integer_at(tree, 0) != BUNDLE_FORMAT) {
        if (reason)
            hone_print(reason, "it has format %" PRId64 ", and this Hone reads format %d",
                       hone_integer_at(tree, 0), BUNDLE_FORMAT);
        return false;
    }
    if (!check_items(tree, reason))
        return false;
    const struct hone_node *texts = hone_field(tree, "texts");
    HONE_EACH (text, texts)
        if (text->kind != HONE_STRING)
            return refuse_bundle(reason, "unknown item among the texts", text->text);
    HONE_EACH (row, hone_field(tree, "rows"))
        if (!check_row(row, hone_length(texts), reason))
            return false;
    return true;
}

/* Each text is one piece and the NULL that ends it. */
static bool read_texts(struct hone_bundle *bundle, const struct hone_node *texts)
{
    const char **piece = bundle->pieces = calloc(2 * (size_t)hone_length(texts) + 1, sizeof *piece);
    if (!piece)
        return false;
    HONE_EACH (text, texts) {
        *piece = text->text;
        piece += 2;
    }
    bundle->table.interface_text = bundle->pieces;
    return true;
}

static bool read_rows(struct hone_bundle *bundle, const struct hone_node *rows)
{
    bundle->table.rows = bundle->rows = calloc((size_t)hone_length(rows) + 1, sizeof *bundle->rows);
    bundle->costs = calloc((size_t)hone_length(rows) + 1, sizeof *bundle->costs);
    if (!bundle->rows || !bundle->costs)
        return false;
    HONE_EACH (row, rows) {
        const struct hone_node *cost = hone_item(row, ROW_ITEMS);
        if (cost)
            bundle->costs[bundle->table.row_count] = (struct hone_row_cost){
                bundle->pieces + 2 * hone_integer_at(cost, 0),
                1e-9 * (double)hone_integer_at(cost, 1) / (double)hone_integer_at(cost, 2)};
        int64_t plan = hone_integer_at(row, ROW_TEXTS), source = hone_integer_at(row, ROW_TEXTS + 1);
        bundle->rows[bundle->table.row_count++] =
            (hone_row){.role = strcmp(row->text, "fallback") == 0 ? HONE_FALLBACK : HONE_ROW,
                       .device = {hone_text_at(row, 0), hone_text_at(row, 1), hone_text_at(row, 2),
                                  hone_text_at(row, 3)},
                       .modes = hone_text_at(row, 4),
                       .sizes = hone_text_at(row, 5),
                       .parameters = hone_text_at(row, 6),
                       .note = hone_text_at(row, 7),
                       .plan = bundle->pieces + 2 * plan,
                       .source = bundle->pieces + 2 * source};
    }
    return true;
}

struct hone_bundle *hone_read_bundle(struct hone_node *tree)
{
    struct hone_bundle *bundle = calloc(1, sizeof *bundle);
    if (!bundle) {
        hone_free_tree(tree);
        return NULL;
    }
    bundle->tree = tree;
    bundle->table = (hone_table){.format = 1, /* a plain array of rows */
                                 .kernel = hone_text_at(tree, 1),
                                 .precision = hone_text_at(tree, 2),
                                 .hash = hone_text_at(tree, 3)};
    if (hone_check_bundle(tree, NULL) && read_texts(bundle, hone_field(tree, "texts")) &&
        read_rows(bundle, hone_field(tree, "rows")))
        return bundle;
    hone_free_bundles(bundle);
    return NULL;
}

struct hone_bundle *hone_load_bundle(const char *path)
{
    struct hone_string content = {0};
    struct hone_node *tree = NULL;
    const char *suffix = strrchr(path, '.');
    if (suffix && strcmp(suffix, ".bundle") == 0 && hone_read_checksummed(path, &content))
        hone_parse(content.bytes, content.size, &tree);
    free(content.bytes);
    return hone_read_bundle(tree);
}

void hone_free_bundles(struct hone_bundle *first)
{
    while (first) {
        struct hone_bundle *next = first->next;
        hone_free_tree(first->tree);
        free(first->rows);
        free(first->costs);
        free(first->pieces);
        free(first);
        first = next;
    }
}

bool hone_bundle_serves(const struct hone_bundle *bundle, const hone_table *table)
{
    for (const char *stamp = table->hash; *stamp; stamp += strspn(stamp, " ")) {
        size_t length = strcspn(stamp, " ");
        if (hone_lists_word(bundle->table.hash, stamp, length))
            return true;
        stamp += length;
    }
    return false;
}

struct hone_listing hone_list_bundles(const char *folder, const hone_table *table)
{
    struct hone_string prefix = {0};
    hone_print(&prefix, "%s.%s.", table->kernel, table->precision);
    struct hone_listing listing =
        hone_finish(&prefix) ? hone_list_files(folder, prefix.bytes) : (struct hone_listing){0};
    free(prefix.bytes);
    return listing;
}

static void quote_text(struct hone_string *text, hone_text pieces)
{
    struct hone_string whole = {0};
    hone_append_text(&whole, pieces);
    text->failed |= whole.failed;
    hone_append_quoted(text, whole.bytes, whole.size);
    free(whole.bytes);
}

void hone_write_bundle(struct hone_string *text, const hone_table *table, const hone_row *row)
{
    const char *const fields[] = {row->device.type, row->device.vendor, row->device.architecture,
                                  row->device.name, row->modes,         row->sizes,
                                  row->parameters,  row->note};
    hone_print(text, "(table %d", BUNDLE_FORMAT);
    hone_quote(text, table->kernel);
    hone_quote(text, table->precision);
    hone_quote(text, table->hash);
    hone_print(text, " (texts \"\"");
    quote_text(text, row->plan);
    quote_text(text, row->source);
    hone_print(text, ") (rows (row");
    for (size_t i = 0; i < sizeof fields / sizeof *fields; i++)
        hone_quote(text, fields[i]);
    hone_print(text, " 1 2)))");
}
