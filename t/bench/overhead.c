/* The host time of a warm call, with a driver that does nothing. The ICD loader's time is included. */
#include "null-driver.h"

#include <stdio.h>

enum { CALLS = 20000, ROUNDS = 9 };

/* One that gets the defaults, and one with many shipped rows for selection to look through. */
static const struct null_device devices[] = {
    {"a CPU without rows", "Some vendor", CL_DEVICE_TYPE_CPU, 0},
    {"NVIDIA H100 80GB HBM3", "NVIDIA Corporation", CL_DEVICE_TYPE_GPU, 90},
};

static const struct workload {
    const char *name;
    size_t shapes;
} workloads[] = {{"one shape", 1},
                 {"16 shapes in turn", 16},
                 {"1000 shapes in turn", 1000},
                 {"too many to remember", CALLS}};

static double time_call(hone_handle *handle, void *object, size_t shapes)
{
    const double start = seconds();
    for (size_t i = 0; i < CALLS; i++) {
        const size_t n = 256 + i % shapes % 1000, k = n + i % shapes / 1000;
        cl_event event;
        if (hone_sgemm(handle, HONE_COLUMN_MAJOR, HONE_NO_TRANS, HONE_NO_TRANS, n, n, k, 1, object, 0, n,
                       object, 0, k, 0, object, 0, n, object, 0, NULL, &event) != HONE_OK)
            fail("%s", hone_last_error(handle)->message);
        clReleaseEvent(event);
    }
    return (seconds() - start) / CALLS;
}

static void report(hone_handle *handle, void *object, const struct workload *workload)
{
    const unsigned long launches = null_launches();
    double times[ROUNDS];
    for (size_t round = 0; round < ROUNDS; round++)
        times[round] = 1e6 * time_call(handle, object, workload->shapes);
    printf("  SGEMM, %-20s %.2f us [%.2f %.2f], %.1f launches\n", workload->name,
           quantile(times, ROUNDS, 0.5), quantile(times, ROUNDS, 0.25), quantile(times, ROUNDS, 0.75),
           (double)(null_launches() - launches) / (CALLS * ROUNDS));
}

int main(void)
{
    static const char *const no_files[] = {"bundles", "", "cache", "", NULL};
    puts("Host time for a warm call: the median, and [quartiles].");
    for (size_t i = 0; i < COUNT(devices); i++) {
        void *object = null_object(&devices[i]);
        hone_handle *handle;
        if (hone_open(object, object, no_files, &handle) != HONE_OK)
            fail("cannot open a handle on the null driver");
        printf("As %s:\n", devices[i].name);
        for (size_t j = 0; j < COUNT(workloads); j++)
            report(handle, object, &workloads[j]);
        hone_close(handle);
    }
    return 0;
}
