#include "harness.h"

#include <glob.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* A case that takes this long is taken to be deadlocked. */
enum { CASE_SECONDS = 600, SKIPPED = 77, MAX_WORKERS = 16 };

const char *const UNCACHED[] = {"cache", "", NULL};

static int cases, failures;

bool is_thorough(void)
{
    const char *value = getenv("HONE_THOROUGH");
    return value && *value;
}

void skip(void)
{
    exit(SKIPPED);
}

static bool may_skip(void)
{
    const char *strict = getenv("HONE_NO_SKIP");
    return !strict || !*strict;
}

void skip_if_without_doubles(hone_handle *handle, hone_status status)
{
    if (status == HONE_UNSUPPORTED && may_skip() && strstr(hone_last_error(handle)->message, "cl_khr_fp64"))
        skip();
}

void give_up(const char *file, int line, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fprintf(stderr, "%s:%d: ", file, line);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    _exit(EXIT_FAILURE);
}

static pid_t start(void (*work)(void), const char *folder)
{
    fflush(stdout);
    pid_t child = fork();
    EXPECT(child >= 0);
    if (child > 0)
        return child;
    alarm(CASE_SECONDS);
    EXPECT(chdir(folder) == 0 && dup2(STDERR_FILENO, STDOUT_FILENO) >= 0);
    work();
    exit(EXIT_SUCCESS);
}

