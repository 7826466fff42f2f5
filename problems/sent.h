/* A problem that comes with a request, as its files: {"path": ..., "files": {PATH: TEXT}}. */
#pragma once

#include "problems/problem.h"

/* Opens it in any format, and keeps it packed in `folder` until a week after its last use. That
 * file is the result's `folder`. Refuses what packed_whole() does. */
problem *sent_keep(const char *folder, const cJSON *sent, errmsg *error);
