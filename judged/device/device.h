/* The kinds of device, and those that this host has. */
#pragma once

#include "judged/config/settings.h"
#include "judged/device/kind.h"

/* The most preferred first; NULL past the last. */
const device_kind *device_kind_at(size_t index);

/* By the form of a device's name alone. NULL, with a message that lists the forms. */
const device_kind *device_kind_of(const char *name, errmsg *error);

device_name_check device_check_name;

/* This host's devices of one kind, as its `find` gave them. Its driver is asked only once. */
size_t device_list(const device_kind *kind, const device **found, errmsg *why_none);

const device *device_cpu(void);

/* This host's devices: cpu, each vendor's cards, emu. NULL past the last. A vendor's driver is
 * asked for its cards once, and only when a caller gets that far. */
const device *device_at(size_t index);

/* NULL, with a message that says why, if this host has none of that name. */
const device *device_find(const char *name, errmsg *error);

/* Where the settings list no device, lists every one of this host. */
void device_list_in_settings(settings *config);

/* A device that some other host has. Borrows both strings. Fails as device_kind_of does. */
bool device_assume(const char *name, const char *model, device *assumed, errmsg *error);

/* "outside", "device" or "none". */
const char *device_clock_name(const device *self);

/* Names the clock and the protocol's revision, given the `timing` of the settings or NULL. Times
 * taken by different methods never share a board. */
const char *device_timing_method(const device *self, const char *timing);

/* {"name", "model", "clock", "languages", "timing_method", "architecture"}, given the languages
 * that it runs, space-separated. */
cJSON *device_describe(const device *self, const char *languages);
