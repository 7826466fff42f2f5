#include "judged/config/settings.h"

#include <libgen.h>

enum { MAX_LISTED = 1024 };

static void read_problem_folders(json_at at, const char *settings_path, settings *self)
{
    AUTO_FREE char *copy = text_copy(settings_path);
    const char *base = dirname(copy);
    json_array(at, 0, MAX_LISTED);
    JSON_EACH (item, i, at) {
        const char *given = json_string(item);
        AUTO_FREE char *path = *given == '/' ? text_copy(given) : text_format("%s/%s", base, given);
        AUTO_FREE char *absolute = realpath(path, NULL);
        if (absolute)
            text_list_add(&self->problem_folders, "%s", absolute);
        else
            json_mistake(item, "cannot find %s: %m", path);
    }
}

static bool read_file(const char *path, device_name_check *is_device, settings *self, errmsg *error)
{
    AUTO_JSON cJSON *document = json_parse_file(path, error);
    if (!document)
        return false;
    json_at root = json_root(document, error);
    json_object(root, "limits problems shipped_problems devices " SERVER_SETTINGS_FIELDS, SIZE_MAX);
    settings_read_limits(json_field(root, "limits"), &self->limits);
    server_settings_read(root, &self->server);
    if (json_present(json_field(root, "problems")))
        read_problem_folders(json_field(root, "problems"), path, self);
    json_at shipped = json_field(root, "shipped_problems");
    self->hides_shipped_problems = json_present(shipped) && !json_bool(shipped);
    if (json_present(json_field(root, "devices")))
        device_settings_read(json_field(root, "devices"), is_device, &self->devices,
                             &self->device_count);
    return !errmsg_is_set(error) || FAIL(error, "%s: %s", path, error->text);
}

bool settings_load(const char *path, device_name_check *is_device, settings *self, errmsg *error)
{
    *self = (settings){.limits = settings_default_limits(), .server = server_settings_default()};
    return !path || read_file(path, is_device, self, error);
}

const device_settings *settings_for_device(const settings *self, const char *name)
{
    const device_settings *found = NULL;
    for (size_t i = 0; i < self->device_count; i++) {
        const device_settings *each = &self->devices[i];
        if (text_equal(each->name, name) && (!found || each->launcher.count == 0))
            found = each;
        if (found && found->launcher.count == 0)
            break;
    }
    return found;
}

bool settings_judge_here(const settings *self)
{
    for (size_t i = 0; i < self->device_count; i++) {
        if (self->devices[i].launcher.count == 0)
            return true;
    }
    return false;
}

void settings_free(settings *self)
{
    for (size_t i = 0; i < self->device_count; i++)
        device_settings_free(&self->devices[i]);
    free(self->devices);
    text_list_free(&self->problem_folders);
    *self = (settings){0};
}
