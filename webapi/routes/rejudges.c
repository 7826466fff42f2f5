/* Judging again: starting a rejudge, previewing it, and applying or discarding it. */
#include "store/rejudging/rejudges.h"
#include "store/course/classes.h"
#include "webapi/routes/parameters.h"
#include "webapi/routes/routes.h"

/* The record, which the caller frees; or NULL, having replied. */
static cJSON *find(exchange *call, int64_t id)
{
    errmsg error;
    AUTO_JSON cJSON *record = NULL;
    if (!rejudges_describe(call->config->db, id, parameter_assistant(call), &record, &error))
        reply_failure(call, &error);
    else if (!record)
        reply_error(call, 404, "there is no such rejudge");
    return call->status ? NULL : TAKE(record);
}

static void reply_rejudge(exchange *call, int64_t id, unsigned status)
{
    cJSON *record = find(call, id);
    if (record)
        reply_json(call, status, record);
}

void route_show_rejudge(exchange *call)
{
    reply_rejudge(call, parameter_id(call->operands.items[0]), 200);
}

void route_list_rejudges(exchange *call)
{
    errmsg error;
    CLEANUP(page_free) store_page page = {0};
    if (!parameter_page(call, &page))
        return;
    if (!rejudges_list(call->config->db, parameter_assistant(call), &page, &error))
        return reply_failure(call, &error);
    reply_page(call, NULL, "rejudges", &page);
}

static const char *read_text(json_at at)
{
    return json_present(at) ? json_string(at) : NULL;
}

/* An assistant's rejudge is always within a contest, which a single submission implies. */
static bool read_contest(exchange *call, const char *name, rejudge_filter *filter)
{
    errmsg error;
    CLEANUP(contest_free) contest event = {0};
    if (name && parameter_staffed_contest(call, name, &event))
        filter->contest_id = event.id;
    if (name || call->user.organiser)
        return !call->status;
    if (!classes_assisted_contest(call->config->db, call->user.id, filter->submission_id,
                                  &filter->contest_id, &error))
        reply_failure(call, &error);
    else if (!filter->contest_id)
        reply_error(call, 403, "name a contest that you assist in, or a submission to one");
    return !call->status;
}

static bool read_filter(exchange *call, json_at root, rejudge_filter *filter)
{
    json_at submission_at = json_field(root, "submission"),
            verdict_at = json_field(root, "verdict");
    const char *user = read_text(json_field(root, "user"));
    const char *event = read_text(json_field(root, "contest"));
    filter->problem = read_text(json_field(root, "problem"));
    filter->device = read_text(json_field(root, "device"));
    filter->verdict = read_text(verdict_at);
    if (filter->verdict)
        json_choice(verdict_at, ASKED_VERDICTS);
    if (json_present(submission_at) &&
        !(filter->submission_id = parameter_id(json_string(submission_at))))
        json_mistake(submission_at, "expected a submission's id");
    if (!filter->submission_id && !event && !user && !filter->problem && !filter->device &&
        !filter->verdict)
        json_mistake(root,
                     "give a submission, a contest, a user, a problem, a device or a verdict");
    if (errmsg_is_set(root.error))
        reply_error(call, 400, "%s", root.error->text);
    else if (read_contest(call, event, filter) && user)
        filter->user_id = parameter_user(call, user, 400);
    return !call->status;
}

static bool read_switch(json_at at)
{
    return json_present(at) && json_bool(at);
}

static void add_recalibration(exchange *call, json_at root)
{
    if (!call->user.organiser)
        return reply_error(call, 403, "only an organiser can recalibrate a board");
    json_object(root, "recalibrate problem device preview", 4);
    const char *name = json_string(json_field(root, "problem"));
    const char *device_name = read_text(json_field(root, "device"));
    bool only_preview = read_switch(json_field(root, "preview"));
    if (errmsg_is_set(root.error))
        return reply_error(call, 400, "%s", root.error->text);
    const problem *target = parameter_problem(call, name, 400, NULL);
    if (!target)
        return;
    const webapi_judge *judge = &call->config->judge;
    errmsg error;
    int64_t id;
    if (!judge->recalibrate(judge->context, target, device_name, only_preview, &id, &error))
        return reply_failure(call, &error);
    if (!id)
        return reply_error(call, 409, "%s", error.text);
    judge->wake(judge->context);
    reply_rejudge(call, id, 201);
}

void route_add_rejudge(exchange *call)
{
    AUTO_JSON cJSON *body = parameter_body(call, "{\"problem\": \"moe\"}");
    if (!body)
        return;
    errmsg error;
    json_at root = json_root(body, &error);
    if (cJSON_IsTrue(json_get(body, "recalibrate")))
        return add_recalibration(call, root);
    json_object(root, "submission contest user problem device verdict reason", 7);
    const char *reason = parameter_reason(json_field(root, "reason"));
    rejudge_filter filter = {0};
    if (!read_filter(call, root, &filter))
        return;
    AUTO_JSON cJSON *reason_item = cJSON_DetachItemFromObjectCaseSensitive(body, "reason");
    AUTO_FREE char *text = json_print(body);
    filter.as_json = text;

    int64_t id, count;
    if (!rejudges_add(call->config->db, &filter, reason && *reason ? reason : NULL, &id, &count,
                      &error))
        return reply_failure(call, &error);
    if (!count)
        return reply_error(call, 409, "no finished submission matches %.500s", text);
    call->config->judge.wake(call->config->judge.context);
    reply_rejudge(call, id, 201);
}

void route_list_changes(exchange *call)
{
    int64_t id = parameter_id(call->operands.items[0]);
    errmsg error;
    AUTO_JSON cJSON *record = find(call, id);
    CLEANUP(page_free) store_page page = {0};
    if (!record || !parameter_page(call, &page))
        return;
    if (!rejudges_list_changes(call->config->db, id, &page, &error))
        return reply_failure(call, &error);
    reply_page(call, NULL, "changes", &page);
}

static void conclude(exchange *call, const char *statuses,
                     bool (*action)(const webapi_config *config, int64_t id, errmsg *error))
{
    int64_t id = parameter_id(call->operands.items[0]);
    AUTO_JSON cJSON *record = find(call, id);
    if (!record)
        return;
    const char *status = json_get_text(record, "status");
    if (!text_among(status, statuses))
        return reply_error(call, 409, "the rejudge is %s, with %.0f of %.0f judged", status,
                           json_get_number(record, "done"), json_get_number(record, "total"));
    errmsg error;
    if (!action(call->config, id, &error))
        return reply_failure(call, &error);
    call->config->judge.wake(call->config->judge.context);
    reply_rejudge(call, id, 200);
}

static bool apply(const webapi_config *config, int64_t id, errmsg *error)
{
    return config->judge.apply_recalibration(config->judge.context, id, error) &&
           rejudges_apply(config->db, id, error);
}

static bool discard(const webapi_config *config, int64_t id, errmsg *error)
{
    return rejudges_discard(config->db, id, error);
}

void route_apply_rejudge(exchange *call)
{
    conclude(call, "ready", apply);
}

void route_discard_rejudge(exchange *call)
{
    conclude(call, "ready running", discard);
}
