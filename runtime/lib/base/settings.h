/* Lists of NAME=VALUE that commas, semicolons or spaces separate: how problems and rows give sizes and modes.
 */
#ifndef HONE_SETTINGS_H
#define HONE_SETTINGS_H

#include <stdbool.h>
#include <stddef.h>

struct hone_setting {
    const char *name, *value;
    size_t name_length, value_length;
};

/* Reads one setting, and moves `*text` past it. False at the end of the list. */
bool hone_next_setting(const char **text, struct hone_setting *setting);

bool hone_setting_is_named(struct hone_setting setting, const char *name, size_t length);

/* Finds the first setting in `text` that has the same name as `wanted`. */
bool hone_find_setting(const char *text, struct hone_setting wanted, struct hone_setting *found);

#endif
