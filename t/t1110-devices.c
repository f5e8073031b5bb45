/* What Hone makes of real devices, as the spy poses them. */
#include "core/handle.h"
#include "device/tier.h"
#include "spy.h"

#include <stdio.h>

static const struct expected {
    const char *label, *vendor, *architecture, *name, *family;
    int64_t generation, min_sub_group, max_sub_group, local_kib;
} EXPECTED[] = {
    {"K80", "NVIDIA", "SM3.7", "Tesla K80", "sm", 37, 32, 32, 48},
    {"GTX 1080", "NVIDIA", "SM6.1", "GeForce GTX 1080", "sm", 61, 32, 32, 48},
    {"GTX 1650", "NVIDIA", "SM7.5", "GeForce GTX 1650", "sm", 75, 32, 32, 64},
    {"T4", "NVIDIA", "SM7.5", "Tesla T4", "sm", 75, 32, 32, 64},
    {"RTX 2070", "NVIDIA", "SM7.5", "GeForce RTX 2070", "sm", 75, 32, 32, 64},
    {"A100", "NVIDIA", "SM8.0", "A100-SXM4-40GB", "sm", 80, 32, 32, 163},
    {"RTX 3090", "NVIDIA", "SM8.6", "GeForce RTX 3090", "sm", 86, 32, 32, 99},
    {"RTX 4090", "NVIDIA", "SM8.9", "GeForce RTX 4090", "sm", 89, 32, 32, 99},
    {"H100", "NVIDIA", "SM9.0", "H100 80GB HBM3", "sm", 90, 32, 32, 227},
    {"RTX 5090", "NVIDIA", "SM12.0", "GeForce RTX 5090", "sm", 120, 32, 32, 99},
    {"RX 570", "AMD", "Ellesmere", "AMD Radeon RX 570 Series", "gfx", 0x803, 64, 64, 64},
    {"RX 580", "AMD", "Ellesmere", "Radeon RX 580 Series", "gfx", 0x803, 64, 64, 32},
    {"Vega Frontier", "AMD", "gfx900", "Radeon Vega Frontier Edition", "gfx", 0x900, 64, 64, 64},
    {"Vega 20", "AMD", "gfx906", "Vega 20", "gfx", 0x906, 64, 64, 64},
    {"Rembrandt", "AMD", "gfx1035", "gfx1035", "gfx", 0x1035, 32, 32, 64},
    {"RX 6800 XT", "AMD", "gfx1030", "AMD Radeon RX 6800 XT", "gfx", 0x1030, 32, 32, 64},
    {"RX 7900 XTX", "AMD", "gfx1100", "Radeon RX 7900 XTX", "gfx", 0x1100, 32, 32, 64},
    {"RX 9070 XT", "AMD", "gfx1201", "AMD Radeon RX 9070 XT", "gfx", 0x1201, 32, 32, 64},
    {"MI210", "AMD", "gfx90a", "AMD Instinct MI210", "gfx", 0x90a, 64, 64, 64},
    {"MI300X", "AMD", "gfx942", "AMD Instinct MI300X", "gfx", 0x942, 64, 64, 64},
    {"Ryzen 5700G", "AMD", "gfx90c", "AMD Radeon(TM) Graphics (gfx90c)", "gfx", 0x90c, 64, 64, 64},
    {"Ryzen 6800U", "AMD", "gfx1035", "AMD Radeon(TM) Graphics (gfx1035)", "gfx", 0x1035, 32, 32, 64},
    {"RX 7900 XTX, Mesa", "AMD", "gfx1100", "AMD Radeon RX 7900 XTX", "gfx", 0x1100, 32, 64, 64},
    {"Ryzen 5700G, Mesa", "AMD", "gfx90c", "AMD Radeon Graphics (gfx90c)", "gfx", 0x90c, 64, 64, 64},
    {"RX 5500 XT, Mesa", "AMD", "gfx1012", "AMD Radeon RX 5500 XT", "gfx", 0x1012, 32, 64, 64},
    {"RX 6700 XT, Mesa", "AMD", "gfx1031", "AMD Radeon RX 6700 XT", "gfx", 0x1031, 32, 64, 64},
    {"Gen9", "Intel", "Gen9", "Intel(R) Gen9 HD Graphics NEO", "intel", 900, 8, 32, 64},
    {"UHD 620", "Intel", "Gen9", "Intel(R) UHD Graphics 620", "intel", 901, 8, 32, 64},
    {"Iris Xe", "Intel", "Xe-LP", "Intel(R) Iris(R) Xe Graphics", "intel", 1200, 8, 32, 64},
    {"Alder Lake", "Intel", "Xe-LP", "Intel(R) Graphics [0x46a6]", "intel", 1200, 8, 32, 64},
    {"Arc A770", "Intel", "Xe-HPG", "Intel(R) Arc(TM) A770 Graphics", "intel", 1255, 8, 32, 64},
    {"Meteor Lake", "Intel", "Xe-LPG", "Intel(R) Arc(TM) Graphics (Xe-LPG)", "intel", 1271, 8, 32, 64},
    {"Lunar Lake", "Intel", "Xe2", "Intel(R) Arc(TM) Graphics (Xe2)", "intel", 2004, 16, 32, 128},
    {"Arc B580", "Intel", "Xe2", "Intel(R) Arc(TM) B580 Graphics", "intel", 2001, 16, 32, 128},
    {"Iris Xe, Mesa", "Intel", "Xe-LP", "Intel(R) Iris(R) Xe Graphics (TGL GT2)", "intel", 1200, 8, 32, 64},
    {"Adreno 640", "QUALCOMM", "A6xx", "QUALCOMM Adreno(TM) 640", "adreno", 640, 64, 128, 32},
    {"Adreno 650", "QUALCOMM", "A6xx", "QUALCOMM Adreno(TM) 650", "adreno", 650, 64, 128, 32},
    {"Adreno 730", "QUALCOMM", "A7xx", "QUALCOMM Adreno(TM) 730", "adreno", 730, 64, 128, 32},
    {"Adreno 740", "QUALCOMM", "A7xx", "QUALCOMM Adreno(TM) 740", "adreno", 740, 64, 128, 32},
    {"Adreno 750", "QUALCOMM", "A7xx", "QUALCOMM Adreno(TM) 750", "adreno", 750, 64, 128, 32},
    {"Adreno 630, Mesa", "QUALCOMM", "A6xx", "FD630", "adreno", 630, 64, 128, 32},
    {"Mali-T628", "ARM", "Midgard", "Mali-T628", "mali", 5, 1, 1, 32},
    {"Mali-G72", "ARM", "Bifrost", "Mali-G72", "mali", 6, 4, 4, 32},
    {"Mali-G52", "ARM", "Bifrost", "Mali-G52", "mali", 7, 4, 8, 32},
    {"Mali-G610", "ARM", "Valhall", "Mali-LODX r0p0", "mali", 10, 16, 16, 32},
    {"Mali-G57, Mesa", "ARM", "Valhall", "Mali-G57 (Panfrost)", "mali", 9, 16, 16, 32},
    {"Apple M1", "Apple", "M1", "Apple M1", "apple", 1, 32, 32, 32},
    {"Apple M1 Max", "Apple", "M1", "Apple M1 Max", "apple", 1, 32, 32, 32},
    {"PowerVR GE8320", "Imagination Technologies", "", "PowerVR GE8320", "", 0, 0, 0, 4},
    {"VideoCore IV", "Broadcom", "", "VideoCore IV GPU", "", 0, 0, 0, 1 << 18},
    {"llvmpipe", "Mesa", "SIMD32", "llvmpipe", "", 0, 0, 0, 32},
    {"Intel's CPU runtime", "Intel", "SIMD512", "AMD EPYC", "", 0, 4, 64, 256},
};

