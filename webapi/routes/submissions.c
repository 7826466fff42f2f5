/* Submissions once they are in: reading, following, cancelling and moderating them. */
#include <inttypes.h>

#include "store/results.h"
#include "webapi/http/progress.h"
#include "webapi/http/streams.h"
#include "webapi/routes/parameters.h"
#include "webapi/routes/routes.h"

void route_list_submissions(exchange *call)
{
    errmsg error;
    CLEANUP(page_free) store_page page = {0};
    bool is_staff = call->user.organiser || call->user.assistant;
    submission_filter filter = {.user_id = is_staff ? 0 : call->user.id,
                                .assistant_id = is_staff ? parameter_assistant(call) : 0,
                                .problem = exchange_query(call, "problem"),
                                .device = exchange_query(call, "device")};
    const char *user = exchange_query(call, "user");
    if (user && !(filter.user_id =
                      is_staff ? parameter_user(call, user, 404) : parameter_own_user(call, user)))
        return;
    if (!parameter_page(call, &page) || !parameter_flag(call, "held", &filter.held) ||
        !parameter_choice(call, "status", "queued running done", &filter.status) ||
        !parameter_choice(call, "verdict", ASKED_VERDICTS, &filter.verdict))
        return;
    if (!submissions_list(call->config->db, &filter, &page, &error))
        return reply_failure(call, &error);
    reply_page(call, NULL, "submissions", &page);
}

void route_show_submission(exchange *call)
{
    CLEANUP(submission_free) submission found = {0};
    if (!parameter_submission(call, &found))
        return;
    errmsg error;
    cJSON *document = progress_describe(call->config, &found, call->user.organiser, &error);
    if (!document)
        return reply_failure(call, &error);
    reply_json(call, 200, document);
}

void route_follow_submission(exchange *call)
{
    CLEANUP(submission_free) submission found = {0};
    if (parameter_submission(call, &found))
        streams_open(call->commons->streams, call, &found);
}

void route_change_submission(exchange *call)
{
    CLEANUP(submission_free) submission found = {0};
    AUTO_JSON cJSON *body = NULL;
    if (!parameter_submission(call, &found) || !(body = parameter_body(call, "{\"held\": false}")))
        return;
    errmsg error;
    json_at root = json_root(body, &error), held = json_field(root, "held");
    json_object(root, "held disqualified", 2);
    bool hold = held.node && json_bool(held);
    const char *reason = parameter_reason(json_field(root, "disqualified"));
    if (errmsg_is_set(&error))
        return reply_error(call, 400, "%s", error.text);
    if (held.node && found.status != SUBMISSION_DONE)
        return reply_error(call, 409, "submission %" PRId64 " has no result yet", found.id);

    store *db = call->config->db;
    if ((held.node && !results_set_held(db, found.id, hold, &error)) ||
        (reason && !submissions_disqualify(db, found.id, *reason ? reason : NULL, &error)))
        return reply_failure(call, &error);
    streams_notify(call->commons->streams, found.id);
    route_show_submission(call);
}

void route_cancel_submission(exchange *call)
{
    const webapi_judge *judge = &call->config->judge;
    CLEANUP(submission_free) submission found = {0};
    if (!parameter_submission(call, &found))
        return;
    if (found.user_id != call->user.id && !call->user.organiser)
        return reply_error(call, 403, "only its owner or an organiser can cancel a submission");
    if (found.status == SUBMISSION_DONE)
        return reply_error(call, 409, "submission %" PRId64 " is done already", found.id);

    AUTO_JSON cJSON *devices = judge->devices(judge->context);
    AUTO_JSON cJSON *report = results_empty_report(
        &found, VERDICT_CANCELLED,
        found.user_id == call->user.id ? "you cancelled it" : "an organiser cancelled it",
        json_get_text(progress_find_device(devices, found.device), "clock"));
    AUTO_FREE char *text = json_print(report);
    errmsg error;
    if (!results_cancel(call->config->db, found.id, text, &error))
        return reply_failure(call, &error);
    judge->wake(judge->context);
    streams_notify_queue(call->commons->streams);
    streams_notify(call->commons->streams, found.id);
    route_show_submission(call);
}

void route_show_file(exchange *call)
{
    CLEANUP(submission_free) submission found = {0};
    if (!parameter_submission(call, &found))
        return;
    const char *name = call->operands.items[1];
    errmsg error;
    CLEANUP(sources_free) source_list list = {0};
    if (!submissions_read_files(call->config->db, found.id, name, &list, &error))
        return reply_failure(call, &error);
    if (list.count == 0)
        return reply_error(call, 404, "submission %" PRId64 " has no file '%.300s'", found.id,
                           name);
    reply_bytes(call, 200, "application/octet-stream", list.files[0].bytes, list.files[0].size);
    reply_add_header(call, "Content-Disposition", "attachment");
}

void route_show_profile(exchange *call)
{
    CLEANUP(submission_free) submission found = {0};
    if (!parameter_submission(call, &found))
        return;
    errmsg error;
    CLEANUP(sources_free) source_list list = {0};
    if (!results_read_profile(call->config->db, found.id, &list, &error))
        return reply_failure(call, &error);
    if (list.count == 0)
        return reply_error(call, 404, "submission %" PRId64 " has no profile", found.id);
    reply_bytes(call, 200, "application/octet-stream", list.files[0].bytes, list.files[0].size);
    reply_add_file_name(call, list.files[0].name);
}

void route_list_results(exchange *call)
{
    errmsg error;
    CLEANUP(submission_free) submission found = {0};
    CLEANUP(page_free) store_page page = {0};
    if (!parameter_submission(call, &found) || !parameter_page(call, &page))
        return;
    if (!results_list(call->config->db, found.id, &page, &error))
        return reply_failure(call, &error);
    reply_page(call, NULL, "results", &page);
}
