#include "devices.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MESA "25.0.7"
#define GROUPS(most) .group = (most), .items = {most, most, most}

#define NVIDIA_WITH(label, name, version, driver, sm_, units_, ...)                                          \
    {                                                                                                        \
        label, name, "NVIDIA Corporation", version, driver,                                                  \
            "cl_khr_fp64 cl_nv_device_attribute_query cl_khr_global_int32_base_atomics "                     \
            "cl_khr_int64_base_atomics",                                                                     \
            .group = 1024, .items = {1024, 1024, 64}, .local_kib = 48, .units = (units_), .sm = (sm_),       \
            __VA_ARGS__                                                                                      \
    }
#define NVIDIA(label, name, driver, sm_, units_)                                                             \
    NVIDIA_WITH(label, name, "OpenCL 3.0 CUDA", driver, sm_, units_, .image = 32768, .image_buffer = 1 << 28)

#define RADEON(label, name, version, driver, more, board, ...)                                               \
    {                                                                                                        \
        label, name, "Advanced Micro Devices, Inc.", version, driver,                                        \
            more "cl_khr_fp64 cl_khr_fp16 cl_amd_device_attribute_query", board,                             \
            .group = 256, .items = {1024, 1024, 1024}, .image = 16384, __VA_ARGS__                           \
    }
#define ROCM(label, name, build, board, wavefront_, units_)                                                  \
    RADEON(label, name, "OpenCL 2.0 ", build " (HSA1.1,LC)", SUB_GROUPS, board, .image_buffer = 1 << 27,     \
           .local_kib = 64, .units = (units_), .wavefront = (wavefront_))

#define RUSTICL(label, name, vendor, driver, extensions, ...)                                                \
    {                                                                                                        \
        label, name, vendor, "OpenCL 3.0 ", driver, extensions, .mesa = "rusticl", __VA_ARGS__               \
    }

#define INTEL_SUB_GROUPS                                                                                     \
    "cl_khr_fp16 cl_intel_subgroups cl_intel_subgroups_short cl_intel_required_subgroup_size "
#define XMX "cl_intel_subgroup_matrix_multiply_accumulate "

#define NEO(label, name, ip, more, group_, local_kib_, units_, ...)                                          \
    {                                                                                                        \
        label, name, "Intel(R) Corporation", "OpenCL 3.0 NEO ", "24.35.30872",                               \
            INTEL_SUB_GROUPS SHUFFLE more "cl_intel_device_attribute_query", GROUPS(group_),                 \
            .sub_groups = {__VA_ARGS__}, .image = 16384, .image_buffer = 1 << 26, .local_kib = (local_kib_), \
            .units = (units_), .intel_ip = (ip)                                                              \
    }

#define ADRENO(label, name, opencl, model, build, more, units_)                                              \
    {                                                                                                        \
        label, name, "QUALCOMM", "OpenCL " opencl " Adreno(TM) " model,                                      \
            "OpenCL " opencl " QUALCOMM build: " build,                                                      \
            more "cl_khr_fp16 cl_khr_subgroups cl_qcom_reqd_sub_group_size", GROUPS(1024),                   \
            .image = 16384, .image_buffer = 1 << 27, .local_kib = 32, .units = (units_)                      \
    }

/* Mali's limit for a kernel depends on its registers. These are guesses for one that uses many. */
#define MALI(label, name, opencl, build, more, group_, kernel_group_, units_)                                \
    {                                                                                                        \
        label, name, "ARM", "OpenCL " opencl " " build, opencl, more "cl_khr_fp16", GROUPS(group_),          \
            .kernel_group = (kernel_group_), .image = 65536, .image_buffer = 65536, .local_kib = 32,         \
            .units = (units_)                                                                                \
    }

#define APPLE(name, units_)                                                                                  \
    {                                                                                                        \
        name, name, "Apple", "OpenCL 1.2 ", "1.2 1.0", "cl_khr_3d_image_writes", GROUPS(256),                \
            .image = 16384, .image_buffer = 1 << 28, .local_kib = 32, .units = (units_)                      \
    }