static void expect_identity(const struct hone_device *seen, const struct expected *expected)
{
    const hone_identity *got = &seen->identity;
    EXPECT_THAT(strcmp(got->vendor, expected->vendor) == 0 && strcmp(got->name, expected->name) == 0 &&
                    strcmp(got->architecture, expected->architecture) == 0,
                "%s is %s, %s, %s", expected->label, got->vendor, got->architecture, got->name);
}

static void expect_fact(const struct hone_device *seen, int fact, int64_t value)
{
    EXPECT_THAT(seen->facts[fact].integer == value, "%s has %s = %lld", seen->reported_name,
                hone_fact_name(fact), (long long)seen->facts[fact].integer);
}

static void identities(void)
{
    EXPECT(COUNT(EXPECTED) == POSED_DEVICE_COUNT);
    for (const struct expected *expected = EXPECTED; expected < EXPECTED + COUNT(EXPECTED); expected++) {
        const struct posed_device *posed = posed_device(expected->label);
        struct fixture fixture = open_posed(posed, UNCACHED);
        const struct hone_device *seen = &fixture.handle->device;
        expect_identity(seen, expected);
        for (int fact = HONE_SM; fact < HONE_SM + HONE_FAMILIES; fact++)
            expect_fact(seen, fact,
                        strcmp(hone_fact_name(fact), expected->family) ? 0 : expected->generation);
        expect_fact(seen, HONE_MIN_SUB_GROUP, expected->min_sub_group);
        expect_fact(seen, HONE_MAX_SUB_GROUP, expected->max_sub_group);
        expect_fact(seen, HONE_LOCAL_BYTES, 1024 * expected->local_kib);
        expect_fact(seen, HONE_GROUP_Z, (int64_t)posed->items[2]);
        expect_fact(seen, HONE_IMAGE_WIDTH, (int64_t)posed->image);
        expect_fact(seen, HONE_IMAGE_BUFFER, (int64_t)posed->image_buffer);
        close_spy(&fixture);
    }
}

