/* A counter of the energy that a device has used: NVML's for an NVIDIA GPU, RAPL's for the CPUs, or a file
 * that the user names. */
#ifndef HONE_METER_H
#define HONE_METER_H

#include "core/handle.h"

#include <stdatomic.h>

enum { MAX_COUNTER_FILES = 16 };

struct meter {
    void *gpu;
    int (*read_millijoules)(void *gpu, unsigned long long *energy);
    char paths[MAX_COUNTER_FILES][256]; /* each has a number of microjoules */
    int path_count;
    /* The result of measure_power. */
    double watts; /* 0 if the counter did not advance */
    atomic_bool is_done;
};

/* Records a failure that says why the device has none. */
hone_status open_meter(hone_handle *handle, struct meter *meter);

/* For a thread of its own: a reading can take milliseconds, in which the device must not stand idle. */
void *measure_power(void *meter);

#endif
