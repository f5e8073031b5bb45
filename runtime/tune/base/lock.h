/* The locks through which all tuners on a host, of any user, take turns to time. */
#ifndef HONE_TUNE_LOCK_H
#define HONE_TUNE_LOCK_H

#include <stdbool.h>

#define CPU_LOCK_NAME "cpu"

enum { LOCK_HOLDER_BYTES = 512 };

struct host_lock {
    _Atomic int file; /* negative until it is open; another thread may be asking who holds it */
    char path[1024];
};

enum lock_mode { UNLOCKED, SHARED, EXCLUSIVE };

/* On failure, sets errno and leaves the path for a message. */
bool open_lock(struct host_lock *lock, const char *name);

/* Returns false, and holds nothing, if the lock is taken and `wait` is false or a signal ends the wait. */
bool set_lock(struct host_lock *lock, enum lock_mode mode, bool wait);

/* Describes another process that holds the lock, and returns its id. If there is none, the text is empty.
 * The id is 0 then, and also for a process in another PID namespace. */
long describe_lock_holder(const struct host_lock *lock, char text[LOCK_HOLDER_BYTES]);

#endif
