/* What an organiser may set, in one JSON file. docs/settings.md defines the fields. */
#pragma once

#include "judged/config/device_settings.h"
#include "judged/config/server_settings.h"

typedef struct {
    job_limits limits;
    server_settings server;
    text_list problem_folders; /* absolute */
    bool hides_shipped_problems;
    device_settings *devices; /* none where the file lists none */
    size_t device_count;
} settings;

/* The defaults, changed by the file at `path` unless that is NULL. Free it even after a failure. */
bool settings_load(const char *path, device_name_check *is_device, settings *self, errmsg *error);
void settings_free(settings *self);

/* Whether any device has no launcher. */
bool settings_judge_here(const settings *self);

/* The first of that name, one without a launcher before any with; or NULL. */
const device_settings *settings_for_device(const settings *self, const char *name);
