/* What `kjudge run`, `batch` and `compare` share: from a command line to a plan for this host. */
#pragma once

#include "cli/usage.h"
#include "judged/job/plan.h"

/* The options that all take, for a list of cli_option. */
#define LOCAL_OPTIONS(self)                                                                        \
    {"device", &(self).asked.device, NULL}, {"lang", &(self).asked.language, NULL},                \
        {"suite", &(self).asked.suite, NULL}, {"case", &(self).asked.only_case, NULL},             \
        {"seed", &(self).asked.seed, NULL}, {"config", &(self).config_path, NULL},                 \
        {"set", &(self).asked.sizes, &(self).has_sizes},                                           \
        {"as-published", NULL, &(self).asked.as_published}, {"json", NULL, &(self).as_json},       \
    {                                                                                              \
        "no-sandbox", NULL, &(self).asked.no_sandbox                                               \
    }

/* Those that `run` and `batch` take. */
#define RUN_OPTIONS(self)                                                                          \
    LOCAL_OPTIONS(self), {"mode", &(self).asked.mode, NULL}, {"arch", &(self).asked.arch, NULL},   \
        {"timeout", &(self).timeout, NULL}, {"keep-going", NULL, &(self).asked.keep_going},        \
        {"require-kernel", NULL, &(self).asked.require_kernel},                                    \
    {                                                                                              \
        "recalibrate", NULL, &(self).asked.recalibrates                                            \
    }

/* Starts as {0}. */
typedef struct {
    job_request asked; /* has no sources */
    const char *config_path, *timeout;
    bool as_json, has_sizes;

    settings config;
    problem *target;
} local_judge;

/* The two halves of local_open. The first sets the limits too. */
bool local_load_settings(local_judge *self, errmsg *error);
bool local_load_problem(local_judge *self, const settings *config, errmsg *error);

/* Takes what the settings say of that device, if they list it. */
void local_apply_settings(const settings *config, const char *device_name, job_request *request);

/* Reads the settings and the problem. Like the next, it returns 0, or an exit status once it has
 * printed why. */
int local_open(local_judge *self, const char *problem_name);
void local_close(local_judge *self);

/* For the submission at those paths; a lone "-" is stdin. The caller frees the request, even after
 * a failure. */
int local_plan(const local_judge *self, char *const *paths, int count, job_request *request,
               job_plan *plan);

/* For a report's `replay_subject`. The caller frees it. */
char *local_replay_subject(const local_judge *self, char *const *paths, int count);
