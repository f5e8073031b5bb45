#include "device/tier.h"

#include <string.h>

static bool same_field(const char *row, const char *device)
{
    return *row != '\0' && strcmp(row, device) == 0;
}

/* A row of Hone 0.1 under a name that several models share may be for this one, unless its architecture
 * says otherwise. */
static bool has_former_name(const hone_identity *row, const struct hone_device *device)
{
    return device->former.name && same_field(row->name, device->former.name) &&
           (*row->architecture == '\0' || same_field(row->architecture, device->architecture) ||
            same_field(row->architecture, device->former.architecture));
}

enum hone_tier hone_tier_of(const hone_identity *row, const struct hone_device *own)
{
    const hone_identity *device = &own->identity;
    if (*row->type == '\0')
        return HONE_ANY_DEVICE;
    const char *suited = own->facts[HONE_IS_GPU].integer ? "gpu" : device->type;
    if (*row->vendor == '\0' && *row->architecture == '\0' && *row->name == '\0')
        return same_field(row->type, suited) ? HONE_SAME_TYPE : HONE_NO_TIER;
    if (!same_field(row->type, device->type))
        return HONE_NO_TIER;
    if (same_field(row->name, device->name) || has_former_name(row, own))
        return HONE_SAME_DEVICE;
    if (same_field(row->architecture, device->architecture))
        return HONE_SAME_ARCHITECTURE;
    /* A CPU's architecture is its vector width. A row for another width is no use, even from the same vendor.
     */
    bool other_width = strcmp(device->type, "cpu") == 0 && *row->architecture != '\0';
    if (same_field(row->vendor, device->vendor) && !other_width)
        return HONE_SAME_VENDOR;
    if (*row->vendor != '\0' || *row->name != '\0')
        return HONE_NO_TIER;
    /* A spec's default may list families of GPUs in the place of an architecture. */
    bool is_listed = *own->family && hone_lists_word(row->architecture, own->family, strlen(own->family));
    return *row->architecture == '\0' || is_listed ? HONE_SAME_TYPE : HONE_NO_TIER;
}
