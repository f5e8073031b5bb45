/* native.probes: the library's list of probes. The tuner loads no driver, so it asks through a handle that
 * has a device's facts and no device. */
#include "core/bundle.h"
#include "core/variant.h"
#include "measure/probes.h"
#include "runtime/tune/base/modules.h"

#include <string.h>

struct request {
    hone_handle handle;
    struct hone_bundle *spec, *variant;
    struct hone_entry entry;
    struct hone_probe probes[HONE_MAX_PROBES];
};

static struct hone_bundle *read_table(const char *text)
{
    struct hone_node *tree = NULL;
    hone_parse(text, strlen(text), &tree);
    return hone_read_bundle(tree);
}

/* Calls no Lua, so that no error can leak what it allocates. A negative count is a failure. */
static int list_probes(struct request *request, const char *spec, const char *variant, const char *text,
                       bool fixed_sizes)
{
    hone_handle *handle = &request->handle;
    struct hone_problem problem;
    int count = -1;
    request->spec = read_table(spec);
    request->variant = read_table(variant);
    if (request->spec && request->variant && request->variant->table.row_count == 1 &&
        hone_make_problem(handle, &request->spec->table, text, (struct hone_placement){0}, &problem) ==
            HONE_OK) {
        request->entry = (struct hone_entry){.row = request->variant->rows, .mode = problem.mode};
        count = hone_list_probes(handle, &request->entry, &problem, fixed_sizes, request->probes);
        hone_release_variant(handle, &request->entry);
    }
    hone_free_loaded_tables(handle);
    hone_free_bundles(request->spec);
    hone_free_bundles(request->variant);
    return count;
}

static void push_probe(lua_State *L, const struct hone_probe *probe)
{
    const struct {
        const char *name;
        int64_t value;
    } numbers[] = {{"offset", probe->placement.offset},
                   {"padding", probe->placement.padding},
                   {"increment", probe->placement.increment}},
      flags[] = {{"is_basic", probe->is_basic},
                 {"tests_sizes", probe->tests_sizes},
                 {"follows", probe->follows},
                 {"simulated", probe->simulated}};
    lua_newtable(L);
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) {
        lua_pushinteger(L, numbers[i].value);
        lua_setfield(L, -2, numbers[i].name);
    }
    for (size_t i = 0; i < sizeof flags / sizeof *flags; i++) {
        lua_pushboolean(L, flags[i].value != 0);
        lua_setfield(L, -2, flags[i].name);
    }
    lua_pushstring(L, probe->data);
    lua_setfield(L, -2, "data");
    lua_newtable(L);
    for (int i = 0; i < HONE_MAX_SIZES; i++) {
        lua_pushinteger(L, probe->sizes[i]);
        lua_rawseti(L, -2, i + 1);
    }
    lua_setfield(L, -2, "sizes");
}

/* (spec's table, variant's table, problem, facts, extensions, fixed_sizes): a list of probes. The tables are
 * in the text that a worker gets. */
static int list(lua_State *L)
{
    const char *spec = luaL_checkstring(L, 1), *variant = luaL_checkstring(L, 2),
               *problem = luaL_checkstring(L, 3);
    bool fixed_sizes = lua_toboolean(L, 6);
    struct request *request = lua_newuserdatauv(L, sizeof *request, 0);
    *request = (struct request){
        .handle = {.bundle_folder = "",
                   .device = {.identity = {"", "", "", ""}, .extensions = (char *)luaL_checkstring(L, 5)}}};
    for (int fact = 0; fact < HONE_FACTS; fact++) {
        lua_getfield(L, 4, hone_fact_name(fact));
        request->handle.device.facts[fact].integer = lua_tointeger(L, -1);
        lua_pop(L, 1);
    }
    int count = list_probes(request, spec, variant, problem, fixed_sizes);
    if (count < 0)
        return luaL_error(L, "cannot list the probes: %s", request->handle.failure.message);
    lua_createtable(L, count, 0);
    for (int i = 0; i < count; i++) {
        push_probe(L, &request->probes[i]);
        lua_rawseti(L, -2, i + 1);
    }
    return 1;
}

int luaopen_native_probes(lua_State *L)
{
    lua_pushcfunction(L, list);
    return 1;
}