static void other_names(void)
{
    static const struct {
        const char *vendor, *name, *architecture;
        int64_t generation;
    } cases[] = {
        {"AMD", "AMD Radeon RX 6800 (SIENNA_CICHLID, DRM 3.42.0, 5.15.0, LLVM 13.0.1)", "gfx1030", 0x1030},
        {"AMD", "AMD Radeon Graphics (radeonsi, gfx1103_r1, LLVM 17.0.6, DRM 3.57)", "gfx1103", 0x1103},
        {"AMD", "AMD Radeon Vega 3 Graphics (radeonsi, raven2, ACO, DRM 3.57)", "gfx909", 0x909},
        {"AMD", "AMD Radeon 890M Graphics (radeonsi, strix1, ACO, DRM 3.64)", "gfx1150", 0x1150},
        {"AMD", "AMD CAPE VERDE (DRM 2.49.0 / 4.10.0-42-generic, LLVM 5.0.1)", "gfx601", 0x601},
        {"AMD", "AMD Ryzen Embedded V1605B with Radeon Vega Gfx (RAVEN, DRM 3.41.0)", "gfx902", 0x902},
        {"AMD", "AMD Radeon Pro 5500M Compute Engine", "", 1},
        {"Intel", "Intel(R) HD Graphics Skylake ULT GT2", "Gen9", 900},
        {"Intel", "Intel(R) UHD Graphics 770", "Xe-LP", 1200},
        {"Intel", "Mesa Intel(R) Arc(tm) A770 Graphics (DG2)", "Xe-HPG", 1255},
        {"Intel", "Mesa Intel(R) Arc(tm) B580 Graphics (BMG G21)", "Xe2", 2001},
        {"Intel", "Mesa Intel(R) Graphics (RPL-P)", "Xe-LP", 1200},
        {"Intel", "Intel(R) Data Center GPU Max 1550", "Xe-HPC", 1260},
        {"Intel", "Intel(R) Graphics [0x46a6]", "", 1},
        {"QUALCOMM", "Qualcomm(R) Adreno(TM) X1-85 GPU", "A7xx", 741},
        {"QUALCOMM", "Qualcomm(R) Adreno(TM) X2-90 GPU", "A8xx", 800},
        {"QUALCOMM", "QUALCOMM Adreno(TM) 840", "A8xx", 840},
        {"QUALCOMM", "Adreno (TM) 830", "A8xx", 830},
        {"QUALCOMM", "QUALCOMM Adreno(TM)", "", 1},
        {"ARM", "Mali-G720-Immortalis MC12 r0p0", "5thGen", 12},
        {"ARM", "Mali-G710 r0p0", "Valhall", 10},
        {"ARM", "Mali-G310 r0p0", "Valhall", 10},
        {"ARM", "Mali-G925-Immortalis MC12", "5thGen", 13},
        {"ARM", "Mali-G1-Ultra MC12 r0p1", "5thGen", 14},
        {"ARM", "Mali-G9000", "", 1},
        {"Mesa", "Apple M2 Max (G14C B1)", "M2", 2},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        struct hone_gpu gpu =
            hone_classify_gpu((struct hone_gpu_report){cases[i].vendor, cases[i].name, "", 0});
        EXPECT_THAT(gpu.generation == cases[i].generation && !strcmp(gpu.architecture, cases[i].architecture),
                    "%s is '%s', %lld", cases[i].name, gpu.architecture, (long long)gpu.generation);
    }
}

