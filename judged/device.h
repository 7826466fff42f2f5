/* The devices that kernels run on. A kind of device is one row of the table in device.c. */
#pragma once

#include "common/json.h"
#include "judged/settings.h"

typedef struct device {
    const char *name;
    const char *clock;
    /* Names the clock and the protocol's revision. Times taken by different methods never share
     * a board. */
    const char *timing_method;
    const char *default_suite;
    const char *languages;     /* space-separated */
    const char *baseline_file; /* in a problem's folder */

    /* What makes two devices comparable: "AMD EPYC 9654, 95 cores". */
    const char *(*model)(void);

    /* Stored ones where there are any, unless `afresh`. Requires the device's lock. */
    bool (*peaks)(bool afresh, device_peaks *peaks, errmsg *error);
} device;

/* This host's devices, the most preferred first; NULL past the last. */
const device *device_at(size_t index);

/* NULL, with a message that lists the devices, if this host has none of that name. */
const device *device_find(const char *name, errmsg *error);

/* Waits until no job on this host, of any user, has the device to itself or, if `exclusive`, uses
 * it at all. Returns a descriptor to close when done, or -1. Calls `on_wait` before it blocks. */
int device_lock(const device *self, bool exclusive, void (*on_wait)(void *), void *context,
                errmsg *error);

/* {"name", "model", "clock", "languages"} */
cJSON *device_describe(const device *self);
