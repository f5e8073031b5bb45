#ifndef NULL_DRIVER_H
#define NULL_DRIVER_H

#include "bench.h"

struct null_device {
    const char *name, *vendor;
    cl_device_type type;
    cl_uint sm; /* 90 for NVIDIA's SM 9.0, else 0 */
};

/* Makes the driver pose as a device. The result serves as its context, queue and buffers too. */
void *null_object(const struct null_device *posed);
unsigned long null_launches(void);

#endif
