/* What support.cc needs from the C files, beside CLBlast's own functions. None of it is exported. */
#ifndef HONE_COMPAT_SUPPORT_H
#define HONE_COMPAT_SUPPORT_H

#include <hone/runtime.h> /* first, as it picks the version of OpenCL */

#include "clblast/clblast_c.h"

#ifdef __cplusplus
extern "C" {
#endif

enum { MAX_PARAMETERS = 16 };

/* The parameters of one of CLBlast's kernels. A NULL name ends the list. */
struct kernel_parameters {
    const char *kernel;
    struct {
        const char *name;
        size_t value;
    } list[MAX_PARAMETERS + 1];
};

/* Those that CLBlastOverrideParameters was last given, or else a set that CLBlast would accept. */
CLBlastStatusCode retrieve_parameters(cl_device_id device, const char *kernel, int precision,
                                      struct kernel_parameters *parameters);

/* CLBlastClearCache, under a name that another library cannot stand in for. */
CLBlastStatusCode clear_cache(void);

#ifdef __cplusplus
}
#endif

#endif
