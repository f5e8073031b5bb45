/* native.watchdog: stops the user's Lua when it loops or eats memory, at no cost while it behaves. A signal
 * counts CPU time, and sets a hook, as Lua allows a handler to, only when there is something to check. */
#include "gen/base/lua_host.h"

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/time.h>

enum { STEP_SECONDS = 5, STEP_BYTES = 1 << 30, TICKS_A_SECOND = 10, HOOK_INSTRUCTIONS = 997 };

/* Signals are the process's, so there is one watchdog. The registry keeps its threads alive. */
static struct {
    lua_State *volatile thread;  /* that last began a step */
    lua_State *volatile guarded; /* that has a rule of its own */
    volatile sig_atomic_t ticks_left, expired;
    lua_Hook hook; /* the one that ours replaced */
    int mask, count;
    bool held;
    int64_t bytes, most_bytes;
} watchdog;

static const char USERS_CHUNKS[] = "hone.users_chunks", GUARD_RULE[] = "hone.guard_rule";

static void restore_hook(lua_State *L)
{
    lua_sethook(L, watchdog.hook, watchdog.mask, watchdog.count);
}

static bool is_users(lua_State *L, lua_Debug *frame)
{
    luaL_getsubtable(L, LUA_REGISTRYINDEX, USERS_CHUNKS);
    return lua_getinfo(L, "S", frame) && lua_getfield(L, -1, frame->source) != LUA_TNIL;
}

/* Why the thread must stop, or NULL. */
static const char *reason_to_stop(lua_State *L)
{
    if (L == watchdog.guarded) {
        lua_getfield(L, LUA_REGISTRYINDEX, GUARD_RULE);
        lua_call(L, 0, 1);
        if (lua_isstring(L, -1))
            return lua_tostring(L, -1);
    }
    if (!watchdog.expired)
        return NULL;
    return lua_pushfstring(L, "this has run for more than %d s; does a loop never end?", STEP_SECONDS);
}

/* Only the user's own code is interrupted, and then at each instruction, so that pcall cannot keep it going.
 */
static void stop_users_code(lua_State *L, lua_Debug *frame)
{
    bool in_users_code = is_users(L, frame);
    if (!in_users_code && lua_gethookcount(L) == 1)
        return;
    const char *reason = reason_to_stop(L);
    if (!reason)
        restore_hook(L);
    else if (in_users_code || L == watchdog.guarded)
        lua_sethook(L, stop_users_code, LUA_MASKCOUNT, 1);
    if (reason && in_users_code)
        luaL_error(L, "%s", reason);
}

static void set_hook(lua_State *L)
{
    if (!L || lua_gethook(L) == stop_users_code)
        return;
    watchdog.hook = lua_gethook(L);
    watchdog.mask = lua_gethookmask(L);
    watchdog.count = lua_gethookcount(L);
    lua_sethook(L, stop_users_code, LUA_MASKCOUNT, HOOK_INSTRUCTIONS);
}

static void tick(int signal)
{
    (void)signal;
    set_hook(watchdog.guarded);
    if (watchdog.expired || watchdog.ticks_left-- > 0)
        return;
    watchdog.expired = 1;
    set_hook(watchdog.thread);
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
    watchdog.ticks_left = TICKS_A_SECOND * (STEP_SECONDS + (more < 1e6 ? (int)more : 1000000));
    watchdog.most_bytes = watchdog.bytes + STEP_BYTES;
    if (watchdog.expired && watchdog.thread)
        restore_hook(watchdog.thread);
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

/* guard([thread, rule]): at each tick while the thread runs, rule() may give a reason to stop it. With no
 * arguments, no thread is guarded any more. */
static int guard(lua_State *L)
{
    lua_settop(L, 2);
    watchdog.guarded = NULL;
    lua_State *thread = lua_tothread(L, 1);
    lua_setfield(L, LUA_REGISTRYINDEX, GUARD_RULE);
    lua_rawsetp(L, LUA_REGISTRYINDEX, GUARD_RULE);
    watchdog.guarded = thread;
    return 0;
}

static int let_go(lua_State *L)
{
    (void)L;
    watchdog.thread = watchdog.guarded = NULL;
    return 0;
}

int luaopen_native_watchdog(lua_State *L)
{
    static const luaL_Reg functions[] = {{"step", step}, {"hold", hold}, {"guard", guard}, {NULL, NULL}};
    static const luaL_Reg finalizer[] = {{"__gc", let_go}, {NULL, NULL}};
    lua_setallocf(L, allocate, NULL);
    sigaction(SIGVTALRM, &(struct sigaction){.sa_handler = tick, .sa_flags = SA_RESTART}, NULL);
    const struct timeval interval = {.tv_usec = 1000000 / TICKS_A_SECOND};
    setitimer(ITIMER_VIRTUAL, &(struct itimerval){interval, interval}, NULL);
    luaL_newlib(L, functions);
    luaL_newlib(L, finalizer);
    lua_setmetatable(L, -2);
    luaL_getsubtable(L, LUA_REGISTRYINDEX, USERS_CHUNKS);
    lua_setfield(L, -2, "users_chunks");
    return 1;
}
