/* native.json_file: reads JSON from a file a value at a time, straight into Lua's tables. That is three times
 * as fast as through Jansson's, and it can take the NaN and Infinity that Python writes, which become
 * strings. Jansson decodes the strings that are not plain ASCII. A null reads as nil. */
#include "runtime/tune/base/modules.h"

#include <jansson.h>
#include <math.h>
#include <stdbool.h>
#include <string.h>

enum { MAX_DEPTH = 100, MAX_VALUE_MIB = 64, MAX_WORD_BYTES = 400, USUAL_MEMBERS = 8 };

struct reader {
    lua_State *L;
    FILE *file;
    size_t bytes_left;
    const char *fault;
};

static bool fail(struct reader *reader, const char *fault)
{
    reader->fault = fault;
    return false;
}

/* A value that is too long reads as if the file ended. */
static inline int next_byte(struct reader *reader)
{
    if (reader->bytes_left == 0)
        return EOF;
    reader->bytes_left--;
    return getc_unlocked(reader->file);
}

static int next_token(struct reader *reader)
{
    int byte;
    do
        byte = next_byte(reader);
    while (byte == ' ' || byte == '\n' || byte == '\r' || byte == '\t');
    return byte;
}

/* Pushes a string of which `start` and then `byte` have been read. */
static bool push_any_string(struct reader *reader, const char *start, size_t size, int byte)
{
    luaL_Buffer text;
    luaL_buffinit(reader->L, &text);
    luaL_addchar(&text, '"');
    luaL_addlstring(&text, start, size);
    for (bool is_escaped = false; byte != '"' || is_escaped; byte = next_byte(reader)) {
        if (byte < ' ') {
            ungetc(byte, reader->file);
            return fail(reader, "a string does not end on its line, or has a control character");
        }
        is_escaped = byte == '\\' && !is_escaped;
        luaL_addchar(&text, (char)byte);
    }
    luaL_addchar(&text, '"');
    json_t *decoded = json_loadb(luaL_buffaddr(&text), luaL_bufflen(&text), JSON_DECODE_ANY, NULL);
    if (!decoded)
        return fail(reader, "a string has an invalid escape, or is not UTF-8 text");
    /* The content is shorter than the JSON, so nothing allocates, and Lua cannot raise, while Jansson's is
     * held. */
    luaL_buffsub(&text, luaL_bufflen(&text));
    luaL_addlstring(&text, json_string_value(decoded), json_string_length(decoded));
    json_decref(decoded);
    luaL_pushresult(&text);
    return true;
}

/* Pushes the string whose opening quotation mark has been read. Nearly all are short and plain. */
static bool push_string(struct reader *reader)
{
    char start[MAX_WORD_BYTES];
    size_t size = 0;
    int byte;
    while ((byte = getc_unlocked(reader->file)) >= ' ' && byte < 0x80 && byte != '"' && byte != '\\' &&
           size < sizeof start)
        start[size++] = (char)byte;
    reader->bytes_left -= size < reader->bytes_left ? size : reader->bytes_left;
    if (byte != '"')
        return push_any_string(reader, start, size, byte);
    lua_pushlstring(reader->L, start, size);
    return true;
}

static bool is_in_a_word(int byte)
{
    return (byte >= '0' && byte <= '9') || ((byte | 32) >= 'a' && (byte | 32) <= 'z') || byte == '.' ||
           byte == '-' || byte == '+';
}

/* Pushes a number, or a word such as true. */
static bool push_word(struct reader *reader, int byte)
{
    lua_State *L = reader->L;
    char word[MAX_WORD_BYTES];
    size_t size = 0;
    for (; is_in_a_word(byte) && size < sizeof word - 1; byte = next_byte(reader))
        word[size++] = (char)byte;
    word[size] = 0;
    ungetc(byte, reader->file);
    if (lua_stringtonumber(L, word))
        return isfinite(lua_tonumber(L, -1)) || fail(reader, "a number is too large");
    if (strcmp(word, "true") == 0 || strcmp(word, "false") == 0)
        lua_pushboolean(L, *word == 't');
    else if (strcmp(word, "null") == 0)
        lua_pushnil(L);
    else if (strcmp(word, "NaN") == 0 || strcmp(word + (*word == '-'), "Infinity") == 0)
        lua_pushstring(L, word);
    else
        return fail(reader, "expected a value");
    return true;
}

