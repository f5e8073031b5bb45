#define _GNU_SOURCE 1 /* NOLINT(bugprone-reserved-identifier): for POLLRDHUP */
#include "reply.h"
#include "runtime/tune/base/job_limits.h"
#include "worker.h"

#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { ORPHAN_SECONDS = 5 };

static const struct {
    const char *name;
    handler *handle;
    bool needs_table;
} requests[] = {
    {"hello", handle_hello, false},    {"open", handle_open, false},    {"table", handle_table, false},
    {"explain", handle_explain, true}, {"trial", handle_trial, true},   {"read", handle_read, true},
    {"measure", handle_measure, true}, {"race", handle_race, true},     {"compare", handle_compare, true},
    {"energy", handle_energy, true},   {"screen", handle_screen, true},
};

static hone_status dispatch(struct worker *worker, struct hone_node **request)
{
    for (size_t i = 0; i < sizeof requests / sizeof *requests; i++)
        if (strcmp((*request)->text, requests[i].name) == 0 && (worker->tables || !requests[i].needs_table))
            return requests[i].handle(worker, request);
    return HONE_INVALID_ARGUMENT;
}

void serve_request(struct worker *worker, const char *line, size_t size)
{
    struct hone_node *request;
    if (worker->handle)
        worker->handle->failure.error.status = HONE_OK;
    hone_status status = hone_parse(line, size, &request);
    if (status == HONE_OK)
        status = dispatch(worker, &request);
    begin(worker, IDLE);
    bool recorded = worker->handle && worker->handle->failure.error.status == status;
    send_reply(&worker->reply, status, recorded ? worker->handle->failure.message : hone_status_text(status));
    hone_free_tree(request);
}

/* Tells the tuner every second that the worker is alive, and ends one that is stuck in a kernel when its
 * tuner has gone. Some launchers show that only by closing the input. */
static void *keep_watch(void *lock)
{
    struct pollfd output = {STDOUT_FILENO, 0, 0}, input = {STDIN_FILENO, POLLRDHUP, 0};
    for (int orphaned = 0; orphaned < ORPHAN_SECONDS && poll(&output, 1, 1000) <= 0;) {
        orphaned += poll(&input, 1, 0) > 0;
        char holder[LOCK_HOLDER_BYTES];
        long process = describe_lock_holder(lock, holder);
        /* A wait for its own tuner is not worth a message. */
        send_heartbeat(process, process == getppid() ? "" : holder);
    }
    _exit(1);
    return NULL;
}

/* Unpinned, PoCL's threads sometimes share a core, and times double. But it pins thread i to core i, and
 * aborts if that core is not ours. */
static void pin_pocl_threads(void)
{
    if (!getenv("POCL_MAX_PTHREAD_COUNT") && usable_cores() == sysconf(_SC_NPROCESSORS_CONF))
        setenv("POCL_AFFINITY", "1", 0);
}

int serve_tuner(void)
{
    static struct worker worker = {.lock = {.file = -1}};
    /* Where this is ignored, a driver cannot learn how its compiler or linker ended. */
    signal(SIGCHLD, SIG_DFL);
    pin_pocl_threads();
    /* A worker uses one queue at a time. NVIDIA's driver sets up channels for eight, one process after
     * another, which is most of the time that many workers take to start and to stop. */
    setenv("CUDA_DEVICE_MAX_CONNECTIONS", "1", 0);
    pthread_t watcher;
    if (pthread_create(&watcher, NULL, keep_watch, &worker.lock) != 0)
        return 1;
    /* Unasked, as a launcher may eat what it is sent while it waits in a queue: srun does. */
    static const char hello[] = "(hello)";
    serve_request(&worker, hello, strlen(hello));
    char *line = NULL;
    size_t capacity = 0;
    for (ssize_t size; (size = getline(&line, &capacity, stdin)) > 0;)
        serve_request(&worker, line, (size_t)size);
    free(line);
    close_handle(&worker);
    release_device_clock(&worker.clock);
    if (worker.context)
        clReleaseContext(worker.context);
    return 0;
}
