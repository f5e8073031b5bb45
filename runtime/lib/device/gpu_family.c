#include "device/gpu_family.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* The words by which a driver's name for a GPU gives away its generation. A list ends with a row of zeros. */
struct chips {
    int generation;
    const char *words;
};

/* Mesa names the chip, as AMD's own driver did before Vega. Generations are LLVM's targets. */
static const struct chips amd_chips[] = {
    {0x600, "tahiti"},
    {0x601, "pitcairn verde capeverde"},
    {0x602, "oland hainan"},
    {0x700, "kaveri spectre"},
    {0x701, "hawaii"},
    {0x704, "bonaire"},
    {0x801, "carrizo"},
    {0x802, "tonga iceland"},
    {0x803, "fiji polaris10 polaris11 polaris12 vegam ellesmere baffin"},
    {0x810, "stoney"},
    {0x900, "vega10"},
    {0x902, "raven"},
    {0x904, "vega12"},
    {0x906, "vega20"},
    {0x908, "arcturus mi100"},
    {0x909, "raven2"},
    {0x90a, "aldebaran mi200"},
    {0x90c, "renoir"},
    {0x1010, "navi10"},
    {0x1011, "navi12"},
    {0x1012, "navi14"},
    {0x1030, "navi21 sienna_cichlid"},
    {0x1031, "navi22 navy_flounder"},
    {0x1032, "navi23 dimgrey_cavefish"},
    {0x1033, "vangogh"},
    {0x1034, "navi24 beige_goby"},
    {0x1035, "rembrandt yellow_carp"},
    {0x1036, "raphael_mendocino"},
    {0x1100, "navi31"},
    {0x1101, "navi32"},
    {0x1102, "navi33"},
    {0x1103, "phoenix phoenix2"},
    {0x1150, "strix1"},
    {0x1151, "strix_halo"},
    {0x1152, "krackan1"},
    {0x1200, "navi44"},
    {0x1201, "navi48"},
    {0},
};

/* For drivers that do not give the IP version: Mesa's names of platforms, and then models. */
static const struct chips intel_chips[] = {
    {800, "bdw chv bsw"},
    {900, "skl skylake kbl cfl whl cml aml apl bxt glk"},
    {1100, "icl ehl jsl"},
    {1200, "tgl rkl adl rpl"},
    {1210, "dg1"},
    {1255, "dg2"},
    {1270, "mtl"},
    {1274, "arl"},
    {2001, "bmg"},
    {2004, "lnl"},
    {3000, "ptl"},
    {800, "5300 5500 5600 6000 6100 6200"},
    {900, "gen9 500 505 510 515 520 530 540 550 580 600 605 610 615 617 620 630 640 650 655 p530 p630"},
    {1255, "a310 a350m a370m a380 a530m a550m a570m a580 a730m a750 a770 a770m flex"},
    {1260, "1100 1550"},
    {2001, "b570 b580"},
    {2004, "130v 140v"},
    {1200, "xe 710 730 750 770"},
    {0},
};

/* Arm's major versions of the architecture. LODX is the G610 in Rockchip's early drivers. */
static const struct chips mali_chips[] = {
    {5, "t604 t624 t628 t720 t760 t820 t830 t860 t880"},
    {6, "g71 g72"},
    {7, "g31 g51 g52 g76"},
    {9, "g57 g68 g77 g78 g78ae"},
    {10, "g310 g510 g610 g710 lodx"},
    {11, "g615 g715"},
    {12, "g620 g720"},
    {13, "g625 g725 g925"},
    {14, "g1"},
    {0},
};

