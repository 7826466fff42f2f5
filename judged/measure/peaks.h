/* The most arithmetic and memory traffic that a device can do. */
#pragma once

#include "judged/build/recipe.h"

/* From the table of known cards; or measured once and kept in the user's cache. Measuring `afresh`
 * can only raise them, since noise only ever slows a burst. The order gives the device, the
 * interpreter and the confinement. Requires the device's lock. */
bool peaks_find(const recipe_order *order, bool afresh, device_peaks *peaks, errmsg *error);
