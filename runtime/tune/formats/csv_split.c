/* native.csv_split: the cells of one line of CSV. Lua is too slow at this for a million lines. */
#include "runtime/tune/base/modules.h"

#include <math.h>
#include <stdbool.h>
#include <string.h>

/* Spreadsheets also pad cells with no-break spaces. */
static const char *const SPACES[] = {" ", "\t", "\n", "\r", "\302\240", "\342\200\257"};

static void push_trimmed(lua_State *L, const char *start, const char *end)
{
    bool may_be_padded = start < end && ((signed char)*start <= ' ' || (signed char)end[-1] <= ' ');
    while (may_be_padded) {
        ptrdiff_t before = end - start;
        for (size_t i = 0; i < sizeof SPACES / sizeof *SPACES; i++) {
            size_t size = strlen(SPACES[i]);
            if ((size_t)(end - start) >= size && memcmp(start, SPACES[i], size) == 0)
                start += size;
            if ((size_t)(end - start) >= size && memcmp(end - size, SPACES[i], size) == 0)
                end -= size;
        }
        may_be_padded = end - start < before;
    }
    lua_pushlstring(L, start, (size_t)(end - start));
}

/* Pushes the content of the quotation that opens at `text`. Returns what follows it, or NULL if it is open.
 */
static const char *push_quotation(lua_State *L, const char *text)
{
    luaL_Buffer content;
    luaL_buffinit(L, &content);
    for (text++; *text && (*text != '"' || text[1] == '"'); text += *text == '"' ? 2 : 1)
        luaL_addchar(&content, *text);
    luaL_pushresult(&content);
    push_trimmed(L, lua_tostring(L, -1), lua_tostring(L, -1) + lua_rawlen(L, -1));
    lua_remove(L, -2);
    return *text ? text + 1 : NULL;
}

/* split(line, separator, expected_count): the cells without spaces at their ends, or nothing if a quotation
 * does not close at the end of its cell */
static int split(lua_State *L)
{
    const char *text = luaL_checkstring(L, 1);
    char separator = *luaL_checkstring(L, 2);
    lua_createtable(L, (int)luaL_optinteger(L, 3, 0), 1);
    for (lua_Integer column = 1;; column++, text++) {
        while (*text == ' ')
            text++;
        const char *start = text;
        if (*start == '"' && !(text = push_quotation(L, start)))
            return 0;
        for (; *text && *text != separator; text++)
            if (*start == '"' && *text != ' ' && *text != '\t')
                return 0;
        if (*start != '"')
            push_trimmed(L, start, text);
        lua_rawseti(L, -2, column);
        if (!*text)
            return 1;
    }
}

int luaopen_native_csv_split(lua_State *L)
{
    lua_pushcfunction(L, split);
    return 1;
}
