/* native.system: child processes, the clock, the terminal and Ctrl-C. */
#include "base/os.h"
#include "runtime/tune/base/modules.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>
#include <wordexp.h>

extern char **environ; /* NOLINT(readability-redundant-declaration): POSIX puts it in no header */

/* One socket is the child's input, output and error, and unlike a pipe it can be written without SIGPIPE. */
struct child {
    pid_t pid;
    int socket;
};

static volatile sig_atomic_t was_interrupted;

static void note_interrupt(int signal)
{
    (void)signal;
    was_interrupted = 1;
}

/* catch_interrupt(): the first SIGINT or SIGTERM from now on only sets a flag; another ends the process */
static int catch_interrupt(lua_State *L)
{
    (void)L;
    struct sigaction action = {.sa_handler = note_interrupt, .sa_flags = (int)SA_RESETHAND | SA_RESTART};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    return 0;
}

static int interrupted(lua_State *L)
{
    lua_pushboolean(L, was_interrupted);
    return 1;
}

static int seconds(lua_State *L)
{
    lua_pushnumber(L, hone_seconds());
    return 1;
}

/* terminal_width(): of standard error, or nothing if that is not a terminal */
static int terminal_width(lua_State *L)
{
    struct winsize size;
    if (ioctl(STDERR_FILENO, TIOCGWINSZ, &size) != 0)
        return 0;
    lua_pushinteger(L, size.ws_col > 0 ? size.ws_col : 80);
    return 1;
}

/* In a process group of its own, a child does not get the terminal's Ctrl-C. */
static int start(struct child *child, char **argv, int end)
{
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    posix_spawn_file_actions_init(&actions);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
    for (int descriptor = STDIN_FILENO; descriptor <= STDERR_FILENO; descriptor++)
        posix_spawn_file_actions_adddup2(&actions, end, descriptor);
    int error = posix_spawnp(&child->pid, argv[0], &actions, &attributes, argv, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return error;
}

/* Pushes the memory of an argument vector, which holds the strings on the stack from `first` up. */
static char **push_argv(lua_State *L, int first)
{
    luaL_checkstring(L, first);
    int count = lua_gettop(L) - first + 1;
    char **argv = lua_newuserdatauv(L, ((size_t)count + 1) * sizeof *argv, 0);
    argv[count] = NULL;
    argv[0] = (char *)lua_tostring(L, first);
    for (int i = 1; i < count; i++)
        argv[i] = (char *)luaL_checkstring(L, first + i);
    return argv;
}

/* Pushes a child that has not been started, and gives its end of the socket. NULL on failure. */
static struct child *push_child(lua_State *L, int *end)
{
    int ends[2];
    struct child *child = lua_newuserdatauv(L, sizeof *child, 0);
    *child = (struct child){0, -1};
    luaL_setmetatable(L, "native.child");
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return NULL;
    child->socket = ends[0];
    /* A launcher that has stopped reading must not hold up the tuner for ever. */
    setsockopt(child->socket, SOL_SOCKET, SO_SNDTIMEO, &(struct timeval){.tv_sec = 30},
               sizeof(struct timeval));
    *end = ends[1];
    return child;
}

/* spawn(program, arguments...): a child, or nil and a message */
static int spawn(lua_State *L)
{
    int end;
    char **argv = push_argv(L, 1);
    struct child *child = push_child(L, &end);
    if (!child)
        return luaL_fileresult(L, 0, argv[0]);
    int error = start(child, argv, end);
    close(end);
    if (error == 0)
        return 1;
    child->pid = 0;
    errno = error;
    return luaL_fileresult(L, 0, argv[0]);
}

struct command {
    const char *folder, *output, *errors;
    char **argv;
};

static void end_group(int signal)
{
    (void)signal;
    kill(0, SIGKILL);
}

static int start_command(const struct command *command, pid_t *pid)
{
    const int appending = O_WRONLY | O_CREAT | O_APPEND;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, command->output, appending, 0600);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, command->errors, appending, 0600);
    int error = posix_spawnp(pid, command->argv[0], &actions, NULL, command->argv, environ);
    posix_spawn_file_actions_destroy(&actions);
    return error;
}

static double milliseconds(struct timeval time)
{
    return 1e3 * (double)time.tv_sec + 1e-3 * (double)time.tv_usec;
}

static void time_command(const struct command *command, int report)
{
    pid_t pid = 0;
    int status = 0;
    struct rusage usage = {0};
    double started = hone_seconds();
    int error = chdir(command->folder) == 0 ? start_command(command, &pid) : errno;
    while (error == 0 && wait4(pid, &status, 0, &usage) < 0)
        error = errno == EINTR ? 0 : errno;
    double elapsed = 1e3 * (hone_seconds() - started);
    dprintf(report, "%.4f %.3f ", elapsed, milliseconds(usage.ru_utime) + milliseconds(usage.ru_stime));
    if (error != 0)
        dprintf(report, "failed %s\n", strerror(error));
    else if (WIFSIGNALED(status))
        dprintf(report, "crashed %s\n", strsignal(WTERMSIG(status)));
    else
        dprintf(report, "%s exit status %d\n", status == 0 ? "ok" : "failed", WEXITSTATUS(status));
}

/* Leads a process group, which it ends when the command is over or the tuner has gone, even by SIGKILL. */
static _Noreturn void be_supervisor(const struct command *command, pid_t parent, int report)
{
    if (setpgid(0, 0) != 0)
        _exit(1);
    signal(SIGTERM, end_group);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    /* A compiler that is killed leaves its temporary files. */
    setenv("TMPDIR", command->folder, 1);
    setenv("PWD", command->folder, 1);
    if (getppid() == parent)
        time_command(command, report);
    end_group(0);
    _exit(0);
}

