/* native.json_flat: encodes a list or a map of plain values, to the same text as native.json and four times
 * as fast. An import encodes three for each point. It gives nothing for any other table. */
#include "runtime/tune/base/decimal.h"
#include "runtime/tune/base/modules.h"

#include <stdbool.h>
#include <string.h>

enum { MAX_MEMBERS = 64 };

/* Adds text that needs no escapes. */
static bool add_string(luaL_Buffer *json, const char *text, size_t size)
{
    for (size_t i = 0; i < size; i++)
        if (text[i] < ' ' || text[i] > '~' || text[i] == '"' || text[i] == '\\')
            return false;
    luaL_addchar(json, '"');
    luaL_addlstring(json, text, size);
    luaL_addchar(json, '"');
    return true;
}

static void add_natural(luaL_Buffer *json, lua_Integer number)
{
    if (number >= 10)
        add_natural(json, number / 10);
    luaL_addchar(json, (char)('0' + number % 10));
}

static bool add_value(lua_State *L, luaL_Buffer *json, int index)
{
    int type = lua_type(L, index);
    double number = type == LUA_TNUMBER ? lua_tonumber(L, index) : -1;
    if (type == LUA_TSTRING)
        return add_string(json, lua_tostring(L, index), lua_rawlen(L, index));
    if (type == LUA_TBOOLEAN) {
        luaL_addstring(json, lua_toboolean(L, index) ? "true" : "false");
    } else if (number >= 0 && lua_isinteger(L, index)) {
        add_natural(json, lua_tointeger(L, index));
    } else if (number >= 1e-4 && number < 1e13) { /* Jansson has its own way with exponents */
        char *start = luaL_prepbuffsize(json, DECIMAL_BYTES);
        luaL_addsize(json, (size_t)(append_real(start, number, 15) - start));
    } else {
        return false;
    }
    return true;
}

struct member {
    const char *name; /* NULL in a list */
    size_t name_size;
    int index; /* of its value on the stack */
};

/* Pushes the values of the table at index 1, and lists them in order. Returns how many there are, or -1. */
static int push_members(lua_State *L, struct member members[MAX_MEMBERS])
{
    int count = 0;
    lua_Unsigned length = lua_rawlen(L, 1);
    if (length > MAX_MEMBERS)
        return -1;
    for (; count < (int)length; count++) {
        lua_rawgeti(L, 1, count + 1);
        members[count] = (struct member){.index = lua_gettop(L)};
    }
    for (lua_pushnil(L); length == 0 && lua_next(L, 1); lua_pushvalue(L, -2)) {
        if (count == MAX_MEMBERS || lua_type(L, -2) != LUA_TSTRING)
            return -1;
        struct member member = {.index = lua_gettop(L)};
        member.name = lua_tolstring(L, -2, &member.name_size);
        int place = count++;
        for (; place > 0 && strcmp(members[place - 1].name, member.name) > 0; place--)
            members[place] = members[place - 1];
        members[place] = member;
    }
    return count;
}

/* encode(table) */
static int encode(lua_State *L)
{
    luaL_checktype(L, 1, LUA_TTABLE);
    luaL_checkstack(L, 2 * MAX_MEMBERS + LUA_MINSTACK, NULL);
    struct member members[MAX_MEMBERS];
    int count = push_members(L, members);
    if (count <= 0)
        return 0;
    luaL_Buffer json;
    luaL_buffinit(L, &json);
    luaL_addchar(&json, members[0].name ? '{' : '[');
    for (int i = 0; i < count; i++) {
        if (i > 0)
            luaL_addlstring(&json, ", ", 2);
        if (members[i].name && !add_string(&json, members[i].name, members[i].name_size))
            return 0;
        if (members[i].name)
            luaL_addlstring(&json, ": ", 2);
        if (!add_value(L, &json, members[i].index))
            return 0;
    }
    luaL_addchar(&json, members[0].name ? '}' : ']');
    luaL_pushresult(&json);
    return 1;
}

int luaopen_native_json_flat(lua_State *L)
{
    lua_pushcfunction(L, encode);
    return 1;
}
