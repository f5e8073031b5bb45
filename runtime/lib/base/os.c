/* What is the same everywhere comes first, then the part for Windows, and then that for POSIX. */
#include "base/os.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_FILE_BYTES = 1 << 30 };

static uintmax_t process_id(void);
static void make_folder(const char *path);
static bool write_new_file(const char *path, const char *bytes, size_t size);
static bool replace_file(const char *path, const char *by);
static void append_usual_home(struct hone_string *path, bool for_cache);
static void find_files(struct hone_listing *listing, const char *folder, const char *prefix);

void hone_append_home(struct hone_string *path, bool for_cache)
{
    const char *own = getenv("HONE_HOME");
    if (own && *own)
        hone_print(path, "%s%s", own, for_cache ? "/cache" : "");
    else
        append_usual_home(path, for_cache);
}

#ifdef _WIN32
#define SEPARATORS "/\\"
#else
#define SEPARATORS "/"
#endif

static void make_folders_above(char *path)
{
    for (char *end = strpbrk(path + 1, SEPARATORS); end; end = strpbrk(end + 1, SEPARATORS)) {
        *end = '\0';
        make_folder(path);
        *end = '/';
    }
}

bool hone_write_file(const char *path, const char *bytes, size_t size)
{
    struct hone_string temporary = {0};
    hone_print(&temporary, "%s.%ju.%jx.tmp", path, process_id(), (uintmax_t)hone_thread_id());
    if (!hone_finish(&temporary))
        return false;
    make_folders_above(temporary.bytes);
    bool written = write_new_file(temporary.bytes, bytes, size) && replace_file(path, temporary.bytes);
    if (!written)
        hone_remove_file(temporary.bytes);
    free(temporary.bytes);
    return written;
}

void hone_remove_file(const char *path)
{
    remove(path);
}

static void add_file(struct hone_listing *listing, const char *folder, const char *name, uint64_t size,
                     double modified)
{
    struct hone_string path = {0};
    hone_print(&path, "%s/%s", folder, name);
    struct hone_file *files =
        hone_finish(&path) ? realloc(listing->files, (listing->count + 1) * sizeof *files) : NULL;
    if (!files) {
        free(path.bytes);
        return;
    }
    listing->files = files;
    files[listing->count++] = (struct hone_file){path.bytes, size, modified};
}

static int newer_first(const void *left, const void *right)
{
    const struct hone_file *a = left, *b = right;
    return a->modified == b->modified ? strcmp(a->path, b->path) : a->modified > b->modified ? -1 : 1;
}

struct hone_listing hone_list_files(const char *folder, const char *prefix)
{
    struct hone_listing listing = {0};
    if (*folder)
        find_files(&listing, folder, prefix);
    if (listing.count > 0)
        qsort(listing.files, listing.count, sizeof *listing.files, newer_first);
    return listing;
}

void hone_free_listing(struct hone_listing *listing)
{
    for (size_t i = 0; i < listing->count; i++)
        free(listing->files[i].path);
    free(listing->files);
}

#ifdef _WIN32

#define WIN32_LEAN_AND_MEAN
#include <windows.h>
#undef far /* windows.h defines this, and the standalone library uses it as a name */

struct hone_mutex {
    SRWLOCK windows;
};

struct hone_mutex *hone_new_mutex(void)
{
    struct hone_mutex *mutex = malloc(sizeof *mutex);
    if (mutex)
        InitializeSRWLock(&mutex->windows);
    return mutex;
}

void hone_free_mutex(struct hone_mutex *mutex)
{
    free(mutex);
}

void hone_lock(struct hone_mutex *mutex)
{
    AcquireSRWLockExclusive(&mutex->windows);
}

void hone_unlock(struct hone_mutex *mutex)
{
    ReleaseSRWLockExclusive(&mutex->windows);
}

uintptr_t hone_thread_id(void)
{
    return GetCurrentThreadId();
}

