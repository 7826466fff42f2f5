/* Keeps the jobs of all users of a host from disturbing each other's times. */
#pragma once

#include "judged/device/device.h"

/* Starts as LOCK_NONE. Release it even after a failure. */
typedef struct {
    int card, cores;                      /* descriptors, or -1 */
    void (*on_wait)(const void *context); /* NULL, or called before it blocks */
    const void *context;
} device_lock;

#define LOCK_NONE ((device_lock){.card = -1, .cores = -1})

/* Every job builds and checks on the host's cores. One that is `timed` on a device that consists
 * of them has exclusive use of them, and the others wait. */
bool lock_take_cores(device_lock *self, const device *host, bool timed, errmsg *error);

/* A card serves one job at a time. Does nothing for another device. Requires the cores, so that all
 * jobs lock in one order. */
bool lock_take_card(device_lock *self, const device *host, errmsg *error);

/* Both. It needs no LOCK_NONE before. */
bool lock_take(device_lock *self, const device *host, bool timed, errmsg *error);

void lock_release(device_lock *self);