/* Each row holds from its generation up to the next row's. Without a name, one is made of the generation. */
static const struct architecture {
    const char *name;
    enum hone_family family;
    int first, min_sub_group, max_sub_group;
} architectures[] = {
    {NULL, HONE_NVIDIA, 10, 32, 32},      {NULL, HONE_AMD, 0x600, 64, 64},
    {NULL, HONE_AMD, 0x1000, 32, 64},     {"Gen8", HONE_INTEL, 800, 8, 32},
    {"Gen9", HONE_INTEL, 900, 8, 32},     {"Gen11", HONE_INTEL, 1100, 8, 32},
    {"Xe-LP", HONE_INTEL, 1200, 8, 32},   {"Xe-HPG", HONE_INTEL, 1250, 8, 32},
    {"Xe-HPC", HONE_INTEL, 1260, 16, 32}, {"Xe-LPG", HONE_INTEL, 1270, 8, 32},
    {"Xe2", HONE_INTEL, 2000, 16, 32},    {"Xe3", HONE_INTEL, 3000, 16, 32},
    {NULL, HONE_ADRENO, 300, 0, 0},       {NULL, HONE_ADRENO, 600, 64, 128},
    {"Midgard", HONE_MALI, 5, 1, 1},      {"Bifrost", HONE_MALI, 6, 4, 4},
    {"Bifrost", HONE_MALI, 7, 4, 8},      {"Valhall", HONE_MALI, 9, 16, 16},
    {"5thGen", HONE_MALI, 12, 16, 16},    {NULL, HONE_APPLE, 1, 32, 32},
};

/* Drivers give each of these names to GPUs of several architectures. */
static const char *const shared_names[] = {
    "AMD Radeon(TM) Graphics", "AMD Radeon (TM) Graphics", "AMD Radeon Graphics",      "Intel(R) Graphics",
    "Intel(R) HD Graphics",    "Intel(R) UHD Graphics",    "Intel(R) Arc(TM) Graphics"};

static bool is_in_word(char c)
{
    return isalnum((unsigned char)c) || c == '_';
}

/* The rest of `text` after the first word that starts with these letters, in either case. */
static const char *after_prefix(const char *text, const char *prefix, size_t length)
{
    for (const char *at = text; *at; at++)
        if ((at == text || !is_in_word(at[-1])) && strncasecmp(at, prefix, length) == 0)
            return at + length;
    return NULL;
}

static bool mentions(const char *text, const char *word, size_t length)
{
    const char *rest = after_prefix(text, word, length);
    while (rest && is_in_word(*rest))
        rest = after_prefix(rest + strcspn(rest, " ,(-"), word, length);
    return rest;
}

static int generation_named(const struct chips *chips, const char *name)
{
    for (; chips->words; chips++)
        for (const char *word = chips->words; *word; word += strspn(word, " ")) {
            size_t length = strcspn(word, " ");
            if (mentions(name, word, length))
                return chips->generation;
            word += length;
        }
    return 0;
}

/* The number that follows `prefix` and any of the characters in `between`, or 0. */
static int64_t number_after(const char *text, const char *prefix, const char *between, int base)
{
    const char *rest = after_prefix(text, prefix, strlen(prefix));
    long number = rest ? strtol(rest + strspn(rest, between), NULL, base) : 0;
    return number > 0 && number <= 0xffff ? number : 0;
}

static int64_t amd_generation(const char *name)
{
    int64_t target = number_after(name, "gfx", "", 16);
    return target ? target : generation_named(amd_chips, name);
}

/* "Adreno(TM) 740", Mesa's "FD740", or a laptop's "Adreno(TM) X1-85", which is a 741. */
static int64_t adreno_model(const char *text)
{
    static const char trademark[] = " (TM)";
    int64_t model = number_after(text, "Adreno", trademark, 10), laptop = number_after(text, "X", "", 10);
    if (!model && laptop && after_prefix(text, "Adreno", strlen("Adreno")))
        return laptop == 1 ? 741 : 600 + 100 * laptop;
    return model ? model : number_after(text, "FD", "", 10);
}

static struct hone_gpu of_family(enum hone_family family, int64_t generation)
{
    return (struct hone_gpu){.family = family, .generation = generation};
}

