/* Building ahead of the first call: for one problem, for all that a table can be asked, or for a trace. */
#include "base/os.h"
#include "core/problem.h"
#include "core/run_plan.h"
#include "core/trace.h"
#include "core/variant.h"

#include <stdlib.h>
#include <string.h>

/* Sets the slots that `text` names, as in "beta=0,A_offset=3". */
static hone_status apply_placement(hone_handle *handle, const char *text, struct hone_problem *problem)
{
    const struct hone_loaded_table *loaded = problem->mode->loaded;
    for (struct hone_setting setting; hone_next_setting(&text, &setting);) {
        int64_t slot = hone_length(loaded->names);
        const char *name;
        do
            name = hone_text_at(loaded->names, --slot);
        while (slot >= HONE_FACTS + loaded->size_count &&
               !hone_setting_is_named(setting, name, strlen(name)));
        char *end;
        int64_t value = strtoll(setting.value, &end, 10);
        if (slot < HONE_FACTS + loaded->size_count || end == setting.value ||
            end != setting.value + setting.value_length)
            return hone_fail_argument(handle, HONE_INVALID_ARGUMENT, "problem",
                                      "has '%.*s', which places no argument of %s",
                                      (int)(text - setting.name), setting.name, loaded->table->kernel);
        problem->slots[slot].integer = value;
    }
    return HONE_OK;
}

static hone_status prepare_problem(hone_handle *handle, const hone_table *table, const char *text,
                                   const char *placement)
{
    struct hone_run run = {.handle = handle};
    struct hone_problem problem;
    hone_status status = hone_make_problem(handle, table, text, (struct hone_placement){0}, &problem);
    if (status == HONE_OK)
        status = apply_placement(handle, placement, &problem);
    return status == HONE_OK ? hone_run_selected(&run, &problem) : status;
}

hone_status hone_prepare(hone_handle *handle, const hone_table *table, const char *problem)
{
    if (!handle)
        return HONE_INVALID_ARGUMENT;
    hone_enter(handle);
    return hone_leave(handle, prepare_problem(handle, table, problem, ""));
}

static hone_status prepare_mode(hone_handle *handle, struct hone_mode *mode, uint64_t serial);

static hone_status prepare_callees(hone_handle *handle, struct hone_loaded_table *callers,
                                   const struct hone_node *steps, uint64_t serial)
{
    hone_status status = HONE_OK;
    HONE_EACH (step, steps) {
        if (status == HONE_OK && step->head == HONE_CALL && !step->memo)
            status = hone_resolve_call(handle, callers, step);
        if (status == HONE_OK)
            status = step->head == HONE_CALL ? prepare_mode(handle, step->memo, serial)
                                             : prepare_callees(handle, callers, step, serial);
    }
    return status;
}

static hone_status prepare_entry(hone_handle *handle, struct hone_entry *entry, uint64_t serial)
{
    hone_status status = hone_ready_variant(handle, entry, NULL);
    return status == HONE_OK ? prepare_callees(handle, entry->mode->loaded, entry->steps, serial) : status;
}

/* As in a call, a variant that cannot be built is passed over. The mode fails only if all of them do. */
static hone_status prepare_mode(hone_handle *handle, struct hone_mode *mode, uint64_t serial)
{
    if (mode->prepared_by == serial)
        return HONE_OK;
    mode->prepared_by = serial;
    hone_status status = HONE_OK;
    bool has_variant = false;
    for (struct hone_entry *entry = mode->entries; entry && status != HONE_OUT_OF_MEMORY;
         entry = entry->next) {
        if (entry->row->role != HONE_CANDIDATE)
            status = prepare_entry(handle, entry, serial);
        has_variant |= entry->row->role != HONE_CANDIDATE && status == HONE_OK;
    }
    return has_variant && status != HONE_OUT_OF_MEMORY ? HONE_OK : status;
}

