/* One lock for each device, shared by every tuner on the host. Timing excludes all else that uses the device.
 * Transfers share the lock, since a GPU takes turns between one process's copies and another's kernels. A CPU
 * also compiles and compares results, so those share it too; on other devices they need none. */
#include "reply.h"
#include "worker.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/* Older OpenCL headers lack these. */
enum {
    KHR_UUID = 0x106A,
    KHR_PCI_BUS_INFO = 0x410F,
    AMD_TOPOLOGY = 0x4037,
    NV_PCI_BUS = 0x4008,
    NV_PCI_SLOT = 0x4009,
    NV_PCI_DOMAIN = 0x400A
};

enum { UUID_BYTES = 16, NAME_BYTES = 64, AMD_TOPOLOGY_IS_PCI = 1 };

struct pci_address {
    cl_uint domain, bus, device, function;
};

static bool ask(const struct hone_device *device, const char *extension, cl_device_info key, void *value,
                size_t size)
{
    return hone_has_extension(device, extension) &&
           clGetDeviceInfo(device->id, key, size, value, NULL) == CL_SUCCESS;
}

bool name_by_uuid(const struct hone_device *device, char name[UUID_TEXT_BYTES])
{
    static const unsigned char unset[UUID_BYTES];
    unsigned char uuid[UUID_BYTES];
    if (!ask(device, "cl_khr_device_uuid", KHR_UUID, uuid, sizeof uuid) ||
        memcmp(uuid, unset, sizeof uuid) == 0)
        return false;
    for (size_t i = 0; i < UUID_BYTES; i++)
        snprintf(name + 2 * i, 3, "%02x", uuid[i]);
    return true;
}

static bool ask_pci_address(const struct hone_device *device, struct pci_address *address)
{
    static const char nvidia[] = "cl_nv_device_attribute_query";
    struct {
        cl_uint type;
        unsigned char unused[17], bus, device, function;
    } amd;
    if (ask(device, "cl_khr_pci_bus_info", KHR_PCI_BUS_INFO, address, sizeof *address))
        return true;
    if (ask(device, "cl_amd_device_attribute_query", AMD_TOPOLOGY, &amd, sizeof amd)) {
        *address = (struct pci_address){0, amd.bus, amd.device, amd.function};
        return amd.type == AMD_TOPOLOGY_IS_PCI;
    }
    ask(device, nvidia, NV_PCI_DOMAIN, &address->domain, sizeof address->domain);
    ask(device, nvidia, NV_PCI_SLOT, &address->device, sizeof address->device);
    return ask(device, nvidia, NV_PCI_BUS, &address->bus, sizeof address->bus);
}

static bool name_by_pci_address(const struct hone_device *device, char name[NAME_BYTES])
{
    struct pci_address at = {0};
    if (!ask_pci_address(device, &at))
        return false;
    snprintf(name, NAME_BYTES, "pci-%04x-%02x-%02x.%x", at.domain, at.bus, at.device, at.function);
    return true;
}

/* The last resort is the device's model, and how many of that model come before it. Unlike its index, that
 * does not depend on which platforms a tuner sees. */
static void name_by_model(const struct worker *worker, char name[NAME_BYTES])
{
    const char *model = worker->handle->device.reported_name;
    int earlier = 0;
    for (const cl_device_id *id = worker->devices; *id != worker->device; id++) {
        struct hone_device other;
        earlier += hone_identify(*id, &other) == CL_SUCCESS && strcmp(other.reported_name, model) == 0;
        hone_release_device(&other);
    }
    snprintf(name, NAME_BYTES, "%016" PRIx64 "-%d", hone_hash(model, strlen(model)), earlier);
}

/* The UUID comes first because the partitions of one GPU share a PCI address. */
hone_status open_device_lock(struct worker *worker)
{
    const struct hone_device *device = &worker->handle->device;
    const char *type = device->identity.type;
    char name[NAME_BYTES] = CPU_LOCK_NAME;
    worker->shares_cpu = strcmp(type, "gpu") != 0 && strcmp(type, "accelerator") != 0;
    if (strcmp(type, "cpu") != 0 && !name_by_uuid(device, name) && !name_by_pci_address(device, name))
        name_by_model(worker, name);
    if (open_lock(&worker->lock, name))
        return HONE_OK;
    return hone_fail(worker->handle, HONE_CANNOT_SAVE,
                     "%s: %s; HONE_LOCK_DIR can name another folder for the lock", worker->lock.path,
                     strerror(errno));
}

void begin(struct worker *worker, enum activity activity)
{
    enum lock_mode mode = UNLOCKED;
    if (activity == TIMING || (activity == CHECKING && !worker->shares_cpu))
        mode = EXCLUSIVE;
    else if (activity == TRANSFERRING || (activity != IDLE && worker->shares_cpu))
        mode = SHARED;
    if (!set_lock(&worker->lock, mode, false)) {
        announce("wait");
        while (!set_lock(&worker->lock, mode, true))
            continue;
    }
    if (activity != IDLE)
        announce(activity < CHECKING ? "build" : "run");
}
