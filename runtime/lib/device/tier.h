/* Which rows may serve a device, and which of them go first. */
#ifndef HONE_TIER_H
#define HONE_TIER_H

#include "device/device.h"

enum hone_tier {
    HONE_SAME_DEVICE,
    HONE_SAME_ARCHITECTURE,
    HONE_SAME_VENDOR,
    HONE_SAME_TYPE,
    HONE_ANY_DEVICE,
    HONE_NO_TIER
};

/* How near to `device` a row's device is. */
enum hone_tier hone_tier_of(const hone_identity *row, const struct hone_device *device);

#endif
