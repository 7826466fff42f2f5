/* Setting up contests, and reading how they are set up. */
#include <ctype.h>
#include <math.h>
#include <string.h>

#include "store/course/classes.h"
#include "webapi/http/progress.h"
#include "webapi/routes/contest_view.h"
#include "webapi/routes/parameters.h"
#include "webapi/routes/routes.h"

enum { MAX_NAME_BYTES = 64, MAX_WEIGHT = 1000000, MAX_PASS_POINTS = 1000 };

#define FIELDS                                                                                     \
    "title starts_at ends_at freeze_at thawed partial_credit by_team secret problems class "       \
    "late_penalty late_until pass_points"
#define EXAMPLE                                                                                    \
    "{\"name\": \"lab1\", \"starts_at\": \"2025-03-01T09:00:00+08:00\", \"ends_at\": "             \
    "\"2025-03-08T23:59:59+08:00\", \"problems\": [{\"problem\": \"moe\"}]}"

static bool is_before(const store_time *first, const store_time *second)
{
    return strcmp(first->text, second->text) < 0;
}

static const char *state_of(const contest *event, const store_time *now)
{
    if (is_before(now, &event->starts_at))
        return "upcoming";
    return is_before(now, &event->ends_at) ? "running" : "ended";
}

/* NULL after a failure, having replied. */
static cJSON *describe(exchange *call, contest *event)
{
    errmsg error;
    store_time now = store_now();
    contest_terms terms;
    if (!contests_terms(call->config->db, event->id, call->user.id, &terms, &error))
        reply_failure(call, &error);
    if (call->status || !contest_view_conceal(call, event))
        return NULL;
    const char *freeze_at = store_time_or_null(&event->freeze_at);
    cJSON *document = cJSON_CreateObject();
    json_add_text(document, "name", event->name);
    json_add_text(document, "title", event->title);
    json_add_text(document, "state", state_of(event, &now));
    json_add_text(document, "starts_at", event->starts_at.text);
    json_add_text(document, "ends_at", event->ends_at.text);
    json_add_text(document, "your_ends_at", terms.deadline.text);
    json_add_text(document, "class", event->class_name);
    json_add_number(document, "pass_points", event->pass_points);
    json_add_number(document, "late_penalty", event->late_penalty);
    json_add_text(document, "late_until", store_time_or_null(&event->late_until));
    json_add_text(document, "your_late_until",
                  is_before(&terms.deadline, &terms.close) ? terms.close.text : NULL);
    bool counts_now = !is_before(&now, &event->starts_at) && is_before(&now, &terms.close);
    json_add_number(document, "your_penalty", counts_now ? terms.penalty : NAN);
    cJSON_AddBoolToObject(document, "you_assist", terms.assistant);
    json_add_text(document, "freeze_at", freeze_at);
    cJSON_AddBoolToObject(document, "frozen",
                          freeze_at && !event->thawed && !is_before(&now, &event->freeze_at));
    cJSON_AddBoolToObject(document, "thawed", event->thawed);
    cJSON_AddBoolToObject(document, "partial_credit", event->partial_credit);
    cJSON_AddBoolToObject(document, "by_team", event->by_team);
    cJSON_AddBoolToObject(document, "secret", event->secret);
    contest_view_add_tasks(document, event);
    return document;
}

void route_show_contest(exchange *call)
{
    CLEANUP(contest_free) contest event = {0};
    cJSON *document =
        parameter_contest(call, call->operands.items[0], &event) ? describe(call, &event) : NULL;
    if (document)
        reply_json(call, 200, document);
}

void route_list_contests(exchange *call)
{
    errmsg error;
    CLEANUP(page_free) store_page page = {0};
    if (!parameter_page(call, &page))
        return;
    contest_filter filter = {exchange_query(call, "problem"), !call->user.organiser, call->user.id};
    if (filter.problem && !parameter_problem(call, filter.problem, 404, NULL))
        return;
    if (!contests_list(call->config->db, filter, &page, &error))
        return reply_failure(call, &error);
    AUTO_JSON cJSON *names = TAKE(page.items);
    page.items = cJSON_CreateArray();
    for (const cJSON *each = names ? names->child : NULL; each; each = each->next) {
        CLEANUP(contest_free) contest event = {0};
        if (!parameter_contest(call, json_get_text(each, "name"), &event) ||
            !cJSON_AddItemToArray(page.items, describe(call, &event)))
            return;
    }
    reply_page(call, NULL, "contests", &page);
}

