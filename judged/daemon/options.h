/* The options of `kjudge run` that a candidate in a batch may have, as fields of a JSON object. */
#pragma once

#include "judged/job/request.h"

/* A checked copy of the options among the object's fields, which the caller frees. `others` lists
 * the fields that may stand beside them. An underscore in a field's name becomes a hyphen. */
cJSON *options_read(json_at object, const char *others);

/* Changes what those options name. The request borrows from them. */
void options_apply(const cJSON *options, job_request *request);

/* The same for a server, where a timeout can only shorten the request's limits. */
void options_apply_within_limits(const cJSON *options, job_request *request);

/* --timeout: the limit on a build, and on each call. */
bool options_set_timeout(double seconds, job_limits *limits, errmsg *error);
