#include "cli/commands/local.h"

#include <string.h>

#include "cli/commands/gather.h"
#include "cli/remote/fetch.h"
#include "common/file.h"
#include "judged/daemon/options.h"
#include "judged/daemon/unnamed.h"

/* A name means what it would to a server with the same settings. */
static problem *open_problem(const char *name, const settings *config, bool is_sandboxed,
                             errmsg *error)
{
    if (config->problem_folders.count == 0 || strchr(name, '/'))
        return fetch_problem_to_run(name, is_sandboxed, error);
    CLEANUP(problem_catalog_free) problem_catalog catalog = {0};
    if (!problem_catalog_load(&config->problem_folders, &catalog, error))
        return NULL;
    const problem *listed = problem_catalog_find(&catalog, name, error);
    if (!listed && !file_is_folder(name))
        return NULL;
    return problem_open(listed ? listed->folder : name, error);
}

void local_apply_settings(const settings *config, const char *device_name, job_request *request)
{
    const device_settings *chosen = settings_for_device(config, device_name);
    if (!chosen)
        return;
    request->peaks = chosen->peaks;
    request->timing = chosen->timing;
    request->python = chosen->python;
    request->suite = request->suite ? request->suite : chosen->suite;
}

static bool plan_with_settings(job_request *request, const problem *target, const settings *config,
                               job_plan *plan, errmsg *error)
{
    if (!plan_device(request, plan, error))
        return false;
    local_apply_settings(config, plan->device->name, request);
    return plan_job(request, target, plan, error);
}

bool local_load_settings(local_judge *self, errmsg *error)
{
    if (!settings_load(self->config_path, device_check_name, &self->config, error))
        return false;
    self->asked.limits = self->config.limits;
    if (!self->timeout)
        return true;
    char *end;
    double seconds = strtod(self->timeout, &end);
    return options_set_timeout(*end ? 0 : seconds, &self->asked.limits, error);
}

bool local_load_problem(local_judge *self, const settings *config, errmsg *error)
{
    return (self->target =
                open_problem(self->asked.problem, config, !self->asked.no_sandbox, error));
}

int local_open(local_judge *self, const char *problem_name)
{
    errmsg error;
    self->asked.problem = problem_name;
    return local_load_settings(self, &error) && local_load_problem(self, &self->config, &error)
               ? 0
               : cli_fail(EXIT_USAGE, "%s", error.text);
}

void local_close(local_judge *self)
{
    problem_free_at(&self->target);
    settings_free(&self->config);
}

static bool read_sources(char *const *paths, int count, job_request *request, errmsg *error)
{
    if (count != 1 || !text_equal(paths[0], "-"))
        return gather_sources(paths, count, &request->limits, request->language, &request->sources,
                              error);
    CLEANUP(buffer_free) buffer text = {0};
    if (!file_read_fd(STDIN_FILENO, "stdin", (size_t)request->limits.source_bytes, &text, error))
        return false;
    unnamed_add(&request->sources, buffer_text(&text), text.size, request->language);
    return true;
}

int local_plan(const local_judge *self, char *const *paths, int count, job_request *request,
               job_plan *plan)
{
    errmsg error;
    *request = self->asked;
    *plan = (job_plan){0};
    if (read_sources(paths, count, request, &error) &&
        plan_with_settings(request, self->target, &self->config, plan, &error))
        return 0;
    return cli_fail(plan->lacks_device ? EXIT_JUDGE_FAILED : EXIT_USAGE, "%s", error.text);
}

char *local_replay_subject(const local_judge *self, char *const *paths, int count)
{
    buffer typed = {0};
    buffer_add_shell_word(&typed, self->asked.problem);
    for (int i = 0; i < count; i++)
        buffer_add_shell_word(&typed, paths[i]);
    if (self->config_path) {
        buffer_add_shell_word(&typed, "--config");
        buffer_add_shell_word(&typed, self->config_path);
    }
    if (self->timeout) {
        buffer_add_shell_word(&typed, "--timeout");
        buffer_add_shell_word(&typed, self->timeout);
    }
    if (self->asked.no_sandbox)
        buffer_add_shell_word(&typed, "--no-sandbox");
    return typed.data;
}
