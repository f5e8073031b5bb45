/* native.host_os: what building and timing a host program needs of the system, besides processes. */
#define _XOPEN_SOURCE 700 /* NOLINT: for nftw */

#include "runtime/tune/base/lock.h"
#include "runtime/tune/base/modules.h"

#include <errno.h>
#include <ftw.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/time.h>
#include <unistd.h>

enum { OPEN_FOLDERS = 16, LOCK_WAIT_MICROSECONDS = 100000 };

/* temporary_folder(prefix): the path of a new, private folder; or nil and a message */
static int temporary_folder(lua_State *L)
{
    const char *prefix = luaL_checkstring(L, 1);
    size_t size = lua_rawlen(L, 1) + sizeof "XXXXXX";
    char *path = lua_newuserdatauv(L, size, 0);
    snprintf(path, size, "%sXXXXXX", prefix);
    if (!mkdtemp(path))
        return luaL_fileresult(L, 0, prefix);
    lua_pushstring(L, path);
    return 1;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    remove(path);
    return 0;
}

/* remove_folder(path): with all that it holds, but nothing that its links lead to */
static int remove_folder(lua_State *L)
{
    nftw(luaL_checkstring(L, 1), remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
    return 0;
}

/* file_size(path): the size of a regular file and whether it is executable, or nothing */
static int file_size(lua_State *L)
{
    struct stat status;
    if (stat(luaL_checkstring(L, 1), &status) != 0 || !S_ISREG(status.st_mode))
        return 0;
    lua_pushinteger(L, status.st_size);
    lua_pushboolean(L, (status.st_mode & S_IXUSR) != 0);
    return 2;
}

/* make_executable(path): true, or nil and a message */
static int make_executable(lua_State *L)
{
    const char *path = luaL_checkstring(L, 1);
    return luaL_fileresult(L, chmod(path, S_IRWXU) == 0, path);
}

static int cores(lua_State *L)
{
    lua_pushinteger(L, sysconf(_SC_NPROCESSORS_ONLN));
    return 1;
}

static void wake(int signal)
{
    (void)signal;
}

/* lock_cpu("none" | "shared" | "alone"): whether that was granted within a moment. Upvalue: the lock file.
 * As in the workers, a lock that cannot be opened holds nobody up. */
static int lock_cpu(lua_State *L)
{
    static const char *const names[] = {"none", "shared", "alone", NULL};
    static const int operations[] = {LOCK_UN, LOCK_SH, LOCK_EX};
    static const struct itimerval off = {{0, 0}, {0, 0}},
                                  moments = {{0, LOCK_WAIT_MICROSECONDS}, {0, LOCK_WAIT_MICROSECONDS}};
    int operation = operations[luaL_checkoption(L, 1, NULL, names)];
    if (lua_isnil(L, lua_upvalueindex(1))) {
        lua_pushinteger(L, open_lock(CPU_LOCK_PATH));
        lua_replace(L, lua_upvalueindex(1));
    }
    /* Polling instead would always lose to the workers, which wait in the kernel. */
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = wake}, NULL);
    setitimer(ITIMER_REAL, &moments, NULL);
    lua_pushboolean(L, flock((int)lua_tointeger(L, lua_upvalueindex(1)), operation) == 0 || errno != EINTR);
    setitimer(ITIMER_REAL, &off, NULL);
    return 1;
}

int luaopen_native_host_os(lua_State *L)
{
    static const luaL_Reg functions[] = {{"temporary_folder", temporary_folder},
                                         {"remove_folder", remove_folder},
                                         {"file_size", file_size},
                                         {"make_executable", make_executable},
                                         {"cores", cores},
                                         {NULL, NULL}};
    luaL_newlib(L, functions);
    lua_pushnil(L);
    lua_pushcclosure(L, lock_cpu, 1);
    lua_setfield(L, -2, "lock_cpu");
    return 1;
}