static void intel_versions(void)
{
    static const cl_uint cases[][2] = {{0x90000, 900},    {0xc0000, 1200},  {0xc0001, 1210},
                                       {0xc0501, 1250},   {0xc0701, 1255},  {0xc0700, 1270},
                                       {0xc0801, 1260},   {0xc0900, 1},     {0x3128004, 1274},
                                       {0x5008000, 2002}, {0x7800004, 3000}};
    struct posed_device posed = *posed_device("Alder Lake");
    for (size_t i = 0; i < COUNT(cases); i++) {
        posed.intel_ip = cases[i][0];
        struct fixture fixture = open_posed(&posed, UNCACHED);
        expect_fact(&fixture.handle->device, HONE_SM + HONE_INTEL, cases[i][1]);
        close_spy(&fixture);
    }
}

static void target_features(void)
{
    static const char *const names[] = {"gfx902+xnack", "gfx902-xnack"};
    struct posed_device posed = *posed_device("Vega 20");
    posed.board = "AMD Radeon Graphics";
    for (size_t i = 0; i < COUNT(names); i++) {
        posed.name = names[i];
        struct fixture fixture = open_posed(&posed, UNCACHED);
        const struct hone_device *seen = &fixture.handle->device;
        const hone_identity released = {"gpu", "AMD", names[i], posed.board};
        expect_identity(seen, &(struct expected){.label = names[i],
                                                 .vendor = "AMD",
                                                 .architecture = "gfx902",
                                                 .name = "AMD Radeon Graphics (gfx902)"});
        EXPECT(hone_tier_of(&released, seen) == HONE_SAME_DEVICE);
        EXPECT(strcmp(seen->former.architecture, names[i]) == 0);
        close_spy(&fixture);
    }
}

static enum hone_tier tier_on(const char *label, hone_identity row)
{
    struct fixture fixture = open_posed(posed_device(label), UNCACHED);
    enum hone_tier tier = hone_tier_of(&row, &fixture.handle->device);
    close_spy(&fixture);
    return tier;
}

static void told_apart(void)
{
    const hone_identity adreno = {"gpu", "QUALCOMM", "A7xx", "QUALCOMM Adreno(TM) 740"},
                        ryzen = {"gpu", "AMD", "gfx90c", "AMD Radeon(TM) Graphics (gfx90c)"};
    EXPECT(tier_on("Adreno 740", adreno) == HONE_SAME_DEVICE);
    EXPECT(tier_on("Adreno 750", adreno) == HONE_SAME_ARCHITECTURE);
    EXPECT(tier_on("Adreno 640", adreno) == HONE_SAME_VENDOR);
    EXPECT(tier_on("Ryzen 5700G, Mesa", ryzen) == HONE_SAME_ARCHITECTURE);
    EXPECT(tier_on("Ryzen 6800U", ryzen) == HONE_SAME_VENDOR);
}

