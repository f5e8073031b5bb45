#include "devices.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MESA "25.0.7"

#define NVIDIA(label, name, sm_, units_)                                                                     \
    {                                                                                                        \
        label, name, "NVIDIA Corporation", "OpenCL 3.0 CUDA", "580.65.06",                                   \
            "cl_khr_fp64 cl_nv_device_attribute_query cl_khr_global_int32_base_atomics "                     \
            "cl_khr_int64_base_atomics",                                                                     \
            .group = 1024, .items = {1024, 1024, 64}, .image = 32768, .image_buffer = 1 << 28,               \
            .local_kib = 48, .units = (units_), .sm = (sm_)                                                  \
    }

#define ROCM(label, name, board, wavefront_, units_)                                                         \
    {                                                                                                        \
        label, name, "Advanced Micro Devices, Inc.", "OpenCL 2.0 ", "3625.0 (HSA1.1,LC)",                    \
            "cl_khr_fp64 cl_khr_fp16 cl_amd_device_attribute_query cl_khr_subgroups", board,                 \
            .group = 256, .items = {1024, 1024, 1024}, .image = 16384, .image_buffer = 1 << 27,              \
            .local_kib = 64, .units = (units_), .wavefront = (wavefront_)                                    \
    }

#define RUSTICL(label, name, vendor, local_kib_, units_)                                                     \
    {                                                                                                        \
        label, name, vendor, "OpenCL 3.0 ", MESA, "cl_khr_integer_dot_product",                              \
            .group = 1024, .items = {1024, 1024, 1024}, .image = 16384, .image_buffer = 1 << 27,             \
            .local_kib = (local_kib_), .units = (units_)                                                     \
    }

#define INTEL_SUB_GROUPS                                                                                     \
    "cl_khr_fp16 cl_intel_subgroups cl_intel_subgroups_short cl_intel_required_subgroup_size "               \
    "cl_khr_subgroup_shuffle "
#define XMX "cl_intel_subgroup_matrix_multiply_accumulate "

#define NEO(label, name, ip, more, group_, local_kib_, units_, ...)                                          \
    {                                                                                                        \
        label, name, "Intel(R) Corporation", "OpenCL 3.0 NEO ", "24.35.30872",                               \
            INTEL_SUB_GROUPS more "cl_khr_subgroups cl_intel_device_attribute_query",                        \
            .group = (group_), .items = {group_, group_, group_}, .sub_groups = {__VA_ARGS__},               \
            .image = 16384, .image_buffer = 1 << 26, .local_kib = (local_kib_), .units = (units_),           \
            .intel_ip = (ip)                                                                                 \
    }

#define ADRENO(label, name, version, more, units_)                                                           \
    {                                                                                                        \
        label, name, "QUALCOMM", version, "QUALCOMM build: commit unknown",                                  \
            "cl_khr_fp16 cl_khr_subgroups " more, .group = 1024, .items = {1024, 1024, 1024},                \
                                                  .image = 16384, .image_buffer = 1 << 27, .local_kib = 32,  \
                                                  .units = (units_)                                          \
    }

#define MALI(label, name, version, more, group_, kernel_group_, units_)                                      \
    {                                                                                                        \
        label, name, "ARM", version, "3.0", "cl_khr_fp16 " more,                                             \
            .group = (group_), .items = {group_, group_, group_}, .kernel_group = (kernel_group_),           \
            .image = 65536, .image_buffer = 65536, .local_kib = 32, .units = (units_)                        \
    }

#define DOTS "cl_khr_integer_dot_product "
#define ARM_DOTS "cl_arm_integer_dot_product_int8 cl_arm_integer_dot_product_accumulate_int8 "

