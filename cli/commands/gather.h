/* Reads the files and folders named on a command line as one submission. */
#pragma once

#include "common/sources.h"
#include "judged/config/settings.h"

/* Files are named relative to the deepest folder that holds them all, so includes between them
 * work as they do on disk. Of a folder or an archive, judged/build/selection.h says what is taken;
 * `asked` is the language that the user named, or NULL. */
bool gather_sources(char *const *paths, int count, const job_limits *limits, const char *asked,
                    source_list *sources, errmsg *error);
