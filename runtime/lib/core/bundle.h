/* A table in the form of a tree: how rows are kept in the user's files, and how tables reach a worker. */
#ifndef HONE_BUNDLE_H
#define HONE_BUNDLE_H

#include "base/os.h"
#include "base/sexpr.h"

/* What a table may hold beside a row, to predict its time at other problems. */
struct hone_row_cost {
    hone_text text; /* NULL for none */
    double scale;   /* milliseconds for each unit of cost, or 0 if unknown */
};

struct hone_bundle {
    hone_table table; /* its strings lie in the tree */
    struct hone_node *tree;
    hone_row *rows;
    struct hone_row_cost *costs; /* one for each row */
    const char **pieces;
    struct hone_bundle *next;
};

/* Whether a tree is a table of which every part is known. If not, says why in `reason`, unless that is NULL.
 */
bool hone_check_bundle(const struct hone_node *tree, struct hone_string *reason);

/* Takes over the tree. NULL if hone_check_bundle refuses it. */
struct hone_bundle *hone_read_bundle(struct hone_node *tree);
struct hone_bundle *hone_load_bundle(const char *path);
void hone_free_bundles(struct hone_bundle *first);

/* Whether a bundle was made for a table. Each has a list of stamps, and they must have one in common. */
bool hone_bundle_serves(const struct hone_bundle *bundle, const hone_table *table);

/* The files in a folder that may hold rows for a table, newest first. */
struct hone_listing hone_list_bundles(const char *folder, const hone_table *table);

/* Appends a bundle for `table` that holds just `row`. */
void hone_write_bundle(struct hone_string *text, const hone_table *table, const hone_row *row);

#endif
