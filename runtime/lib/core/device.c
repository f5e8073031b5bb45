#include "core/device.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { NV_COMPUTE_CAPABILITY_MAJOR = 0x4000, NV_COMPUTE_CAPABILITY_MINOR = 0x4001, AMD_BOARD_NAME = 0x4038 };

/* Limits that drivers misreport. NVIDIA's gives 48 KiB of local memory, but builds static arrays as large as
 * the hardware allows. */
static const struct {
    const char *architecture;
    enum hone_fact fact;
    int64_t value;
} corrections[] = {
    {"SM9.0", HONE_LOCAL_BYTES, 232448},
};

static const struct {
    const char *reported, *name;
} vendors[] = {
    {"NVIDIA", "NVIDIA"}, {"Advanced Micro Devices", "AMD"}, {"AuthenticAMD", "AMD"},
    {"Intel", "Intel"},   {"GenuineIntel", "Intel"},
};

/* What drivers put in front of the hardware's name. */
static const char *const name_prefixes[] = {"pthread-", "basic-", "cpu-minimal-", "cpu-", "NVIDIA ", "Mesa "};

#define COUNT(array) (sizeof(array) / sizeof *(array))

const char *hone_fact_name(int fact)
{
    static const char *const names[HONE_FACTS] = {
        [HONE_GROUP_SIZE] = "group_size",
        [HONE_LOCAL_BYTES] = "local_bytes",
        [HONE_UNITS] = "units",
        [HONE_VECTOR_BYTES] = "vector_bytes",
        [HONE_SM] = "sm",
    };
    return names[fact];
}

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* A series of queries that stops at the first error. */
struct query {
    cl_device_id id;
    cl_int error;
};

static void query_info(struct query *query, cl_device_info key, void *value, size_t size)
{
    if (query->error == CL_SUCCESS)
        query->error = clGetDeviceInfo(query->id, key, size, value, NULL);
}

static cl_uint query_number(struct query *query, cl_device_info key)
{
    cl_uint value = 0;
    query_info(query, key, &value, sizeof value);
    return value;
}

static char *query_text(struct query *query, cl_device_info key)
{
    size_t size = 0;
    if (query->error == CL_SUCCESS)
        query->error = clGetDeviceInfo(query->id, key, 0, NULL, &size);
    char *text = calloc(size + 1, 1);
    if (!text)
        query->error = CL_OUT_OF_HOST_MEMORY;
    query_info(query, key, text, size);
    return text;
}

static void squeeze_spaces(char *text)
{
    char *to = text;
    for (const char *from = text; *from; from++)
        if (*from != ' ' || (to != text && from[1] != ' ' && from[1] != '\0'))
            *to++ = *from;
    *to = '\0';
}

/* Drops the driver's prefix, AMD's target features (gfx90c:xnack-), and Mesa's list of versions. */
const char *hone_normalise_name(char *name)
{
    char *list = strstr(name, " (");
    while (list && list[strcspn(list, ",)")] != ',')
        list = strstr(list + 1, " (");
    if (list)
        *list = '\0';
    squeeze_spaces(name);
    if (starts_with(name, "gfx"))
        name[strcspn(name, ":")] = '\0';
    for (size_t i = 0; i < COUNT(name_prefixes); i++)
        if (starts_with(name, name_prefixes[i]))
            return name + strlen(name_prefixes[i]);
    return name;
}

const char *hone_normalise_vendor(char *vendor)
{
    squeeze_spaces(vendor);
    for (size_t i = 0; i < COUNT(vendors); i++)
        if (starts_with(vendor, vendors[i].reported))
            return vendors[i].name;
    return vendor;
}

static const char *type_name(cl_device_type type)
{
    switch (type & ~(cl_device_type)CL_DEVICE_TYPE_DEFAULT) {
    case CL_DEVICE_TYPE_CPU:
        return "cpu";
    case CL_DEVICE_TYPE_GPU:
        return "gpu";
    case CL_DEVICE_TYPE_ACCELERATOR:
        return "accelerator";
    default:
        return "other";
    }
}

