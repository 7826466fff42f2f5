/* The server itself: its health, its description, its devices and its queue. */
#include "config.h"
#include "store/queue.h"
#include "store/withdrawals.h"
#include "webapi/http/progress.h"
#include "webapi/routes/parameters.h"
#include "webapi/routes/routes.h"

__asm__(".pushsection .rodata\n"
        "openapi_start: .incbin \""
        "webapi/openapi.json\"\n"
        "openapi_end: .popsection");
extern const char openapi_start[] __attribute__((visibility("hidden")));
extern const char openapi_end[] __attribute__((visibility("hidden")));

void route_show_openapi(exchange *call)
{
    reply_lasting(call, 200, "application/json", openapi_start,
                  (uintptr_t)openapi_end - (uintptr_t)openapi_start);
    reply_add_header(call, "Cache-Control", "no-cache");
}

static void add_quota(cJSON *quotas, const char *key, int64_t limit)
{
    reply_add_or_null(quotas, key, limit ? cJSON_CreateNumber((double)limit) : NULL);
}

/* Returns whether the server cannot do its job at all: it can store nothing, or judge nothing. */
static bool add_status(cJSON *health, const webapi_config *config)
{
    AUTO_JSON cJSON *devices = config->judge.devices(config->judge.context);
    cJSON *faults = cJSON_CreateArray();
    for (const cJSON *each = devices->child; each; each = each->next) {
        if (!cJSON_IsTrue(json_get(each, "faulty")))
            continue;
        AUTO_FREE char *text =
            text_format("the device %s is stuck or faulty", json_get_text(each, "name"));
        cJSON_AddItemToArray(faults, cJSON_CreateString(text));
    }
    const char *storage = store_fault(config->db);
    bool failing =
        storage || (faults->child && cJSON_GetArraySize(faults) == cJSON_GetArraySize(devices));
    if (storage)
        cJSON_AddItemToArray(faults, cJSON_CreateString(storage));
    AUTO_JSON cJSON *stranded = NULL;
    if (queue_find_stranded(config->db, devices, &stranded, &(errmsg){0}) && stranded) {
        AUTO_FREE char *text = text_format("jobs wait for the device %s, which the settings lack",
                                           json_get_text(stranded, "device"));
        cJSON_AddItemToArray(faults, cJSON_CreateString(text));
    }
    json_add_text(health, "status", failing ? "failing" : faults->child ? "degraded" : "ok");
    cJSON_AddItemToObject(health, "faults", faults);
    return failing;
}

void route_show_health(exchange *call)
{
    const webapi_config *config = call->config;
    cJSON *health = cJSON_CreateObject();
    bool failing = add_status(health, config);
    json_add_text(health, "version", PACKAGE_VERSION);
    json_add_text(health, "registration", config->registration);
    json_add_text(health, "time", store_now().text);
    cJSON_AddBoolToObject(health, "campus_sign_in", config->proxy_secret != NULL);
    cJSON_AddBoolToObject(health, "profiling", config->profiling);
    cJSON *limits = cJSON_AddObjectToObject(health, "limits");
    json_add_number(limits, "files", (double)config->max_files);
    json_add_number(limits, "source_bytes", (double)config->max_source_bytes);
    cJSON *quotas = cJSON_AddObjectToObject(health, "quotas");
    add_quota(quotas, "queued", config->quotas.queued);
    add_quota(quotas, "per_hour", config->quotas.per_hour);
    add_quota(quotas, "per_day", config->quotas.per_day);
    add_quota(quotas, "mb_per_day", config->quotas.mb_per_day);
    reply_json(call, 200, health);
    /* With the same body, which the pages need in order to go on reading. */
    if (failing)
        call->status = 503;
}

/* NULL after a failure, having replied. */
static cJSON *describe_devices(exchange *call)
{
    const webapi_config *config = call->config;
    AUTO_JSON cJSON *devices = config->judge.devices(config->judge.context);
    for (cJSON *each = devices->child; each; each = each->next) {
        errmsg error;
        int64_t queued;
        if (!queue_count_waiting(config->db, json_get_text(each, "name"), &queued, &error)) {
            reply_failure(call, &error);
            return NULL;
        }
        json_add_number(each, "queued", (double)queued);
        /* It may quote a launcher, and so name hosts and accounts. */
        if (!call->user.organiser) {
            cJSON_DeleteItemFromObject(each, "reason");
            cJSON_AddNullToObject(each, "reason");
        }
    }
    return TAKE(devices);
}

void route_list_devices(exchange *call)
{
    store_page page;
    cJSON *devices = parameter_page_or_whole(call, &page) ? describe_devices(call) : NULL;
    if (!devices)
        return;
    parameter_slice(&page, devices);
    reply_page(call, NULL, "devices", &page);
}

void route_change_device(exchange *call)
{
    const webapi_judge *judge = &call->config->judge;
    const char *name = call->operands.items[0];
    AUTO_JSON cJSON *before = judge->devices(judge->context);
    if (!progress_find_device(before, name))
        return reply_error(call, 404, "there is no device '%.100s'", name);
    AUTO_JSON cJSON *body =
        parameter_body(call, "{\"in_service\": false, \"reason\": \"a new fan\"}");
    if (!body)
        return;
    errmsg error;
    json_at root = json_root(body, &error);
    json_object(root, "in_service reason", 2);
    bool in_service = json_bool(json_field(root, "in_service"));
    const char *reason = parameter_line(json_field(root, "reason"), ASKED_REASON_CHARACTERS);
    if (errmsg_is_set(&error))
        return reply_error(call, 400, "%s", error.text);

    reason = reason && *reason ? reason : "an organiser took it out of service";
    if (!withdrawals_set(call->config->db, name, in_service ? NULL : reason, &error))
        return reply_failure(call, &error);
    judge->set_in_service(judge->context, name, in_service, reason);
    AUTO_JSON cJSON *after = describe_devices(call);
    if (after)
        reply_json(call, 200, cJSON_DetachItemViaPointer(after, progress_find_device(after, name)));
}

void route_list_jobs(exchange *call)
{
    const webapi_judge *judge = &call->config->judge;
    errmsg error;
    CLEANUP(page_free) store_page page = {0};
    if (!parameter_page(call, &page))
        return;
    if (!queue_list(call->config->db, &page, &error))
        return reply_failure(call, &error);
    for (cJSON *job = page.items ? page.items->child : NULL; job; job = job->next) {
        int64_t id = parameter_id(json_get_text(job, "submission"));
        bool running = text_equal(json_get_text(job, "status"), "running");
        reply_add_or_null(job, "progress", running ? judge->progress(judge->context, id) : NULL);
    }
    reply_page(call, NULL, "jobs", &page);
}
