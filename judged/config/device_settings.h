/* The settings' "devices". docs/settings.md defines the fields. */
#pragma once

#include "common/text.h"
#include "judged/config/limits.h"

typedef struct {
    char *name;            /* on its own host */
    char *label;           /* what a server calls it; no two are the same */
    char *suite;           /* NULL for the device's default */
    char *timing, *python; /* as in a job's request */
    device_peaks peaks;
    int slots; /* 0 for the default of its kind */

    text_list launcher; /* the words before kjudge's own; none for a device of this host */
    char *program;      /* kjudge on the other host; NULL for the same path as here */
    double silence_s;   /* after which a node that has a job is taken for lost */
    double wait_s;      /* in the launcher's queue, after which another device may have the job */
} device_settings;

/* Whether some host could have a device of that name. */
typedef bool device_name_check(const char *name, errmsg *error);

/* Appends one with every default. It lasts until the next is added. */
device_settings *device_settings_add(device_settings **devices, size_t *count, const char *name);

void device_settings_read(json_at at, device_name_check *is_device, device_settings **devices,
                          size_t *count);
void device_settings_free(device_settings *self);
