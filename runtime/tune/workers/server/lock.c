/* One lock for each device, shared by every tuner on the host. Timing excludes all else that uses the device.
 * A CPU also compiles and compares results, so those share the lock; on other devices they need none. */
#include "runtime/tune/base/lock.h"
#include "reply.h"
#include "worker.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>

int open_device_lock(const struct hone_device *device, int64_t index)
{
    char path[64] = CPU_LOCK_PATH;
    if (strcmp(device->identity.type, "cpu") != 0)
        snprintf(path, sizeof path, "/tmp/hone-%016" PRIx64 "-%" PRId64 ".lock",
                 hone_hash(device->reported_name, strlen(device->reported_name)), index);
    return open_lock(path);
}

void begin(const struct worker *worker, enum activity activity)
{
    int operation = LOCK_UN;
    if (activity == TIMING || (activity == CHECKING && !worker->shares_cpu))
        operation = LOCK_EX;
    else if (activity != IDLE && worker->shares_cpu)
        operation = LOCK_SH;
    if (flock(worker->lock, operation | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
        announce("wait");
        while (flock(worker->lock, operation) != 0 && errno == EINTR)
            continue;
    }
    if (activity != IDLE)
        announce(activity == COMPILING ? "build" : "run");
}
