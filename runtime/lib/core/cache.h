/* The cache of built programs on disk. A miss, a damaged entry and a failure to save are all silent. */
#ifndef HONE_CACHE_H
#define HONE_CACHE_H

#include "core/handle.h"

bool hone_load_binary(const hone_handle *handle, const struct hone_string *key, struct hone_string *binary);
void hone_save_binary(const hone_handle *handle, const struct hone_string *key,
                      const struct hone_string *binary);

/* That the driver would not build a program is kept for a day, as the cause may pass: a full disk, say.
 * Loading returns the driver's log with a word on where it came from, or NULL. */
char *hone_load_refusal(const hone_handle *handle, const struct hone_string *key, cl_int *code);
void hone_save_refusal(const hone_handle *handle, const struct hone_string *key, cl_int code,
                       const char *log);

#endif
