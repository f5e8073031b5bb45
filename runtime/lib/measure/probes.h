/* The probes that a winner must pass. Each is a problem, a way to lay its buffers out, and a kind of test
 * data. The tuner and hone_search both take them from here. */
#ifndef HONE_PROBES_H
#define HONE_PROBES_H

#include "core/problem.h"

/* The kind of data that every table has. gen/emit/test_values.lua makes this and the others. */
#define HONE_SMALL_INTEGERS "small integers"

struct hone_probe {
    int64_t sizes[HONE_MAX_SIZES];
    struct hone_placement placement;
    char data[96];    /* a spec has no data of a kind that would change none of its arguments */
    bool is_basic;    /* no larger than the tuned problem and on mild data, so any sound fallback passes it */
    bool tests_sizes; /* if its data will not do, it is still worth running on small integers */
    bool follows;     /* it is unsafe, or futile, if the fallback could not pass the probe before it */
    bool simulated;   /* it is for Oclgrind, and not for the device */
};

enum { HONE_MAX_PROBES = 23 + HONE_MAX_SIZES + 3 * HONE_MAX_ARGUMENTS };

/* Lists the probes for a variant that is tuned at a problem, and returns their number: 0 if the variant does
 * not apply to that problem. They are legal, and meet the variant's needs. With `fixed_sizes`, all have the
 * problem's own sizes. The first is the problem itself, and the last is the one for Oclgrind. */
int hone_list_probes(hone_handle *handle, struct hone_entry *entry, const struct hone_problem *tuned,
                     bool fixed_sizes, struct hone_probe *probes);

/* The problem that a probe poses, in the modes of the tuned one. */
struct hone_problem hone_problem_of(const struct hone_probe *probe, const struct hone_problem *tuned);

#endif
