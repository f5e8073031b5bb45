/* The family and generation of a GPU, from what its driver calls it. */
#ifndef HONE_GPU_FAMILY_H
#define HONE_GPU_FAMILY_H

#include <stdbool.h>
#include <stdint.h>

/* In the order of the device's facts that hold their generations. */
enum hone_family { HONE_NVIDIA, HONE_AMD, HONE_INTEL, HONE_ADRENO, HONE_MALI, HONE_APPLE, HONE_FAMILIES };

enum { HONE_UNKNOWN_GENERATION = 1, HONE_SUFFIX_BYTES = 40 };

struct hone_gpu {
    enum hone_family family; /* HONE_FAMILIES for any other */
    int64_t generation;
    char architecture[32];            /* "" if the generation is unknown */
    int min_sub_group, max_sub_group; /* for drivers that do not say; 0 if unknown */
};

/* What a driver says of a GPU. The vendor is normalised, and the name is not. */
struct hone_gpu_report {
    const char *vendor, *name;
    const char *version; /* Qualcomm's driver gives the model here */
    int64_t number;      /* NVIDIA's SM as 86, or Intel's IP version as 1255; 0 if it was not given */
};

struct hone_gpu hone_classify_gpu(struct hone_gpu_report report);

/* The name by which a spec's defaults know it: AMD's GPUs are of three families there. */
const char *hone_family_name(const struct hone_gpu *gpu);

/* Where a driver gives one `name` to several models, writes the word that tells this one apart. */
bool hone_model_suffix(const struct hone_gpu *gpu, const char *name, char suffix[HONE_SUFFIX_BYTES]);

#endif
