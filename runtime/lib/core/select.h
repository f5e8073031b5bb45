/* Selection: the order in which a problem tries a mode's rows. */
#ifndef HONE_SELECT_H
#define HONE_SELECT_H

#include "core/cost.h"

/* Moves on to the next row; false after the fallback. To start from the first row, pass a zeroed rank. */
bool hone_next_row(const struct hone_problem *problem, struct hone_rank *rank);

struct hone_entry *hone_fallback_of(const struct hone_mode *mode);

/* A hash of a problem's sizes, by which a row at exactly those is known. */
uint64_t hone_hash_sizes(const struct hone_loaded_table *loaded, const hone_value *slots);

/* A hash of all that selection depends on: the mode's rows, and the problem with the layout of its buffers.
 */
uint64_t hone_selection_key(const struct hone_problem *problem);

/* Each table remembers the rows that some thousands of keys led to, so that a warm call ranks nothing. */
struct hone_entry *hone_recall_row(const struct hone_mode *mode, uint64_t key);
void hone_remember_row(struct hone_entry *entry, uint64_t key);

#endif
