/* hone-worker: builds, checks and times variants for a tuner, which survives whatever they do to it.
 * The protocol is in docs/formats.md. */
#ifndef HONE_WORKER_H
#define HONE_WORKER_H

#include "core/bundle.h"
#include "device_clock.h"
#include "measure/timing.h"
#include "runtime/tune/base/lock.h"

enum {
    PROTOCOL_VERSION = 1,
    MAX_DEVICES = 64,
    MAX_TRIALS = 2,
    MAX_RACERS = 8,
    MAX_SCREENED = 64,
    MAX_KEPT = 256,
    MAX_TABLES = 32
};

/* The variants of one request. */
struct batch {
    struct hone_bundle *bundle;
    struct hone_entry entries[MAX_SCREENED];
    bool applies[MAX_SCREENED];
    int count;
};

struct worker {
    cl_device_id devices[MAX_DEVICES];
    cl_uint device_count;
    cl_device_id device;
    cl_context context;
    hone_handle *handle;
    struct host_lock lock; /* of the device */
    struct device_clock clock;
    bool shares_cpu;
    bool has_checked_signatures; /* since the handle was opened */
    struct hone_bundle *tables;  /* the latest is the one being worked on */
    const hone_table *loaded[MAX_TABLES], *callees[MAX_TABLES][MAX_TABLES + 1];
    int table_count;
    struct hone_trial trials[MAX_TRIALS];
    struct hone_node *trial_requests[MAX_TRIALS];
    struct batch batch;                  /* kept until the next is built, which may then reuse its programs */
    struct hone_program *kept[MAX_KEPT]; /* those of screened variants, which come again at each problem */
    int kept_count;
    struct hone_string reply;
};

/* Answers the requests on standard input until it ends, and returns an exit status. */
int serve_tuner(void);
void serve_request(struct worker *worker, const char *line, size_t size);

/* A handler appends its results to the reply. It takes over the request by setting it to NULL. */
typedef hone_status handler(struct worker *worker, struct hone_node **request);

handler handle_hello, handle_open, handle_table, handle_explain;
handler handle_trial, handle_read, handle_compare, handle_measure, handle_race, handle_screen, handle_energy;

/* Gives the status that building a variant had, unless the plan passes a kernel what it does not take. What
 * is only suspect goes into the reply. */
hone_status check_signatures(struct worker *worker, const struct hone_entry *entry, hone_status built);

void release_batch(hone_handle *handle, struct batch *batch);
void close_trial(struct worker *worker, int64_t slot);
void close_handle(struct worker *worker);

/* What a worker does, which decides what others on the device may do meanwhile. */
enum activity { IDLE, COMPILING, TRANSFERRING, CHECKING, TIMING };

/* Writes the device's UUID in hexadecimal, if its driver gives one. */
enum { UUID_TEXT_BYTES = 33 };
bool name_by_uuid(const struct hone_device *device, char name[UUID_TEXT_BYTES]);

hone_status open_device_lock(struct worker *worker);
void begin(struct worker *worker, enum activity activity);

#endif
