#include "os.h"

#include <dirent.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { MAX_FILE_BYTES = 1 << 30 };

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

void hone_append_home(struct hone_string *path, bool for_cache)
{
    const char *own = getenv("HONE_HOME"), *home = getenv("HOME");
    const char *xdg = getenv(for_cache ? "XDG_CACHE_HOME" : "XDG_DATA_HOME");
    if (own && *own)
        hone_print(path, "%s%s", own, for_cache ? "/cache" : "");
    else if (xdg && *xdg == '/')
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

static void make_folders_above(char *path)
{
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, 0777);
        *slash = '/';
    }
}

bool hone_write_file(const char *path, const char *bytes, size_t size)
{
    struct hone_string temporary = {0};
    hone_print(&temporary, "%s.%ld.%jx.tmp", path, (long)getpid(), (uintmax_t)hone_thread_id());
    if (!hone_finish(&temporary))
        return false;
    make_folders_above(temporary.bytes);
    FILE *file = fopen(temporary.bytes, "wbe");
    bool written = file && fwrite(bytes, 1, size, file) == size;
    written = file && fclose(file) == 0 && written && rename(temporary.bytes, path) == 0;
    if (!written)
        hone_remove_file(temporary.bytes);
    free(temporary.bytes);
    return written;
}

void hone_touch_file(const char *path)
{
    utimensat(AT_FDCWD, path, NULL, 0);
}

void hone_remove_file(const char *path)
{
    unlink(path);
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

static void add_file(struct hone_listing *listing, const char *folder, const char *name)
{
    struct hone_string path = {0};
    struct stat status;
    struct hone_file *files = NULL;
    hone_print(&path, "%s/%s", folder, name);
    if (hone_finish(&path) && stat(path.bytes, &status) == 0 && S_ISREG(status.st_mode))
        files = realloc(listing->files, (listing->count + 1) * sizeof *files);
    if (!files) {
        free(path.bytes);
        return;
    }
    listing->files = files;
    files[listing->count++] =
        (struct hone_file){path.bytes, (uint64_t)status.st_size, to_seconds(status.st_mtim)};
}

static int newer_first(const void *left, const void *right)
{
    const struct hone_file *a = left, *b = right;
    return a->modified == b->modified ? strcmp(a->path, b->path) : a->modified > b->modified ? -1 : 1;
}

struct hone_listing hone_list_files(const char *folder, const char *prefix)
{
    struct hone_listing listing = {0};
    DIR *entries = opendir(folder);
    if (!entries)
        return listing;
    for (const struct dirent *entry; (entry = readdir(entries));)
        if (strncmp(entry->d_name, prefix, strlen(prefix)) == 0)
            add_file(&listing, folder, entry->d_name);
    closedir(entries);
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
