/* native.json: Jansson for Lua. A null reads as nil; an empty table writes as [] unless it has a
 * metatable, and then as {}. */
#include "gen/base/lua_host.h"

#include <ctype.h>
#include <jansson.h>
#include <math.h>
#include <stdbool.h>
#include <string.h>

enum { MAX_DEPTH = 100, MAX_VALUE_MIB = 64 };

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

static FILE *check_file(lua_State *L)
{
    const luaL_Stream *stream = luaL_checkudata(L, 1, LUA_FILEHANDLE);
    luaL_argcheck(L, stream->closef, 1, "the file is closed");
    return stream->f;
}

/* Copies a string whose opening quotation mark has been read. */
static void copy_string(FILE *file, luaL_Buffer *text)
{
    int byte = '"';
    bool escaped = false;
    do {
        luaL_addchar(text, (char)byte);
        escaped = byte == '\\' && !escaped;
        byte = getc_unlocked(file);
    } while (byte != EOF && (byte != '"' || escaped) && luaL_bufflen(text) >> 20 < MAX_VALUE_MIB);
    if (byte != EOF)
        luaL_addchar(text, (char)byte);
}

/* Copies a number or a word. JSON lacks the NaN and Infinity that Python writes, so those become strings. */
static void copy_word(FILE *file, luaL_Buffer *text, int byte)
{
    char word[64];
    size_t size = 0;
    do {
        word[size++] = (char)byte;
        byte = getc_unlocked(file);
    } while (size < sizeof word - 1 && (isalnum(byte) || byte == '.' || byte == '+' || byte == '-'));
    ungetc(byte, file);
    word[size] = 0;
    bool is_pythons = !isdigit((unsigned char)word[size - 1]) &&
                      (strcmp(word, "NaN") == 0 || strcmp(word + (*word == '-'), "Infinity") == 0);
    if (is_pythons)
        luaL_addchar(text, '"');
    luaL_addlstring(text, word, size);
    if (is_pythons)
        luaL_addchar(text, '"');
}

/* Copies the text of the value that comes next, or as much of it as there is. */
static void copy_value(FILE *file, luaL_Buffer *text)
{
    long depth = 0;
    int byte;
    while ((byte = getc_unlocked(file)) != EOF && luaL_bufflen(text) >> 20 < MAX_VALUE_MIB) {
        if (byte == '"')
            copy_string(file, text);
        else if (isalnum(byte) || byte == '-')
            copy_word(file, text, byte);
        else
            luaL_addchar(text, (char)byte);
        depth += (byte == '{' || byte == '[') - (byte == '}' || byte == ']');
        if (depth <= 0 && !isspace(byte))
            break;
    }
}

/* read(file): the value that comes next, or nil, a message, and how many lines on from where the file then
 * stands the fault is. If the value is cut short, the file stands at its end. */
static int read_value(lua_State *L)
{
    FILE *file = check_file(L);
    long start = ftell(file);
    json_t **owner = push_owner(L);
    luaL_Buffer text;
    luaL_buffinit(L, &text);
    copy_value(file, &text);
    size_t size = luaL_bufflen(&text);
    json_error_t error;
    *owner = json_loadb(luaL_buffaddr(&text), size, JSON_REJECT_DUPLICATES | JSON_DECODE_ANY, &error);
    if (*owner) {
        push_value(L, *owner);
        return 1;
    }
    bool is_unfinished = (size_t)error.position >= size, is_cut_short = is_unfinished && feof(file);
    if (!is_cut_short)
        fseek(file, start, SEEK_SET);
    lua_pushnil(L);
    if (is_unfinished && size >> 20 >= MAX_VALUE_MIB)
        lua_pushfstring(L, "one value is limited to %d MiB", MAX_VALUE_MIB);
    else
        lua_pushstring(L, error.text);
    lua_pushinteger(L, is_cut_short ? 0 : error.line - 1);
    return 3;
}

/* skip(file): moves past an object or a list without decoding it; false if the file ends first */
static int skip_value(lua_State *L)
{
    FILE *file = check_file(L);
    long depth = 0;
    bool quoted = false;
    int byte;
    do {
        byte = getc_unlocked(file);
        if (byte == '"')
            quoted = !quoted;
        else if (quoted && byte == '\\')
            byte = getc_unlocked(file);
        else if (!quoted)
            depth += (byte == '{' || byte == '[') - (byte == '}' || byte == ']');
    } while (byte != EOF && depth > 0);
    lua_pushboolean(L, depth == 0);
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
    static const luaL_Reg functions[] = {
        {"decode", decode}, {"encode", encode}, {"read", read_value}, {"skip", skip_value}, {NULL, NULL}};
    luaL_newmetatable(L, "native.json");
    lua_pushcfunction(L, release);
    lua_setfield(L, -2, "__close");
    luaL_newlib(L, functions);
    return 1;
}
