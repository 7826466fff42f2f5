#include "cli/batch/candidate.h"

#include <string.h>

#include "cli/commands/gather.h"
#include "cli/output/html.h"
#include "common/base64.h"
#include "common/file.h"
#include "config.h"
#include "judged/daemon/options.h"
#include "judged/daemon/placement.h"
#include "judged/daemon/unnamed.h"
#include "judged/job/job.h"

enum { MAX_PATHS = 4096 };

static void read_switch(json_at root, const char *name, bool *value)
{
    if (json_present(json_field(root, name)))
        *value = json_bool(json_field(root, name));
}

static const char *read_text(json_at root, const char *name)
{
    return json_present(json_field(root, name)) ? json_string(json_field(root, name)) : NULL;
}

static bool read_fields(candidate *self, errmsg *error)
{
    local_judge *judge = &self->judge;
    json_at root = json_root(self->fields, error), files = json_field(root, "files");
    self->options = options_read(
        root, "id problem files source config html profile-to json recalibrate no-sandbox");
    judge->asked.problem = json_string(json_field(root, "problem"));
    judge->config_path = read_text(root, "config") ?: judge->config_path;
    read_switch(root, "no-sandbox", &judge->asked.no_sandbox);
    read_switch(root, "recalibrate", &judge->asked.recalibrates);
    read_text(root, "profile-to");
    const char *html = read_text(root, "html"), *source = read_text(root, "source");
    if (cJSON_IsString(files.node)) {
        text_list_add(&self->paths, "%s", json_string(files));
    } else if (json_present(files)) {
        json_array(files, 1, MAX_PATHS);
        JSON_EACH (file, i, files)
            text_list_add(&self->paths, "%s", json_string(file));
    }
    if (errmsg_is_set(error) || (html && !html_check_path(html, error)))
        return false;
    return !source != !json_present(files) ||
           FAIL(error, "give either \"files\", a list of paths, or \"source\", a text");
}

static bool read_sources(candidate *self, const pool_set *devices)
{
    job_request *asked = &self->judge.asked;
    const char *source = json_get_text(self->fields, "source");
    errmsg *error = &self->refusal.message;
    if (source)
        unnamed_add(&asked->sources, source, strlen(source), asked->language);
    else if (!gather_sources(self->paths.items, (int)self->paths.count, &asked->limits,
                             asked->language, &asked->sources, error))
        return false;
    return placement_check_source(devices, self->judge.target, asked, source, error) ||
           REJECT(&self->refusal, VERDICT_COMPILE_ERROR, "%s", error->text);
}

static const node *choose_pool(const candidate *self, const pool_set *devices, errmsg *error)
{
    const local_judge *judge = &self->judge;
    job_plan plan;
    const node *pool = placement_plan(devices, judge->target, &judge->asked, &plan, error);
    /* For the words of `kjudge run`, which say what this host lacks. */
    errmsg why;
    if (!pool && !judge->config_path && !plan_job(&judge->asked, judge->target, &plan, &why))
        *error = why;
    /* A card of this host that is named is the one that runs it. */
    return pool && judge->asked.device ? pools_find(devices, judge->asked.device, error) : pool;
}

static void set_keys(candidate *self, const pool_set *devices, const buffer *line)
{
    job_request request = candidate_request(self, devices, self->pool);
    AUTO_JSON cJSON *document = request_to_json(&request);
    AUTO_FREE char *text = json_print(document);
    AUTO_FREE char *all = text_format(PACKAGE_VERSION " %zu %d %s %s",
                                      json_get(self->fields, "id") ? 0 : self->line_number,
                                      request.no_sandbox, text, line->data);
    self->key = digest_of(all, strlen(all));
    AUTO_FREE char *sized = text_format("%s %s %s", request.problem_version,
                                        request.only_case ?: "", request.sizes ?: "");
    self->problem = digest_of(sized, strlen(sized));
}

static bool parse(candidate *self, const buffer *line, errmsg *error)
{
    if (line->size > LINES_MAX_BYTES)
        return FAIL(error, "it is over the limit of %d MB", LINES_MAX_BYTES >> 20);
    return (self->fields = json_parse(line->data, line->size, error)) ||
           FAIL(error, "not JSON (%s); each line must be one whole object", error->text);
}

static bool load_problem(candidate *self, const settings *shared, errmsg *error)
{
    local_judge *judge = &self->judge;
    bool has_own = json_get_text(self->fields, "config");
    return (!has_own || local_load_settings(judge, error)) &&
           local_load_problem(judge, has_own ? &judge->config : shared, error);
}

