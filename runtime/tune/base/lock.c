/* A lock is a POSIX lock on an empty file, so it ends with its process, and the system can say who holds it.
 */
#include "runtime/tune/base/lock.h"

#include <errno.h>
#include <fcntl.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Android has neither of the usual folders, and not every shell there sets TMPDIR. */
static const char *lock_folder(void)
{
    const char *chosen = getenv("HONE_LOCK_DIR");
    if (chosen && *chosen)
        return chosen;
    const char *const folders[] = {"/dev/shm", "/tmp", getenv("TMPDIR"), "/data/local/tmp"};
    for (size_t i = 0; i < sizeof folders / sizeof *folders; i++)
        if (folders[i] && access(folders[i], W_OK) == 0)
            return folders[i];
    return *folders;
}

static int open_for_all_users(const char *path)
{
    /* In a folder such as /dev/shm, Linux refuses O_CREAT on another user's file, even though it exists. */
    const int flags = O_RDWR | O_NOFOLLOW | O_CLOEXEC;
    mode_t mask = umask(0);
    int file = open(path, flags | O_CREAT | O_EXCL, 0666);
    umask(mask);
    return file < 0 && errno == EEXIST ? open(path, flags) : file;
}

bool open_lock(struct host_lock *lock, const char *name)
{
    snprintf(lock->path, sizeof lock->path, "%s/hone-%s.lock", lock_folder(), name);
    lock->file = open_for_all_users(lock->path);
    return lock->file >= 0;
}

/* systemd removes a user's files from /dev/shm at logout, and tuners that start later then make a new one. */
static bool reopen_if_removed(struct host_lock *lock)
{
    struct stat status;
    int removed = lock->file;
    if (fstat(removed, &status) != 0 || status.st_nlink > 0)
        return false;
    int file = open_for_all_users(lock->path);
    if (file < 0)
        return false;
    lock->file = file;
    close(removed);
    return true;
}

static int request(const struct host_lock *lock, int command, enum lock_mode mode)
{
    static const short types[] = {[UNLOCKED] = F_UNLCK, [SHARED] = F_RDLCK, [EXCLUSIVE] = F_WRLCK};
    return fcntl(lock->file, command, &(struct flock){.l_type = types[mode]}) == 0 ? 0 : errno;
}

bool set_lock(struct host_lock *lock, enum lock_mode mode, bool wait)
{
    do {
        int error = request(lock, F_SETLK, mode);
        if (error != EAGAIN && error != EACCES)
            continue;
        /* Two that kept a shared lock while each waited for an exclusive one would wait for ever. */
        request(lock, F_SETLK, UNLOCKED);
        if (!wait || request(lock, F_SETLKW, mode) == EINTR)
            return false;
    } while (mode != UNLOCKED && reopen_if_removed(lock));
    return true;
}

/* The start of one of a process's files in /proc, as one line of printable ASCII. */
static void read_process_file(long process, const char *name, char *text, size_t room)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%ld/%s", process, name);
    FILE *file = fopen(path, "r");
    size_t size = file ? fread(text, 1, room - 1, file) : 0;
    size -= size > 0 && text[size - 1] == '\0';
    for (size_t i = 0; i < size; i++)
        if (text[i] < ' ' || text[i] > '~')
            text[i] = ' ';
    text[size] = '\0';
    if (file)
        fclose(file);
}

static long number_after(const char *text, const char *label)
{
    const char *found = strstr(text, label);
    return found ? strtol(found + strlen(label), NULL, 10) : -1;
}

/* The holder is usually a worker, and it is its parent's command line that people recognise. */
long describe_lock_holder(const struct host_lock *lock, char text[LOCK_HOLDER_BYTES])
{
    struct flock holder = {.l_type = F_WRLCK};
    *text = '\0';
    if (fcntl(lock->file, F_GETLK, &holder) != 0 || holder.l_type == F_UNLCK)
        return 0;
    char status[512], command[120], parents_command[120];
    read_process_file(holder.l_pid, "status", status, sizeof status);
    long user = number_after(status, " Uid:"), parent = number_after(status, " PPid:");
    read_process_file(holder.l_pid, "cmdline", command, sizeof command);
    read_process_file(parent, "cmdline", parents_command, sizeof parents_command);
    const struct passwd *account = user >= 0 ? getpwuid((uid_t)user) : NULL;
    if (holder.l_pid <= 0)
        snprintf(text, LOCK_HOLDER_BYTES, "a process in another container");
    else if (!*command) /* /proc may hide other users' processes */
        snprintf(text, LOCK_HOLDER_BYTES, "process %d", holder.l_pid);
    else
        snprintf(text, LOCK_HOLDER_BYTES, "process %d (%s) of %s, started by process %ld (%s)", holder.l_pid,
                 command, account ? account->pw_name : "another user", parent, parents_command);
    return holder.l_pid;
}
