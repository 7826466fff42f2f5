/* A submission as its owner follows it: its place in the queue, its progress, and its report. */
#pragma once

#include "store/tokens.h"
#include "webapi/http/services.h"

/* The Submission of openapi.json, which the caller frees; or NULL if the database failed. */
cJSON *progress_describe(const webapi_config *config, const submission *subject, bool in_full,
                         errmsg *error);

/* The device of that name among those that the judge lists, or NULL. */
cJSON *progress_find_device(const cJSON *devices, const char *name);

/* Whether the user may read the submission: its owner, an organiser, or an assistant in a contest
 * that has it. False if the database failed. */
bool progress_is_shown(const webapi_config *config, const submission *subject,
                       const user_identity *user);