#define SUB_GROUPS "cl_khr_subgroups "
#define SHUFFLE "cl_khr_subgroup_shuffle "
#define DOTS "cl_khr_integer_dot_product "
#define ARM_DOTS "cl_arm_integer_dot_product_int8 cl_arm_integer_dot_product_accumulate_int8 "
#define QCOM_DOTS "cl_qcom_dot_product8 "

const struct posed_device POSED_DEVICES[] = {
    /* Compared with the driver itself. */
    NVIDIA("H100", "NVIDIA H100 80GB HBM3", "580.65.06", 90, 132),
    RUSTICL("llvmpipe", "llvmpipe (LLVM 19.1.7, 256 bits)", "Mesa", "25.0.7-2+deb13u1", DOTS SHUFFLE,
            GROUPS(1024), .image = 16384, .image_buffer = 1 << 27, .local_kib = 32, .units = 8,
            .cpu_floats = 1),
    {"Intel's CPU runtime", "AMD EPYC", "Intel(R) Corporation", "OpenCL 3.1 (Build 0)",
     "2026.22.10.0.01_160000", INTEL_SUB_GROUPS SHUFFLE DOTS "cl_khr_fp64 cl_intel_device_attribute_query",
     GROUPS(8192), .sub_groups = {4, 8, 16, 32, 64}, .image = 16384, .image_buffer = 1 << 30,
     .local_kib = 256, .units = 2, .cpu_floats = 16},

    /* Compared with a published report, mostly clinfo's. Each showed the name, vendor, versions, extensions,
     * limits on work-groups, local memory and compute units. Most showed the limits on images too. */
    NVIDIA_WITH("K80", "Tesla K80", "OpenCL 3.0 CUDA", "470.141.03", 37, 13, .image = 16384,
                .image_buffer = 1 << 27),
    NVIDIA_WITH("GTX 1080", "GeForce GTX 1080", "OpenCL 1.2 CUDA", "440.33.01", 61, 20, .image = 16384,
                .image_height = 32768, .image_buffer = 1 << 28),
    NVIDIA("RTX 2070", "NVIDIA GeForce RTX 2070", "525.105.17", 75, 36),
    NVIDIA("RTX 3090", "NVIDIA GeForce RTX 3090", "550.67", 86, 82),
    RADEON("RX 570", "Ellesmere", "OpenCL 2.0 AMD-APP (3380.4)", "3380.4 (PAL,HSAIL)", SUB_GROUPS,
           "AMD Radeon RX 570 Series", .image_buffer = 456340275, .local_kib = 64, .units = 32,
           .wavefront = 64),
    RADEON("RX 580", "Ellesmere", "OpenCL 1.2 AMD-APP (3143.9)", "3143.9", "", "Radeon RX 580 Series",
           .image_buffer = 1 << 27, .local_kib = 32, .units = 36, .wavefront = 64),
    ROCM("Vega Frontier", "gfx900:xnack-", "3361.0", "Radeon Vega Frontier Edition", 64, 64),
    ROCM("Vega 20", "gfx906+sram-ecc", "3019.0", "Vega 20", 64, 60),
    ROCM("RX 6800 XT", "gfx1030", "3635.0", "AMD Radeon RX 6800 XT", 32, 36),
    ROCM("Rembrandt", "gfx1035", "3452.0", "", 32, 6),
    ROCM("RX 7900 XTX", "gfx1100", "3602.0", "Radeon RX 7900 XTX", 32, 48),
    {"RX 5500 XT, Mesa", "AMD Radeon RX 5500 XT (navi14, LLVM 15.0.7, DRM 3.52, 6.3.9-arch1-1)", "AMD",
     "OpenCL 1.1 Mesa 23.1.3", "23.1.3", "cl_khr_fp64", .mesa = "Clover", GROUPS(256), .local_kib = 64,
     .units = 22},
    RUSTICL("RX 6700 XT, Mesa",
            "AMD Radeon RX 6700 XT (radeonsi, navi22, LLVM 21.1.5, DRM 3.64, 6.17.9-2-cachyos)", "AMD",
            "25.2.7-cachyos1.2", DOTS SHUFFLE "cl_khr_fp16", GROUPS(1024), .image = 16384,
            .image_buffer = (1 << 27) - 1, .local_kib = 64, .units = 40),
    {"Gen9", "Intel(R) Gen9 HD Graphics NEO", "Intel(R) Corporation", "OpenCL 2.1 NEO ", "2018ww15-010713",
     INTEL_SUB_GROUPS SUB_GROUPS "cl_khr_fp64", GROUPS(256), .sub_groups = {8, 16, 32}, .image = 16384,
     .image_buffer = 268434944, .local_kib = 64, .units = 72},
    /* Its IP version is from the source of Intel's drivers of that time. */
    {"Alder Lake", "Intel(R) Graphics [0x46a6]", "Intel(R) Corporation", "OpenCL 3.0 NEO ", "22.43.24595.35",
     INTEL_SUB_GROUPS SHUFFLE "cl_intel_device_attribute_query", GROUPS(512), .sub_groups = {8, 16, 32},
     .image = 16384, .image_buffer = 268434944, .local_kib = 64, .units = 96, .intel_ip = 0xc0000},
    ADRENO("Adreno 650", "QUALCOMM Adreno(TM)", "2.0", "650",
           "commit #191610ae03 changeid #Ic907de5ed0 Date: 09/17/20 Thu Local Branch:  Remote Branch: "
           "refs/tags/AU_LINUX_ANDROID_LA.UM.9.12.10.00.00.582.274 Compiler E031.37.12.01",
           QCOM_DOTS, 3),
    ADRENO("Adreno 730", "QUALCOMM Adreno(TM)", "3.0", "730",
           "commit #16c1863 changeid #I6928db2619 Date: 01/19/23 Thu Local Branch:  Remote Branch:  "
           "Compiler E031.38.11.12",
           QCOM_DOTS, 4),
    MALI("Mali-G610", "Mali-LODX r0p0", "2.1", "v1.g6p0-01eac0.2819f9d4dbe0b5a2f89c835d8484f9cd",
         ARM_DOTS SUB_GROUPS, 1024, 512, 4),
    APPLE("Apple M1", 8),
    APPLE("Apple M1 Max", 32),
    {"VideoCore IV", "VideoCore IV GPU", "Broadcom", "OpenCL 1.2 VC4CL 0.4.9999", "0.4.9999", ARM_DOTS,
     GROUPS(12), .local_kib = 1 << 18, .units = 1},

    /* Likewise, but the report gave the size of a work-group and not of its dimensions. The Adreno's gave no
     * extensions. */
    ADRENO("Adreno 750", "QUALCOMM Adreno(TM) 750", "3.0", "750", "commit unknown Compiler E031.45.02.06",
           DOTS QCOM_DOTS, 6),
    MALI("Mali-G72", "Mali-G72", "2.0", "v1.r10p0-01rel0.e990c3e3ae25bde6c6a1b96097209d52", "", 384, 192, 12),
    {"PowerVR GE8320", "PowerVR GE8320", "Imagination Technologies", "OpenCL 1.2 ", "1.13@5776728",
     "cl_khr_fp16", GROUPS(512), .local_kib = 4, .units = 1},

    /* No whole report was found for these. At most some of their fields were seen in one. */
    NVIDIA("GTX 1650", "NVIDIA GeForce GTX 1650", "580.65.06", 75, 14),
    NVIDIA("T4", "Tesla T4", "580.65.06", 75, 40),
    NVIDIA("A100", "NVIDIA A100-SXM4-40GB", "580.65.06", 80, 108),
    NVIDIA("RTX 4090", "NVIDIA GeForce RTX 4090", "580.65.06", 89, 128),
    NVIDIA("RTX 5090", "NVIDIA GeForce RTX 5090", "580.65.06", 120, 170),
    ROCM("RX 9070 XT", "gfx1201", "3625.0", "AMD Radeon RX 9070 XT", 32, 32),
    ROCM("MI210", "gfx90a:sramecc+:xnack-", "3625.0", "AMD Instinct MI210", 64, 104),
    ROCM("MI300X", "gfx942:sramecc+:xnack-", "3625.0", "AMD Instinct MI300X", 64, 304),
    ROCM("Ryzen 5700G", "gfx90c", "3625.0", "AMD Radeon(TM) Graphics", 64, 8),
    RADEON("Ryzen 6800U", "gfx1035", "OpenCL 2.0 AMD-APP (3592.0)", "3592.0 (PAL,LC)", SUB_GROUPS,
           "AMD Radeon(TM) Graphics", .image_buffer = 1 << 27, .local_kib = 64, .units = 6, .wavefront = 32),
    RUSTICL("RX 7900 XTX, Mesa", "AMD Radeon RX 7900 XTX (radeonsi, navi31, LLVM 19.1.7, DRM 3.61, 6.12.38)",
            "AMD", MESA, DOTS, GROUPS(1024), .image = 16384, .image_buffer = 1 << 27, .local_kib = 64,
            .units = 96),
    RUSTICL("Ryzen 5700G, Mesa", "AMD Radeon Graphics (radeonsi, renoir, ACO, DRM 3.61, 6.12.38)", "AMD",
            MESA, DOTS, GROUPS(1024), .image = 16384, .image_buffer = 1 << 27, .local_kib = 64, .units = 8),
    NEO("UHD 620", "Intel(R) UHD Graphics 620", 0x2404009, SUB_GROUPS "cl_khr_fp64 ", 256, 64, 24, 8, 16, 32),
    NEO("Iris Xe", "Intel(R) Iris(R) Xe Graphics", 0x3000000, DOTS, 512, 64, 96, 8, 16, 32),
    NEO("Arc A770", "Intel(R) Arc(TM) A770 Graphics", 0x30dc008, SUB_GROUPS DOTS XMX, 1024, 64, 512, 8, 16,
        32),
    NEO("Meteor Lake", "Intel(R) Arc(TM) Graphics", 0x311c004, SUB_GROUPS DOTS "cl_khr_fp64 ", 1024, 64, 128,
        8, 16, 32),
    NEO("Lunar Lake", "Intel(R) Arc(TM) Graphics", 0x5010004, SUB_GROUPS DOTS XMX "cl_khr_fp64 ", 1024, 128,
        64, 16, 32),
    NEO("Arc B580", "Intel(R) Arc(TM) B580 Graphics", 0x5004000, SUB_GROUPS DOTS XMX "cl_khr_fp64 ", 1024,
        128, 160, 16, 32),
    RUSTICL("Iris Xe, Mesa", "Mesa Intel(R) Iris(R) Xe Graphics (TGL GT2)", "Intel", MESA, DOTS SHUFFLE,
            GROUPS(1024), .image = 16384, .image_buffer = 1 << 27, .local_kib = 64, .units = 96),
    ADRENO("Adreno 640", "QUALCOMM Adreno(TM)", "2.0", "640", "commit unknown", "", 2),
    ADRENO("Adreno 740", "QUALCOMM Adreno(TM)", "3.0", "740", "0676.73 Compiler E031.41.03.62",
           DOTS QCOM_DOTS, 6),
    RUSTICL("Adreno 630, Mesa", "FD630", "Qualcomm", "25.0.7-2", DOTS, GROUPS(1024), .image = 16384,
            .image_buffer = 1 << 27, .local_kib = 32, .units = 2),
    MALI("Mali-T628", "Mali-T628", "1.2", "v1.r12p0-04rel0", "cl_khr_fp64 ", 256, 64, 4),
    MALI("Mali-G52", "Mali-G52", "2.0", "git.c8adbf9.122c9daed32dbba4b3056f41a2f23c58", SUB_GROUPS, 384, 192,
         2),
    RUSTICL("Mali-G57, Mesa", "Mali-G57 (Panfrost)", "Arm", MESA, DOTS, GROUPS(256), .kernel_group = 128,
            .image = 8192, .image_buffer = 65536, .local_kib = 32, .units = 5),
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
        return GIVE(size_t, posed->image);
    case CL_DEVICE_IMAGE2D_MAX_HEIGHT:
        return GIVE(size_t, posed->image_height ? posed->image_height : posed->image);
    case CL_DEVICE_IMAGE_MAX_BUFFER_SIZE:
        return GIVE(size_t, posed->image_buffer);
    default:
        return vendor_info(posed, name, room, to, needed);
    }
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
