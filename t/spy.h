/* The benchmark's null driver, extended to count what the library creates and launches. A program's binary is
 * just its source. If that contains "unbuildable" the build fails, with "unlaunchable" the launch fails, and
 * with "greedy" the kernel needs too much local memory. Only one thread at a time may use the driver. */
#ifndef SPY_H
#define SPY_H

#include "bench/null-driver.h"
#include "devices.h"
#include "harness.h"

#include <hone/table.h>

extern struct spy {
    /* What the test sets. */
    const char *extensions, *driver, *board; /* in place of the null driver's; `board` is AMD's name */
    bool busy;                               /* no event has completed */
    bool out_of_order;                       /* of every queue */
    bool full;                               /* no buffer can be created */
    void *host_memory;                       /* that every buffer was made from */
    cl_uint vector_bytes;
    cl_ulong local_bytes;
    const struct posed_device *posed; /* which answers for the device, and whose limits launches must keep */
    void (*while_building)(void);     /* called once, in the next build */
    /* What the driver has counted. */
    int compiled, loaded, buffers, launches, events;
    size_t buffer_bytes; /* created, in all */
    int alive;           /* programs, kernels, buffers and events that are not yet released */
    char launched[1024]; /* the start of the last kernel's source */
    char options[128];   /* of the last build */
    size_t group[3];     /* the last launch's */
    void (*on_launch)(void);
} spy;

extern const struct null_device SOME_GPU;

/* The fixture's context also serves as any buffer. Closing the fixture checks that nothing is left alive. */
struct fixture open_spy(const struct null_device *posed, const char *const *options);
struct fixture open_posed(const struct posed_device *posed, const char *const *options);
void close_spy(struct fixture *fixture);
cl_command_queue second_queue(void);

/* A row of the spec in fixtures/twice.lua, whose source is just its label. */
struct sketch {
    const char *label;
    hone_identity device; /* with NULL for an empty field */
    const char *sizes;
    const char *plan; /* NULL for the spec's */
};

/* That spec's table with these rows, and then one labelled "fallback". It lasts until the next is made. */
const hone_table *sketch_table(const struct sketch *sketches, size_t count);

hone_status call_twice(const struct fixture *fixture, const hone_table *table, int64_t n);

#define EXPECT_RUNS(fixture, table, n, label)                                                                \
    do {                                                                                                     \
        EXPECT_OK((fixture)->handle, call_twice(fixture, table, n));                                         \
        EXPECT_THAT(strcmp(spy.launched, label) == 0, "ran '%s', not '%s'", spy.launched, label);            \
    } while (0)

#endif
