/* Hone, through its public entry points. */
#include "routine.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

static hone_handle *handle;
static const hone_precision *descriptors[PRECISIONS];

static bool open_hone(void)
{
    if (handle)
        return true;
    const char *const options[] = {"rows", device.without_rows ? "defaults" : "all", NULL};
    const hone_status status = hone_open(device.context, device.id, options, &handle);
    if (status != HONE_OK)
        fail("cannot open a handle: %s", hone_status_text(status));
    for (enum precision precision = SINGLE; precision < PRECISIONS; precision++)
        descriptors[precision] = hone_precision_named(precisions[precision].name);
    return true;
}

static enum outcome run_hone(const struct call *call, int times)
{
    const function routine = find_routine(RTLD_DEFAULT, &call->problem, HONE_C);
    struct words words = {{(intptr_t)handle, (intptr_t)descriptors[call->problem.precision]}, .count = 2};
    if (!routine)
        return UNSUPPORTED;
    add_arguments(&words, call, HONE_C, 0);
    add_word(&words, (intptr_t)device.queue); /* the zeros after it ask for no events */
    hone_status status = HONE_OK;
    while (times-- > 0 && status == HONE_OK)
        status = CALL_WITH_WORDS(hone_status, routine);
    if (status == HONE_OK)
        return clFinish(device.queue) == CL_SUCCESS ? DONE : FAILED;
    printf(" %s:", hone_last_error(handle)->message);
    const bool lacks_precision =
        status == HONE_INVALID_ARGUMENT && strcmp(hone_last_error(handle)->argument, "precision") == 0;
    return status == HONE_UNSUPPORTED || lacks_precision ? UNSUPPORTED : FAILED;
}

const struct peer hone_peer = {"hone", &opencl_memory, false, 0, open_hone, run_hone};
const struct peer single_peer = {"single", &opencl_memory, false, 0, open_hone, run_hone};
