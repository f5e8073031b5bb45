/* native.library: what the tuner must do exactly as the library does. */
#include "base/checksummed_file.h"
#include "core/bundle.h"
#include "device/device.h"
#include "measure/test_buffer.h"
#include "measure/timing.h"
#include "runtime/tune/base/modules.h"

#include <stdlib.h>
#include <string.h>

/* Whatever the library has allocated, held so that a Lua error cannot leak it. */
struct holder {
    struct hone_string string;
    struct hone_node *tree;
};

static int release(lua_State *L)
{
    struct holder *holder = lua_touserdata(L, 1);
    free(holder->string.bytes);
    hone_free_tree(holder->tree);
    return 0;
}

static struct holder *push_holder(lua_State *L)
{
    struct holder *holder = lua_newuserdatauv(L, sizeof *holder, 0);
    *holder = (struct holder){0};
    luaL_setmetatable(L, "native.library");
    lua_toclose(L, -1);
    return holder;
}

static void push_tree(lua_State *L, const struct hone_node *node)
{
    luaL_checkstack(L, 3, "a message is nested too deeply");
    if (node->kind == HONE_INTEGER) {
        lua_pushinteger(L, node->integer);
    } else if (node->kind == HONE_STRING) {
        lua_pushlstring(L, node->text, (size_t)node->integer);
    } else if (node->kind == HONE_WORD) {
        lua_pushstring(L, node->text);
    } else {
        lua_Integer count = 0;
        lua_newtable(L);
        HONE_EACH (item, node) {
            push_tree(L, item);
            if (item->kind == HONE_LIST) {
                lua_pushvalue(L, -1);
                lua_setfield(L, -3, item->text);
            }
            lua_rawseti(L, -2, ++count);
        }
    }
}

/* parse(text): a list of the tree's items, in which each list is also found under its head; or nothing */
static int parse(lua_State *L)
{
    size_t size;
    const char *text = luaL_checklstring(L, 1, &size);
    struct holder *holder = push_holder(L);
    if (hone_parse(text, size, &holder->tree) != HONE_OK)
        return 0;
    push_tree(L, holder->tree);
    return 1;
}

/* home(): the folder of the store and bundles, or "" */
static int home(lua_State *L)
{
    struct holder *holder = push_holder(L);
    hone_append_home(&holder->string, false);
    lua_pushlstring(L, holder->string.bytes, holder->string.size);
    return 1;
}

/* write_checksummed(path, text): true, or nil and a message */
static int write_checksummed(lua_State *L)
{
    size_t size;
    const char *path = luaL_checkstring(L, 1), *text = luaL_checklstring(L, 2, &size);
    return luaL_fileresult(L, hone_write_checksummed(path, text, size), path);
}

/* read_bundle(path): its tree, as from parse; nothing if it is missing or damaged; or nil and what is unknown
 */
static int read_bundle(lua_State *L)
{
    const char *path = luaL_checkstring(L, 1);
    struct holder *holder = push_holder(L);
    if (!hone_read_checksummed(path, &holder->string) ||
        hone_parse(holder->string.bytes, holder->string.size, &holder->tree) != HONE_OK)
        return 0;
    holder->string.size = 0;
    if (hone_check_bundle(holder->tree, &holder->string)) {
        push_tree(L, holder->tree);
        return 1;
    }
    lua_pushnil(L);
    lua_pushlstring(L, holder->string.bytes, holder->string.size);
    return 2;
}

/* pick(argument, index): the place in its palette of an element of test data */
static int pick(lua_State *L)
{
    lua_pushinteger(L, hone_pick((int)luaL_checkinteger(L, 1), (uint64_t)luaL_checkinteger(L, 2)));
    return 1;
}

static struct hone_samples check_samples(lua_State *L, int list)
{
    struct hone_samples samples = {.count = (int)luaL_len(L, list)};
    luaL_argcheck(L, samples.count <= HONE_MAX_SAMPLES, list, "too many samples");
    for (int i = 0; i < samples.count; i++) {
        lua_geti(L, list, i + 1);
        samples.ms[i] = lua_tonumber(L, -1);
        lua_pop(L, 1);
    }
    return samples;
}

/* beats(challenger, incumbent): whether, round for round, the first's samples are less by more than the noise
 */
static int beats(lua_State *L)
{
    struct hone_samples challenger = check_samples(L, 1), incumbent = check_samples(L, 2);
    lua_pushboolean(L, hone_beats(&challenger, &incumbent));
    return 1;
}

/* has_enough_samples(count, seconds, least, best), as in timing.h */
static int has_enough_samples(lua_State *L)
{
    lua_pushboolean(L, hone_has_enough_samples((int)luaL_checkinteger(L, 1), luaL_checknumber(L, 2),
                                               luaL_checknumber(L, 3), luaL_checknumber(L, 4)));
    return 1;
}

/* has_enough_rounds(rounds, seconds), as in timing.h */
static int has_enough_rounds(lua_State *L)
{
    lua_pushboolean(L, hone_has_enough_rounds((int)luaL_checkinteger(L, 1), luaL_checknumber(L, 2)));
    return 1;
}

static char *push_copy(lua_State *L, int index)
{
    size_t size;
    const char *text = luaL_checklstring(L, index, &size);
    return memcpy(lua_newuserdatauv(L, size + 1, 0), text, size + 1);
}

/* normalise(vendor, name): both as selection sees them */
static int normalise(lua_State *L)
{
    char *vendor = push_copy(L, 1), *name = push_copy(L, 2);
    lua_pushstring(L, hone_normalise_vendor(vendor));
    lua_pushstring(L, hone_normalise_name(name));
    return 2;
}

/* tell_apart(vendor, name, architecture): the name and architecture of a GPU that another tool recorded, if
 * its name is one that several models share. CLBlast keeps an Adreno's version as its architecture. */
static int tell_apart(lua_State *L)
{
    const char *vendor = luaL_checkstring(L, 1), *name = luaL_checkstring(L, 2),
               *more = luaL_checkstring(L, 3);
    char suffix[HONE_SUFFIX_BYTES];
    const struct hone_gpu gpu = hone_classify_gpu((struct hone_gpu_report){vendor, more, more, 0});
    if (!hone_model_suffix(&gpu, name, suffix))
        return 0;
    lua_pushfstring(L, "%s %s", name, suffix);
    lua_pushstring(L, gpu.architecture);
    return 2;
}

int luaopen_native_library(lua_State *L)
{
    static const luaL_Reg functions[] = {{"parse", parse},
                                         {"home", home},
                                         {"write_checksummed", write_checksummed},
                                         {"read_bundle", read_bundle},
                                         {"pick", pick},
                                         {"beats", beats},
                                         {"has_enough_samples", has_enough_samples},
                                         {"has_enough_rounds", has_enough_rounds},
                                         {"normalise", normalise},
                                         {"tell_apart", tell_apart},
                                         {NULL, NULL}};
    luaL_newmetatable(L, "native.library");
    lua_pushcfunction(L, release);
    lua_setfield(L, -2, "__close");
    luaL_newlib(L, functions);
    lua_pushinteger(L, HONE_FEWEST_ROUNDS);
    lua_setfield(L, -2, "FEWEST_ROUNDS");
    return 1;
}
