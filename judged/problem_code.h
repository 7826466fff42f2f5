/* A problem's own code, built. `make` has built a shipped problem's; an author's is built on first
 * use and kept in the user's cache. */
#pragma once

#include "judged/outcome.h"
#include "problems/plugin.h"
#include "problems/problem.h"

const kj_plugin *problem_code_plugin(const problem *target, const confinement *rules,
                                     errmsg *error);

/* Appends the bytes of the built baseline whose source is `file`. */
bool problem_code_baseline(const problem *target, const char *file, const confinement *rules,
                           buffer *library, errmsg *error);