static hone_status prepare_modes(hone_handle *handle, const hone_table *table, const char *text)
{
    struct hone_problem problem;
    hone_status status = hone_make_problem(handle, table, text, (struct hone_placement){0}, &problem);
    if (status != HONE_OK)
        return status;
    const struct hone_loaded_table *loaded = problem.mode->loaded;
    const uint64_t serial = ++handle->runs;
    for (struct hone_mode *mode = loaded->modes;
         status == HONE_OK && mode < loaded->modes + loaded->mode_count; mode++)
        if (hone_mode_matches(mode->name, text, mode->name, true))
            status = prepare_mode(handle, mode, serial);
    if (status != HONE_OK)
        hone_prefix_error(handle, table);
    return status;
}

hone_status hone_prepare_all(hone_handle *handle, const hone_table *table, const char *modes)
{
    if (!handle)
        return HONE_INVALID_ARGUMENT;
    hone_enter(handle);
    return hone_leave(handle, prepare_modes(handle, table, modes ? modes : ""));
}

/* Ends `text` at the first of these characters, and returns what follows that. */
static char *split_at(char *text, const char *characters)
{
    char *end = text + strcspn(text, characters);
    bool is_last = *end == '\0';
    *end = '\0';
    return is_last ? end : end + 1;
}

/* A line is "SPEC PRECISION PROBLEM | PLACEMENT", or a comment. */
static hone_status prepare_line(hone_handle *handle, char *line, hone_find_table_fn *find_table)
{
    static const char heading[] = HONE_TRACE_HEADING;
    split_at(line, "\r");
    if (strncmp(line, heading, strlen(heading)) == 0 &&
        strtol(line + strlen(heading), NULL, 10) > HONE_TRACE_FORMAT)
        return hone_fail(handle, HONE_INVALID_ARGUMENT, "a newer Hone wrote this trace");
    line += strspn(line, " \t");
    if (*line == '#' || *line == '\0')
        return HONE_OK;
    char *placement = split_at(line, "|"), *precision = split_at(line, " "),
         *problem = split_at(precision, " ");
    /* A spec with neither sizes nor modes leaves only the space between them. */
    if (!strchr(problem, '=') && *problem != ' ')
        return hone_fail(handle, HONE_INVALID_ARGUMENT, "expected a kernel, a precision and a problem");
    const hone_table *table = find_table(line, precision);
    return table ? prepare_problem(handle, table, problem, placement) : HONE_OK;
}

static void locate_failure(hone_handle *handle, const char *path, size_t line)
{
    const struct hone_failure bare = handle->failure;
    hone_fail(handle, bare.error.status, "%s:%zu: %s", path, line, bare.message);
    handle->failure.error.opencl = bare.error.opencl;
}

/* A last line without its end was cut short. */
static hone_status prepare_lines(hone_handle *handle, const char *path, char *text,
                                 hone_find_table_fn *find_table)
{
    size_t number = 1;
    for (char *end; text && (end = strchr(text, '\n')); text = end + 1, number++) {
        *end = '\0';
        hone_status status = prepare_line(handle, text, find_table);
        if (status != HONE_OK) {
            locate_failure(handle, path, number);
            return status;
        }
        /* A long trace must not keep other threads waiting. */
        hone_unlock(handle->mutex);
        hone_lock(handle->mutex);
    }
    return HONE_OK;
}

hone_status hone_prepare_trace(hone_handle *handle, const char *path, hone_find_table_fn *find_table)
{
    if (!handle)
        return HONE_INVALID_ARGUMENT;
    struct hone_string trace = {0};
    bool is_read = path && hone_read_file(path, &trace);
    hone_enter(handle);
    hone_status status = !find_table
                             ? hone_fail_argument(handle, HONE_INVALID_ARGUMENT, "find_table", "is NULL")
                         : !is_read ? hone_fail_argument(handle, HONE_INVALID_ARGUMENT, "path",
                                                         "names no file of at most 1 GiB that can be read")
                                    : prepare_lines(handle, path, trace.bytes, find_table);
    free(trace.bytes);
    return hone_leave(handle, status);
}
