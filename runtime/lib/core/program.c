#include "core/program.h"
#include "base/os.h"
#include "core/cache.h"

#include <stdlib.h>
#include <string.h>

struct recipe {
    hone_text source;
    const char *options;
    const struct hone_node *edits; /* (replace "old" "new")... */
};

static bool source_mentions(hone_text source, const char *name)
{
    while (*source && !strstr(*source, name))
        source++;
    return *source;
}

/* The plan's options, and what the source asks to know of the driver. Telling it more would void the programs
 * that are cached already. */
static char *options_for(const struct hone_device *device, hone_text source, const struct hone_node *plan)
{
    const struct {
        const char *name, *value;
        bool holds;
    } macros[] = {{"HONE_MESA", "", device->under_mesa},
                  {"HONE_SLOW_FMA", "", device->facts[HONE_SLOW_FMA].integer != 0},
                  {"HONE_VOLATILE", "=volatile", device->loses_struct_stores}};
    struct hone_string options = {0};
    hone_print(&options, "%s", hone_text_at(hone_field(plan, "options"), 0));
    for (size_t i = 0; i < sizeof macros / sizeof *macros; i++)
        if (macros[i].holds && source_mentions(source, macros[i].name))
            hone_print(&options, " -D%s%s", macros[i].name, macros[i].value);
    return hone_finish(&options);
}

static void make_key(const struct hone_device *device, struct recipe recipe, struct hone_string *key)
{
    hone_quote(key, device->reported_name);
    hone_quote(key, device->version);
    hone_quote(key, device->driver);
    hone_quote(key, recipe.options);
    HONE_EACH (edit, recipe.edits) {
        hone_quote(key, hone_text_at(edit, 0));
        hone_quote(key, hone_text_at(edit, 1));
    }
    hone_append(key, "\n", 1);
    hone_append_text(key, recipe.source);
}

const char *hone_source_of(const struct hone_program *program)
{
    return strchr(program->key.bytes, '\n') + 1;
}

/* Records why the program cannot be built, unless the failure may be temporary. */
static void refuse(struct hone_program *program, cl_int code, const char *reason, const char *detail)
{
    struct hone_string log = {0};
    if (code == CL_OUT_OF_HOST_MEMORY || code == CL_OUT_OF_RESOURCES)
        return;
    hone_print(&log, "%s%s", reason, detail);
    program->log = hone_finish(&log);
    program->code = code;
}

/* Builds `created`, whose creation returned `code`. Stores the result in `program`, or on failure the
 * compiler's log. */
