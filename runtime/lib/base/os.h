/* Everything that the library asks of the operating system. */
#ifndef HONE_OS_H
#define HONE_OS_H

#include "base/text.h"

struct hone_mutex;
struct hone_mutex *hone_new_mutex(void);
void hone_free_mutex(struct hone_mutex *mutex);
void hone_lock(struct hone_mutex *mutex);
void hone_unlock(struct hone_mutex *mutex);

/* A number for the calling thread. No two threads that are alive at the same time have the same one. */
uintptr_t hone_thread_id(void);

double hone_seconds(void);

/* Appends Hone's folder for lasting data, or for caches; nothing if the user has no home. */
void hone_append_home(struct hone_string *path, bool for_cache);

bool hone_read_file(const char *path, struct hone_string *content);

/* Replaces the file in one step, making its folder if need be. */
bool hone_write_file(const char *path, const char *bytes, size_t size);

void hone_touch_file(const char *path);
void hone_remove_file(const char *path);

/* A file that several processes may append to, each write staying in one piece. NULL means none. */
struct hone_log;
struct hone_log *hone_open_log(const char *path);
void hone_write_log(struct hone_log *log, const char *bytes, size_t size);
void hone_close_log(struct hone_log *log);

struct hone_file {
    char *path;
    uint64_t size;
    double modified;
};

struct hone_listing {
    struct hone_file *files;
    size_t count;
};

/* The files in a folder whose names start with `prefix`, newest first. */
struct hone_listing hone_list_files(const char *folder, const char *prefix);
void hone_free_listing(struct hone_listing *listing);

#endif
