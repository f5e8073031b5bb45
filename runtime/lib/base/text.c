#include "base/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

char *hone_extend(struct hone_string *string, size_t size)
{
    if (string->failed || size > SIZE_MAX / 4 - string->size) {
        string->failed = true;
        return NULL;
    }
    if (string->size + size >= string->capacity) {
        size_t capacity = 2 * string->size + size + 64;
        char *bytes = realloc(string->bytes, capacity);
        if (!bytes) {
            string->failed = true;
            return NULL;
        }
        string->bytes = bytes;
        string->capacity = capacity;
    }
    string->size += size;
    string->bytes[string->size] = '\0';
    return string->bytes + string->size - size;
}

void hone_append(struct hone_string *string, const char *bytes, size_t size)
{
    char *added = hone_extend(string, size);
    if (added && size > 0)
        memcpy(added, bytes, size);
}

void hone_append_text(struct hone_string *string, hone_text text)
{
    for (; *text; text++)
        hone_append(string, *text, strlen(*text));
}

void hone_print(struct hone_string *string, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    char *added = hone_extend(string, size);
    if (!added)
        return;
    va_start(arguments, format);
    vsnprintf(added, size + 1, format, arguments);
    va_end(arguments);
}

void hone_append_quoted(struct hone_string *string, const char *bytes, size_t size)
{
    static const char digits[] = "0123456789abcdef";
    hone_append(string, " \"", 2);
    for (size_t i = 0; i < size; i++) {
        unsigned char byte = (unsigned char)bytes[i];
        const char escape[] = {'\\', digits[byte >> 4], digits[byte & 15]};
        bool plain = byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\';
        hone_append(string, plain ? bytes + i : escape, plain ? 1 : sizeof escape);
    }
    hone_append(string, "\"", 1);
}

void hone_quote(struct hone_string *string, const char *text)
{
    hone_append_quoted(string, text, strlen(text));
}

char *hone_finish(struct hone_string *string)
{
    if (!hone_extend(string, 0)) {
        free(string->bytes);
        string->bytes = NULL;
    }
    return string->bytes;
}

bool hone_lists_word(const char *list, const char *word, size_t length)
{
    for (size_t found; *list; list += found + strspn(list + found, " ")) {
        found = strcspn(list, " ");
        if (found == length && length > 0 && memcmp(list, word, length) == 0)
            return true;
    }
    return false;
}

/* FNV-1a, a word at a time, with a shift so that high bits reach low ones. Stored files are checksummed and
 * named by it, so it cannot be exchanged for the generator's hash, which stamps specs and rows. */
uint64_t hone_hash(const void *bytes, size_t size)
{
    uint64_t state = UINT64_C(0xcbf29ce484222325) ^ size;
    for (size_t i = 0; i < size; i += 8) {
        uint64_t word = 0;
        if (size - i >= 8)
            memcpy(&word, (const char *)bytes + i, 8);
        else
            memcpy(&word, (const char *)bytes + i, size - i);
        state = (state ^ word) * UINT64_C(0x100000001b3);
        state ^= state >> 29;
    }
    return state;
}