static cl_int build(const hone_handle *handle, struct hone_program *program, cl_program created, cl_int code,
                    const char *options)
{
    size_t size = 0;
    if (code == CL_SUCCESS)
        code = clBuildProgram(created, 1, &handle->device.id, options, NULL, NULL);
    if (code == CL_SUCCESS) {
        program->built = created;
        return code;
    }
    if (created)
        clGetProgramBuildInfo(created, handle->device.id, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
    char *log = calloc(size + 1, 1);
    if (log && size > 0)
        clGetProgramBuildInfo(created, handle->device.id, CL_PROGRAM_BUILD_LOG, size, log, NULL);
    refuse(program, code, "the driver refuses it\n", log ? log : "");
    free(log);
    if (created)
        clReleaseProgram(created);
    return code;
}

static cl_int build_source(const hone_handle *handle, struct hone_program *program, struct recipe recipe)
{
    cl_uint pieces = 0;
    cl_int code;
    while (recipe.source[pieces])
        pieces++;
    /* Turn warnings off, or PoCL's compiler prints their number on the application's standard error. */
    struct hone_string options = {0};
    hone_print(&options, "-w %s%s", handle->describes_kernels ? "-cl-kernel-arg-info " : "", recipe.options);
    if (!hone_finish(&options))
        return CL_OUT_OF_HOST_MEMORY;
    cl_program created =
        clCreateProgramWithSource(handle->context, pieces, (const char **)recipe.source, NULL, &code);
    code = build(handle, program, created, code, options.bytes);
    free(options.bytes);
    return code;
}

static cl_int build_binary(const hone_handle *handle, struct hone_program *program,
                           const struct hone_string *binary, const char *options)
{
    const unsigned char *bytes = (const unsigned char *)binary->bytes;
    cl_int code;
    cl_program created =
        clCreateProgramWithBinary(handle->context, 1, &handle->device.id, &binary->size, &bytes, NULL, &code);
    return build(handle, program, created, code, options);
}

/* A program has a binary for each device of its context, or on PoCL for just the one it was built for. */
static bool fetch_binary(const hone_handle *handle, cl_program built, struct hone_string *binary)
{
    enum { MAX_DEVICES = 64 };
    cl_device_id devices[MAX_DEVICES] = {0};
    size_t sizes[MAX_DEVICES], bytes = 0;
    char *binaries[MAX_DEVICES] = {0};
    if (clGetProgramInfo(built, CL_PROGRAM_DEVICES, sizeof devices, devices, NULL) != CL_SUCCESS ||
        clGetProgramInfo(built, CL_PROGRAM_BINARY_SIZES, sizeof sizes, sizes, &bytes) != CL_SUCCESS)
        return false;
    size_t count = bytes / sizeof *sizes, own = 0;
    while (count > 1 && own < count && devices[own] != handle->device.id)
        own++;
    if (own == count || sizes[own] == 0)
        return false;
    binaries[own] = hone_extend(binary, sizes[own]);
    return binaries[own] &&
           clGetProgramInfo(built, CL_PROGRAM_BINARIES, count * sizeof(char *), binaries, NULL) == CL_SUCCESS;
}

/* False if `old` is nowhere in the text. */
static bool replace_all(struct hone_string *text, const char *old, const char *replacement)
{
    struct hone_string edited = {0};
    const char *rest = text->bytes;
    for (const char *found; *old && (found = strstr(rest, old)); rest = found + strlen(old)) {
        hone_append(&edited, rest, (size_t)(found - rest));
        hone_append(&edited, replacement, strlen(replacement));
    }
    bool replaced = rest != text->bytes;
    hone_append(&edited, rest, (size_t)(text->bytes + text->size - rest));
    free(text->bytes);
    *text = edited;
    return replaced;
}

/* Some instructions are available only by editing the built program, when that is text such as PTX. An edit
 * that finds no match is an error, because the unedited program might run and give wrong results. */
static cl_int rebuild_with_edits(const hone_handle *handle, struct hone_program *program,
                                 struct recipe recipe)
{
    struct hone_string binary = {0};
    const char *missing = NULL;
    bool fetched = fetch_binary(handle, program->built, &binary);
    clReleaseProgram(program->built);
    program->built = NULL;
    HONE_EACH (edit, recipe.edits)
        if (!binary.failed &&
            !(fetched && replace_all(&binary, hone_text_at(edit, 0), hone_text_at(edit, 1))))
            missing = hone_text_at(edit, 0);
    cl_int code = binary.failed ? CL_OUT_OF_HOST_MEMORY : CL_INVALID_BINARY;
    if (missing)
        refuse(program, code, "the built program lacks the text to edit: ", missing);
    else if (!binary.failed)
        code = build_binary(handle, program, &binary, recipe.options);
    free(binary.bytes);
    return code;
}

static bool build_from_cache(const hone_handle *handle, struct hone_program *program, struct recipe recipe)
{
    struct hone_string binary = {0};
    if (hone_load_binary(handle, &program->key, &binary))
        build_binary(handle, program, &binary, recipe.options);
    free(binary.bytes);
    free(program->log);
    program->log = NULL;
    program->cached = program->built;
    return program->built;
}

static cl_int compile(const hone_handle *handle, struct hone_program *program, struct recipe recipe)
{
    cl_int code = build_source(handle, program, recipe);
    return code == CL_SUCCESS && recipe.edits ? rebuild_with_edits(handle, program, recipe) : code;
}

static void save_program(const hone_handle *handle, struct hone_program *program)
{
    struct hone_string binary = {0};
    if (!program->cached && *handle->cache_folder && fetch_binary(handle, program->built, &binary))
        hone_save_binary(handle, &program->key, &binary);
    program->cached = true;
    free(binary.bytes);
}

void hone_cache_program(const hone_handle *handle, struct hone_program *program)
{
    hone_lock(program->mutex);
    save_program(handle, program);
    hone_unlock(program->mutex);
}

/* A call fails if its fallback does, so that is always tried, whatever an earlier process found. */
static cl_int compile_unless_refused(hone_handle *handle, struct hone_program *program, struct recipe recipe,
                                     hone_role role, char **refusal)
{
    cl_int code = CL_SUCCESS;
    if (role == HONE_ROW && (*refusal = hone_load_refusal(handle, &program->key, &code)))
        return code;
    code = compile(handle, program, recipe);
    if (role == HONE_ROW && program->log)
        hone_save_refusal(handle, &program->key, code, program->log);
    return code;
}

/* The first thread to want a program builds it, and any others wait for that one. The result is an error only
 * if it may be temporary, or comes with a `refusal` from the cache. Without the handle's lock, only what
 * never changes in the handle is read. */
static cl_int build_once(hone_handle *handle, struct hone_program *program, struct recipe recipe,
                         hone_role role, char **refusal)
{
    bool was_locked = handle->callers > 0;
    if (was_locked)
        hone_unlock(handle->mutex);
    hone_lock(program->mutex);
    cl_int code = CL_SUCCESS;
    if (!program->built && !program->log && !build_from_cache(handle, program, recipe))
        code = compile_unless_refused(handle, program, recipe, role, refusal);
    /* A search's many losers would push useful programs out of the cache. */
    if (program->built && role != HONE_CANDIDATE)
        save_program(handle, program);
    if (program->log)
        code = CL_SUCCESS;
    hone_unlock(program->mutex);
    if (was_locked)
        hone_lock(handle->mutex);
    return code;
}

/* Takes over the key. NULL if there is no memory. */
static struct hone_program *find_or_add(hone_handle *handle, struct hone_string key)
{
    struct hone_program *program = handle->programs;
    while (program && strcmp(program->key.bytes, key.bytes) != 0)
        program = program->next;
    if (program) {
        free(key.bytes);
        return program;
    }
    struct hone_mutex *mutex = hone_new_mutex();
    if (mutex && (program = malloc(sizeof *program))) {
        *program = (struct hone_program){.key = key, .mutex = mutex, .next = handle->programs};
        return handle->programs = program;
    }
    hone_free_mutex(mutex);
    free(key.bytes);
    return NULL;
}

/* A program that stands for a refusal from the cache, whose log it takes over. The real one is left unbuilt,
 * in case a fallback has the same source. */
static hone_status stand_in(hone_handle *handle, char *log, cl_int code, struct hone_program **program)
{
    struct hone_string key = {0};
    hone_print(&key, "%d\n%s", (int)code, log);
    *program = hone_finish(&key) ? find_or_add(handle, key) : NULL;
    if (*program && (*program)->users++ == 0) {
        (*program)->log = log;
        (*program)->code = code;
        return HONE_OK;
    }
    free(log);
    return *program ? HONE_OK : hone_out_of_memory(handle);
}

hone_status hone_get_program(hone_handle *handle, hone_text source, const struct hone_node *plan,
                             hone_role role, struct hone_program **program)
{
    char *options = options_for(&handle->device, source, plan);
    if (!options)
        return hone_out_of_memory(handle);
    struct recipe recipe = {source, options, hone_field(plan, "edits")};
    struct hone_string key = {0};
    make_key(&handle->device, recipe, &key);
    struct hone_program *found = hone_finish(&key) ? find_or_add(handle, key) : NULL;
    if (found && !found->options)
        found->options = options;
    else
        free(options);
    if (!found)
        return hone_out_of_memory(handle);
    recipe.options = found->options;
    found->users++;
    char *refusal = NULL;
    cl_int code = build_once(handle, found, recipe, role, &refusal);
    if (code == CL_SUCCESS && !refusal)
        *program = found;
    else
        hone_drop_program(handle, found);
    return refusal ? stand_in(handle, refusal, code, program) : hone_opencl(handle, code, "build a program");
}

void hone_drop_program(hone_handle *handle, struct hone_program *program)
{
    if (!program || --program->users > 0)
        return;
    struct hone_program **link = &handle->programs;
    while (*link != program)
        link = &(*link)->next;
    *link = program->next;
    if (program->built)
        clReleaseProgram(program->built);
    hone_free_mutex(program->mutex);
    free(program->key.bytes);
    free(program->options);
    free(program->log);
    free(program);
}
