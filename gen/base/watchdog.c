/* native.leash: stops the user's Lua when it loops or eats memory, at no cost while it behaves. A signal
 * counts seconds of CPU time, and only when too many have passed does it set a hook, as Lua allows a handler
 * to. */
#include "gen/base/lua_host.h"

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/time.h>

enum { STEP_SECONDS = 5, STEP_BYTES = 1 << 30, HOOK_INSTRUCTIONS = 997 };

/* Signals are the process's, so there is one leash. */
static struct {
    lua_State *volatile thread; /* that last began a step; the registry keeps it alive */
    volatile sig_atomic_t seconds_left, pulled;
    lua_Hook hook; /* the thread's own */
    int mask, count;
    bool held;
    int64_t bytes, most_bytes;
} leash;

static const char USERS_CHUNKS[] = "hone.users_chunks";

static void stop_users_code(lua_State *L, lua_Debug *frame)
{
    luaL_getsubtable(L, LUA_REGISTRYINDEX, USERS_CHUNKS);
    if (leash.pulled && lua_getinfo(L, "S", frame) && lua_getfield(L, -1, frame->source) != LUA_TNIL)
        luaL_error(L, "this has run for more than %d s; does a loop never end?", STEP_SECONDS);
}

static void count_a_second(int signal)
{
    (void)signal;
    lua_State *L = leash.thread;
    if (!L || leash.pulled || leash.seconds_left-- > 0)
        return;
    leash.hook = lua_gethook(L);
    leash.mask = lua_gethookmask(L);
    leash.count = lua_gethookcount(L);
    leash.pulled = 1;
    lua_sethook(L, stop_users_code, LUA_MASKCOUNT, HOOK_INSTRUCTIONS);
}

static void *allocate(void *unused, void *memory, size_t old_size, size_t size)
{
    (void)unused;
    int64_t growth = (int64_t)size - (int64_t)(memory ? old_size : 0);
    void *resized = NULL;
    if (size == 0)
        free(memory);
    else if (!(leash.held && growth > 0 && growth > leash.most_bytes - leash.bytes))
        resized = realloc(memory, size);
    leash.bytes += resized || size == 0 ? growth : 0;
    return resized;
}

/* step([seconds]): the user's code begins another piece of work, which may take that much longer than most */
static int step(lua_State *L)
{
    lua_Number more = luaL_optnumber(L, 1, 0);
    leash.seconds_left = STEP_SECONDS + (more < 1e6 ? (int)more : 1000000);
    leash.most_bytes = leash.bytes + STEP_BYTES;
    if (leash.pulled)
        lua_sethook(leash.thread, leash.hook, leash.mask, leash.count);
    leash.pulled = 0;
    if (leash.thread != L) {
        leash.thread = L;
        lua_pushthread(L);
        lua_rawsetp(L, LUA_REGISTRYINDEX, &leash);
    }
    return 0;
}

/* hold(held): says whether the user's code is running, and returns what was said before */
static int hold(lua_State *L)
{
    bool before = leash.held;
    leash.held = lua_toboolean(L, 1);
    lua_settop(L, 0);
    step(L);
    lua_pushboolean(L, before);
    return 1;
}

static int let_go(lua_State *L)
{
    (void)L;
    leash.thread = NULL;
    return 0;
}

int luaopen_native_leash(lua_State *L)
{
    static const luaL_Reg functions[] = {{"step", step}, {"hold", hold}, {NULL, NULL}};
    static const luaL_Reg finalizer[] = {{"__gc", let_go}, {NULL, NULL}};
    lua_setallocf(L, allocate, NULL);
    sigaction(SIGVTALRM, &(struct sigaction){.sa_handler = count_a_second, .sa_flags = SA_RESTART}, NULL);
    setitimer(ITIMER_VIRTUAL, &(struct itimerval){{1, 0}, {1, 0}}, NULL);
    luaL_newlib(L, functions);
    luaL_newlib(L, finalizer);
    lua_setmetatable(L, -2);
    luaL_getsubtable(L, LUA_REGISTRYINDEX, USERS_CHUNKS);
    lua_setfield(L, -2, "users_chunks");
    return 1;
}