static int wait_for(pid_t child)
{
    int status = 0;
    EXPECT(waitpid(child, &status, 0) == child);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

static void empty_this_folder(void)
{
    execlp("find", "find", ".", "-mindepth", "1", "-delete", (char *)NULL);
}

void check(const char *sentence, void (*test)(void))
{
    const char *only = getenv("ONLY");
    if (only && !strstr(sentence, only))
        return;
    char folder[4096];
    snprintf(folder, sizeof folder, "%s/hone-test-XXXXXX", getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp");
    EXPECT(mkdtemp(folder) && setenv("HONE_HOME", "home", 1) == 0);
    int status = wait_for(start(test, folder));
    bool failed = status != 0 && status != SKIPPED;
    printf("%sok %d - %s%s\n", failed ? "not " : "", ++cases, sentence,
           status == SKIPPED ? " # SKIP needs a device that can do this" : "");
    if (failed)
        printf("# exit status %d\n", status);
    failures += failed;
    wait_for(start(empty_this_folder, folder));
    rmdir(folder);
}

void check_thoroughly(const char *sentence, void (*test)(void))
{
    if (is_thorough())
        check(sentence, test);
    else
        printf("ok %d - %s # SKIP needs HONE_THOROUGH\n", ++cases, sentence);
}

int finish(void)
{
    printf("1..%d\n", cases);
    return failures > 0;
}

bool is_error(hone_handle *handle, hone_status got, hone_status status, const char *argument,
              const char *words)
{
    const hone_error *error = hone_last_error(handle);
    return got == status && error->status == status && strcmp(error->argument, argument) == 0 &&
           strncmp(error->message, argument, strlen(argument)) == 0 && strstr(error->message, words);
}

void in_processes(int count, void (*work)(void))
{
    pid_t children[MAX_WORKERS];
    EXPECT(count <= MAX_WORKERS);
    for (int i = 0; i < count; i++)
        children[i] = start(work, ".");
    for (int i = 0; i < count; i++) {
        int status = wait_for(children[i]);
        if (status == SKIPPED)
            skip();
        EXPECT_THAT(status == 0, "a process ended with %d", status);
    }
}

struct thread {
    pthread_t id;
    void (*work)(int);
    int number;
};

static void *run_thread(void *argument)
{
    const struct thread *thread = argument;
    thread->work(thread->number);
    return NULL;
}

void in_threads(int count, void (*work)(int number))
{
    struct thread threads[MAX_WORKERS];
    EXPECT(count <= MAX_WORKERS);
    for (int i = 0; i < count; i++) {
        threads[i] = (struct thread){.work = work, .number = i};
        EXPECT(pthread_create(&threads[i].id, NULL, run_thread, &threads[i]) == 0);
    }
    for (int i = 0; i < count; i++)
        pthread_join(threads[i].id, NULL);
}

size_t draw(uint64_t *seed, size_t low, size_t high)
{
    *seed = *seed * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return low + (size_t)(*seed >> 33) % (high - low + 1);
}

static size_t file_size(const char *path)
{
    struct stat status;
    EXPECT(stat(path, &status) == 0);
    return (size_t)status.st_size;
}

size_t count_files(const char *pattern, size_t *bytes)
{
    glob_t found = {0};
    glob(pattern, 0, NULL, &found);
    size_t count = found.gl_pathc, total = 0;
    for (size_t i = 0; i < count; i++)
        total += file_size(found.gl_pathv[i]);
    if (bytes)
        *bytes = total;
    globfree(&found);
    return count;
}

static void damage_file(const char *path, enum damage damage)
{
    off_t size = (off_t)file_size(path);
    if (damage != FLIPPED) {
        EXPECT(truncate(path, damage == EMPTIED ? 0 : damage == CUT_SHORT ? size - 1 : size + 1) == 0);
        return;
    }
    FILE *file = fopen(path, "r+b");
    EXPECT(file && fseek(file, -12, SEEK_END) == 0);
    int byte = fgetc(file);
    EXPECT(fseek(file, -12, SEEK_END) == 0 && fputc(byte ^ 1, file) != EOF && fclose(file) == 0);
}

void damage_files(const char *pattern, enum damage damage)
{
    glob_t found;
    EXPECT(glob(pattern, 0, NULL, &found) == 0);
    for (size_t i = 0; i < found.gl_pathc; i++)
        damage_file(found.gl_pathv[i], damage);
    globfree(&found);
}

cl_uint find_devices(cl_device_id *devices, cl_uint room)
{
    cl_platform_id platform;
    cl_uint count = 0;
    if (clGetPlatformIDs(1, &platform, NULL) == CL_SUCCESS &&
        clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, room, devices, &count) == CL_SUCCESS)
        return count < room ? count : room;
    EXPECT_THAT(may_skip(), "there is no OpenCL device");
    skip();
}

struct fixture open_fixture(cl_device_id device, const char *const *options)
{
    struct fixture fixture = {.device = device};
    if (!device)
        find_devices(&fixture.device, 1);
    fixture.context = clCreateContext(NULL, 1, &fixture.device, NULL, NULL, NULL);
    EXPECT(hone_open(fixture.context, fixture.device, options, &fixture.handle) == HONE_OK);
    fixture.queue = new_queue(&fixture, 0);
    return fixture;
}

void close_fixture(struct fixture *fixture)
{
    hone_close(fixture->handle);
    EXPECT_CL(clFinish(fixture->queue));
    EXPECT_CL(clReleaseCommandQueue(fixture->queue));
    EXPECT_CL(clReleaseContext(fixture->context));
}

cl_command_queue new_queue(const struct fixture *fixture, cl_command_queue_properties properties)
{
    cl_command_queue queue = clCreateCommandQueue(fixture->context, fixture->device, properties, NULL);
    if (!queue && properties)
        skip();
    EXPECT(queue);
    return queue;
}

cl_mem new_buffer(const struct fixture *fixture, cl_mem_flags flags, size_t bytes, void *host)
{
    cl_mem buffer = clCreateBuffer(fixture->context, flags, bytes, host, NULL);
    EXPECT(buffer);
    return buffer;
}

/* This reads the packed format by itself, so that the tests do not take the library's word for it. */
static hone_text unpacked_text(const hone_text_pool *pool, uint32_t text)
{
    static const char *lines[1 << 16], **line = lines;
    const char **first = line;
    for (const hone_slice *slice = pool->slices + pool->texts[text];
         slice < pool->slices + pool->texts[text + 1]; slice++) {
        EXPECT(line + *slice % HONE_SLICE_UNIT < lines + COUNT(lines));
        for (uint32_t i = 0; i < *slice % HONE_SLICE_UNIT; i++)
            *line++ = pool->lines[pool->sequence[*slice / HONE_SLICE_UNIT + i]];
    }
    *line++ = NULL;
    return first;
}

const hone_table *unpacked(const hone_table *table)
{
    static const hone_table *latest;
    static hone_table plain;
    static hone_row rows[64];
    const hone_packed_table *packed = (const hone_packed_table *)table;
    const hone_text_pool *pool = packed->pool;
    if (table == latest)
        return &plain;
    EXPECT(table->format == HONE_PACKED_TABLE_FORMAT && packed->row_count <= COUNT(rows));
    for (size_t i = 0; i < packed->row_count; i++) {
        const hone_packed_row *row = &packed->rows[i];
        rows[i] = (hone_row){row->role,
                             pool->devices[row->device],
                             pool->lines[row->modes],
                             pool->lines[row->sizes],
                             pool->lines[row->parameters],
                             pool->lines[row->note],
                             unpacked_text(pool, row->plan),
                             unpacked_text(pool, row->source)};
    }
    plain = (hone_table){HONE_TABLE_FORMAT,
                         table->kernel,
                         table->precision,
                         table->hash,
                         unpacked_text(pool, packed->interface_text),
                         rows,
                         packed->row_count,
                         NULL};
    latest = table;
    return &plain;
}
