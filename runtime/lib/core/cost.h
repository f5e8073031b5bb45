/* Costs: how a variant's time is expected to vary with the problem. A measured row turns that into a time. */
#ifndef HONE_COST_H
#define HONE_COST_H

#include "core/interface.h"

/* Where a row stands in the order by distance. */
struct hone_standing {
    enum { HONE_NEAR, HONE_FAR, HONE_LAST } group;
    enum hone_tier tier;
    double distance; /* the product, over the coordinates, of the larger over the smaller */
    int position;
};

/* A row's place in selection's order. */
struct hone_rank {
    struct hone_entry *entry;
    struct hone_standing own;
    struct hone_standing
        leading;         /* its own too, or that of the nearest row of the series that it competes in */
    double predicted_ms; /* 0 if there is no prediction */
    double score;        /* the same with a margin for error, which orders the rows of a series */
};

/* One variant's, in one mode and series. Its rows share it. */
struct hone_cost {
    hone_text text;
    const char *parameters;
    int result;                 /* its place among the mode's operations */
    uint64_t form, series_name; /* hashes of the names */
    /* The rows of a series were timed on one device and with one spec, so their times can be compared. This
     * is the first cost of the series, or NULL for a default, which was never timed. */
    struct hone_cost *series;
    struct hone_cost *next;

    /* What selection has worked out for the latest problem. */
    double value;
    struct hone_rank rank;                /* of the variant's nearest row */
    struct hone_cost *nearest;            /* in the first of a series: the one with the series' nearest row */
    int variants;                         /* and how many the series has */
    double weighted_scales, total_weight; /* of the variant's rows */
};

/* Gives an entry its cost and its scale. */
hone_status hone_attach_cost(hone_handle *handle, struct hone_entry *entry, struct hone_row_cost given);
void hone_free_costs(struct hone_mode *mode);

/* Sets the value of each cost of the problem's mode. A negative one has overflowed, and counts as vast. */
void hone_evaluate_costs(const struct hone_problem *problem);

#endif
