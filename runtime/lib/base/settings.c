#include "base/settings.h"

#include <string.h>

#define SPACES " \t\r\n"

bool hone_next_setting(const char **text, struct hone_setting *setting)
{
    setting->name = *text + strspn(*text, ",;" SPACES);
    setting->name_length = strcspn(setting->name, "=,;" SPACES);
    setting->value = setting->name + setting->name_length;
    setting->value += strspn(setting->value, "=" SPACES);
    setting->value_length = strcspn(setting->value, ",;" SPACES);
    *text = setting->value + setting->value_length;
    return *setting->name != '\0';
}

bool hone_setting_is_named(struct hone_setting setting, const char *name, size_t length)
{
    return setting.name_length == length && memcmp(setting.name, name, length) == 0;
}

bool hone_find_setting(const char *text, struct hone_setting wanted, struct hone_setting *found)
{
    while (hone_next_setting(&text, found))
        if (hone_setting_is_named(*found, wanted.name, wanted.name_length))
            return true;
    return false;
}
