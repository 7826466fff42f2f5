/* The problems of the server that the user is logged in to, for commands that work on this host.
 * A server that cannot be asked is named on stderr, and what this host has is used instead. */
#pragma once

#include "problems/problem.h"

/* The server's problem of that name, without its hidden cases; or else as problem_open(). */
problem *fetch_problem(const char *name_or_path, errmsg *error);

/* The same for a job. The server's code is refused unless the job is sandboxed. */
problem *fetch_problem_to_run(const char *name_or_path, bool is_sandboxed, errmsg *error);

/* What the server says of that problem, or its list for a NULL name. NULL if it says nothing. */
cJSON *fetch_description(const char *name);