/* supervise(folder, output file, errors file, program, arguments...): a child, or nil and a message. It runs
 * the command and sends one line: milliseconds by the clock and on the CPU; ok, failed or crashed; and why.
 */
static int supervise(lua_State *L)
{
    int end;
    struct command command = {luaL_checkstring(L, 1), luaL_checkstring(L, 2), luaL_checkstring(L, 3), NULL};
    command.argv = push_argv(L, 4);
    struct child *child = push_child(L, &end);
    if (!child)
        return luaL_fileresult(L, 0, command.argv[0]);
    pid_t parent = getpid();
    child->pid = fork();
    if (child->pid == 0)
        be_supervisor(&command, parent, end);
    close(end);
    if (child->pid < 0)
        return luaL_fileresult(L, 0, command.argv[0]);
    setpgid(child->pid, child->pid); /* here too, so that there is a group to stop at once */
    return 1;
}

/* child:send(text). If the child has gone, the next receive says so. */
static int send_text(lua_State *L)
{
    const struct child *child = luaL_checkudata(L, 1, "native.child");
    size_t size;
    const char *text = luaL_checklstring(L, 2, &size);
    for (ssize_t sent; size > 0 && (sent = send(child->socket, text, size, MSG_NOSIGNAL)) > 0; text += sent)
        size -= (size_t)sent;
    return 0;
}

/* child:receive(): what has arrived, which may be "", or nothing once the child has gone */
static int receive_text(lua_State *L)
{
    const struct child *child = luaL_checkudata(L, 1, "native.child");
    char buffer[65536];
    ssize_t size = recv(child->socket, buffer, sizeof buffer, MSG_DONTWAIT);
    if (size == 0 || (size < 0 && errno != EAGAIN && errno != EINTR))
        return 0;
    lua_pushlstring(L, buffer, size > 0 ? (size_t)size : 0);
    return 1;
}

/* child:stop([seconds]): kills it and its own children, after that long to end by itself, and says how it
 * ended */
static int stop(lua_State *L)
{
    struct child *child = luaL_checkudata(L, 1, "native.child");
    int status = 0;
    int grace_ms = (int)(1000 * luaL_optnumber(L, 2, 0));
    if (child->pid > 0 && grace_ms > 0) {
        kill(child->pid, SIGTERM);
        poll(&(struct pollfd){child->socket, 0, 0}, 1, grace_ms);
    }
    if (child->pid > 0) {
        kill(-child->pid, SIGKILL);
        waitpid(child->pid, &status, 0);
    }
    if (child->socket >= 0)
        close(child->socket);
    *child = (struct child){0, -1};
    if (WIFSIGNALED(status))
        lua_pushstring(L, strsignal(WTERMSIG(status)));
    else
        lua_pushfstring(L, "exit status %d", WEXITSTATUS(status));
    return 1;
}

/* wait(children, seconds): until one has something to receive, or a signal comes; says which have */
static int wait_for_any(lua_State *L)
{
    size_t count = (size_t)luaL_len(L, 1);
    double timeout = luaL_checknumber(L, 2);
    struct pollfd *watched = lua_newuserdatauv(L, count * sizeof *watched, 0);
    for (size_t i = 0; i < count; i++) {
        lua_geti(L, 1, (lua_Integer)i + 1);
        const struct child *child = luaL_checkudata(L, -1, "native.child");
        watched[i] = (struct pollfd){child->socket, POLLIN, 0};
        lua_pop(L, 1);
    }
    poll(watched, count, (int)(1000 * timeout));
    lua_createtable(L, (int)count, 0);
    for (size_t i = 0; i < count; i++) {
        lua_pushboolean(L, watched[i].revents);
        lua_rawseti(L, -2, (lua_Integer)i + 1);
    }
    return 1;
}

/* words(text): split as a shell would, but with no command run; or nothing if it is more than words */
static int split_words(lua_State *L)
{
    wordexp_t words;
    if (wordexp(luaL_checkstring(L, 1), &words, WRDE_NOCMD) != 0)
        return 0;
    lua_createtable(L, (int)words.we_wordc, 0);
    for (size_t i = 0; i < words.we_wordc; i++) {
        lua_pushstring(L, words.we_wordv[i]);
        lua_rawseti(L, -2, (lua_Integer)i + 1);
    }
    wordfree(&words);
    return 1;
}

int luaopen_native_system(lua_State *L)
{
    static const luaL_Reg methods[] = {
        {"send", send_text}, {"receive", receive_text}, {"stop", stop}, {"__gc", stop}, {NULL, NULL}};
    static const luaL_Reg functions[] = {{"spawn", spawn},
                                         {"supervise", supervise},
                                         {"wait", wait_for_any},
                                         {"words", split_words},
                                         {"seconds", seconds},
                                         {"catch_interrupt", catch_interrupt},
                                         {"interrupted", interrupted},
                                         {"terminal_width", terminal_width},
                                         {NULL, NULL}};
    /* A parent may have left this ignored, and the exit status of every child would then be lost. */
    signal(SIGCHLD, SIG_DFL);
    luaL_newmetatable(L, "native.child");
    luaL_setfuncs(L, methods, 0);
    lua_pushvalue(L, -1);
    lua_setfield(L, -2, "__index");
    luaL_newlib(L, functions);
    return 1;
}
