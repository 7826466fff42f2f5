/* What anyone may read: devices, problems and boards. */
#include "webapi/routes.h"

void route_list_devices(exchange *call)
{
    const webapi_judge *judge = &call->config->judge;
    cJSON *document = cJSON_CreateObject();
    cJSON_AddItemToObject(document, "devices", judge->devices(judge->context));
    reply_json(call, 200, document);
}

void route_list_problems(exchange *call)
{
    const problem_catalog *catalog = call->config->catalog;
    cJSON *document = cJSON_CreateObject();
    cJSON *list = cJSON_AddArrayToObject(document, "problems");
    for (size_t i = 0; i < catalog->count; i++)
        cJSON_AddItemToArray(list, problem_describe(catalog->problems[i], false));
    reply_json(call, 200, document);
}

/* The problem in the path; or NULL, having replied. */
static const problem *named_problem(exchange *call)
{
    errmsg error;
    const problem *target =
        problem_catalog_find(call->config->catalog, call->operands.items[0], &error);
    if (!target)
        reply_error(call, 404, "%s", error.text);
    return target;
}

void route_show_problem(exchange *call)
{
    const problem *target = named_problem(call);
    if (target)
        reply_json(call, 200, problem_describe(target, true));
}

typedef struct {
    cJSON *entries;
    double rank;
} board_listing;

static void add_entry(void *context, const board_entry *entry)
{
    board_listing *listing = context;
    cJSON *item = cJSON_CreateObject();
    json_add_number(item, "rank", ++listing->rank);
    json_add_text(item, "user", entry->user);
    json_add_number(item, "score", entry->score);
    reply_add_id(item, "submission", entry->submission_id);
    json_add_text(item, "language", entry->language);
    json_add_text(item, "submitted_at", entry->submitted_at);
    cJSON_AddItemToArray(listing->entries, item);
}

static cJSON *describe_board(const char *device_name, const board_key *key, const board *stored)
{
    cJSON *document = cJSON_CreateObject();
    json_add_text(document, "problem", key->problem);
    json_add_text(document, "problem_version", key->problem_version);
    json_add_text(document, "suite", key->suite);
    json_add_text(document, "device", device_name);
    json_add_text(document, "device_model", key->device_model);
    json_add_text(document, "timing_method", key->timing_method);
    if (stored->gflops > 0 || stored->gb_per_s > 0) {
        cJSON *peaks = cJSON_AddObjectToObject(document, "peaks");
        json_add_number(peaks, "gflops", stored->gflops);
        json_add_number(peaks, "gb_per_s", stored->gb_per_s);
    } else {
        cJSON_AddNullToObject(document, "peaks");
    }
    return document;
}

void route_show_board(exchange *call)
{
    const problem *target = named_problem(call);
    if (!target)
        return;
    const webapi_config *config = call->config;
    const char *device_name = exchange_query(call, "device");
    if (text_equal(device_name, ""))
        device_name = NULL;

    errmsg error;
    board_key key;
    board stored;
    if (!config->judge.current_board(config->judge.context, target, &device_name, &key, &error))
        return reply_error(call, 404, "%s", error.text);
    if (!boards_find(config->db, &key, &stored, &error))
        return reply_failure(call, &error);

    AUTO_JSON cJSON *document = describe_board(device_name, &key, &stored);
    board_listing listing = {.entries = cJSON_AddArrayToObject(document, "entries")};
    if (!boards_each_entry(config->db, stored.id, add_entry, &listing, &error))
        return reply_failure(call, &error);
    reply_json(call, 200, TAKE(document));
}
