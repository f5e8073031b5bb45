/* Real devices, as their drivers describe them, for tests to pose. The spy poses one with open_posed, and a
 * script with `pose`. */
#ifndef DEVICES_H
#define DEVICES_H

#ifndef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 120
#endif
#include <CL/cl.h>
#include <stdbool.h>

struct posed_device {
    const char *label;
    const char *name, *vendor, *version, *driver;
    const char *extensions; /* just those that Hone or its kernels ask about */
    const char *board;      /* AMD's name for it */
    const char *mesa;       /* the name of its platform, if that is one of Mesa's */
    size_t group, items[3];
    size_t kernel_group; /* what a kernel is allowed, if that is less than `group` */
    size_t sub_groups[5];
    size_t image, image_buffer;
    size_t image_height; /* if that is not `image` */
    cl_uint local_kib, units;
    cl_uint cpu_floats; /* in a vector; 0 for a GPU */
    cl_uint sm, wavefront, intel_ip;
};

extern const struct posed_device POSED_DEVICES[];
extern const size_t POSED_DEVICE_COUNT;

/* Ends the program if no device has this label. */
const struct posed_device *posed_device(const char *label);

/* What its driver would answer. */
cl_int posed_device_info(const struct posed_device *posed, cl_device_info name, size_t room, void *to,
                         size_t *needed);
size_t posed_kernel_group(const struct posed_device *posed);
cl_int posed_launch_status(const struct posed_device *posed, cl_uint dimensions, const size_t *group);

#endif
