/* A report as one HTML file that needs nothing else, drawn by the result page's own modules. */
#pragma once

#include "common/json.h"

/* Refuses, before a job is spent on it, a path that cannot be written or is named like a source. */
bool html_check_path(const char *path, errmsg *error);

bool html_write(const char *path, const cJSON *report, errmsg *error);
