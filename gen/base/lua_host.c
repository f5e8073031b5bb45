#include "gen/base/lua_host.h"

#include <fcntl.h>
#include <lualib.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <unistd.h>

struct invocation {
    const struct host_program *program;
    int argc;
    char **argv;
};

static volatile sig_atomic_t pipe_has_broken;

static void note_failed_write(int signal)
{
    if (signal == SIGPIPE)
        pipe_has_broken = 1;
}

/* These would end the process in the middle of a write, and leave its temporary files. Caught, they make the
 * write fail instead. Unlike ignoring them, catching them does not pass to children. */
static void catch_write_signal(int signal)
{
    struct sigaction inherited, action = {.sa_handler = note_failed_write, .sa_flags = SA_RESTART};
    if (sigaction(signal, NULL, &inherited) == 0 && inherited.sa_handler == SIG_DFL)
        sigaction(signal, &action, NULL);
}

/* The next file to be opened would take the place of a closed stream, and get what is printed. The stand-in
 * is read-only, so that writing to it still fails. */
static void occupy_closed_streams(void)
{
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        if (fcntl(stream, F_GETFD) < 0)
            open("/dev/null", O_RDONLY);
}

/* native.pipe_has_broken(): whether the process will end by SIGPIPE, which is to say quietly */
static int has_pipe_broken(lua_State *L)
{
    lua_pushboolean(L, pipe_has_broken);
    return 1;
}

static int luaopen_native_pipe_has_broken(lua_State *L)
{
    lua_pushcfunction(L, has_pipe_broken);
    return 1;
}

static const luaL_Reg generator_modules[] = {{"native.files", luaopen_native_files},
                                             {"native.json", luaopen_native_json},
                                             {"native.watchdog", luaopen_native_watchdog},
                                             {"native.getopt", luaopen_native_getopt},
                                             {"native.space", luaopen_native_space},
                                             {"native.pipe_has_broken", luaopen_native_pipe_has_broken},
                                             {NULL, NULL}};

/* Adds each file's text, by path, to the table on top of the stack. */
static void add_files(lua_State *L, const struct embedded_file *file)
{
    for (; file && file->path; file++) {
        lua_pushlstring(L, (const char *)file->bytes, file->size);
        lua_setfield(L, -2, file->path);
    }
}

static void add_modules(lua_State *L, const luaL_Reg *modules)
{
    luaL_getsubtable(L, LUA_REGISTRYINDEX, LUA_PRELOAD_TABLE);
    if (modules)
        luaL_setfuncs(L, modules, 0);
    lua_pop(L, 1);
}

/* A searcher for require: the module a.b is the embedded file a/b.lua. Upvalue: the files. */
static int find_embedded_module(lua_State *L)
{
    const char *path = lua_pushfstring(L, "%s.lua", luaL_gsub(L, luaL_checkstring(L, 1), ".", "/"));
    if (lua_getfield(L, lua_upvalueindex(1), path) != LUA_TSTRING)
        return 0;
    size_t size;
    const char *text = lua_tolstring(L, -1, &size);
    if (luaL_loadbufferx(L, text, size, lua_pushfstring(L, "@%s", path), "t") != LUA_OK)
        return lua_error(L);
    return 1;
}

/* Makes the module native.embedded, and has require look there and never on the disk. */
static void embed_files(lua_State *L, const struct host_program *program)
{
    luaL_getsubtable(L, LUA_REGISTRYINDEX, LUA_LOADED_TABLE);
    lua_getfield(L, -1, "package");
    lua_getfield(L, -1, "searchers");
    lua_newtable(L);
    add_files(L, generator_files);
    for (; program; program = program->base)
        add_files(L, program->files);
    lua_pushvalue(L, -1);
    lua_setfield(L, -5, "native.embedded");
    lua_pushcclosure(L, find_embedded_module, 1);
    lua_rawseti(L, -2, 2);
    lua_pushnil(L);
    lua_rawseti(L, -2, 3);
    lua_pop(L, 3);
}

static int run_protected(lua_State *L)
{
    const struct invocation *invocation = lua_touserdata(L, 1);
    luaL_openlibs(L);
    const char *entry = invocation->program->entry;
    add_modules(L, generator_modules);
    for (const struct host_program *program = invocation->program; program; program = program->base)
        add_modules(L, program->modules);
    embed_files(L, invocation->program);
    lua_pushstring(L, PACKAGE_VERSION);
    lua_setglobal(L, "HONE_VERSION");

    lua_getglobal(L, "require");
    lua_pushstring(L, entry);
    lua_call(L, 1, 1);
    lua_newtable(L);
    for (int i = 0; i < invocation->argc; i++) {
        lua_pushstring(L, invocation->argv[i]);
        lua_rawseti(L, -2, i);
    }
    lua_call(L, 1, 1);
    return 1;
}

int host_run(const struct host_program *program, int argc, char **argv)
{
    occupy_closed_streams();
    catch_write_signal(SIGPIPE);
    catch_write_signal(SIGXFSZ);
    lua_State *L = luaL_newstate();
    if (!L) {
        fputs("hone: out of memory\n", stderr);
        return 1;
    }
    struct invocation invocation = {program, argc, argv};
    lua_pushcfunction(L, run_protected);
    lua_pushlightuserdata(L, &invocation);
    int status = 1;
    if (lua_pcall(L, 1, 1, 0) == LUA_OK)
        status = (int)lua_tointeger(L, -1);
    else
        fprintf(stderr, "hone: %s\n", lua_isstring(L, -1) ? lua_tostring(L, -1) : "failed to start");
    lua_close(L);
    bool output_failed = fflush(stdout) != 0 || ferror(stdout);
    if (pipe_has_broken) {
        signal(SIGPIPE, SIG_DFL);
        raise(SIGPIPE);
    }
    if (output_failed && status == 0) {
        fputs("hone: cannot write to standard output\n", stderr);
        return 1;
    }
    return status;
}
