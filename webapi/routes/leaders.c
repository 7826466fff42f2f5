/* Who leads each problem, in one reply however many problems there are. */
#include "webapi/routes/parameters.h"
#include "webapi/routes/routes.h"

static void add_leader(exchange *call, const problem *target, cJSON *leaders)
{
    const webapi_judge *judge = &call->config->judge;
    const char *device_name = exchange_query(call, "device");
    errmsg error;
    board_key key;
    board stored;
    problem_rules rules;
    if (!judge->current_board(judge->context, target, &device_name, &key, &error))
        return reply_error(call, 404, "%s", error.text);
    if (!boards_find(call->config->db, &key, &stored, &error))
        return reply_failure(call, &error);
    if (!stored.id || !parameter_is_visible(call, target->name, &rules))
        return;

    CLEANUP(page_free) store_page page = {.limit = 1};
    board_view view = {.id = stored.id,
                       .before = store_time_or_null(&rules.frozen_at),
                       .account_names = call->user.organiser};
    int64_t total;
    if (!boards_list_entries(call->config->db, view, false, &page, &total, &error))
        return reply_failure(call, &error);
    if (!page.count)
        return;
    cJSON *leader = cJSON_CreateObject();
    json_add_text(leader, "problem", target->name);
    json_add_number(leader, "total", (double)total);
    cJSON_AddItemToObject(leader, "entry", cJSON_DetachItemFromArray(page.items, 0));
    cJSON_AddItemToArray(leaders, leader);
}

void route_list_leaders(exchange *call)
{
    const problem_catalog *catalog = call->config->catalog;
    AUTO_JSON cJSON *document = cJSON_CreateObject();
    cJSON *leaders = cJSON_AddArrayToObject(document, "leaders");
    for (size_t i = 0; i < catalog->count && !call->status; i++)
        add_leader(call, catalog->problems[i], leaders);
    if (!call->status)
        reply_json(call, 200, TAKE(document));
}
