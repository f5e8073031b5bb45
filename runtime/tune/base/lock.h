/* The lock files through which all tuners on a host take turns to time. */
#ifndef HONE_TUNE_LOCK_H
#define HONE_TUNE_LOCK_H

#include <fcntl.h>
#include <sys/stat.h>

#define CPU_LOCK_PATH "/tmp/hone-cpu.lock"

static inline int open_lock(const char *path)
{
    /* Linux refuses O_CREAT on another user's file in /tmp, even where it exists. */
    int lock = open(path, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
    if (lock < 0 && (lock = open(path, O_RDONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0444)) >= 0)
        fchmod(lock, 0444);
    return lock;
}

#endif
