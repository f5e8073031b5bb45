#include "base/checksummed_file.h"
#include "base/os.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { HEADING_BYTES = sizeof "hone 1 0123456789abcdef\n" - 1 };

static void make_heading(char heading[HEADING_BYTES + 1], const char *bytes, size_t size)
{
    snprintf(heading, HEADING_BYTES + 1, "hone 1 %016" PRIx64 "\n", hone_hash(bytes, size));
}

bool hone_write_checksummed(const char *path, const char *bytes, size_t size)
{
    char heading[HEADING_BYTES + 1];
    struct hone_string file = {0};
    make_heading(heading, bytes, size);
    hone_append(&file, heading, HEADING_BYTES);
    hone_append(&file, bytes, size);
    bool written = hone_finish(&file) && hone_write_file(path, file.bytes, file.size);
    free(file.bytes);
    return written;
}

bool hone_read_checksummed(const char *path, struct hone_string *content)
{
    char heading[HEADING_BYTES + 1];
    if (!hone_read_file(path, content) || content->size < HEADING_BYTES)
        return false;
    content->size -= HEADING_BYTES;
    make_heading(heading, content->bytes + HEADING_BYTES, content->size);
    bool intact = memcmp(heading, content->bytes, HEADING_BYTES) == 0;
    memmove(content->bytes, content->bytes + HEADING_BYTES, content->size + 1);
    return intact;
}