static uintmax_t process_id(void)
{
    return GetCurrentProcessId();
}

double hone_seconds(void)
{
    LARGE_INTEGER ticks, per_second;
    QueryPerformanceCounter(&ticks);
    QueryPerformanceFrequency(&per_second);
    return (double)ticks.QuadPart / (double)per_second.QuadPart;
}

static void append_usual_home(struct hone_string *path, bool for_cache)
{
    const char *local = getenv("LOCALAPPDATA");
    if (local && *local)
        hone_print(path, "%s/hone%s", local, for_cache ? "/cache" : "");
}

/* Unlike fopen, this lets other processes append to the file, or remove it, meanwhile. NULL on failure. */
static HANDLE open_shared(const char *path, DWORD access, DWORD creation)
{
    HANDLE file = CreateFileA(path, access, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, NULL,
                              creation, FILE_ATTRIBUTE_NORMAL, NULL);
    return file == INVALID_HANDLE_VALUE ? NULL : file;
}

bool hone_read_file(const char *path, struct hone_string *content)
{
    HANDLE file = open_shared(path, GENERIC_READ, OPEN_EXISTING);
    if (!file)
        return false;
    LARGE_INTEGER size;
    DWORD count;
    bool fits = GetFileSizeEx(file, &size) && size.QuadPart <= MAX_FILE_BYTES;
    char *bytes = fits ? hone_extend(content, size.LowPart) : NULL;
    bool whole = bytes && ReadFile(file, bytes, size.LowPart, &count, NULL) && count == size.LowPart;
    CloseHandle(file);
    return whole;
}

static bool write_whole(HANDLE file, const char *bytes, size_t size)
{
    DWORD count;
    return file && WriteFile(file, bytes, (DWORD)size, &count, NULL) && count == size;
}

static bool write_new_file(const char *path, const char *bytes, size_t size)
{
    HANDLE file = open_shared(path, GENERIC_WRITE, CREATE_ALWAYS);
    bool written = write_whole(file, bytes, size);
    return file && CloseHandle(file) && written;
}

static bool replace_file(const char *path, const char *by)
{
    return MoveFileExA(by, path, MOVEFILE_REPLACE_EXISTING);
}

static void make_folder(const char *path)
{
    CreateDirectoryA(path, NULL);
}

void hone_touch_file(const char *path)
{
    HANDLE file = open_shared(path, FILE_WRITE_ATTRIBUTES, OPEN_EXISTING);
    if (!file)
        return;
    FILETIME now;
    GetSystemTimeAsFileTime(&now);
    SetFileTime(file, NULL, NULL, &now);
    CloseHandle(file);
}

struct hone_log *hone_open_log(const char *path)
{
    return path && *path ? open_shared(path, FILE_APPEND_DATA, OPEN_ALWAYS) : NULL;
}

void hone_write_log(struct hone_log *log, const char *bytes, size_t size)
{
    write_whole(log, bytes, size);
}

void hone_close_log(struct hone_log *log)
{
    if (log)
        CloseHandle(log);
}

static uint64_t join_halves(DWORD high, DWORD low)
{
    return (uint64_t)high << 32 | low;
}

/* Windows would match a pattern against 8.3 names too, and ignore case, so the prefix is compared here. */
static void find_files(struct hone_listing *listing, const char *folder, const char *prefix)
{
    struct hone_string all = {0};
    WIN32_FIND_DATAA entry;
    hone_print(&all, "%s/*", folder);
    HANDLE entries = hone_finish(&all) ? FindFirstFileA(all.bytes, &entry) : INVALID_HANDLE_VALUE;
    free(all.bytes);
    if (entries == INVALID_HANDLE_VALUE)
        return;
    do {
        uint64_t written =
            join_halves(entry.ftLastWriteTime.dwHighDateTime, entry.ftLastWriteTime.dwLowDateTime);
        if (strncmp(entry.cFileName, prefix, strlen(prefix)) == 0 &&
            !(entry.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY))
            add_file(listing, folder, entry.cFileName, join_halves(entry.nFileSizeHigh, entry.nFileSizeLow),
                     1e-7 * (double)written);
    } while (FindNextFileA(entries, &entry));
    FindClose(entries);
}

