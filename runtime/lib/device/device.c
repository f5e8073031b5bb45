#include "device/device.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The queries of vendors' extensions. */
enum {
    NV_COMPUTE_CAPABILITY_MAJOR = 0x4000,
    NV_COMPUTE_CAPABILITY_MINOR = 0x4001,
    AMD_BOARD_NAME = 0x4038,
    AMD_WAVEFRONT_WIDTH = 0x4043,
    INTEL_SUB_GROUP_SIZES = 0x4108,
    INTEL_IP_VERSION = 0x4250
};

/* NVIDIA's driver reports 48 KiB of local memory, but builds static arrays as large as the hardware allows a
 * work-group. Where a driver does not, the build fails and selection goes on. */
static const struct {
    int sm, kibibytes;
} nvidia_local_memory[] = {{70, 96},  {72, 96},   {75, 64},   {80, 163},  {86, 99},  {87, 163}, {89, 99},
                           {90, 227}, {100, 227}, {103, 227}, {110, 227}, {120, 99}, {121, 99}};

static const struct {
    const char *reported, *name;
} vendors[] = {
    {"NVIDIA", "NVIDIA"},      {"Advanced Micro Devices", "AMD"}, {"AuthenticAMD", "AMD"}, {"Intel", "Intel"},
    {"GenuineIntel", "Intel"}, {"Qualcomm", "QUALCOMM"},          {"Arm", "ARM"},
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
        [HONE_SM + HONE_NVIDIA] = "sm",
        [HONE_SM + HONE_AMD] = "gfx",
        [HONE_SM + HONE_INTEL] = "intel",
        [HONE_SM + HONE_ADRENO] = "adreno",
        [HONE_SM + HONE_MALI] = "mali",
        [HONE_SM + HONE_APPLE] = "apple",
        [HONE_GROUP_X] = "group_x",
        [HONE_GROUP_Y] = "group_y",
        [HONE_GROUP_Z] = "group_z",
        [HONE_MIN_SUB_GROUP] = "min_sub_group",
        [HONE_MAX_SUB_GROUP] = "max_sub_group",
        [HONE_IMAGE_WIDTH] = "image_width",
        [HONE_IMAGE_HEIGHT] = "image_height",
        [HONE_IMAGE_BUFFER] = "image_buffer",
        [HONE_SLOW_FMA] = "slow_fma",
        [HONE_IS_GPU] = "is_gpu",
        [HONE_FAST_DOUBLE] = "fast_double",
        [HONE_TENSOR_CORES] = "tensor_cores",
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

/* For what a driver may not know of. Returns how many bytes it gave. */
static size_t query_optional(struct query *query, cl_device_info key, void *value, size_t room)
{
    size_t size = 0;
    cl_int code = query->error ? query->error : clGetDeviceInfo(query->id, key, room, value, &size);
    query->error = code == CL_INVALID_VALUE ? CL_SUCCESS : code;
    return code == CL_SUCCESS ? size : 0;
}

static cl_uint optional_number(struct query *query, cl_device_info key)
{
    cl_uint value = 0;
    query_optional(query, key, &value, sizeof value);
    return value;
}

static int64_t optional_size(struct query *query, cl_device_info key)
{
    size_t value = 0;
    query_optional(query, key, &value, sizeof value);
    return (int64_t)value;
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

static void query_dimensions(struct query *query, hone_value *facts)
{
    size_t items[8] = {0};
    query_optional(query, CL_DEVICE_MAX_WORK_ITEM_SIZES, items, sizeof items);
    for (int i = 0; i < 3; i++)
        facts[HONE_GROUP_X + i].integer = items[i] ? (int64_t)items[i] : facts[HONE_GROUP_SIZE].integer;
}

static void query_images(struct query *query, hone_value *facts)
{
    if (!optional_number(query, CL_DEVICE_IMAGE_SUPPORT))
        return;
    facts[HONE_IMAGE_WIDTH].integer = optional_size(query, CL_DEVICE_IMAGE2D_MAX_WIDTH);
    facts[HONE_IMAGE_HEIGHT].integer = optional_size(query, CL_DEVICE_IMAGE2D_MAX_HEIGHT);
    facts[HONE_IMAGE_BUFFER].integer = optional_size(query, CL_DEVICE_IMAGE_MAX_BUFFER_SIZE);
}

/* What the driver says replaces what is known of the generation. */
static void query_sub_groups(struct query *query, struct hone_device *device)
{
    size_t sizes[16] = {0}, count = 0;
    if (hone_has_extension(device, "cl_intel_required_subgroup_size"))
        count = query_optional(query, INTEL_SUB_GROUP_SIZES, sizes, sizeof sizes) / sizeof *sizes;
    else if (hone_has_extension(device, "cl_amd_device_attribute_query"))
        count = (sizes[0] = optional_number(query, AMD_WAVEFRONT_WIDTH)) > 0;
    int64_t *least = &device->facts[HONE_MIN_SUB_GROUP].integer,
            *most = &device->facts[HONE_MAX_SUB_GROUP].integer;
    for (size_t i = 0; i < count && i < COUNT(sizes); i++) {
        int64_t size = (int64_t)sizes[i];
        *least = i == 0 || size < *least ? size : *least;
        *most = i == 0 || size > *most ? size : *most;
    }
}

/* Intel's drivers pack the architecture and release into 10 and 8 bits above a revision of 14. Until 2023
 * they used whole bytes, of which the last was 1 for a card, and numbered the releases of architecture 12
 * differently. */
static int64_t query_intel_version(struct query *query)
{
    static const struct {
        cl_uint packed;
        int version;
    } renumbered[] = {{0xc0000, 1200}, {0xc0001, 1210}, {0xc0501, 1250},
                      {0xc0701, 1255}, {0xc0801, 1260}, {0xc0700, 1270}};
    cl_uint packed = optional_number(query, INTEL_IP_VERSION);
    if (packed >> 22)
        return 100 * (packed >> 22) + (packed >> 14 & 0xff);
    for (size_t i = 0; i < COUNT(renumbered); i++)
        if (packed == renumbered[i].packed)
            return renumbered[i].version;
    return (packed >> 8 & 0xff) == 0 && packed >> 16 != 12 ? 100 * (packed >> 16) : 0;
}

static int64_t query_generation(struct query *query, const struct hone_device *device)
{
    if (hone_has_extension(device, "cl_intel_device_attribute_query"))
        return query_intel_version(query);
    if (!hone_has_extension(device, "cl_nv_device_attribute_query"))
        return 0;
    int64_t major = query_number(query, NV_COMPUTE_CAPABILITY_MAJOR);
    return 10 * major + query_number(query, NV_COMPUTE_CAPABILITY_MINOR);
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

static void name_gpu(struct hone_device *device, const struct hone_gpu *gpu)
{
    char suffix[HONE_SUFFIX_BYTES];
    bool named_by_chip = starts_with(device->identity.name, "gfx") ||
                         hone_has_extension(device, "cl_amd_device_attribute_query");
    snprintf(device->architecture, sizeof device->architecture, "%s",
             named_by_chip ? device->identity.name : gpu->architecture);
    memcpy(device->former_architecture, device->architecture, sizeof device->architecture);
    /* Before version 4, ROCm wrote a target's features as in gfx906+sram-ecc. */
    if (starts_with(device->architecture, "gfx"))
        device->architecture[strcspn(device->architecture, "+-")] = '\0';
    bool had_features = strcmp(device->architecture, device->former_architecture) != 0;
    if (named_by_chip)
        query_board_name(device);
    bool is_shared = hone_model_suffix(gpu, device->identity.name, suffix);
    bool had_architecture = named_by_chip || gpu->family == HONE_NVIDIA || *gpu->architecture == '\0';
    bool had_vendor = gpu->family != HONE_ADRENO && gpu->family != HONE_MALI;
    if (is_shared || had_features || !had_architecture)
        device->former =
            (hone_identity){device->identity.type, had_vendor ? device->identity.vendor : device->vendor,
                            had_architecture ? device->former_architecture : "", device->identity.name};
    if (!is_shared)
        return;
    snprintf(device->model_name, sizeof device->model_name, "%s %s", device->identity.name, suffix);
    device->identity.name = device->model_name;
}

static void identify_gpu(struct query *query, struct hone_device *device)
{
    const struct hone_gpu gpu = hone_classify_gpu((struct hone_gpu_report){
        device->identity.vendor, device->reported_name, device->version, query_generation(query, device)});
    if (gpu.family != HONE_FAMILIES)
        device->facts[HONE_SM + gpu.family].integer = gpu.generation;
    device->facts[HONE_MIN_SUB_GROUP].integer = gpu.min_sub_group;
    device->facts[HONE_MAX_SUB_GROUP].integer = gpu.max_sub_group;
    for (size_t i = 0; i < COUNT(nvidia_local_memory); i++)
        if (device->facts[HONE_SM].integer == nvidia_local_memory[i].sm)
            device->facts[HONE_LOCAL_BYTES].integer = 1024 * (int64_t)nvidia_local_memory[i].kibibytes;
    device->family = hone_family_name(&gpu);
    name_gpu(device, &gpu);
}

static bool is_mesa(struct query *query)
{
    cl_platform_id platform = NULL;
    char name[16] = "";
    query_optional(query, CL_DEVICE_PLATFORM, (void *)&platform, sizeof(cl_platform_id));
    cl_int code =
        platform ? clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof name, name, NULL) : CL_INVALID_VALUE;
    if (code != CL_SUCCESS && code != CL_INVALID_VALUE) /* which is what a longer name gives */
        query->error = code;
    return code == CL_SUCCESS && (strcmp(name, "rusticl") == 0 || strcmp(name, "Clover") == 0);
}

/* Mesa 25.0 loses stores to structs that are copied, and 26.2 does not. Those between have not been tried. */
static bool is_older_than(const char *version, long major, long minor)
{
    char *rest;
    long own_major = strtol(version, &rest, 10);
    return own_major != major ? own_major < major : strtol(rest + (*rest == '.'), NULL, 10) < minor;
}

/* No query tells. Mesa does `fma` in software on most of its hardware, and fuses `mad` on the rest. Adreno
 * has no such instruction, and that of Radeons before Vega 20 can be slow. For an unknown GPU, `mad` risks
 * less. */
static bool has_slow_fma(const struct hone_device *device)
{
    const hone_value *generation = &device->facts[HONE_SM];
    if (device->under_mesa)
        return true;
    return strcmp(device->identity.type, "gpu") == 0 && strcmp(device->identity.vendor, "NVIDIA") != 0 &&
           generation[HONE_AMD].integer < 0x906 && !generation[HONE_INTEL].integer &&
           !generation[HONE_MALI].integer && !generation[HONE_APPLE].integer;
}

/* No query tells. The H800 and the H20 have the H100's architecture, and a sixtieth of its speed in double.
 */
static bool has_fast_double(const struct hone_device *device)
{
    static const char *const models[] = {"A100", "A800", "A30", "H100", "H200", "GH200"};
    const size_t length = strcspn(device->identity.name, " -");
    for (size_t i = 0; device->facts[HONE_SM].integer && i < sizeof models / sizeof *models; i++)
        if (strlen(models[i]) == length && starts_with(device->identity.name, models[i]))
            return true;
    return false;
}

/* The smaller chips of SM 7.5, such as the GTX 1650's and the T600's, take the instructions but have no such
 * units. */
static bool has_tensor_cores(const struct hone_device *device)
{
    const char *name = device->identity.name;
    const int64_t sm = device->facts[HONE_SM].integer;
    return sm == 75 ? strstr(name, "RTX") || starts_with(name, "Tesla") || strcmp(name, "T4G") == 0
                    : sm >= 70;
}

cl_int hone_identify(cl_device_id id, struct hone_device *device)
{
    struct query query = {id, CL_SUCCESS};
    cl_device_type type = 0;
    *device = (struct hone_device){.id = id, .family = ""};
    query_info(&query, CL_DEVICE_TYPE, &type, sizeof type);
    device->reported_name = query_text(&query, CL_DEVICE_NAME);
    device->name = query_text(&query, CL_DEVICE_NAME);
    device->vendor = query_text(&query, CL_DEVICE_VENDOR);
    device->version = query_text(&query, CL_DEVICE_VERSION);
    device->driver = query_text(&query, CL_DRIVER_VERSION);
    device->extensions = query_text(&query, CL_DEVICE_EXTENSIONS);
    query_limits(&query, device);
    query_dimensions(&query, device->facts);
    query_images(&query, device->facts);
    if (query.error != CL_SUCCESS)
        return query.error;
    device->identity = (hone_identity){type_name(type), hone_normalise_vendor(device->vendor),
                                       device->architecture, hone_normalise_name(device->name)};
    if (strcmp(device->identity.type, "cpu") == 0)
        snprintf(device->architecture, sizeof device->architecture, "SIMD%d",
                 8 * (int)device->facts[HONE_VECTOR_BYTES].integer);
    else
        identify_gpu(&query, device);
    query_sub_groups(&query, device);
    device->under_mesa = is_mesa(&query);
    device->loses_struct_stores = device->under_mesa && is_older_than(device->driver, 26, 2);
    device->facts[HONE_SLOW_FMA].integer = has_slow_fma(device);
    device->facts[HONE_FAST_DOUBLE].integer = has_fast_double(device);
    device->facts[HONE_TENSOR_CORES].integer = has_tensor_cores(device);
    /* llvmpipe runs work-items in the lanes of its vectors, so a group of one leaves the other lanes idle. */
    device->facts[HONE_IS_GPU].integer =
        strcmp(device->identity.type, "gpu") == 0 || starts_with(device->identity.name, "llvmpipe");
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
