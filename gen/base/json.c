/* native.json: Jansson for Lua. A null reads as nil; an empty table writes as [] unless it has a
 * metatable, and then as {}. */
#include "gen/base/lua_host.h"

#include <jansson.h>
#include <math.h>
#include <stdbool.h>

enum { MAX_DEPTH = 100 };

static int release(lua_State *L)
{
    json_t **owner = lua_touserdata(L, 1);
    json_decref(*owner);
    *owner = NULL;
    return 0;
}

/* Pushes a holder that releases its value however the calling function ends. */
static json_t **push_owner(lua_State *L)
{
    json_t **owner = lua_newuserdatauv(L, sizeof(json_t *), 0);
    *owner = NULL;
    luaL_setmetatable(L, "native.json");
    lua_toclose(L, -1);
    return owner;
}

static void push_value(lua_State *L, json_t *value)
{
    const char *key;
    size_t index;
    json_t *member;
    luaL_checkstack(L, 3, "JSON is nested too deeply");
    switch (json_typeof(value)) {
    case JSON_OBJECT:
        lua_createtable(L, 0, (int)json_object_size(value));
        json_object_foreach (value, key, member) {
            push_value(L, member);
            lua_setfield(L, -2, key);
        }
        break;
    case JSON_ARRAY:
        lua_createtable(L, (int)json_array_size(value), 0);
        json_array_foreach (value, index, member) {
            push_value(L, member);
            lua_rawseti(L, -2, (lua_Integer)index + 1);
        }
        break;
    case JSON_STRING:
        lua_pushlstring(L, json_string_value(value), json_string_length(value));
        break;
    case JSON_INTEGER:
        lua_pushinteger(L, json_integer_value(value));
        break;
    case JSON_REAL:
        lua_pushnumber(L, json_real_value(value));
        break;
    case JSON_NULL:
        lua_pushnil(L);
        break;
    default:
        lua_pushboolean(L, json_is_true(value));
    }
}

/* decode(text): the value, or nil, a message and its line */
static int decode(lua_State *L)
{
    size_t size;
    const char *text = luaL_checklstring(L, 1, &size);
    json_t **owner = push_owner(L);
    json_error_t error;
    *owner = json_loadb(text, size, JSON_REJECT_DUPLICATES, &error);
    if (!*owner) {
        lua_pushnil(L);
        lua_pushstring(L, error.text);
        lua_pushinteger(L, error.line);
        return 3;
    }
    push_value(L, *owner);
    return 1;
}

static bool is_list(lua_State *L, int table)
{
    if (lua_rawlen(L, table) > 0)
        return true;
    int top = lua_gettop(L);
    lua_pushnil(L);
    bool bare = !lua_next(L, table) && !lua_getmetatable(L, table);
    lua_settop(L, top);
    return bare;
}

static json_t *from_lua(lua_State *L, int depth);

/* Converts the table on top of the stack. Raises nothing, so that nothing leaks; NULL on failure. */
static json_t *from_table(lua_State *L, int depth)
{
    int table = lua_gettop(L);
    if (depth > MAX_DEPTH || !lua_checkstack(L, 4))
        return NULL;
    bool list = is_list(L, table);
    json_t *result = list ? json_array() : json_object();
    int failed = 0;
    for (lua_Integer i = 1; list && !failed && lua_rawgeti(L, table, i) != LUA_TNIL; i++, lua_pop(L, 1))
        failed = json_array_append_new(result, from_lua(L, depth + 1));
    for (lua_pushnil(L); !list && !failed && lua_next(L, table); lua_pop(L, 1))
        failed = lua_type(L, -2) != LUA_TSTRING ||
                 json_object_set_new(result, lua_tostring(L, -2), from_lua(L, depth + 1));
    lua_settop(L, table);
    if (!failed)
        return result;
    json_decref(result);
    return NULL;
}

static json_t *from_lua(lua_State *L, int depth)
{
    switch (lua_type(L, -1)) {
    case LUA_TTABLE:
        return from_table(L, depth);
    case LUA_TSTRING:
        return json_stringn(lua_tostring(L, -1), lua_rawlen(L, -1));
    case LUA_TBOOLEAN:
        return json_boolean(lua_toboolean(L, -1));
    case LUA_TNUMBER:
        if (lua_isinteger(L, -1))
            return json_integer(lua_tointeger(L, -1));
        return isfinite(lua_tonumber(L, -1)) ? json_real(lua_tonumber(L, -1)) : json_null();
    default:
        return NULL;
    }
}

static int append(const char *text, size_t size, void *buffer)
{
    luaL_addlstring(buffer, text, size);
    return 0;
}

/* encode(value): one line of text, with sorted keys */
static int encode(lua_State *L)
{
    luaL_checkany(L, 1);
    json_t **owner = push_owner(L);
    lua_pushvalue(L, 1);
    *owner = from_lua(L, 0);
    if (!*owner)
        return luaL_error(L, "JSON holds only UTF-8 text, numbers, booleans and tables of them");
    luaL_Buffer buffer;
    luaL_buffinit(L, &buffer);
    json_dump_callback(*owner, append, &buffer, JSON_SORT_KEYS | JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
    luaL_pushresult(&buffer);
    return 1;
}

int luaopen_native_json(lua_State *L)
{
    static const luaL_Reg functions[] = {{"decode", decode}, {"encode", encode}, {NULL, NULL}};
    luaL_newmetatable(L, "native.json");
    lua_pushcfunction(L, release);
    lua_setfield(L, -2, "__close");
    luaL_newlib(L, functions);
    return 1;
}
