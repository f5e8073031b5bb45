/* What the tests of routines share: the precision and fixture of their calls, and seeded whole numbers. */
#ifndef ROUTINES_CALLS_H
#define ROUTINES_CALLS_H

#include "../product.h"

#include <hone.h>

extern bool small; /* only what a simulator can finish */
extern enum precision current;
extern struct fixture fixture;
extern uint64_t seed;

/* The first and the last arguments of a routine. */
#define HANDLE fixture.handle, hone_precision_named(precisions[current].name)
#define QUEUE fixture.queue, 0, NULL, NULL

bool is_complex(void);

/* From -largest to largest. A number has two such parts if the precision is complex. */
double random_whole(size_t largest);
double complex random_number(size_t largest);

#endif
