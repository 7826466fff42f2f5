/* The devices that kernels run on. A kind of device is one row of the table in device.c. */
#pragma once

#include "common/json.h"
#include "judged/device/vendor.h"
#include "problems/problem.h"

typedef enum { CLOCK_KIND_OUTSIDE, CLOCK_KIND_DEVICE, CLOCK_KIND_NONE } clock_kind;

typedef struct {
    const char *name;
    clock_kind clock;
    const char *default_suite;
    const char *languages;     /* space-separated */
    const char *baseline_file; /* in a problem's folder */
    const vendor *maker;       /* NULL unless it is an accelerator */
} device_kind;

typedef struct device {
    const char *name; /* "cpu", "cuda:0" */
    const device_kind *kind;
    const char *model;      /* what makes two devices comparable: "AMD EPYC 9654, 95 cores" */
    const card_facts *card; /* of an accelerator on this host, or NULL */
} device;

/* The most preferred first; NULL past the last. */
const device_kind *device_kind_at(size_t index);

/* By the form of a device's name alone. NULL, with a message that lists the forms. */
const device_kind *device_kind_of(const char *name, errmsg *error);

const device *device_cpu(void);

/* This host's devices: cpu, each vendor's cards, emu. NULL past the last. A vendor's driver is
 * asked for its cards once, and only when a caller gets that far. */
const device *device_at(size_t index);

/* NULL, with a message that says why, if this host has none of that name. */
const device *device_find(const char *name, errmsg *error);

/* The first device of the most preferred kind that runs the language. */
const device *device_for_language(const char *language_name, errmsg *error);

/* A device that some other host has. Borrows both strings. Fails as device_kind_of does. */
bool device_assume(const char *name, const char *model, device *assumed, errmsg *error);

/* "outside", "device" or "none". */
const char *device_clock_name(const device *self);

/* Names the clock and the protocol's revision, given the `timing` of the settings or NULL. Times
 * taken by different methods never share a board. */
const char *device_timing_method(const device *self, const char *timing);

/* The version that covers this device's baseline. */
const char *device_problem_version(const device *self, const problem *target);

/* {"name", "model", "clock", "languages", "timing_method", "architecture"} */
cJSON *device_describe(const device *self);
