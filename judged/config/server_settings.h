/* The settings that only a server reads. docs/settings.md defines the fields. */
#pragma once

#include <limits.h>

#include "common/json.h"
#include "common/quotas.h"

#define SERVER_SETTINGS_FIELDS "registration quotas tries confirm_leaders profiling log sign_in"

typedef struct {
    const char *registration; /* "closed", "open" or "invitation"; static */
    user_quotas quotas;
    int64_t tries; /* of a job that keeps ending in judge_error */
    bool confirm_leaders;
    bool profiling;
    bool logs_json;
    char proxy_secret_file[PATH_MAX]; /* empty without campus sign-in */
    bool proxy_adds_users;
} server_settings;

server_settings server_settings_default(void);

/* Changes only what the file's outermost object names. */
void server_settings_read(json_at root, server_settings *self);
