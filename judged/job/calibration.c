#include "judged/job/calibration.h"

#include <math.h>
#include <string.h>

#include "common/digest.h"
#include "common/file.h"

/* cJSON prints only as many digits as its own comparison needs. */
static bool has_number(const cJSON *entry, const char *key, double number)
{
    return cJSON_Compare(json_get(entry, key),
                         &(cJSON){.type = cJSON_Number, .valuedouble = number}, true);
}

static cJSON *find(const cJSON *list, const instance *subject)
{
    cJSON *entry = cJSON_GetArrayItem(list, 0);
    while (entry && !(text_equal(json_get_text(entry, "name"), subject->spec->name) &&
                      has_number(entry, "flops", subject->flops) &&
                      has_number(entry, "bytes", subject->bytes)))
        entry = entry->next;
    return entry;
}

static double time_in(const cJSON *list, const instance *subject)
{
    double time_us = json_get_number(find(list, subject), "baseline_us");
    return time_us > 0 ? time_us : NAN;
}

double calibration_of_board(const job_context *job, const instance *subject)
{
    const char *model = job->request->peaks_model;
    bool applies = !model || text_equal(model, job->report->device_model);
    return applies ? time_in(job->request->baselines, subject) : NAN;
}

/* NULL if there is no cache, in which case each job calibrates. */
static char *kept_path(const job_report *report)
{
    AUTO_FREE char *key = text_format("%s\n%s\n%s\n%s\n%s\n%s", report->problem,
                                      report->problem_version, report->suite, report->device_model,
                                      report->timing_method, report->sizes ?: "");
    AUTO_FREE char *folder = file_cache_folder(&(errmsg){0});
    return folder ? text_format("%s/calibration-%s.json", folder, digest_of(key, strlen(key)).hex)
                  : NULL;
}

static cJSON *read_kept(const char *path)
{
    AUTO_JSON cJSON *list = path ? json_parse_file(path, &(errmsg){0}) : NULL;
    return cJSON_IsArray(list) ? TAKE(list) : cJSON_CreateArray();
}

double calibration_kept(const job_context *job, const instance *subject)
{
    AUTO_FREE char *path = kept_path(job->report);
    AUTO_JSON cJSON *list = read_kept(path);
    return time_in(list, subject);
}

void calibration_keep(const job_context *job, const instance *subject, double baseline_us)
{
    AUTO_FREE char *path = kept_path(job->report);
    AUTO_JSON cJSON *list = read_kept(path);
    cJSON_Delete(cJSON_DetachItemViaPointer(list, find(list, subject)));
    cJSON *entry = cJSON_CreateObject();
    json_add_text(entry, "name", subject->spec->name);
    json_add_number(entry, "flops", subject->flops);
    json_add_number(entry, "bytes", subject->bytes);
    json_add_number(entry, "baseline_us", baseline_us);
    cJSON_AddItemToArray(list, entry);
    AUTO_FREE char *text = json_print(list);
    if (path)
        file_replace(path, text, strlen(text), 0644, &(errmsg){0});
}
