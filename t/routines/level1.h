/* Each of these calls routines of level 1, and compares their results with a reference on the host. The round
 * chooses among increments, offsets and special scalars. */
#ifndef ROUTINES_LEVEL1_H
#define ROUTINES_LEVEL1_H

#include "vector.h"

#define CALL(routine, ...) hone_##routine(HANDLE, __VA_ARGS__, QUEUE)
#define RUN(name, ...) EXPECT_OK(fixture.handle, CALL(name, __VA_ARGS__))

void check_pairs(size_t n, size_t round);

/* Where a scalar is 0, what it multiplies is NaN. */
void check_had_and_copy(size_t n, size_t round);

/* The batches lie in a shuffled order, and may share their x. */
void check_axpy_batched(size_t n, size_t round);

void check_indices(struct vector *x);

/* Each extreme is planted several times, in data from which it stands out. */
void check_reductions(size_t n, size_t round);

/* The rotation must be one, take (a, b) to (r, 0), and not depend on their scale. */
void check_rotg(double complex a, double complex b, double scale);

/* rotm with rotmg's matrix must zero y and give the new x, and the weighted norm must stay as it was. */
void check_rotmg(double d1, double d2, double x, double y);

#endif
