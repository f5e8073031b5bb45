#include "core/trace.h"
#include "base/os.h"
#include "core/problem.h"

#include <stdlib.h>

void hone_start_trace(hone_handle *handle)
{
    static const char heading[] = "# hone trace 1\n";
    handle->trace = hone_open_log(getenv("HONE_TRACE"));
    hone_write_log(handle->trace, heading, sizeof heading - 1);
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
    hone_print(&line, " %s\n", mode->name);
    if (hone_finish(&line))
        hone_write_log(handle->trace, line.bytes, line.size);
    free(line.bytes);
}
