/* OverrideParameters and RetrieveParameters. The parameters are those of CLBlast's kernels, and mean nothing
 * to Hone's. They are checked and remembered all the same, so that programs which set them keep working. */
#include "support.h"

#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* clang-format off */
static const struct kernel_parameters DEFAULTS[] = {
    {"Xaxpy", {{"VW", 4}, {"WGS", 128}, {"WPT", 2}}},
    {"Xdot", {{"WGS1", 256}, {"WGS2", 64}}},
    {"Xgemv", {{"WGS1", 64}, {"WPT1", 1}}},
    {"XgemvFast", {{"VW2", 1}, {"WGS2", 64}, {"WPT2", 1}}},
    {"XgemvFastRot", {{"VW3", 8}, {"WGS3", 32}, {"WPT3", 32}}},
    {"Xger", {{"WGS1", 32}, {"WGS2", 4}, {"WPT", 2}}},
    {"Xgemm", {{"GEMMK", 0}, {"KREG", 1}, {"KWG", 32}, {"KWI", 2}, {"MDIMA", 8}, {"MDIMC", 8}, {"MWG", 32},
               {"NDIMB", 16}, {"NDIMC", 16}, {"NWG", 32}, {"SA", 1}, {"SB", 1}, {"STRM", 0}, {"STRN", 0},
               {"VWM", 4}, {"VWN", 2}}},
    {"XgemmDirect", {{"KWID", 2}, {"MDIMAD", 8}, {"MDIMCD", 8}, {"NDIMBD", 8}, {"NDIMCD", 8}, {"PADA", 1},
                     {"PADB", 1}, {"VWMD", 1}, {"VWND", 1}, {"WGD", 16}}},
    {"Xconvgemm", {{"KWID", 1}, {"MDIMAD", 8}, {"MDIMCD", 32}, {"NDIMBD", 32}, {"NDIMCD", 8}, {"PADA", 0},
                   {"PADB", 0}, {"VWMD", 1}, {"VWND", 1}, {"WGD", 32}}},
    {"Copy", {{"COPY_DIMX", 16}, {"COPY_DIMY", 16}, {"COPY_VW", 4}, {"COPY_WPT", 2}}},
    {"Pad", {{"PAD_DIMX", 32}, {"PAD_DIMY", 8}, {"PAD_WPTX", 2}, {"PAD_WPTY", 1}}},
    {"Transpose", {{"TRA_DIM", 8}, {"TRA_PAD", 0}, {"TRA_SHUFFLE", 1}, {"TRA_WPT", 4}}},
    {"Padtranspose", {{"PADTRA_PAD", 0}, {"PADTRA_TILE", 8}, {"PADTRA_WPT", 4}}},
    {"Invert", {{"INTERNAL_BLOCK_SIZE", 16}, {"LOCALPAD", 1}, {"TMMWGSX", 4}, {"TMMWGSY", 4}}},
    {"GemmRoutine", {{"XGEMM_MIN_INDIRECT_SIZE", 896}}},
    {"TrsvRoutine", {{"TRSV_BLOCK_SIZE", 32}}},
};
/* clang-format on */

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

/* These last as long as the process: CLBlastClearCache keeps them. */
static struct override {
    cl_device_id device;
    int precision;
    struct kernel_parameters parameters;
    struct override *next;
} * overrides;

/* The link to a kernel's override, or else the empty one at the end of the list. Needs the mutex. */
static struct override **find_override(cl_device_id device, const char *kernel, int precision)
{
    struct override **link = &overrides;
    while (*link && ((*link)->device != device || (*link)->precision != precision ||
                     strcmp((*link)->parameters.kernel, kernel) != 0))
        link = &(*link)->next;
    return link;
}

static bool is_precision(int code)
{
    return code == CLBlastPrecisionHalf || code == CLBlastPrecisionSingle || code == CLBlastPrecisionDouble ||
           code == CLBlastPrecisionComplexSingle || code == CLBlastPrecisionComplexDouble;
}

static CLBlastStatusCode default_parameters(cl_device_id device, const char *kernel, int precision,
                                            struct kernel_parameters *parameters)
{
    cl_device_type type;
    cl_int code =
        device ? clGetDeviceInfo(device, CL_DEVICE_TYPE, sizeof type, &type, NULL) : CL_INVALID_DEVICE;
    if (code != CL_SUCCESS)
        return (CLBlastStatusCode)code;
    for (size_t i = 0; kernel && is_precision(precision) && i < sizeof DEFAULTS / sizeof *DEFAULTS; i++) {
        if (strcmp(DEFAULTS[i].kernel, kernel) == 0) {
            *parameters = DEFAULTS[i];
            return CLBlastSuccess;
        }
    }
    return CLBlastDatabaseError;
}

CLBlastStatusCode retrieve_parameters(cl_device_id device, const char *kernel, int precision,
                                      struct kernel_parameters *parameters)
{
    CLBlastStatusCode status = default_parameters(device, kernel, precision, parameters);
    if (status != CLBlastSuccess)
        return status;
    pthread_mutex_lock(&mutex);
    const struct override *override = *find_override(device, kernel, precision);
    if (override)
        *parameters = override->parameters;
    pthread_mutex_unlock(&mutex);
    return CLBlastSuccess;
}

static CLBlastStatusCode remember(cl_device_id device, int precision,
                                  const struct kernel_parameters *parameters)
{
    pthread_mutex_lock(&mutex);
    struct override **link = find_override(device, parameters->kernel, precision);
    struct override *override = *link ? *link : (*link = calloc(1, sizeof *override));
    if (override)
        *override = (struct override){device, precision, *parameters, override->next};
    pthread_mutex_unlock(&mutex);
    return override ? CLBlastSuccess : CLBlastOpenCLOutOfHostMemory;
}

/* As in CLBlast, each of the kernel's parameters must be given, others are ignored, and any value will do. */
CLBlastStatusCode CLBlastOverrideParameters(cl_device_id device, const char *kernel_name,
                                            CLBlastPrecision precision, size_t count, const char **names,
                                            const size_t *values)
{
    struct kernel_parameters parameters = {0};
    CLBlastStatusCode status = default_parameters(device, kernel_name, (int)precision, &parameters);
    if (status != CLBlastSuccess)
        return status;
    for (int i = 0; parameters.list[i].name; i++) {
        size_t given = count;
        while (given > 0 && strcmp(names[given - 1], parameters.list[i].name) != 0)
            given--;
        if (given == 0)
            return CLBlastMissingOverrideParameter;
        parameters.list[i].value = values[given - 1];
    }
    return remember(device, (int)precision, &parameters);
}
