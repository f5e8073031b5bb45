/* The cache of built programs on disk. A miss, a damaged entry and a failure to save are all silent. */
#ifndef HONE_CACHE_H
#define HONE_CACHE_H

#include "core/handle.h"

bool hone_load_binary(const hone_handle *handle, const struct hone_string *key, struct hone_string *binary);
void hone_save_binary(const hone_handle *handle, const struct hone_string *key,
                      const struct hone_string *binary);

#endif
