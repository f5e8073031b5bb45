/* The harness of the test programs, which speak TAP. Each case runs in a process of its own, in an empty
 * folder with its own HONE_HOME. It may start more processes until it first uses a real driver. */
#ifndef HARNESS_H
#define HARNESS_H

#include <hone/table.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#ifndef COUNT
#define COUNT(array) (sizeof(array) / sizeof *(array))
#endif

/* With ONLY=TEXT in the environment, just the cases that have that text in their sentences run. */
void check(const char *sentence, void (*test)(void));
int finish(void);

/* Whether HONE_THOROUGH asks for the longer form of the tests. */
bool is_thorough(void);
/* A case that is worth its time only then. Otherwise it is reported as skipped. */
void check_thoroughly(const char *sentence, void (*test)(void));

/* Ends the case, which this machine is unfit for. */
_Noreturn void skip(void);
_Noreturn void give_up(const char *file, int line, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

#define EXPECT_THAT(condition, ...) ((condition) ? (void)0 : give_up(__FILE__, __LINE__, __VA_ARGS__))
#define EXPECT(condition) EXPECT_THAT(condition, "%s", #condition)
#define EXPECT_CL(call) EXPECT((call) == CL_SUCCESS)
/* A device without doubles skips the case, unless HONE_NO_SKIP is set. */
#define EXPECT_OK(handle, call) EXPECT_THAT(is_ok(handle, call), "%s", hone_last_error(handle)->message)
void skip_if_without_doubles(hone_handle *handle, hone_status status);

/* Inline, so that the static analyser sees that a failed call ends the case. */
static inline bool is_ok(hone_handle *handle, hone_status status)
{
    skip_if_without_doubles(handle, status);
    return status == HONE_OK;
}

/* The call fails with this status, naming this argument, in a message that has these words. */
#define EXPECT_ERROR(handle, call, status, argument, words)                                                  \
    EXPECT_THAT(is_error(handle, call, status, argument, words), "got: %s", hone_last_error(handle)->message)
bool is_error(hone_handle *handle, hone_status got, hone_status status, const char *argument,
              const char *words);

/* Runs `work` in `count` processes, or threads, at once, and waits for them. A thread gets its number. */
void in_processes(int count, void (*work)(void));
void in_threads(int count, void (*work)(int number));

/* A seeded number from `low` to `high`. */
size_t draw(uint64_t *seed, size_t low, size_t high);

/* The files that match a pattern: how many, and their bytes in all. */
size_t count_files(const char *pattern, size_t *bytes);

enum damage { EMPTIED, CUT_SHORT, FLIPPED, LENGTHENED, DAMAGES };
void damage_files(const char *pattern, enum damage damage);

struct fixture {
    cl_device_id device;
    cl_context context;
    cl_command_queue queue;
    hone_handle *handle;
};

/* Options for hone_open that keep no programs, which halves PoCL's time to compile. */
extern const char *const UNCACHED[];

/* The first platform's devices. With none the case is skipped, or fails if HONE_NO_SKIP is set. */
cl_uint find_devices(cl_device_id *devices, cl_uint room);

/* A context, queue and handle on a device, or with NULL on the first. */
struct fixture open_fixture(cl_device_id device, const char *const *options);
void close_fixture(struct fixture *fixture);

cl_command_queue new_queue(const struct fixture *fixture, cl_command_queue_properties properties);
cl_mem new_buffer(const struct fixture *fixture, cl_mem_flags flags, size_t bytes, void *host);

/* A generated table with all its rows and texts written out, for tests to read or rearrange. */
const hone_table *unpacked(const hone_table *table);

#endif