static void released_rows(void)
{
    static const struct {
        const char *label;
        hone_identity row;
    } cases[] = {
        {"Adreno 740", {"gpu", "QUALCOMM", "", "QUALCOMM Adreno(TM)"}},
        {"Adreno 630, Mesa", {"gpu", "Qualcomm", "", "FD630"}},
        {"Ryzen 5700G", {"gpu", "AMD", "gfx90c", "AMD Radeon(TM) Graphics"}},
        {"Ryzen 5700G, Mesa", {"gpu", "AMD", "", "AMD Radeon Graphics"}},
        {"RX 7900 XTX, Mesa", {"gpu", "AMD", "", "AMD Radeon RX 7900 XTX"}},
        {"Meteor Lake", {"gpu", "Intel", "", "Intel(R) Arc(TM) Graphics"}},
        {"Alder Lake", {"gpu", "Intel", "", "Intel(R) Graphics [0x46a6]"}},
        {"Vega 20", {"gpu", "AMD", "gfx906+sram-ecc", "Vega 20"}},
        {"Mali-G57, Mesa", {"gpu", "Arm", "", "Mali-G57 (Panfrost)"}},
    };
    for (size_t i = 0; i < COUNT(cases); i++)
        EXPECT_THAT(tier_on(cases[i].label, cases[i].row) == HONE_SAME_DEVICE, "%s", cases[i].label);
    EXPECT(tier_on("Ryzen 6800U", cases[2].row) == HONE_SAME_VENDOR);
}

static void spellings(void)
{
    static const char with_mad[] = "RX 570;RX 580;Vega Frontier;PowerVR GE8320;VideoCore IV;";
    static const struct sketch asking = {.label = "HONE_SLOW_FMA HONE_MESA"};
    for (const struct posed_device *posed = POSED_DEVICES; posed < POSED_DEVICES + POSED_DEVICE_COUNT;
         posed++) {
        struct fixture fixture = open_posed(posed, UNCACHED);
        bool wants_mad = strstr(with_mad, posed->label) || strstr(posed->label, "Adreno") || posed->mesa;
        EXPECT_RUNS(&fixture, sketch_table(&asking, 1), 8, asking.label);
        EXPECT_THAT((strstr(spy.options, "-DHONE_SLOW_FMA") != NULL) == wants_mad, "%s builds with '%s'",
                    posed->label, spy.options);
        EXPECT((strstr(spy.options, "-DHONE_MESA") != NULL) == (posed->mesa != NULL));
        close_spy(&fixture);
    }
}

static void volatile_structs(void)
{
    static const struct sketch asking = {.label = "HONE_VOLATILE"};
    static const struct {
        const char *label, *driver;
        bool is_affected;
    } cases[] = {{"llvmpipe", "9.9", true},     {"llvmpipe", "25.3.1", true},  {"llvmpipe", "26.1.0", true},
                 {"llvmpipe", "26.2.0", false}, {"llvmpipe", "27.0.0", false}, {"Arc A770", "24.35", false}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        struct posed_device posed = *posed_device(cases[i].label);
        posed.driver = cases[i].driver;
        struct fixture fixture = open_posed(&posed, UNCACHED);
        EXPECT_RUNS(&fixture, sketch_table(&asking, 1), 8, asking.label);
        EXPECT_THAT((strstr(spy.options, "-DHONE_VOLATILE=volatile") != NULL) == cases[i].is_affected, "%s",
                    posed.driver);
        close_spy(&fixture);
    }
}

static void emulated_gpu(void)
{
    const struct sketch rows[] = {{"for CPUs", .device = {.type = "cpu"}},
                                  {"for GPUs", .device = {.type = "gpu"}},
                                  {"its own", .device = {"cpu", "Mesa", "SIMD32", "llvmpipe"}}};
    for (size_t count = 2; count <= COUNT(rows); count++) {
        struct fixture fixture = open_posed(posed_device("llvmpipe"), UNCACHED);
        EXPECT_RUNS(&fixture, sketch_table(rows, count), 1024, rows[count - 1].label);
        close_spy(&fixture);
    }
}

int main(void)
{
    check("each real device gets its vendor, architecture, name and facts", identities);
    check("the generation is found in other drivers' names, or is said to be unknown", other_names);
    check("Intel's IP versions are read in both of their encodings", intel_versions);
    check("the features that ROCm once put after a target are no part of the architecture", target_features);
    check("models that share a name are told apart", told_apart);
    check("rows under the names that Hone 0.1 gave still match their devices", released_rows);
    check("each driver gets its spelling of a multiply-add", spellings);
    check("only Mesas older than 26.2 get volatile structs", volatile_structs);
    check("a CPU that emulates a GPU gets the defaults of GPUs", emulated_gpu);
    return finish();
}
