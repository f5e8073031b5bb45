/* native.watchdog: stops the user's Lua when it loops or eats memory, at no cost while it behaves. A signal
 * counts seconds of CPU time, and only when too many have passed does it set a hook, as Lua allows a handler
 * to. */
#include "gen/base/lua_host.h"

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/time.h>

enum { STEP_SECONDS = 5, STEP_BYTES = 1 << 30, HOOK_INSTRUCTIONS = 997 };

/* Signals are the process's, so there is one watchdog. */
static struct {
    lua_State *volatile thread; /* that last began a step; the registry keeps it alive */
    volatile sig_atomic_t seconds_left, expired;
    lua_Hook hook; /* the thread's own */
    int mask, count;
    bool held;
    int64_t bytes, most_bytes;
} watchdog;

static const char USERS_CHUNKS[] = "hone.users_chunks";

static void stop_users_code(lua_State *L, lua_Debug *frame)
{
    luaL_getsubtable(L, LUA_REGISTRYINDEX, USERS_CHUNKS);
    if (watchdog.expired && lua_getinfo(L, "S", frame) && lua_getfield(L, -1, frame->source) != LUA_TNIL)
        luaL_error(L, "this has run for more than %d s; does a loop never end?", STEP_SECONDS);
}

static void count_a_second(int signal)
{
    (void)signal;
    lua_State *L = watchdog.thread;
    if (!L || watchdog.expired || watchdog.seconds_left-- > 0)
        return;
    watchdog.hook = lua_gethook(L);
    watchdog.mask = lua_gethookmask(L);
    watchdog.count = lua_gethookcount(L);
    watchdog.expired = 1;
    lua_sethook(L, stop_users_code, LUA_MASKCOUNT, HOOK_INSTRUCTIONS);
}

static void *allocate(void *unused, void *memory, size_t old_size, size_t size)
{
    (void)unused;
    int64_t growth = (int64_t)size - (int64_t)(memory ? old_size : 0);
    void *resized = NULL;
    if (size == 0)
        free(memory);
    else if (!(watchdog.held && growth > 0 && growth > watchdog.most_bytes - watchdog.bytes))
        resized = realloc(memory, size);
    watchdog.bytes += resized || size == 0 ? growth : 0;
    return resized;
}

/* step([seconds]): the user's code begins another piece of work, which may take that much longer than most */
static int step(lua_State *L)
{
    lua_Number more = luaL_optnumber(L, 1, 0);
    watchdog.seconds_left = STEP_SECONDS + (more < 1e6 ? (int)more : 1000000);
    watchdog.most_bytes = watchdog.bytes + STEP_BYTES;
    if (watchdog.expired)
        lua_sethook(watchdog.thread, watchdog.hook, watchdog.mask, watchdog.count);
    watchdog.expired = 0;
    if (watchdog.thread != L) {
        watchdog.thread = L;
        lua_pushthread(L);
        lua_rawsetp(L, LUA_REGISTRYINDEX, &watchdog);
    }
    return 0;
}

/* hold(held): says whether the user's code is running, and returns what was said before */
static int hold(lua_State *L)
{
    bool before = watchdog.held;
    watchdog.held = lua_toboolean(L, 1);
    lua_settop(L, 0);
    step(L);
    lua_pushboolean(L, before);
    return 1;
}

static int let_go(lua_State *L)
{
    (void)L;
    watchdog.thread = NULL;
    return 0;
}

int luaopen_native_watchdog(lua_State *L)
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