/* Pushes the name of the next member of the object on top of the stack, and moves past its colon. */
static bool push_name(struct reader *reader, int byte)
{
    if (byte != '"')
        return fail(reader, "expected a name in quotation marks");
    if (!push_string(reader))
        return false;
    lua_pushvalue(reader->L, -1);
    if (lua_rawget(reader->L, -3) != LUA_TNIL)
        return fail(reader, lua_pushfstring(reader->L, "there are two members called %s",
                                            lua_tostring(reader->L, -2)));
    lua_pop(reader->L, 1);
    return next_token(reader) == ':' || fail(reader, "expected ':'");
}

static bool push_value(struct reader *reader, int byte, int depth);

static bool push_table(struct reader *reader, bool is_object, int depth)
{
    if (depth > MAX_DEPTH || !lua_checkstack(reader->L, 8))
        return fail(reader, "lists and objects are nested more than 100 deep");
    lua_createtable(reader->L, is_object ? 0 : USUAL_MEMBERS, is_object ? USUAL_MEMBERS : 0);
    int closing = is_object ? '}' : ']', byte = next_token(reader);
    if (byte == closing)
        return true;
    for (lua_Integer index = 1;; index++, byte = next_token(reader)) {
        if (!is_object)
            lua_pushinteger(reader->L, index);
        else if (!push_name(reader, byte))
            return false;
        if (!push_value(reader, is_object ? next_token(reader) : byte, depth + 1))
            return false;
        lua_rawset(reader->L, -3);
        byte = next_token(reader);
        if (byte != ',')
            return byte == closing || fail(reader, is_object ? "expected ',' or '}'" : "expected ',' or ']'");
    }
}

/* Pushes the value that starts with this byte. */
static bool push_value(struct reader *reader, int byte, int depth)
{
    if (byte == '{' || byte == '[')
        return push_table(reader, byte == '{', depth);
    return byte == '"' ? push_string(reader) : push_word(reader, byte);
}

static FILE *check_file(lua_State *L)
{
    const luaL_Stream *stream = luaL_checkudata(L, 1, LUA_FILEHANDLE);
    luaL_argcheck(L, stream->closef, 1, "the file is closed");
    return stream->f;
}

/* read(file): the value that comes next, or nil and a message, with the file standing at the fault */
static int read_value(lua_State *L)
{
    struct reader reader = {.L = L, .file = check_file(L), .bytes_left = (size_t)MAX_VALUE_MIB << 20};
    if (push_value(&reader, next_token(&reader), 1))
        return 1;
    luaL_checkstack(L, 2, NULL);
    lua_pushnil(L);
    if (reader.bytes_left == 0)
        lua_pushfstring(L, "one value is limited to %d MiB", MAX_VALUE_MIB);
    else
        lua_pushstring(L, reader.fault);
    return 2;
}

/* skip(file): moves past an object or a list without decoding it; false if the file ends first */
static int skip_value(lua_State *L)
{
    static const bool MATTERS[256] = {
        ['"'] = true, ['\\'] = true, ['{'] = true, ['}'] = true, ['['] = true, [']'] = true};
    FILE *file = check_file(L);
    unsigned char block[BUFSIZ];
    long depth = 0;
    bool quoted = false;
    for (size_t size, i = 0; (size = fread(block, 1, sizeof block, file)) > 0; i -= size)
        for (; i < size; i++) {
            if (!MATTERS[block[i]])
                continue;
            if (block[i] == '"')
                quoted = !quoted;
            else if (block[i] == '\\')
                i++;
            else if (!quoted && (depth += block[i] == '{' || block[i] == '[' ? 1 : -1) == 0) {
                lua_pushboolean(L, fseek(file, (long)i + 1 - (long)size, SEEK_CUR) == 0);
                return 1;
            }
        }
    lua_pushboolean(L, false);
    return 1;
}

int luaopen_native_json_file(lua_State *L)
{
    static const luaL_Reg functions[] = {{"read", read_value}, {"skip", skip_value}, {NULL, NULL}};
    luaL_newlib(L, functions);
    return 1;
}
