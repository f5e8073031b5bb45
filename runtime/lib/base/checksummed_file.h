/* Files that start with a line giving their format and checksum: bundles and cached programs. */
#ifndef HONE_CHECKSUMMED_FILE_H
#define HONE_CHECKSUMMED_FILE_H

#include "base/text.h"

bool hone_write_checksummed(const char *path, const char *bytes, size_t size);

/* False for a file that is missing, damaged or of another format. The caller frees `content` either way. */
bool hone_read_checksummed(const char *path, struct hone_string *content);

#endif