static void read_task(const webapi_config *config, json_at item, contest *event)
{
    json_at name = json_field(item, "problem"), device = json_field(item, "device");
    json_at weight = json_field(item, "weight");
    json_object(item, "problem device weight", 3);
    const char *device_name = json_present(device) ? json_string(device) : NULL;
    errmsg why;
    board_key key;
    const problem *target = problem_catalog_find(config->catalog, json_string(name), &why);
    if (!target)
        return json_mistake(name, "%s", why.text);
    if (!config->judge.current_board(config->judge.context, target, &device_name, &key, &why))
        return json_mistake(device, "%s", why.text);
    for (const contest_task *task = event->tasks; task < event->tasks + event->task_count; task++) {
        if (text_equal(task->problem, target->name) &&
            config->judge.are_pooled(config->judge.context, task->device, device_name))
            return json_mistake(item, "%s on %s is given twice: a device stands for its whole pool",
                                target->name, device_name);
    }
    /* No board gathers the results of a pool that times nothing. They bear the pool's name. */
    AUTO_JSON cJSON *devices = config->judge.devices(config->judge.context);
    const cJSON *chosen = progress_find_device(devices, device_name);
    if (text_equal(json_get_text(chosen, "clock"), "none"))
        device_name = json_get_text(chosen, "pool");
    event->tasks[event->task_count++] =
        (contest_task){text_copy(target->name), text_copy(device_name),
                       json_present(weight) ? json_number(weight, 0, MAX_WEIGHT) : 1};
}

static void read_switch(json_at at, bool *value)
{
    if (at.node)
        *value = json_bool(at);
}

static void read_class(const webapi_config *config, json_at at, contest *event)
{
    const char *name = parameter_line(at, CLASSES_MAX_NAME_CHARACTERS);
    if (!name || errmsg_is_set(at.error))
        return;
    free(TAKE(event->class_name));
    AUTO_JSON cJSON *found = NULL;
    if (!*name || !classes_find(config->db, name, 0, &found, at.error))
        return;
    if (!found)
        return json_mistake(at, "there is no class '%s'; give it its members first", name);
    event->class_name = text_copy(json_get_text(found, "name"));
}

static void read_grading(json_at root, contest *event)
{
    json_at penalty = json_field(root, "late_penalty"), until = json_field(root, "late_until");
    json_at points = json_field(root, "pass_points");
    if (penalty.node)
        event->late_penalty = json_present(penalty) ? json_number(penalty, 0, 100) : 0;
    if (until.node)
        event->late_until = json_present(until) ? parameter_time(until) : (store_time){""};
    if (points.node || !event->id)
        event->pass_points = json_present(points) ? json_number(points, 0, MAX_PASS_POINTS) : NAN;
    if (event->late_until.text[0] && is_before(&event->late_until, &event->ends_at))
        json_mistake(until, "the last date for late work is before the end");
}

/* Changes what the object names. A new contest needs its times and its problems. */
static void read_fields(const webapi_config *config, json_at root, contest *event)
{
    json_at start = json_field(root, "starts_at"), end = json_field(root, "ends_at");
    json_at freeze = json_field(root, "freeze_at"), tasks = json_field(root, "problems");
    const char *title = parameter_line(json_field(root, "title"), ASKED_LABEL_CHARACTERS);
    if (title || !event->title) {
        free(event->title);
        event->title = text_copy(title && *title ? title : event->name);
    }
    if (start.node || !event->id)
        event->starts_at = parameter_time(start);
    if (end.node || !event->id)
        event->ends_at = parameter_time(end);
    if (freeze.node)
        event->freeze_at = json_present(freeze) ? parameter_time(freeze) : (store_time){""};
    read_switch(json_field(root, "thawed"), &event->thawed);
    read_switch(json_field(root, "partial_credit"), &event->partial_credit);
    read_switch(json_field(root, "by_team"), &event->by_team);
    read_switch(json_field(root, "secret"), &event->secret);
    read_class(config, json_field(root, "class"), event);
    read_grading(root, event);
    if (tasks.node || !event->id) {
        contest_clear_tasks(event);
        json_array(tasks, 1, CONTEST_MAX_TASKS);
        JSON_EACH (item, i, tasks)
            read_task(config, item, event);
    }
    if (!is_before(&event->starts_at, &event->ends_at))
        json_mistake(end, "the end must be after the start");
    if (event->freeze_at.text[0] && (is_before(&event->freeze_at, &event->starts_at) ||
                                     is_before(&event->ends_at, &event->freeze_at)))
        json_mistake(freeze, "the freeze must lie between the start and the end");
}

static void save(exchange *call, json_at root, contest *event, unsigned status)
{
    read_fields(call->config, root, event);
    if (errmsg_is_set(root.error))
        return reply_error(call, 400, "%s", root.error->text);
    if (!contests_save(call->config->db, event, root.error))
        return reply_failure(call, root.error);
    cJSON *document = describe(call, event);
    if (document)
        reply_json(call, status, document);
}