/* Mali's limit for a kernel depends on its registers. These are the limits of one that uses many. */
const struct posed_device POSED_DEVICES[] = {
    NVIDIA("GTX 1080", "NVIDIA GeForce GTX 1080", 61, 20),
    NVIDIA("GTX 1650", "NVIDIA GeForce GTX 1650", 75, 14),
    NVIDIA("T4", "Tesla T4", 75, 40),
    NVIDIA("A100", "NVIDIA A100-SXM4-40GB", 80, 108),
    NVIDIA("RTX 4090", "NVIDIA GeForce RTX 4090", 89, 128),
    NVIDIA("H100", "NVIDIA H100 80GB HBM3", 90, 132),
    NVIDIA("RTX 5090", "NVIDIA GeForce RTX 5090", 120, 170),
    ROCM("RX 580", "Ellesmere", "Radeon RX 580 Series", 64, 36),
    ROCM("RX 6800 XT", "gfx1030", "AMD Radeon RX 6800 XT", 32, 36),
    ROCM("RX 7900 XTX", "gfx1100", "AMD Radeon RX 7900 XTX", 32, 48),
    ROCM("RX 9070 XT", "gfx1201", "AMD Radeon RX 9070 XT", 32, 32),
    ROCM("MI210", "gfx90a:sramecc+:xnack-", "AMD Instinct MI210", 64, 104),
    ROCM("MI300X", "gfx942:sramecc+:xnack-", "AMD Instinct MI300X", 64, 304),
    ROCM("Ryzen 5700G", "gfx90c", "AMD Radeon(TM) Graphics", 64, 8),
    ROCM("Ryzen 6800U", "gfx1035", "AMD Radeon(TM) Graphics", 32, 6),
    RUSTICL("RX 7900 XTX, Mesa", "AMD Radeon RX 7900 XTX (radeonsi, navi31, LLVM 19.1.7, DRM 3.61, 6.12.38)",
            "AMD", 64, 96),
    RUSTICL("Ryzen 5700G, Mesa", "AMD Radeon Graphics (radeonsi, renoir, ACO, DRM 3.61, 6.12.38)", "AMD", 64,
            8),
    NEO("UHD 620", "Intel(R) UHD Graphics 620", 0x2404009, "cl_khr_fp64 ", 256, 64, 24, 8, 16, 32),
    NEO("Iris Xe", "Intel(R) Iris(R) Xe Graphics", 0x3000000, DOTS, 512, 64, 96, 8, 16, 32),
    NEO("Arc A770", "Intel(R) Arc(TM) A770 Graphics", 0x30dc008, DOTS XMX, 1024, 64, 512, 8, 16, 32),
    NEO("Meteor Lake", "Intel(R) Arc(TM) Graphics", 0x311c004, DOTS "cl_khr_fp64 ", 1024, 64, 128, 8, 16, 32),
    NEO("Lunar Lake", "Intel(R) Arc(TM) Graphics", 0x5010004, DOTS XMX "cl_khr_fp64 ", 1024, 128, 64, 16, 32),
    NEO("Arc B580", "Intel(R) Arc(TM) B580 Graphics", 0x5004000, DOTS XMX "cl_khr_fp64 ", 1024, 128, 160, 16,
        32),
    RUSTICL("Iris Xe, Mesa", "Mesa Intel(R) Iris(R) Xe Graphics (TGL GT2)", "Intel", 64, 96),
    ADRENO("Adreno 640", "QUALCOMM Adreno(TM)", "OpenCL 2.0 Adreno(TM) 640", "cl_qcom_reqd_sub_group_size",
           2),
    ADRENO("Adreno 740", "QUALCOMM Adreno(TM)", "OpenCL 3.0 Adreno(TM) 740",
           DOTS "cl_qcom_reqd_sub_group_size cl_qcom_dot_product8 cl_khr_subgroup_shuffle", 6),
    ADRENO("Adreno 750", "QUALCOMM Adreno(TM) 750", "OpenCL 3.0 Adreno(TM) 750",
           DOTS "cl_qcom_reqd_sub_group_size cl_qcom_dot_product8 cl_khr_subgroup_shuffle", 6),
    RUSTICL("Adreno 630, Mesa", "FD630", "Qualcomm", 32, 2),
    MALI("Mali-T628", "Mali-T628", "OpenCL 1.2 v1.r12p0-04rel0", "cl_khr_fp64", 256, 64, 4),
    MALI("Mali-G52", "Mali-G52", "OpenCL 2.0 git.c8adbf9", ARM_DOTS, 384, 192, 2),
    MALI("Mali-G610", "Mali-G610 MC6 r0p0", "OpenCL 3.0 v1.r32p1-01eac0",
         ARM_DOTS "cl_khr_subgroups cl_khr_subgroup_shuffle", 1024, 512, 6),
    {"Mali-G57, Mesa", "Mali-G57 (Panfrost)", "Arm", "OpenCL 3.0 ", MESA, DOTS, .group = 256,
     .items = {256, 256, 256}, .kernel_group = 128, .image = 8192, .image_buffer = 65536, .local_kib = 32,
     .units = 5},
    {"Apple M1", "Apple M1", "Apple", "OpenCL 1.2 ", "1.2 1.0", "cl_khr_3d_image_writes", .group = 256,
     .items = {256, 256, 256}, .image = 16384, .image_buffer = 1 << 28, .local_kib = 32, .units = 8},
    {"llvmpipe", "llvmpipe (LLVM 19.1.7, 256 bits)", "Mesa", "OpenCL 3.0 ", MESA, DOTS, .group = 1024,
     .items = {1024, 1024, 1024}, .image = 16384, .image_buffer = 1 << 27, .local_kib = 32, .units = 8,
     .cpu_floats = 1},
    {"Intel's CPU runtime", "AMD EPYC 7R13 Processor", "Intel(R) Corporation", "OpenCL 3.0 (Build 0)", "2026",
     INTEL_SUB_GROUPS "cl_khr_fp64", .group = 8192, .items = {8192, 8192, 8192},
     .sub_groups = {4, 8, 16, 32, 64}, .image = 16384, .image_buffer = 1 << 27, .local_kib = 256, .units = 2,
     .cpu_floats = 8},
};
const size_t POSED_DEVICE_COUNT = sizeof POSED_DEVICES / sizeof *POSED_DEVICES;