#else

#include <dirent.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

struct hone_mutex {
    pthread_mutex_t posix;
};

struct hone_mutex *hone_new_mutex(void)
{
    struct hone_mutex *mutex = malloc(sizeof *mutex);
    if (mutex && pthread_mutex_init(&mutex->posix, NULL) == 0)
        return mutex;
    free(mutex);
    return NULL;
}

void hone_free_mutex(struct hone_mutex *mutex)
{
    if (mutex)
        pthread_mutex_destroy(&mutex->posix);
    free(mutex);
}

void hone_lock(struct hone_mutex *mutex)
{
    pthread_mutex_lock(&mutex->posix);
}

void hone_unlock(struct hone_mutex *mutex)
{
    pthread_mutex_unlock(&mutex->posix);
}

uintptr_t hone_thread_id(void)
{
    return (uintptr_t)pthread_self();
}

static uintmax_t process_id(void)
{
    return (uintmax_t)getpid();
}

static double to_seconds(struct timespec time)
{
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

double hone_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return to_seconds(now);
}

static void append_usual_home(struct hone_string *path, bool for_cache)
{
    const char *home = getenv("HOME"), *xdg = getenv(for_cache ? "XDG_CACHE_HOME" : "XDG_DATA_HOME");
    if (xdg && *xdg == '/')
        hone_print(path, "%s/hone", xdg);
    else if (home && *home)
        hone_print(path, "%s/%s/hone", home, for_cache ? ".cache" : ".local/share");
}

bool hone_read_file(const char *path, struct hone_string *content)
{
    FILE *file = fopen(path, "rbe");
    if (!file)
        return false;
    struct stat status;
    bool fits = fstat(fileno(file), &status) == 0 && status.st_size <= MAX_FILE_BYTES;
    char *bytes = fits ? hone_extend(content, (size_t)status.st_size) : NULL;
    bool whole = bytes && fread(bytes, 1, (size_t)status.st_size, file) == (size_t)status.st_size;
    fclose(file);
    return whole;
}

static bool write_new_file(const char *path, const char *bytes, size_t size)
{
    FILE *file = fopen(path, "wbe");
    bool written = file && fwrite(bytes, 1, size, file) == size;
    return file && fclose(file) == 0 && written;
}

static bool replace_file(const char *path, const char *by)
{
    return rename(by, path) == 0;
}

static void make_folder(const char *path)
{
    mkdir(path, 0777);
}

void hone_touch_file(const char *path)
{
    utimensat(AT_FDCWD, path, NULL, 0);
}

struct hone_log *hone_open_log(const char *path)
{
    FILE *file = path && *path ? fopen(path, "abe") : NULL;
    if (file)
        setvbuf(file, NULL, _IONBF, 0);
    return (struct hone_log *)file;
}

void hone_write_log(struct hone_log *log, const char *bytes, size_t size)
{
    if (log)
        fwrite(bytes, 1, size, (FILE *)log);
}

void hone_close_log(struct hone_log *log)
{
    if (log)
        fclose((FILE *)log);
}

static void find_files(struct hone_listing *listing, const char *folder, const char *prefix)
{
    DIR *entries = opendir(folder);
    if (!entries)
        return;
    struct stat status;
    for (const struct dirent *entry; (entry = readdir(entries));)
        if (strncmp(entry->d_name, prefix, strlen(prefix)) == 0 &&
            fstatat(dirfd(entries), entry->d_name, &status, 0) == 0 && S_ISREG(status.st_mode))
            add_file(listing, folder, entry->d_name, (uint64_t)status.st_size, to_seconds(status.st_mtim));
    closedir(entries);
}

#endif
