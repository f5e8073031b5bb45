/* The Lua interpreter that hone-gen and hone run in, and the C modules of the generator. */
#ifndef HONE_GEN_LUA_HOST_H
#define HONE_GEN_LUA_HOST_H

#include <lauxlib.h>
#include <lua.h>
#include <stddef.h>

struct embedded_file {
    const char *path; /* from the root of the source tree; NULL ends an array */
    const unsigned char *bytes;
    size_t size;
};

/* What a program adds to the generator. */
struct host_program {
    const char *entry;                 /* a Lua module that returns function(arguments): exit status */
    const struct embedded_file *files; /* may be NULL */
    const luaL_Reg *modules;           /* may be NULL */
    const struct host_program *base;   /* whose files and modules it has too; may be NULL */
};

extern const struct embedded_file generator_files[];

/* Runs the program to its end and returns its exit status. */
int host_run(const struct host_program *program, int argc, char **argv);

int luaopen_native_files(lua_State *L);
int luaopen_native_json(lua_State *L);
int luaopen_native_watchdog(lua_State *L);
int luaopen_native_getopt(lua_State *L);
int luaopen_native_space(lua_State *L);

#endif
