/* native.getopt: getopt_long for Lua. */
#include "gen/base/lua_host.h"

#include <getopt.h>

enum { MAX_OPTIONS = 64, FIRST_LONG = 256, OPERAND = 1 };

struct parser {
    struct option options[MAX_OPTIONS + 1];
    char letters[2 * MAX_OPTIONS + 2];
};

/* Reads the list of { name, letter?, value? } at index 2. That list keeps the names' strings alive. */
static void declare_options(lua_State *L, struct parser *parser)
{
    int count = (int)luaL_len(L, 2);
    luaL_argcheck(L, count <= MAX_OPTIONS, 2, "too many options");
    char *letter = parser->letters;
    *letter++ = '-'; /* operands come back in order, whatever POSIXLY_CORRECT says */
    for (int i = 0; i < count; i++) {
        struct option *option = &parser->options[i];
        lua_geti(L, 2, i + 1);
        lua_getfield(L, -1, "name");
        option->name = luaL_checkstring(L, -1);
        option->has_arg = lua_getfield(L, -2, "value") == LUA_TNIL ? no_argument : required_argument;
        option->val = FIRST_LONG + i;
        if (lua_getfield(L, -3, "letter") == LUA_TSTRING) {
            option->val = (unsigned char)(*letter++ = *lua_tostring(L, -1));
            if (option->has_arg)
                *letter++ = ':';
        }
        lua_pop(L, 4);
    }
}

/* Appends { name = name, value = value or true } to the list on top of the stack. */
static void add_word(lua_State *L, const char *name, const char *value)
{
    lua_newtable(L);
    lua_pushstring(L, name);
    lua_setfield(L, -2, "name");
    if (value)
        lua_pushstring(L, value);
    else
        lua_pushboolean(L, 1);
    lua_setfield(L, -2, "value");
    lua_rawseti(L, -2, luaL_len(L, -2) + 1);
}

/* parse(words, options): a list of { name, value }, where operands have no name; or nothing, once
 * getopt has said what is wrong. words[1] names the command. */
static int parse(lua_State *L)
{
    struct parser parser = {0};
    declare_options(L, &parser);
    int argc = (int)luaL_len(L, 1);
    char **argv = lua_newuserdatauv(L, ((size_t)argc + 1) * sizeof *argv, 0);
    for (int i = 0; i <= argc; i++) {
        lua_geti(L, 1, i + 1);
        argv[i] = (char *)lua_tostring(L, -1);
        lua_pop(L, 1);
    }
    lua_newtable(L);
    optind = 0;
    for (int code; (code = getopt_long(argc, argv, parser.letters, parser.options, NULL)) != -1;) {
        const struct option *option = parser.options;
        while (option->name && option->val != code)
            option++;
        if (!option->name && code != OPERAND)
            return 0;
        add_word(L, option->name, optarg);
    }
    while (optind < argc)
        add_word(L, NULL, argv[optind++]);
    return 1;
}

int luaopen_native_getopt(lua_State *L)
{
    lua_pushcfunction(L, parse);
    return 1;
}
