#include "base/checksummed_file.h"
#include "base/os.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SEAL_BYTES = sizeof "hone 1 0123456789abcdef\n" - 1 };

static void make_seal(char seal[SEAL_BYTES + 1], const char *bytes, size_t size)
{
    snprintf(seal, SEAL_BYTES + 1, "hone 1 %016" PRIx64 "\n", hone_hash(bytes, size));
}

bool hone_write_sealed(const char *path, const char *bytes, size_t size)
{
    char seal[SEAL_BYTES + 1];
    struct hone_string file = {0};
    make_seal(seal, bytes, size);
    hone_append(&file, seal, SEAL_BYTES);
    hone_append(&file, bytes, size);
    bool written = hone_finish(&file) && hone_write_file(path, file.bytes, file.size);
    free(file.bytes);
    return written;
}

bool hone_read_sealed(const char *path, struct hone_string *content)
{
    char seal[SEAL_BYTES + 1];
    if (!hone_read_file(path, content) || content->size < SEAL_BYTES)
        return false;
    content->size -= SEAL_BYTES;
    make_seal(seal, content->bytes + SEAL_BYTES, content->size);
    bool intact = memcmp(seal, content->bytes, SEAL_BYTES) == 0;
    memmove(content->bytes, content->bytes + SEAL_BYTES, content->size + 1);
    return intact;
}