static void query_limits(struct query *query, struct hone_device *device)
{
    size_t group_size = 0;
    cl_ulong local_bytes = 0;
    query_info(query, CL_DEVICE_MAX_WORK_GROUP_SIZE, &group_size, sizeof group_size);
    query_info(query, CL_DEVICE_LOCAL_MEM_SIZE, &local_bytes, sizeof local_bytes);
    query_info(query, CL_DEVICE_GLOBAL_MEM_SIZE, &device->memory_bytes, sizeof(cl_ulong));
    query_info(query, CL_DEVICE_MAX_MEM_ALLOC_SIZE, &device->largest_buffer, sizeof(cl_ulong));
    query_info(query, CL_DEVICE_GLOBAL_MEM_CACHE_SIZE, &device->cache_bytes, sizeof(cl_ulong));
    device->facts[HONE_GROUP_SIZE].integer = (int64_t)group_size;
    device->facts[HONE_LOCAL_BYTES].integer = (int64_t)local_bytes;
    device->facts[HONE_UNITS].integer = query_number(query, CL_DEVICE_MAX_COMPUTE_UNITS);
    device->facts[HONE_VECTOR_BYTES].integer =
        4 * (int64_t)query_number(query, CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT);
}

/* AMD's driver reports the architecture as the device's name. The real name needs a query of its own. */
static void query_board_name(struct hone_device *device)
{
    struct query optional = {device->id, CL_SUCCESS};
    char *board = query_text(&optional, AMD_BOARD_NAME);
    if (optional.error != CL_SUCCESS || *board == '\0') {
        free(board);
        return;
    }
    free(device->name);
    device->name = board;
    device->identity.name = hone_normalise_name(board);
}

static void query_architecture(struct query *query, struct hone_device *device)
{
    char *architecture = device->architecture;
    size_t room = sizeof device->architecture;
    if (strcmp(device->identity.type, "cpu") == 0) {
        snprintf(architecture, room, "SIMD%d", 8 * (int)device->facts[HONE_VECTOR_BYTES].integer);
    } else if (hone_has_extension(device, "cl_nv_device_attribute_query")) {
        cl_uint major = query_number(query, NV_COMPUTE_CAPABILITY_MAJOR);
        cl_uint minor = query_number(query, NV_COMPUTE_CAPABILITY_MINOR);
        snprintf(architecture, room, "SM%u.%u", major, minor);
        device->facts[HONE_SM].integer = 10 * major + minor;
    } else if (starts_with(device->identity.name, "gfx") ||
               hone_has_extension(device, "cl_amd_device_attribute_query")) {
        snprintf(architecture, room, "%s", device->identity.name);
        query_board_name(device);
    }
    for (size_t i = 0; i < COUNT(corrections); i++)
        if (strcmp(architecture, corrections[i].architecture) == 0)
            device->facts[corrections[i].fact].integer = corrections[i].value;
}

cl_int hone_identify(cl_device_id id, struct hone_device *device)
{
    struct query query = {id, CL_SUCCESS};
    cl_device_type type = 0;
    *device = (struct hone_device){.id = id};
    query_info(&query, CL_DEVICE_TYPE, &type, sizeof type);
    device->reported_name = query_text(&query, CL_DEVICE_NAME);
    device->name = query_text(&query, CL_DEVICE_NAME);
    device->vendor = query_text(&query, CL_DEVICE_VENDOR);
    device->version = query_text(&query, CL_DEVICE_VERSION);
    device->driver = query_text(&query, CL_DRIVER_VERSION);
    device->extensions = query_text(&query, CL_DEVICE_EXTENSIONS);
    query_limits(&query, device);
    if (query.error != CL_SUCCESS)
        return query.error;
    device->identity = (hone_identity){type_name(type), hone_normalise_vendor(device->vendor),
                                       device->architecture, hone_normalise_name(device->name)};
    query_architecture(&query, device);
    return query.error;
}

void hone_release_device(struct hone_device *device)
{
    free(device->reported_name);
    free(device->name);
    free(device->vendor);
    free(device->version);
    free(device->driver);
    free(device->extensions);
}

bool hone_has_extension(const struct hone_device *device, const char *name)
{
    return hone_lists_word(device->extensions, name, strlen(name));
}

static bool same_field(const char *row, const char *device)
{
    return *row != '\0' && strcmp(row, device) == 0;
}

enum hone_tier hone_tier_of(const hone_identity *row, const hone_identity *device)
{
    if (*row->type == '\0')
        return HONE_ANY_DEVICE;
    if (!same_field(row->type, device->type))
        return HONE_NO_TIER;
    if (same_field(row->name, device->name))
        return HONE_SAME_DEVICE;
    if (same_field(row->architecture, device->architecture))
        return HONE_SAME_ARCHITECTURE;
    /* A CPU's architecture is its vector width. A row for another width is no use, even from the same vendor.
     */
    bool other_width = strcmp(device->type, "cpu") == 0 && *row->architecture != '\0';
    if (same_field(row->vendor, device->vendor) && !other_width)
        return HONE_SAME_VENDOR;
    return *row->vendor == '\0' && *row->name == '\0' ? HONE_SAME_TYPE : HONE_NO_TIER;
}
