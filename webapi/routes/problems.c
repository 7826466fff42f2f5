/* What anyone may read: problems and their boards. */
#include "webapi/routes/parameters.h"
#include "webapi/routes/routes.h"

/* Each entry's cases come from its report. */
enum { MAX_ENTRIES_WITH_CASES = 200 };

void route_list_problems(exchange *call)
{
    const problem_catalog *catalog = call->config->catalog;
    CLEANUP(page_free) store_page page = {0};
    if (!parameter_page_or_whole(call, &page))
        return;
    cJSON *list = cJSON_CreateArray();
    for (size_t i = 0; i < catalog->count; i++) {
        if (parameter_is_visible(call, catalog->problems[i]->name, &(problem_rules){0}))
            cJSON_AddItemToArray(list, problem_describe(catalog->problems[i], false));
    }
    parameter_slice(&page, list);
    if (!call->status)
        reply_page(call, NULL, "problems", &page);
}

void route_show_problem(exchange *call)
{
    const problem *target = parameter_problem(call, call->operands.items[0], 404, NULL);
    if (target)
        reply_json(call, 200, problem_describe(target, true));
}

/* The board that a request means, as far as its caller may see it. */
typedef struct {
    cJSON *heading; /* its key, and the device */
    problem_rules rules;
    board_view view;
} chosen_board;

static void chosen_board_free(chosen_board *self)
{
    cJSON_Delete(self->heading);
}

static bool choose_by_device(exchange *call, const problem *target, chosen_board *self)
{
    const webapi_judge *judge = &call->config->judge;
    const char *device_name = exchange_query(call, "device");
    errmsg error;
    board_key key;
    if (!judge->current_board(judge->context, target, &device_name, &key, &error)) {
        reply_error(call, 404, "%s", error.text);
        return false;
    }
    self->heading = cJSON_CreateObject();
    json_add_text(self->heading, "problem", key.problem);
    json_add_text(self->heading, "problem_version", key.problem_version);
    json_add_text(self->heading, "suite", key.suite);
    json_add_text(self->heading, "device_model", key.device_model);
    json_add_text(self->heading, "timing_method", key.timing_method);
    json_add_text(self->heading, "device", device_name);
    board found;
    if (!boards_find(call->config->db, &key, &found, &error))
        reply_failure(call, &error);
    self->view.id = found.id;
    return !call->status;
}

static bool choose_by_id(exchange *call, const problem *target, const char *id, chosen_board *self)
{
    errmsg error;
    self->view.id = parameter_id(id);
    if (!boards_describe(call->config->db, target->name, self->view, &self->heading, &error))
        reply_failure(call, &error);
    else if (!self->heading)
        reply_error(call, 404, "%s has no board '%.100s'", target->name, id);
    else
        cJSON_AddNullToObject(self->heading, "device");
    return !call->status;
}

static bool choose_board(exchange *call, chosen_board *self)
{
    bool live;
    const problem *target = parameter_problem(call, call->operands.items[0], 404, &self->rules);
    if (!target || !parameter_live(call, &live) ||
        !parameter_listed_user(call, &self->view.user_id))
        return false;
    self->view.account_names = call->user.organiser;
    self->view.before = live ? NULL : store_time_or_null(&self->rules.frozen_at);
    const char *id = exchange_query(call, "board");
    return id ? choose_by_id(call, target, id, self) : choose_by_device(call, target, self);
}

void route_show_board(exchange *call)
{
    CLEANUP(chosen_board_free) chosen_board chosen = {0};
    CLEANUP(page_free) store_page page = {0};
    bool with_cases;
    if (!choose_board(call, &chosen) || !parameter_page_or_whole(call, &page) ||
        !parameter_flag(call, "cases", &with_cases))
        return;
    if (with_cases && page.limit > MAX_ENTRIES_WITH_CASES)
        page.limit = MAX_ENTRIES_WITH_CASES;
    errmsg error;
    int64_t total;
    AUTO_JSON cJSON *calibration = NULL;
    if (!boards_list_entries(call->config->db, chosen.view, with_cases, &page, &total, &error) ||
        !boards_read_calibration(call->config->db, chosen.view.id, &calibration, &error))
        return reply_failure(call, &error);

    /* Peaks arrive with the first score, which a freeze may be hiding. */
    const cJSON *peaks = json_get(calibration, "peaks");
    bool shown = json_get_number(peaks, "gflops") > 0 && (total || !chosen.view.before);
    cJSON_AddItemToObject(chosen.heading, "peaks",
                          shown ? cJSON_Duplicate(peaks, true) : cJSON_CreateNull());
    json_add_text(chosen.heading, "frozen_at", chosen.view.before);
    json_add_number(chosen.heading, "total", (double)total);
    reply_page(call, TAKE(chosen.heading), "entries", &page);
}

void route_show_history(exchange *call)
{
    CLEANUP(chosen_board_free) chosen_board chosen = {0};
    CLEANUP(page_free) store_page page = {0};
    if (!choose_board(call, &chosen) || !parameter_page(call, &page))
        return;
    errmsg error;
    if (!boards_list_records(call->config->db, chosen.view, &page, &error))
        return reply_failure(call, &error);
    cJSON *document = cJSON_CreateObject();
    json_add_text(document, "frozen_at", chosen.view.before);
    reply_page(call, document, "points", &page);
}

void route_list_boards(exchange *call)
{
    problem_rules rules;
    CLEANUP(page_free) store_page page = {0};
    const problem *target = parameter_problem(call, call->operands.items[0], 404, &rules);
    if (!target || !parameter_page(call, &page))
        return;
    errmsg error;
    const char *before = call->user.organiser ? NULL : store_time_or_null(&rules.frozen_at);
    if (!boards_list(call->config->db, target->name, before, &page, &error))
        return reply_failure(call, &error);
    reply_page(call, NULL, "boards", &page);
}