candidate *candidate_read(const line_reader *line, const local_judge *defaults,
                          const pool_set *devices)
{
    candidate *self = memory_alloc(1, sizeof *self);
    *self = (candidate){.line_number = line->number,
                        .judge = {.asked = defaults->asked,
                                  .config_path = defaults->config_path,
                                  .timeout = defaults->timeout},
                        .refusal = OUTCOME_UNDECIDED};
    errmsg *error = &self->refusal.message;
    if (parse(self, &line->text, error) && read_fields(self, error) &&
        load_problem(self, &defaults->config, error)) {
        options_apply(self->options, &self->judge.asked);
        if (read_sources(self, devices) && (self->pool = choose_pool(self, devices, error)))
            set_keys(self, devices, &line->text);
    }
    if (!self->pool && self->refusal.verdict == VERDICT_JUDGE_ERROR)
        errmsg_set(error, "line %zu: %s", line->number, error->text);
    return self;
}

bool candidate_may_run_on(const candidate *self, const node *place)
{
    bool is_pinned = self->judge.asked.device && !node_is_launched(self->pool);
    return is_pinned ? place == self->pool : node_matches(place, self->pool);
}

job_request candidate_request(const candidate *self, const pool_set *devices, const node *place)
{
    const local_judge *judge = &self->judge;
    job_request request = placement_request(devices, place, judge->target, &judge->asked);
    if (json_get_text(self->fields, "config")) {
        request.suite = judge->asked.suite;
        local_apply_settings(&judge->config, place->device.name, &request);
    }
    return request;
}

static cJSON *wrap(const candidate *self, cJSON *report)
{
    const cJSON *id = json_get(self->fields, "id");
    cJSON *result = cJSON_CreateObject();
    cJSON_AddItemToObject(result, "id",
                          id ? cJSON_Duplicate(id, true)
                             : cJSON_CreateNumber((double)self->line_number));
    cJSON_AddItemToObject(result, "report", report);
    return result;
}

/* The job knows neither the problem nor the files as the line names them. */
static void rewrite_replay(const candidate *self, cJSON *report)
{
    const char *options = strstr(json_get_text(report, "replay") ?: "", " --");
    if (!options)
        return;
    const text_list *paths = &self->paths;
    local_judge typed = self->judge;
    AUTO_FREE char *timeout = text_format("%g", typed.asked.limits.call_s);
    typed.timeout = json_get(self->options, "timeout") ? timeout : typed.timeout;
    AUTO_FREE char *subject = paths->count
                                  ? local_replay_subject(&typed, paths->items, (int)paths->count)
                                  : local_replay_subject(&typed, (char *[]){"-"}, 1);
    AUTO_FREE char *replay = text_format("kjudge run %s%s", subject, options);
    cJSON_ReplaceItemInObjectCaseSensitive(report, "replay", cJSON_CreateString(replay));
}

static bool save_profile(const char *path, const char *encoded, errmsg *error)
{
    CLEANUP(buffer_free) buffer raw = {0};
    return base64_decode(encoded, &raw)
               ? file_replace(path, buffer_text(&raw), raw.size, 0644, error)
               : FAIL(error, "the profile for %s is not in base64", path);
}

cJSON *candidate_result(const candidate *self, cJSON *report)
{
    rewrite_replay(self, report);
    const char *html = json_get_text(self->fields, "html");
    const char *profile = json_get_text(self->fields, "profile-to");
    const char *raw = json_get_text(json_get(report, "profile"), "raw_base64");
    errmsg error;
    if ((html && !html_write(html, report, &error)) ||
        (profile && raw && !save_profile(profile, raw, &error)))
        cli_fail(0, "line %zu: %s", self->line_number, error.text);
    return wrap(self, report);
}

cJSON *candidate_failure(const candidate *self, const outcome *why)
{
    CLEANUP(report_free) job_report report;
    job_refuse(&self->judge.asked, &why->message, &report);
    report.result = *why;
    cJSON *result = wrap(self, report_to_json(&report, true));
    if (!self->pool && why->verdict == VERDICT_JUDGE_ERROR)
        json_add_number(result, "bad_line", (double)self->line_number);
    return result;
}

void candidate_free(candidate *self)
{
    if (!self)
        return;
    request_free(&self->judge.asked);
    local_close(&self->judge);
    text_list_free(&self->paths);
    cJSON_Delete(self->options);
    cJSON_Delete(self->fields);
    free(self);
}
