#include "meter.h"
#include "base/os.h"
#include "worker.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { NVML_SUCCESS = 0, POLL_MICROSECONDS = 1000, ATTEMPTS = 2 };

/* NVML's counter moves about ten times a second, so a measurement runs from one move to a later one. */
static const double SETTLING_SECONDS = 0.1, WINDOW_SECONDS = 0.25, STALLED_SECONDS = 2;

static const char RAPL_ZONE[] = "/sys/class/powercap/intel-rapl:%d/%s";

static bool read_line(const char *path, char *line, int room)
{
    FILE *file = fopen(path, "r");
    bool is_read = file && fgets(line, room, file);
    if (file)
        fclose(file);
    return is_read;
}

/* Negative if the counter cannot be read. */
static double read_joules(const struct meter *meter)
{
    unsigned long long millijoules = 0;
    if (meter->gpu)
        return meter->read_millijoules(meter->gpu, &millijoules) == NVML_SUCCESS ? 1e-3 * (double)millijoules
                                                                                 : -1;
    double joules = 0;
    for (int i = 0; i < meter->path_count; i++) {
        char line[32], *end;
        if (!read_line(meter->paths[i], line, sizeof line))
            return -1;
        joules += 1e-6 * strtod(line, &end);
        if (end == line)
            return -1;
    }
    return joules;
}

/* As in GPU-01234567-89ab-cdef-0123-456789abcdef. */
static bool name_gpu(const struct hone_device *device, char name[48])
{
    char uuid[UUID_TEXT_BYTES];
    if (!name_by_uuid(device, uuid))
        return false;
    snprintf(name, 48, "GPU-%.8s-%.4s-%.4s-%.4s-%.12s", uuid, uuid + 8, uuid + 12, uuid + 16, uuid + 20);
    return true;
}

/* The library stays loaded, as starting it takes long. */
static hone_status open_nvml(hone_handle *handle, struct meter *meter)
{
    void *library = dlopen("libnvidia-ml.so.1", RTLD_NOW);
    int (*start)(void), (*find)(const char *name, void **gpu);
    char name[48];
    if (!library)
        return hone_fail(handle, HONE_UNSUPPORTED, "%s", dlerror());
    *(void **)&start = dlsym(library, "nvmlInit_v2");
    *(void **)&find = dlsym(library, "nvmlDeviceGetHandleByUUID");
    *(void **)&meter->read_millijoules = dlsym(library, "nvmlDeviceGetTotalEnergyConsumption");
    if (!start || !find || !meter->read_millijoules || start() != NVML_SUCCESS ||
        !name_gpu(&handle->device, name) || find(name, &meter->gpu) != NVML_SUCCESS)
        return hone_fail(handle, HONE_UNSUPPORTED, "NVML does not find this GPU");
    if (read_joules(meter) < 0)
        return hone_fail(handle, HONE_UNSUPPORTED, "NVML has no energy counter for this GPU");
    return HONE_OK;
}

static hone_status add_file(hone_handle *handle, struct meter *meter, const char *path)
{
    errno = 0;
    if (snprintf(meter->paths[meter->path_count++], sizeof *meter->paths, "%s", path) <
            (int)sizeof *meter->paths &&
        read_joules(meter) >= 0)
        return HONE_OK;
    return hone_fail(handle, HONE_UNSUPPORTED, "%s: %s", path,
                     errno ? strerror(errno) : "no number can be read");
}

/* A zone is a package, or else the whole platform, which would count the packages twice. */
static hone_status open_rapl(hone_handle *handle, struct meter *meter)
{
    hone_status status = HONE_OK;
    for (int zone = 0; status == HONE_OK && zone < MAX_COUNTER_FILES; zone++) {
        char path[sizeof *meter->paths], name[32];
        snprintf(path, sizeof path, RAPL_ZONE, zone, "name");
        if (!read_line(path, name, sizeof name) || strncmp(name, "package", strlen("package")) != 0)
            continue;
        snprintf(path, sizeof path, RAPL_ZONE, zone, "energy_uj");
        status = add_file(handle, meter, path);
    }
    return meter->path_count > 0 ? status
                                 : hone_fail(handle, HONE_UNSUPPORTED, "this host has no RAPL counters");
}

hone_status open_meter(hone_handle *handle, struct meter *meter)
{
    const char *named = getenv("HONE_ENERGY_COUNTER");
    memset(meter, 0, sizeof *meter);
    if (named && *named)
        return add_file(handle, meter, named);
    if (hone_has_extension(&handle->device, "cl_nv_device_attribute_query"))
        return open_nvml(handle, meter);
    if (strcmp(handle->device.identity.type, "cpu") == 0)
        return open_rapl(handle, meter);
    return hone_fail(handle, HONE_UNSUPPORTED, "neither NVML nor RAPL counts it");
}

struct reading {
    double joules, seconds;
};

/* Waits for some time, and then for the counter to move. False if it does not. */
static bool read_at_next_move(const struct meter *meter, double wait_seconds, struct reading *reading)
{
    usleep((useconds_t)(1e6 * wait_seconds));
    const double before = read_joules(meter), deadline = hone_seconds() + STALLED_SECONDS;
    do {
        usleep(POLL_MICROSECONDS);
        reading->joules = read_joules(meter);
        reading->seconds = hone_seconds();
    } while ((reading->joules == before || reading->joules < 0) && reading->seconds < deadline);
    return reading->joules != before && reading->joules >= 0;
}

/* RAPL's counters wrap around every few minutes, which spoils one attempt. */
void *measure_power(void *argument)
{
    struct meter *meter = argument;
    struct reading first, last;
    for (int attempt = 0; attempt < ATTEMPTS && meter->watts == 0; attempt++)
        if (read_at_next_move(meter, SETTLING_SECONDS, &first) &&
            read_at_next_move(meter, WINDOW_SECONDS, &last) && last.joules > first.joules)
            meter->watts = (last.joules - first.joules) / (last.seconds - first.seconds);
    meter->is_done = true;
    return NULL;
}
