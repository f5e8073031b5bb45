/* The requests that set a worker up, and the one that explains selection. */
#include "core/run_plan.h"
#include "core/select.h"
#include "runtime/tune/base/job_limits.h"
#include "worker.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

static void find_devices(struct worker *worker)
{
    cl_platform_id platforms[MAX_DEVICES];
    cl_uint count = 0;
    worker->device_count = 0;
    if (clGetPlatformIDs(MAX_DEVICES, platforms, &count) != CL_SUCCESS)
        return;
    for (cl_uint i = 0; i < count && i < MAX_DEVICES && worker->device_count < MAX_DEVICES; i++) {
        cl_uint found = 0, room = MAX_DEVICES - worker->device_count;
        if (clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, room, worker->devices + worker->device_count,
                           &found) == CL_SUCCESS)
            worker->device_count += found < room ? found : room;
    }
}

static void describe_feature(struct hone_string *reply, const char *name, const char *value)
{
    hone_print(reply, " (%s", name);
    hone_quote(reply, value);
    hone_print(reply, ")");
}

/* The system and its processor, but not the machine's name. */
static void describe_host(struct hone_string *reply)
{
    struct utsname system;
    char line[512], model[256];
    if (uname(&system) == 0) {
        snprintf(line, sizeof line, "%s %s %s", system.sysname, system.release, system.machine);
        describe_feature(reply, "os", line);
    }
    FILE *file = fopen("/proc/cpuinfo", "r");
    bool found = false;
    while (file && !found && fgets(line, sizeof line, file))
        found = sscanf(line, "model name : %255[^\n]", model) == 1;
    if (found)
        describe_feature(reply, "cpu", model);
    if (file)
        fclose(file);
}

/* What may explain a difference between two measurements. A driver that does not say is left out. */
static void describe_platform(struct hone_string *reply, const struct hone_device *device)
{
    char compiler[512];
    cl_uint clock;
    hone_print(reply, " (platform");
    describe_host(reply);
    describe_feature(reply, "opencl", device->version);
    if (clGetDeviceInfo(device->id, CL_DEVICE_OPENCL_C_VERSION, sizeof compiler, compiler, NULL) ==
        CL_SUCCESS)
        describe_feature(reply, "compiler", compiler);
    if (clGetDeviceInfo(device->id, CL_DEVICE_MAX_CLOCK_FREQUENCY, sizeof clock, &clock, NULL) == CL_SUCCESS)
        hone_print(reply, " (clock_mhz %u)", clock);
    hone_print(reply, ")");
}

/* Older tuners read five facts by their position, and newer ones read all by name. */
static void describe_facts(struct hone_string *reply, const struct hone_device *device)
{
    static const int positional[] = {HONE_GROUP_SIZE, HONE_LOCAL_BYTES, HONE_UNITS, HONE_VECTOR_BYTES,
                                     HONE_SM};
    for (size_t i = 0; i < sizeof positional / sizeof *positional; i++)
        hone_print(reply, " %" PRId64, device->facts[positional[i]].integer);
    hone_print(reply, " (facts");
    for (int fact = 0; fact < HONE_FACTS; fact++)
        hone_print(reply, " (%s %" PRId64 ")", hone_fact_name(fact), device->facts[fact].integer);
    hone_print(reply, ")");
}

static void describe_device(struct hone_string *reply, const struct hone_device *device)
{
    const char *const texts[] = {
        device->identity.type, device->identity.vendor, device->identity.architecture,
        device->identity.name, device->reported_name,   device->driver,
        device->extensions};
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++)
        hone_quote(reply, texts[i]);
    hone_print(reply, " %" PRIu64, (uint64_t)device->memory_bytes);
    describe_facts(reply, device);
    describe_platform(reply, device);
    hone_print(reply, " (family \"%s\")", device->family);
    if (!device->former.name)
        return;
    hone_print(reply, " (former");
    hone_quote(reply, device->former.vendor);
    hone_quote(reply, device->former.architecture);
    hone_quote(reply, device->former.name);
    hone_print(reply, ")");
}

/* (hello) */
hone_status handle_hello(struct worker *worker, struct hone_node **request)
{
    (void)request;
    find_devices(worker);
    hone_print(&worker->reply, " (version %d) (process %ld) (host %ld %.0f %.0f) (devices", PROTOCOL_VERSION,
               (long)getpid(), usable_cores(), usable_memory_bytes(), installed_memory_bytes());
    for (cl_uint i = 0; i < worker->device_count; i++) {
        struct hone_device device;
        if (hone_identify(worker->devices[i], &device) == CL_SUCCESS) {
            hone_print(&worker->reply, " (device %u", i);
            describe_device(&worker->reply, &device);
            hone_print(&worker->reply, ")");
        }
        hone_release_device(&device);
    }
    hone_print(&worker->reply, ")");
    return HONE_OK;
}

