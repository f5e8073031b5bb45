/* native.host_os: what building and timing a host program needs of the system, besides processes. */
#define _XOPEN_SOURCE 700 /* NOLINT: for nftw */

#include "runtime/tune/base/job_limits.h"
#include "runtime/tune/base/lock.h"
#include "runtime/tune/base/modules.h"

#include <ftw.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/time.h>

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
    lua_pushinteger(L, usable_cores());
    return 1;
}

static void wake(int signal)
{
    (void)signal;
}

/* A POSIX lock belongs to the process, so there is just one. */
static struct host_lock cpu_lock = {.file = -1};

/* lock_cpu("none" | "shared" | "alone"): whether that was granted within a moment; or nil and a message */
static int lock_cpu(lua_State *L)
{
    static const char *const modes[] = {
        [UNLOCKED] = "none", [SHARED] = "shared", [EXCLUSIVE] = "alone", NULL};
    static const struct itimerval off = {{0, 0}, {0, 0}},
                                  moments = {{0, LOCK_WAIT_MICROSECONDS}, {0, LOCK_WAIT_MICROSECONDS}};
    enum lock_mode mode = (enum lock_mode)luaL_checkoption(L, 1, NULL, modes);
    if (cpu_lock.file < 0 && !open_lock(&cpu_lock, CPU_LOCK_NAME))
        return luaL_fileresult(L, 0, cpu_lock.path);
    /* Polling instead would always lose to the workers, which wait in the kernel. */
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = wake}, NULL);
    setitimer(ITIMER_REAL, &moments, NULL);
    lua_pushboolean(L, set_lock(&cpu_lock, mode, true));
    setitimer(ITIMER_REAL, &off, NULL);
    return 1;
}

/* cpu_lock_holder(): a description of another process that holds it, or nothing */
static int cpu_lock_holder(lua_State *L)
{
    char holder[LOCK_HOLDER_BYTES];
    describe_lock_holder(&cpu_lock, holder);
    lua_pushstring(L, holder);
    return *holder != '\0';
}

int luaopen_native_host_os(lua_State *L)
{
    static const luaL_Reg functions[] = {{"temporary_folder", temporary_folder},
                                         {"remove_folder", remove_folder},
                                         {"file_size", file_size},
                                         {"make_executable", make_executable},
                                         {"cores", cores},
                                         {"lock_cpu", lock_cpu},
                                         {"cpu_lock_holder", cpu_lock_holder},
                                         {NULL, NULL}};
    luaL_newlib(L, functions);
    return 1;
}
