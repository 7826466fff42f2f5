/* Reads the files and folders named on a command line as one submission. */
#pragma once

#include "common/sources.h"
#include "judged/config/settings.h"

/* Files are named relative to the deepest folder that holds them all, so includes between them
 * work as they do on disk. Of a folder, only sources and headers are taken. */
bool gather_sources(char *const *paths, int count, const job_limits *limits, source_list *sources,
                    errmsg *error);
