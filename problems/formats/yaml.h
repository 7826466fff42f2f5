/* YAML as JSON values. */
#pragma once

#include "common/json.h"

/* The first document. An unquoted scalar that spells a number, a boolean or null becomes one. */
cJSON *yaml_to_json(const char *text, size_t size, errmsg *error);
