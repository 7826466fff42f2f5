/* A loaded problem as one JSON document, in which it travels to and from a server. Such a document
 * is a stranger's, so it holds only code that runs in a sandbox, and never a C plug-in. */
#pragma once

#include "problems/problem.h"

#define PACKED_SUFFIX ".kjudge"

enum { PACKED_MAX_BYTES = 4 << 20 };

/* The whole problem; or NULL, if it has a plug-in or reads data from this host. */
cJSON *packed_whole(const problem *self, errmsg *error);

/* What a contestant may have: no hidden cases and no baselines. It has no code at all if
 * packed_whole() would refuse it. */
cJSON *packed_public(const problem *self);

/* The result has no `folder`. */
problem *packed_read(const cJSON *packed, errmsg *error);
problem *packed_load(const char *path, errmsg *error);
