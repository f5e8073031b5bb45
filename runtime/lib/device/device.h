/* A device as selection sees it. */
#ifndef HONE_DEVICE_H
#define HONE_DEVICE_H

#include "base/text.h"
#include "device/gpu_family.h"

/* What plans may ask about a device. These are the first slots of every problem. */
enum hone_fact {
    HONE_GROUP_SIZE,
    HONE_LOCAL_BYTES,
    HONE_UNITS,
    HONE_VECTOR_BYTES,
    /* One for each family of GPUs: its generation, or 0 on other devices. NVIDIA's is the first. */
    HONE_SM,
    /* The most work-items in each dimension of a group. */
    HONE_GROUP_X = HONE_SM + HONE_FAMILIES,
    HONE_GROUP_Y,
    HONE_GROUP_Z,
    HONE_MIN_SUB_GROUP,
    HONE_MAX_SUB_GROUP,
    /* In pixels, and 0 without images. */
    HONE_IMAGE_WIDTH,
    HONE_IMAGE_HEIGHT,
    HONE_IMAGE_BUFFER,
    HONE_SLOW_FMA,    /* whether `mad` is the better guess for a multiply-add */
    HONE_IS_GPU,      /* or emulates one, so that it takes the forms that suit GPUs */
    HONE_FAST_DOUBLE, /* whether its tensor cores multiply doubles as fast as its other units do floats */
    HONE_TENSOR_CORES,
    HONE_FACTS
};

struct hone_device {
    cl_device_id id;
    hone_identity identity; /* normalised */
    hone_identity former;   /* what Hone 0.1 made of it, if that was different; else all NULL */
    hone_value facts[HONE_FACTS];
    const char *family; /* of GPUs, as defaults name it; "" for another type of device */
    bool under_mesa, loses_struct_stores;
    cl_ulong memory_bytes, largest_buffer, cache_bytes;
    char *reported_name, *version, *driver, *extensions;
    char *name, *vendor, architecture[64], former_architecture[64];
    char model_name[96]; /* where the driver gives several models one name */
};

/* The name by which plans and workers know a fact. */
const char *hone_fact_name(int fact);

/* On failure too, the caller releases `device`. */
cl_int hone_identify(cl_device_id id, struct hone_device *device);
void hone_release_device(struct hone_device *device);

/* These return the name as rows spell it. They may edit their argument, and return a pointer into it. */
const char *hone_normalise_name(char *name);
const char *hone_normalise_vendor(char *vendor);

bool hone_has_extension(const struct hone_device *device, const char *name);

#endif