static bool is_good_name(const char *name)
{
    size_t length = 0;
    while (isalnum((unsigned char)name[length]) ||
           (length && name[length] && strchr("._-", name[length])))
        length++;
    return length && length <= MAX_NAME_BYTES && !name[length];
}

void route_add_contest(exchange *call)
{
    AUTO_JSON cJSON *body = parameter_body(call, EXAMPLE);
    if (!body)
        return;
    errmsg error;
    json_at root = json_root(body, &error), name = json_field(root, "name");
    json_object(root, "name " FIELDS, 14);
    if (!is_good_name(json_string(name)))
        json_mistake(name,
                     "expected up to %d letters, digits, '.', '_' and '-'; a title may have "
                     "any text",
                     MAX_NAME_BYTES);
    CLEANUP(contest_free) contest event = {0};
    if (!contests_find(call->config->db, json_string(name), &event, &error))
        return reply_failure(call, &error);
    if (event.id)
        return reply_error(call, 409, "there is a contest '%s' already", event.name);
    event.name = text_copy(json_string(name));
    event.secret = true;
    save(call, root, &event, 201);
}

void route_change_contest(exchange *call)
{
    CLEANUP(contest_free) contest event = {0};
    AUTO_JSON cJSON *body = NULL;
    if (!parameter_contest(call, call->operands.items[0], &event) ||
        !(body = parameter_body(call, "{\"thawed\": true}")))
        return;
    errmsg error;
    json_at root = json_root(body, &error);
    json_object(root, FIELDS, 13);
    save(call, root, &event, 200);
}

void route_remove_contest(exchange *call)
{
    errmsg error;
    CLEANUP(contest_free) contest event = {0};
    if (!parameter_contest(call, call->operands.items[0], &event))
        return;
    if (!contests_remove(call->config->db, event.id, &error))
        return reply_failure(call, &error);
    reply_nothing(call, 204);
}

void route_list_extensions(exchange *call)
{
    errmsg error;
    CLEANUP(contest_free) contest event = {0};
    CLEANUP(page_free) store_page page = {0};
    if (!parameter_staffed_contest(call, call->operands.items[0], &event) ||
        !parameter_page(call, &page))
        return;
    if (!contests_list_extensions(call->config->db, event.id, &page, &error))
        return reply_failure(call, &error);
    reply_page(call, NULL, "extensions", &page);
}

/* The id of the user in the path, having loaded the contest; or 0, having replied. */
static int64_t open_extension(exchange *call, contest *event)
{
    return parameter_staffed_contest(call, call->operands.items[0], event)
               ? parameter_user(call, call->operands.items[1], 404)
               : 0;
}

void route_set_extension(exchange *call)
{
    CLEANUP(contest_free) contest event = {0};
    int64_t user_id = open_extension(call, &event);
    AUTO_JSON cJSON *body =
        user_id ? parameter_body(call, "{\"ends_at\": \"2025-03-10T23:59:59+08:00\"}") : NULL;
    if (!body)
        return;
    errmsg error;
    json_at root = json_root(body, &error), end = json_field(root, "ends_at");
    json_object(root, "ends_at", 1);
    store_time ends_at = parameter_time(end);
    if (is_before(&ends_at, &event.ends_at))
        json_mistake(end, "it is before the contest's own end, %s", event.ends_at.text);
    if (errmsg_is_set(&error))
        return reply_error(call, 400, "%s", error.text);
    contest_terms terms;
    if (!contests_terms(call->config->db, event.id, user_id, &terms, &error))
        return reply_failure(call, &error);
    if (!terms.student)
        return reply_error(call, 404, "that user is not a student in %s", event.class_name);
    if (!contests_extend(call->config->db, event.id, user_id, ends_at.text, &(bool){0}, &error))
        return reply_failure(call, &error);
    cJSON *document = cJSON_CreateObject();
    json_add_text(document, "user", call->operands.items[1]);
    json_add_text(document, "ends_at", ends_at.text);
    reply_json(call, 200, document);
}

void route_remove_extension(exchange *call)
{
    CLEANUP(contest_free) contest event = {0};
    int64_t user_id = open_extension(call, &event);
    if (!user_id)
        return;
    errmsg error;
    bool found;
    if (!contests_extend(call->config->db, event.id, user_id, NULL, &found, &error))
        return reply_failure(call, &error);
    if (!found)
        return reply_error(call, 404, "that user has no extension in %s", event.name);
    reply_nothing(call, 204);
}