static struct hone_gpu find_generation(struct hone_gpu_report report)
{
    const char *name = report.name;
    if (strcmp(report.vendor, "Intel") == 0)
        return of_family(HONE_INTEL, report.number ? report.number : generation_named(intel_chips, name));
    if (report.number) /* Only NVIDIA's own driver counts, as no other takes PTX. */
        return of_family(HONE_NVIDIA, report.number);
    if (strcmp(report.vendor, "AMD") == 0 || strncmp(name, "gfx", 3) == 0)
        return of_family(HONE_AMD, amd_generation(name));
    if (strcmp(report.vendor, "QUALCOMM") == 0 || strstr(name, "Adreno"))
        return of_family(HONE_ADRENO, adreno_model(adreno_model(name) ? name : report.version));
    if (strstr(name, "Mali") || strstr(name, "Immortalis"))
        return of_family(HONE_MALI, generation_named(mali_chips, name));
    if (strncmp(name, "Apple ", 6) == 0)
        return of_family(HONE_APPLE, number_after(name, "Apple M", "", 10));
    return of_family(HONE_FAMILIES, 0);
}

static void name_architecture(struct hone_gpu *gpu, const char *listed)
{
    const unsigned number = (unsigned)gpu->generation;
    const size_t room = sizeof gpu->architecture;
    if (listed)
        snprintf(gpu->architecture, room, "%s", listed);
    else if (gpu->family == HONE_NVIDIA)
        snprintf(gpu->architecture, room, "SM%u.%u", number / 10, number % 10);
    else if (gpu->family == HONE_AMD)
        snprintf(gpu->architecture, room, "gfx%x", number);
    else if (gpu->family == HONE_ADRENO)
        snprintf(gpu->architecture, room, "A%uxx", number / 100);
    else
        snprintf(gpu->architecture, room, "M%u", number);
}

struct hone_gpu hone_classify_gpu(struct hone_gpu_report report)
{
    struct hone_gpu gpu = find_generation(report);
    const struct architecture *found = NULL;
    for (size_t i = 0; i < sizeof architectures / sizeof *architectures; i++)
        if (architectures[i].family == gpu.family && architectures[i].first <= gpu.generation)
            found = &architectures[i];
    if (!found)
        return of_family(gpu.family, HONE_UNKNOWN_GENERATION);
    name_architecture(&gpu, found->name);
    gpu.min_sub_group = found->min_sub_group;
    gpu.max_sub_group = found->max_sub_group;
    return gpu;
}

const char *hone_family_name(const struct hone_gpu *gpu)
{
    static const char *const names[] = {
        [HONE_NVIDIA] = "nvidia", [HONE_AMD] = "gcn",     [HONE_INTEL] = "intel",    [HONE_ADRENO] = "adreno",
        [HONE_MALI] = "mali",     [HONE_APPLE] = "apple", [HONE_FAMILIES] = "other",
    };
    const int64_t target = gpu->family == HONE_AMD ? gpu->generation : 0;
    if (target >= 0x1000)
        return "rdna";
    return target == 0x908 || target == 0x90a || target >= 0x940 ? "cdna" : names[gpu->family];
}

bool hone_model_suffix(const struct hone_gpu *gpu, const char *name, char suffix[HONE_SUFFIX_BYTES])
{
    if (*gpu->architecture == '\0')
        return false;
    if (gpu->family == HONE_ADRENO && strcmp(name, "QUALCOMM Adreno(TM)") == 0)
        return snprintf(suffix, HONE_SUFFIX_BYTES, "%d", (int)gpu->generation) > 0;
    for (size_t i = 0; i < sizeof shared_names / sizeof *shared_names; i++)
        if (strcmp(name, shared_names[i]) == 0)
            return snprintf(suffix, HONE_SUFFIX_BYTES, "(%s)", gpu->architecture) > 0;
    return false;
}
