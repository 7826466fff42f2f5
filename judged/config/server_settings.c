#include "judged/config/server_settings.h"

#include <stdio.h>

enum { MAX_QUOTA = 1000000, MAX_TRIES = 10 };

server_settings server_settings_default(void)
{
    return (server_settings){
        .registration = "closed",
        .quotas = {.queued = 100, .per_hour = 600, .per_day = 3000, .mb_per_day = 64},
        .tries = 3,
        .confirm_leaders = true};
}

static void read_count(json_at at, int64_t max, int64_t *count)
{
    if (json_present(at))
        *count = json_integer(at, 1, max);
}

/* Null lifts it. */
static void read_quota(json_at at, int64_t *limit)
{
    if (at.node)
        *limit = json_present(at) ? json_integer(at, 1, MAX_QUOTA) : 0;
}

static void read_switch(json_at at, bool *value)
{
    if (json_present(at))
        *value = json_bool(at);
}

static void read_sign_in(json_at at, server_settings *self)
{
    json_at file = json_field(at, "secret_file");
    json_object(at, "secret_file add_users", 2);
    const char *path = json_string(file);
    if (*path != '/' || snprintf(self->proxy_secret_file, PATH_MAX, "%s", path) >= PATH_MAX)
        json_mistake(file, "expected an absolute path");
    read_switch(json_field(at, "add_users"), &self->proxy_adds_users);
}

void server_settings_read(json_at root, server_settings *self)
{
    static const char *const registrations[] = {"closed", "open", "invitation"};
    json_at registration = json_field(root, "registration"), quotas = json_field(root, "quotas");
    if (json_present(registration))
        self->registration = registrations[json_choice(registration, "closed open invitation")];
    if (json_present(quotas))
        json_object(quotas, "queued per_hour per_day mb_per_day", 4);
    read_quota(json_field(quotas, "queued"), &self->quotas.queued);
    read_quota(json_field(quotas, "per_hour"), &self->quotas.per_hour);
    read_quota(json_field(quotas, "per_day"), &self->quotas.per_day);
    read_quota(json_field(quotas, "mb_per_day"), &self->quotas.mb_per_day);
    read_count(json_field(root, "tries"), MAX_TRIES, &self->tries);
    read_switch(json_field(root, "confirm_leaders"), &self->confirm_leaders);
    read_switch(json_field(root, "profiling"), &self->profiling);
    if (json_present(json_field(root, "sign_in")))
        read_sign_in(json_field(root, "sign_in"), self);
    if (json_present(json_field(root, "log")))
        self->logs_json = json_choice(json_field(root, "log"), "text json") == 1;
}
