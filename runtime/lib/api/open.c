#include "api/host_arrays.h"
#include "base/os.h"
#include "core/handle.h"
#include "core/loaded_table.h"
#include "core/scratch.h"
#include "core/trace.h"
#include "core/variant.h"

#include <stdlib.h>
#include <string.h>

enum { DEFAULT_CACHE_BYTES = 256 << 20 };

/* The folder that the caller named, or else the usual one. */
static char *choose_folder(const char *named, bool for_cache)
{
    struct hone_string path = {0};
    if (named)
        hone_print(&path, "%s", named);
    else
        hone_append_home(&path, for_cache);
    if (!named && !for_cache && path.size > 0)
        hone_print(&path, "/bundles");
    return hone_finish(&path);
}

static hone_status apply_options(hone_handle *handle, const char *const *options)
{
    const char *bundles = NULL, *cache = NULL;
    handle->cache_limit = DEFAULT_CACHE_BYTES;
    for (; options && options[0]; options += 2) {
        const char *name = options[0], *value = options[1];
        if (!value)
            return HONE_INVALID_ARGUMENT;
        if (strcmp(name, "bundles") == 0)
            bundles = value;
        else if (strcmp(name, "cache") == 0)
            cache = value;
        else if (strcmp(name, "cache_bytes") == 0 && *value && !value[strspn(value, "0123456789")])
            handle->cache_limit = strtoull(value, NULL, 10);
        else if (strcmp(name, "rows") == 0 && (strcmp(value, "all") == 0 || strcmp(value, "defaults") == 0))
            handle->untuned = strcmp(value, "defaults") == 0;
        else
            return HONE_INVALID_ARGUMENT;
    }
    handle->reads_system_bundles = !bundles;
    handle->bundle_folder = choose_folder(bundles, false);
    handle->cache_folder = choose_folder(cache, true);
    return handle->bundle_folder && handle->cache_folder ? HONE_OK : HONE_OUT_OF_MEMORY;
}

static hone_status attach(hone_handle *handle, cl_context context, cl_device_id device)
{
    cl_int code = hone_identify(device, &handle->device);
    if (code == CL_SUCCESS)
        code = clRetainContext(context);
    if (code == CL_SUCCESS)
        handle->context = context;
    return hone_opencl(handle, code, "open the device");
}

hone_status hone_open(cl_context context, cl_device_id device, const char *const *options,
                      hone_handle **handle)
{
    if (handle)
        *handle = NULL;
    if (!context || !device || !handle)
        return HONE_INVALID_ARGUMENT;
    hone_handle *opened = calloc(1, sizeof *opened);
    if (!opened)
        return HONE_OUT_OF_MEMORY;
    opened->mutex = hone_new_mutex();
    hone_status status = opened->mutex ? apply_options(opened, options) : HONE_OUT_OF_MEMORY;
    if (status == HONE_OK)
        status = attach(opened, context, device);
    if (status != HONE_OK) {
        hone_close(opened);
        return status;
    }
    const char *checking = getenv("HONE_CHECK");
    opened->checks_calls = checking && *checking && strcmp(checking, "0") != 0;
    hone_start_trace(opened);
    *handle = opened;
    return HONE_OK;
}

void hone_close(hone_handle *handle)
{
    if (!handle)
        return;
    hone_release_all_variants(handle);
    hone_free_loaded_tables(handle);
    hone_free_scratch(handle);
    hone_free_uploads(handle);
    hone_close_log(handle->trace);
    while (handle->reported) {
        struct hone_failure *failure = handle->reported;
        handle->reported = failure->next;
        free(failure);
    }
    if (handle->context)
        clReleaseContext(handle->context);
    hone_release_device(&handle->device);
    hone_free_mutex(handle->mutex);
    free(handle->bundle_folder);
    free(handle->cache_folder);
    free(handle);
}
