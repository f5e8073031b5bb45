#include "core/trace.h"
#include "base/os.h"
#include "core/problem.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void hone_start_trace(hone_handle *handle)
{
    char heading[32];
    int size = snprintf(heading, sizeof heading, HONE_TRACE_HEADING "%d\n", HONE_TRACE_FORMAT);
    handle->trace = hone_open_log(getenv("HONE_TRACE"));
    hone_write_log(handle->trace, heading, (size_t)size);
}

/* Selection may depend on where the buffers lie, and on whether a scalar is 0 or 1. Only what differs from a
 * problem that is made from text is written. */
static void describe_placement(const struct hone_problem *problem, struct hone_string *line)
{
    const struct hone_loaded_table *loaded = problem->mode->loaded;
    const int first = HONE_FACTS + loaded->size_count;
    struct hone_problem dense = {.mode = problem->mode};
    memcpy(dense.slots, problem->slots, (size_t)first * sizeof *dense.slots);
    hone_place(&dense, (struct hone_placement){0});
    const char *separator = " | ";
    for (int slot = first; slot < hone_length(loaded->names); slot++) {
        if (problem->slots[slot].integer == dense.slots[slot].integer)
            continue;
        hone_print(line, "%s%s=%" PRId64, separator, hone_text_at(loaded->names, slot),
                   problem->slots[slot].integer);
        separator = ",";
    }
}

void hone_trace(const hone_handle *handle, const struct hone_problem *problem)
{
    const struct hone_mode *mode = problem->mode;
    if (!handle->trace || hone_evaluate(mode->empty, problem->slots) ||
        hone_evaluate(mode->degenerate, problem->slots))
        return;
    struct hone_string line = {0};
    hone_print(&line, "%s %s ", mode->loaded->table->kernel, mode->loaded->table->precision);
    hone_describe_sizes(problem, &line);
    hone_print(&line, " %s", mode->name);
    describe_placement(problem, &line);
    hone_append(&line, "\n", 1);
    if (hone_finish(&line))
        hone_write_log(handle->trace, line.bytes, line.size);
    free(line.bytes);
}
