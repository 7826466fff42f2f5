/* Keeps the jobs of all users of a host from disturbing each other's times. */
#pragma once

#include "judged/device/device.h"

typedef struct {
    int card, cores; /* descriptors, or -1 */
} device_lock;

/* Waits until no other job has the device to itself or, if `exclusive`, uses it at all. Every job
 * builds and checks on the host's cores, so it also waits while one is timed on `cpu`. Calls
 * `on_wait` before it blocks. Release it even after a failure. */
bool lock_take(device_lock *self, const device *host, bool exclusive, void (*on_wait)(void *),
               void *context, errmsg *error);
void lock_release(device_lock *self);
