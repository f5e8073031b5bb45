/* The grammar of interfaces and plans. A table is checked against it before any of it is used, so that what a
 * later generator has added is refused by name, and never skipped or taken for something else. */
#ifndef HONE_GRAMMAR_H
#define HONE_GRAMMAR_H

#include "base/sexpr.h"
#include "core/handle.h"

/* Each of these fails with HONE_BAD_TABLE, and a message that names the part at fault. The caller frees the
 * tree either way. */
hone_status hone_read_interface_text(hone_handle *handle, hone_text text, struct hone_node **tree);
hone_status hone_read_plan_text(hone_handle *handle, hone_text text, struct hone_node **tree);
hone_status hone_read_cost_text(hone_handle *handle, hone_text text, struct hone_node **tree);
hone_status hone_check_test_data(hone_handle *handle, const struct hone_node *data);

/* Like hone_bind, with a message for a name that has no slot. */
hone_status hone_bind_names(hone_handle *handle, struct hone_node *tree, const struct hone_node *names,
                            const struct hone_node *locals);

#endif
