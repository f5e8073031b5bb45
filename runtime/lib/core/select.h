/* Selection: the order in which a problem tries a mode's rows. */
#ifndef HONE_SELECT_H
#define HONE_SELECT_H

#include "core/loaded_table.h"

/* A row's place in the order. To start from the first row, pass a zeroed one to hone_next_row. */
struct hone_rank {
    struct hone_entry *entry;
    enum { HONE_NEAR, HONE_FAR, HONE_LAST } group;
    double distance; /* the product, over the sizes, of the larger over the smaller */
    int position;
};

/* Moves on to the next row; false after the fallback. */
bool hone_next_row(const struct hone_problem *problem, struct hone_rank *rank);

struct hone_entry *hone_fallback_of(const struct hone_mode *mode);

#endif
