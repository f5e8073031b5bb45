/* Times calls by the device's clock. A short call on a GPU takes no longer than the host needs to enqueue it,
 * and a host that is compiling needs twice as long, which would hide the differences between variants. So the
 * calls are queued behind a kernel that waits, and then run without gaps. */
#ifndef DEVICE_CLOCK_H
#define DEVICE_CLOCK_H

#include "measure/trial.h"

struct device_clock {
    enum { UNBUILT, BUILT, TRUSTED, UNUSABLE } state;
    cl_kernel wait;
    cl_mem word;
    double round_seconds;  /* of the waiting kernel's loop */
    double empty_seconds;  /* what the clock reads with no call between its start and its stop */
    double launch_seconds; /* the least that the host has taken to enqueue a kernel */
};

/* Does nothing the second time. */
void build_device_clock(struct device_clock *clock, cl_context context, cl_device_id device);

/* Has a trial timed by this clock, provided that it agrees with the host's. The device must be idle. */
void use_device_clock(struct device_clock *clock, struct hone_trial *trial);

void release_device_clock(struct device_clock *clock);

#endif
