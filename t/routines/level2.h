/* Routines of level 2 against references on the host. Each function that takes a round makes one random call,
 * and checks it. */
#ifndef ROUTINES_LEVEL2_H
#define ROUTINES_LEVEL2_H

#include "array.h"

enum storage { FULL, BANDED, PACKED };

/* A matrix as CBLAS stores it. */
struct band {
    enum storage storage;
    hone_layout layout;
    hone_triangle triangle;
    size_t m, n, kl, ku, ld;
    bool is_unit, is_symmetric;
    struct array array;
};

/* The diagonal is exact to divide by. A Hermitian one keeps NaN in its imaginary parts. */
void fill_band(struct band *A, enum word word);

hone_status call_product(struct band *A, hone_transpose trans, union scalar alpha, struct array *x,
                         union scalar beta, struct array *y);

void general_product(int round);
void symmetric_product(int round);
void triangular_product(int round);
void solve(int round);

/* The rounds of band storage, which updates do not have, go to the full one. */
void update(int round);

/* The last round's sums are long enough for work-groups to share. Sometimes all products have the same x. */
void batch_of_products(int round);

#endif