const struct posed_device *posed_device(const char *label)
{
    for (size_t i = 0; i < POSED_DEVICE_COUNT; i++)
        if (strcmp(POSED_DEVICES[i].label, label) == 0)
            return &POSED_DEVICES[i];
    fprintf(stderr, "t/devices.c has no device '%s'\n", label);
    exit(1);
}

static cl_int give(const void *value, size_t size, size_t room, void *to, size_t *needed)
{
    if (size == 0 || (to && room < size))
        return CL_INVALID_VALUE;
    if (needed)
        *needed = size;
    if (to)
        memcpy(to, value, size);
    return CL_SUCCESS;
}

#define GIVE(type, value) give(&(type){value}, sizeof(type), room, to, needed)
#define GIVE_TEXT(text) give(text, (text) ? strlen(text) + 1 : 0, room, to, needed)

static cl_int vendor_info(const struct posed_device *posed, cl_device_info name, size_t room, void *to,
                          size_t *needed)
{
    size_t count = 0;
    while (count < sizeof posed->sub_groups / sizeof(size_t) && posed->sub_groups[count])
        count++;
    if (posed->sm && (name == 0x4000 || name == 0x4001))
        return GIVE(cl_uint, name == 0x4000 ? posed->sm / 10 : posed->sm % 10);
    if (name == 0x4038)
        return GIVE_TEXT(posed->board);
    if (posed->wavefront && name == 0x4043)
        return GIVE(cl_uint, posed->wavefront);
    if (name == 0x4108)
        return give(posed->sub_groups, count * sizeof(size_t), room, to, needed);
    return posed->intel_ip && name == 0x4250 ? GIVE(cl_uint, posed->intel_ip) : CL_INVALID_VALUE;
}

cl_int posed_device_info(const struct posed_device *posed, cl_device_info name, size_t room, void *to,
                         size_t *needed)
{
    switch (name) {
    case CL_DEVICE_NAME:
        return GIVE_TEXT(posed->name);
    case CL_DEVICE_VENDOR:
        return GIVE_TEXT(posed->vendor);
    case CL_DEVICE_VERSION:
        return GIVE_TEXT(posed->version);
    case CL_DRIVER_VERSION:
        return GIVE_TEXT(posed->driver);
    case CL_DEVICE_EXTENSIONS:
        return GIVE_TEXT(posed->extensions);
    case CL_DEVICE_TYPE:
        return GIVE(cl_device_type, posed->cpu_floats ? CL_DEVICE_TYPE_CPU : CL_DEVICE_TYPE_GPU);
    case CL_DEVICE_MAX_COMPUTE_UNITS:
        return GIVE(cl_uint, posed->units);
    case CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT:
        return GIVE(cl_uint, posed->cpu_floats ? posed->cpu_floats : 1);
    case CL_DEVICE_MAX_WORK_GROUP_SIZE:
        return GIVE(size_t, posed->group);
    case CL_DEVICE_MAX_WORK_ITEM_SIZES:
        return give(posed->items, sizeof posed->items, room, to, needed);
    case CL_DEVICE_LOCAL_MEM_SIZE:
        return GIVE(cl_ulong, 1024 * (cl_ulong)posed->local_kib);
    case CL_DEVICE_GLOBAL_MEM_CACHE_SIZE:
        return GIVE(cl_ulong, 1 << 20);
    case CL_DEVICE_GLOBAL_MEM_SIZE:
    case CL_DEVICE_MAX_MEM_ALLOC_SIZE:
        return GIVE(cl_ulong, 1 << 30);
    case CL_DEVICE_IMAGE_SUPPORT:
        return GIVE(cl_bool, posed->image > 0);
    case CL_DEVICE_IMAGE2D_MAX_WIDTH:
    case CL_DEVICE_IMAGE2D_MAX_HEIGHT:
        return GIVE(size_t, posed->image);
    case CL_DEVICE_IMAGE_MAX_BUFFER_SIZE:
        return GIVE(size_t, posed->image_buffer);
    default:
        return vendor_info(posed, name, room, to, needed);
    }
}

bool posed_is_mesa(const struct posed_device *posed)
{
    return strcmp(posed->driver, MESA) == 0;
}

/* NVIDIA's driver says 256 of every kernel, and launches larger groups all the same. */
size_t posed_kernel_group(const struct posed_device *posed)
{
    return posed->kernel_group ? posed->kernel_group : posed->sm && posed->group > 256 ? 256 : posed->group;
}

cl_int posed_launch_status(const struct posed_device *posed, cl_uint dimensions, const size_t *group)
{
    size_t size = 1;
    for (cl_uint i = 0; group && i < dimensions; i++) {
        if (group[i] > posed->items[i])
            return CL_INVALID_WORK_ITEM_SIZE;
        size *= group[i];
    }
    size_t most = posed->kernel_group ? posed->kernel_group : posed->group;
    return size <= most ? CL_SUCCESS : CL_INVALID_WORK_GROUP_SIZE;
}
