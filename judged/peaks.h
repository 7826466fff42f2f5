/* The most arithmetic and memory traffic that the `cpu` device can do. */
#pragma once

#include "judged/settings.h"

/* Measured once and kept in the user's cache. Measuring `afresh` can only raise them, since noise
 * only ever slows a burst. */
bool peaks_of_cpu(bool afresh, device_peaks *peaks, errmsg *error);
