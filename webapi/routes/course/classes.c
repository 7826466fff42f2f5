/* Classes and sections, and who is in them. */
#include "store/course/classes.h"
#include "webapi/routes/parameters.h"
#include "webapi/routes/routes.h"

void route_list_classes(exchange *call)
{
    errmsg error;
    CLEANUP(page_free) store_page page = {0};
    if (!parameter_page(call, &page))
        return;
    if (!classes_list(call->config->db, parameter_assistant(call), &page, &error))
        return reply_failure(call, &error);
    reply_page(call, NULL, "classes", &page);
}

/* The name in the path; or NULL, having replied. */
static const char *class_name(exchange *call)
{
    const char *name = call->operands.items[0];
    errmsg why;
    if (!classes_check_name(name, &why))
        reply_error(call, 400, "class: %s", why.text);
    return call->status ? NULL : name;
}

void route_list_members(exchange *call)
{
    store *db = call->config->db;
    const char *name = class_name(call);
    errmsg error;
    CLEANUP(page_free) store_page page = {0};
    AUTO_JSON cJSON *found = NULL;
    if (!name || !parameter_page(call, &page))
        return;
    if (!classes_find(db, name, call->user.id, &found, &error))
        return reply_failure(call, &error);
    if (!call->user.organiser && !cJSON_IsTrue(json_get(found, "assistant")))
        return reply_error(call, 403, "you are not an assistant in that class");
    if (!found)
        return reply_error(call, 404, "there is no class '%s'", name);
    if (!classes_list_members(db, name, &page, &error))
        return reply_failure(call, &error);
    reply_page(call, NULL, "members", &page);
}

void route_set_member(exchange *call)
{
    const char *name = class_name(call), *user = call->operands.items[1];
    int64_t user_id = name ? parameter_user(call, user, 404) : 0;
    AUTO_JSON cJSON *body = user_id ? parameter_body(call, "{\"assistant\": false}") : NULL;
    if (!body)
        return;
    errmsg error;
    json_at root = json_root(body, &error), assistant_at = json_field(root, "assistant");
    json_object(root, "assistant", 1);
    bool assistant = assistant_at.node && json_bool(assistant_at);
    if (errmsg_is_set(&error))
        return reply_error(call, 400, "%s", error.text);
    if (!classes_enrol(call->config->db, name, user_id, &assistant, &error))
        return reply_failure(call, &error);
    cJSON *document = cJSON_CreateObject();
    json_add_text(document, "class", name);
    json_add_text(document, "user", user);
    cJSON_AddBoolToObject(document, "assistant", assistant);
    reply_json(call, 200, document);
}

void route_remove_member(exchange *call)
{
    const char *name = class_name(call);
    int64_t user_id = name ? parameter_user(call, call->operands.items[1], 404) : 0;
    errmsg error;
    bool found;
    if (!user_id)
        return;
    if (!classes_withdraw(call->config->db, name, user_id, &found, &error))
        return reply_failure(call, &error);
    if (!found)
        return reply_error(call, 404, "that user is not in the class '%s'", name);
    reply_nothing(call, 204);
}
