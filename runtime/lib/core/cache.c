/* An entry is the whole key, a zero byte and the binary, in a checksummed file named after the key's hash. It
 * is replaced in one step, so processes share the folder without locks. A refusal has a word before its key,
 * and its date, OpenCL's code and the log in place of a binary. */
#include "core/cache.h"
#include "base/checksummed_file.h"
#include "base/os.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static const char ENTRY_PREFIX[] = "program-";

enum { REFUSAL_SECONDS = 24 * 60 * 60 };

static char *entry_path(const hone_handle *handle, const struct hone_string *key)
{
    struct hone_string path = {0};
    if (*handle->cache_folder == '\0')
        return NULL;
    hone_print(&path, "%s/%s%016" PRIx64, handle->cache_folder, ENTRY_PREFIX,
               hone_hash(key->bytes, key->size));
    return hone_finish(&path);
}

bool hone_load_binary(const hone_handle *handle, const struct hone_string *key, struct hone_string *binary)
{
    struct hone_string entry = {0};
    char *path = entry_path(handle, key);
    size_t start = key->size + 1;
    bool found = path && hone_read_checksummed(path, &entry) && entry.size > start &&
                 memcmp(entry.bytes, key->bytes, start) == 0;
    if (found) {
        hone_append(binary, entry.bytes + start, entry.size - start);
        hone_touch_file(path);
    }
    free(entry.bytes);
    free(path);
    return found && !binary->failed;
}

static void evict_least_recently_used(const hone_handle *handle)
{
    struct hone_listing listing = hone_list_files(handle->cache_folder, ENTRY_PREFIX);
    uint64_t total = 0;
    for (size_t i = 0; i < listing.count; i++) {
        if (total + listing.files[i].size <= handle->cache_limit)
            total += listing.files[i].size;
        else
            hone_remove_file(listing.files[i].path);
    }
    hone_free_listing(&listing);
}

void hone_save_binary(const hone_handle *handle, const struct hone_string *key,
                      const struct hone_string *binary)
{
    struct hone_string entry = {0};
    char *path = entry_path(handle, key);
    hone_append(&entry, key->bytes, key->size + 1);
    hone_append(&entry, binary->bytes, binary->size);
    if (path && hone_finish(&entry) && hone_write_checksummed(path, entry.bytes, entry.size))
        evict_least_recently_used(handle);
    free(entry.bytes);
    free(path);
}

static bool make_refusal_key(const hone_handle *handle, const struct hone_string *key,
                             struct hone_string *own)
{
    if (*handle->cache_folder == '\0')
        return false;
    hone_print(own, "refused");
    hone_append(own, key->bytes, key->size);
    return hone_finish(own);
}

char *hone_load_refusal(const hone_handle *handle, const struct hone_string *key, cl_int *code)
{
    struct hone_string own = {0}, record = {0}, log = {0};
    if (make_refusal_key(handle, key, &own) && hone_load_binary(handle, &own, &record)) {
        char *rest;
        double age = (double)time(NULL) - (double)strtoll(record.bytes, &rest, 10);
        cl_int saved_code = (cl_int)strtol(rest, &rest, 10);
        if (age >= 0 && age < REFUSAL_SECONDS) {
            *code = saved_code;
            hone_print(&log, "as an earlier process found (empty the program cache to try again),%s", rest);
        }
    }
    free(own.bytes);
    free(record.bytes);
    return log.bytes ? hone_finish(&log) : NULL;
}

void hone_save_refusal(const hone_handle *handle, const struct hone_string *key, cl_int code, const char *log)
{
    struct hone_string own = {0}, record = {0};
    hone_print(&record, "%lld %d %s", (long long)time(NULL), (int)code, log);
    if (hone_finish(&record) && make_refusal_key(handle, key, &own))
        hone_save_binary(handle, &own, &record);
    free(own.bytes);
    free(record.bytes);
}
