/* native.files: what Lua's io and os libraries lack. */
#include "gen/base/lua_host.h"

#include <errno.h>
#include <glob.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* make_folder(path): true if it now exists, else nil and a message */
static int make_folder(lua_State *L)
{
    const char *path = luaL_checkstring(L, 1);
    return luaL_fileresult(L, mkdir(path, 0777) == 0 || errno == EEXIST, path);
}

/* absolute(path): the canonical path of an existing file, else nil and a message */
static int absolute(lua_State *L)
{
    const char *path = luaL_checkstring(L, 1);
    char resolved[PATH_MAX];
    if (!realpath(path, resolved))
        return luaL_fileresult(L, 0, path);
    lua_pushstring(L, resolved);
    return 1;
}

static int free_glob(lua_State *L)
{
    globfree(lua_touserdata(L, 1));
    return 0;
}

/* glob(pattern): the paths that match, sorted */
static int match_paths(lua_State *L)
{
    const char *pattern = luaL_checkstring(L, 1);
    glob_t *found = lua_newuserdatauv(L, sizeof *found, 0);
    *found = (glob_t){0};
    luaL_setmetatable(L, "native.glob");
    glob(pattern, 0, NULL, found);
    lua_newtable(L);
    for (size_t i = 0; i < found->gl_pathc; i++) {
        lua_pushstring(L, found->gl_pathv[i]);
        lua_rawseti(L, -2, (lua_Integer)i + 1);
    }
    return 1;
}

/* hash(text, earlier): its 64-bit FNV-1a hash in hexadecimal; to hash in pieces, pass the last result as
 * `earlier` */
static int hash(lua_State *L)
{
    size_t size;
    const char *text = luaL_checklstring(L, 1, &size);
    uint64_t state = strtoull(luaL_optstring(L, 2, "cbf29ce484222325"), NULL, 16);
    for (size_t i = 0; i < size; i++)
        state = (state ^ (unsigned char)text[i]) * UINT64_C(0x100000001b3);
    char digits[17];
    snprintf(digits, sizeof digits, "%016" PRIx64, state);
    lua_pushstring(L, digits);
    return 1;
}

static int process_id(lua_State *L)
{
    lua_pushinteger(L, getpid());
    return 1;
}

int luaopen_native_files(lua_State *L)
{
    static const luaL_Reg functions[] = {{"make_folder", make_folder}, {"absolute", absolute},
                                         {"glob", match_paths},        {"hash", hash},
                                         {"process_id", process_id},   {NULL, NULL}};
    luaL_newmetatable(L, "native.glob");
    lua_pushcfunction(L, free_glob);
    lua_setfield(L, -2, "__gc");
    luaL_newlib(L, functions);
    return 1;
}
