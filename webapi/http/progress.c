#include "webapi/http/progress.h"

#include <math.h>

#include "store/course/classes.h"
#include "store/queue.h"
#include "store/results.h"
#include "webapi/http/exchange.h"

cJSON *progress_find_device(const cJSON *devices, const char *name)
{
    for (cJSON *each = devices->child; each; each = each->next) {
        if (text_equal(json_get_text(each, "name"), name))
            return each;
    }
    return NULL;
}

static bool locate(const webapi_config *config, const submission *subject, double *position,
                   double *wait_s, errmsg *error)
{
    AUTO_JSON cJSON *devices = config->judge.devices(config->judge.context);
    const char *pool = json_get_text(progress_find_device(devices, subject->device), "pool");
    AUTO_JSON cJSON *peers = cJSON_CreateArray();
    cJSON_AddItemToArray(peers, cJSON_CreateString(subject->device));
    double slots = 0;
    for (const cJSON *each = devices->child; each; each = each->next) {
        if (!text_equal(json_get_text(each, "pool"), pool))
            continue;
        if (!text_equal(json_get_text(each, "name"), subject->device))
            cJSON_AddItemToArray(peers, cJSON_CreateString(json_get_text(each, "name")));
        if (cJSON_IsTrue(json_get(each, "in_service")))
            slots += json_get_number(each, "slots");
    }
    AUTO_FREE char *names = json_print(peers);
    queue_place place;
    if (!queue_locate(config->db, subject->id, names, &place, error))
        return false;
    /* It starts once so many jobs have ended, and the slots end them at a steady rate. */
    double endings = fmax(0, (double)(place.position + place.running) - slots);
    *position = (double)place.position;
    *wait_s = slots > 0 ? ceil(endings * place.job_s / slots) : NAN;
    return true;
}

cJSON *progress_describe(const webapi_config *config, const submission *subject, bool in_full,
                         errmsg *error)
{
    AUTO_JSON cJSON *document = cJSON_Duplicate(subject->summary, true);
    AUTO_JSON cJSON *result = NULL;
    double position = NAN, wait_s = NAN;
    if (!submissions_list_files(config->db, subject->id, cJSON_AddArrayToObject(document, "files"),
                                error) ||
        !results_read_report(config->db, subject->id, in_full, &result, error) ||
        (subject->status == SUBMISSION_QUEUED &&
         !locate(config, subject, &position, &wait_s, error)))
        return NULL;

    json_add_number(document, "position", position);
    json_add_number(document, "estimated_wait_s", wait_s);
    reply_add_or_null(document, "progress",
                      subject->status == SUBMISSION_RUNNING
                          ? config->judge.progress(config->judge.context, subject->id)
                          : NULL);
    cJSON_AddBoolToObject(document, "measuring_again", subject->measuring_again);
    cJSON_AddBoolToObject(document, "has_profile", cJSON_IsTrue(json_get(result, "has_profile")));
    reply_add_or_null(document, "report", cJSON_DetachItemFromObject(result, "report"));
    return TAKE(document);
}

bool progress_is_shown(const webapi_config *config, const submission *subject,
                       const user_identity *user)
{
    int64_t contest_id;
    return user->organiser || user->id == subject->user_id ||
           (user->assistant &&
            classes_assisted_contest(config->db, user->id, subject->id, &contest_id,
                                     &(errmsg){0}) &&
            contest_id);
}