/* (open DEVICE CACHE BUNDLES SIGNATURES) starts afresh, with the bundles as they now are. A worker keeps to
 * one device.
 */
hone_status handle_open(struct worker *worker, struct hone_node **request)
{
    const char *options[5] = {NULL}, **option = options;
    if (!hone_integer_at(*request, 1))
        *option++ = "cache", *option++ = "";
    if (!hone_integer_at(*request, 2))
        *option++ = "bundles", *option++ = "";
    int64_t index = hone_integer_at(*request, 0);
    close_handle(worker);
    if (index < 0 || index >= worker->device_count ||
        (worker->device && worker->device != worker->devices[index]))
        return HONE_INVALID_ARGUMENT;
    worker->device = worker->devices[index];
    worker->has_checked_signatures = false;
    if (!worker->context && !(worker->context = clCreateContext(NULL, 1, &worker->device, NULL, NULL, NULL)))
        return HONE_OPENCL_ERROR;
    hone_status status = hone_open(worker->context, worker->device, options, &worker->handle);
    if (status == HONE_OK)
        worker->handle->describes_kernels = hone_integer_at(*request, 3);
    return status == HONE_OK && worker->lock.file < 0 ? open_device_lock(worker) : status;
}

/* (table ...) as in a bundle, with its interface, and then (callees PLACE...) among the earlier tables. */
hone_status handle_table(struct worker *worker, struct hone_node **request)
{
    if (!worker->handle || worker->table_count == MAX_TABLES)
        return HONE_INVALID_ARGUMENT;
    struct hone_string reason = {0};
    if (!hone_check_bundle(*request, &reason)) {
        hone_fail(worker->handle, HONE_BAD_TABLE, "cannot read a table: %s",
                  reason.bytes ? reason.bytes : "");
        free(reason.bytes);
        return HONE_BAD_TABLE;
    }
    struct hone_bundle *bundle = hone_read_bundle(*request);
    *request = NULL;
    if (!bundle)
        return HONE_BAD_TABLE;
    const hone_table **callee = worker->callees[worker->table_count];
    const struct hone_node *places = hone_field(bundle->tree, "callees");
    bundle->table.callees = callee;
    bundle->next = worker->tables;
    worker->tables = bundle;
    HONE_EACH (place, places)
        if (place->integer >= 0 && place->integer < worker->table_count &&
            callee < bundle->table.callees + MAX_TABLES)
            *callee++ = worker->loaded[place->integer];
    worker->loaded[worker->table_count++] = &bundle->table;
    return hone_load_bundled_table(worker->handle, bundle);
}

static void describe_row(struct hone_string *reply, const struct hone_rank *rank, const char *verdict)
{
    static const char *const tiers[] = {"device", "architecture", "vendor", "type", "any device"};
    const hone_row *row = rank->entry->row;
    const char *const texts[] = {rank->own.group == HONE_LAST ? "fallback" : tiers[rank->entry->tier],
                                 rank->entry->bundled ? "bundle" : "built in",
                                 row->device.name,
                                 row->sizes,
                                 row->parameters,
                                 row->note,
                                 verdict};
    hone_print(reply, " (row");
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++)
        hone_quote(reply, texts[i]);
    hone_print(reply, " \"%g\" %d \"%g\")", rank->own.distance, rank->leading.group == HONE_FAR,
               rank->predicted_ms);
}

/* (explain "problem") lists the rows in selection's order: skipped with a reason, "chosen", or "". */
hone_status handle_explain(struct worker *worker, struct hone_node **request)
{
    struct hone_problem problem;
    hone_status status = hone_make_problem(worker->handle, &worker->tables->table, hone_text_at(*request, 0),
                                           (struct hone_placement){0}, &problem);
    if (status != HONE_OK)
        return status;
    bool chosen = false;
    hone_print(&worker->reply, " (rows");
    for (struct hone_rank rank = {0}; hone_next_row(&problem, &rank);) {
        struct hone_run dry_run = {.handle = worker->handle};
        const char *verdict = "";
        if (!chosen) {
            begin(worker, COMPILING);
            chosen = hone_run_variant(&dry_run, rank.entry, &problem) == HONE_OK;
            verdict = chosen ? "chosen" : worker->handle->failure.message;
        }
        describe_row(&worker->reply, &rank, verdict);
    }
    hone_print(&worker->reply, ")");
    return HONE_OK;
}
