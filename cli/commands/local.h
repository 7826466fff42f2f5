/* What `kjudge run` and `kjudge compare` share: from a command line to a plan for this host. */
#pragma once

#include "cli/cli.h"
#include "judged/job/plan.h"

/* The options that both take, for a list of cli_option. */
#define LOCAL_OPTIONS(self)                                                                        \
    {"device", &(self).asked.device, NULL}, {"lang", &(self).asked.language, NULL},                \
        {"suite", &(self).asked.suite, NULL}, {"case", &(self).asked.only_case, NULL},             \
        {"seed", &(self).asked.seed, NULL}, {"config", &(self).config_path, NULL},                 \
        {"set", &(self).asked.sizes, &(self).has_sizes},                                           \
        {"as-published", NULL, &(self).asked.as_published}, {"json", NULL, &(self).as_json},       \
    {                                                                                              \
        "no-sandbox", NULL, &(self).asked.no_sandbox                                               \
    }

/* Starts as {0}. */
typedef struct {
    job_request asked; /* has no sources */
    const char *config_path;
    bool as_json, has_sizes;

    settings config;
    problem *target;
} local_judge;

/* Reads the settings and the problem. Like the next, it returns 0, or an exit status once it has
 * printed why. */
int local_open(local_judge *self, const char *problem_name);
void local_close(local_judge *self);

/* For the submission at those paths. The caller frees the request, even after a failure. */
int local_plan(const local_judge *self, char *const *paths, int count, job_request *request,
               job_plan *plan);

/* For a report's `replay_subject`. The caller frees it. */
char *local_replay_subject(const local_judge *self, char *const *paths, int count);
