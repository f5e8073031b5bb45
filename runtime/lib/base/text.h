/* Growable strings. A string remembers if an allocation has failed, so a series of appends needs only one
 * check, at the end. */
#ifndef HONE_TEXT_H
#define HONE_TEXT_H

#include <hone/table.h>
#include <stdbool.h>

#if defined(__MINGW32__) && !defined(__clang__)
#define HONE_PRINTF(position) __attribute__((format(gnu_printf, position, (position) + 1)))
#elif defined(__GNUC__)
#define HONE_PRINTF(position) __attribute__((format(printf, position, (position) + 1)))
#else
#define HONE_PRINTF(position)
#endif

struct hone_string {
    char *bytes; /* ends with a zero byte; the owner frees it */
    size_t size, capacity;
    bool failed;
};

/* Lengthens the string, and returns the new part for the caller to fill, or NULL. */
char *hone_extend(struct hone_string *string, size_t size);
void hone_append(struct hone_string *string, const char *bytes, size_t size);
void hone_append_text(struct hone_string *string, hone_text text);
void hone_print(struct hone_string *string, const char *format, ...) HONE_PRINTF(2);

/* Appends a space and the bytes in quotes, as hone_parse reads them. */
void hone_append_quoted(struct hone_string *string, const char *bytes, size_t size);
void hone_quote(struct hone_string *string, const char *text);

/* Returns the string's bytes. If an allocation has failed, it frees them and returns NULL. */
char *hone_finish(struct hone_string *string);

/* Whether the first `length` bytes of `word` are one of the space-separated words in `list`. */
bool hone_lists_word(const char *list, const char *word, size_t length);

uint64_t hone_hash(const void *bytes, size_t size);

#endif
