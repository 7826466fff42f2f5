/* The settings' "devices". docs/settings.md defines the fields. */
#pragma once

#include "judged/config/settings.h"

/* With every default. It lasts until the next is added. */
device_settings *device_settings_add(settings *config, const char *name);

void device_settings_read(json_at at, settings *config);
void device_settings_free(device_settings *self);
