/* The handle, and how failures are recorded in it. Its lock is held throughout each public call, and
 * every internal function that takes the handle assumes so. The exception is hone_get_program, which lets
 * other threads in while it builds. So whatever a call holds meanwhile is marked as held: its variants, its
 * scratch memory and its copies of host arrays. */
#ifndef HONE_HANDLE_H
#define HONE_HANDLE_H

#include "device/device.h"

struct hone_failure {
    hone_error error;
    char argument[64], message[4096];
    uintptr_t thread;
    struct hone_failure *next;
};

struct hone_handle {
    struct hone_mutex *mutex;
    int callers; /* public calls under way; a worker has one thread, makes none, and takes no lock */
    cl_context context;
    struct hone_device device;
    char *bundle_folder, *cache_folder; /* "" for none */
    bool reads_system_bundles;
    bool untuned;           /* it leaves out the rows of any device, architecture or vendor */
    bool describes_kernels; /* to clGetKernelArgInfo, for a worker */
    bool checks_calls;      /* HONE_CHECK=1 */
    uint64_t cache_limit, runs;
    struct hone_loaded_table *loaded_tables;
    struct hone_program *programs;
    struct hone_block *scratch;
    struct hone_upload *uploads; /* of host arrays, the latest first */
    struct hone_log *trace;
    struct hone_failure failure;   /* the latest, in the call under way */
    struct hone_failure *reported; /* the last that each thread was told of */
};

/* Each of these records a failure and returns its status. */
hone_status hone_fail(hone_handle *handle, hone_status status, const char *format, ...) HONE_PRINTF(3);
hone_status hone_fail_argument(hone_handle *handle, hone_status status, const char *argument,
                               const char *format, ...) HONE_PRINTF(4);
hone_status hone_out_of_memory(hone_handle *handle);

/* A variant's failure reads as "needs ..." or "cannot ...". This puts the spec and precision in front. */
void hone_prefix_error(hone_handle *handle, const hone_table *table);

/* HONE_OK if `code` is CL_SUCCESS. `action` completes "cannot ...". */
hone_status hone_opencl(hone_handle *handle, cl_int code, const char *action);

/* Starts a public call. */
void hone_enter(hone_handle *handle);

/* Ends a public call: keeps its failure for hone_last_error, unlocks the handle and returns `status`. */
hone_status hone_leave(hone_handle *handle, hone_status status);

#endif
