/* The ways in: users' tokens, and invitation codes. */
#include "store/invitations.h"
#include "store/users.h"
#include "webapi/routes/parameters.h"
#include "webapi/routes/routes.h"

enum { MAX_USES = 1000000 };

void route_list_tokens(exchange *call)
{
    errmsg error;
    CLEANUP(page_free) store_page page = {0};
    int64_t user_id = parameter_own_user(call, call->operands.items[0]);
    if (!user_id || !parameter_page(call, &page))
        return;
    if (!tokens_list(call->config->db, user_id, call->user.token_id, &page, &error))
        return reply_failure(call, &error);
    reply_page(call, NULL, "tokens", &page);
}

void route_add_token(exchange *call)
{
    const char *name = call->operands.items[0];
    int64_t user_id = parameter_own_user(call, name);
    AUTO_JSON cJSON *body = user_id ? parameter_body(call, "{\"rotate\": true}") : NULL;
    if (!body)
        return;
    errmsg error;
    json_at root = json_root(body, &error), rotate_at = json_field(root, "rotate");
    json_object(root, "label rotate", 2);
    const char *label = parameter_line(json_field(root, "label"), ASKED_LABEL_CHARACTERS);
    bool rotate = json_present(rotate_at) && json_bool(rotate_at);
    if (errmsg_is_set(&error))
        return reply_error(call, 400, "%s", error.text);

    store *db = call->config->db;
    user_token token;
    AUTO_JSON cJSON *user = NULL;
    if (!tokens_issue(db, user_id, label && *label ? label : NULL, rotate, &token, &error) ||
        !users_describe(db, user_id, &user, &error) ||
        (rotate && users_is_admin(name) && !tokens_save_admin(db, &token, &error)))
        return reply_failure(call, &error);
    if (!token.id)
        return reply_error(call, 409, "a user may have %d tokens; revoke one first",
                           TOKENS_MAX_PER_USER);
    cJSON *created = cJSON_CreateObject();
    reply_add_id(created, "id", token.id);
    json_add_text(created, "name", json_get_text(user, "name"));
    json_add_text(created, "token", token.text);
    reply_json(call, 201, created);
}

void route_revoke_token(exchange *call)
{
    int64_t user_id = parameter_own_user(call, call->operands.items[0]);
    if (!user_id)
        return;
    const char *id = call->operands.items[1];
    errmsg error;
    bool found;
    if (!tokens_revoke(call->config->db, user_id, parameter_id(id), &found, &error))
        return reply_failure(call, &error);
    if (!found)
        return reply_error(call, 404, "that user has no token '%.100s'", id);
    reply_nothing(call, 204);
}

void route_list_invitations(exchange *call)
{
    parameter_list(call, "invitations", invitations_list);
}

void route_add_invitation(exchange *call)
{
    AUTO_JSON cJSON *body = parameter_body(call, "{\"uses\": 30}");
    if (!body)
        return;
    errmsg error;
    json_at root = json_root(body, &error);
    json_at uses_at = json_field(root, "uses"), expires_at = json_field(root, "expires_at");
    json_object(root, "uses team expires_at", 3);
    int64_t uses = json_present(uses_at) ? json_integer(uses_at, 1, MAX_USES) : 0;
    const char *team = parameter_name(json_field(root, "team"));
    store_time expiry = json_present(expires_at) ? parameter_time(expires_at) : (store_time){""};
    if (errmsg_is_set(&error))
        return reply_error(call, 400, "%s", error.text);

    AUTO_JSON cJSON *record = NULL;
    if (!invitations_add(call->config->db, team && *team ? team : NULL, uses,
                         store_time_or_null(&expiry), &record, &error))
        return reply_failure(call, &error);
    reply_json(call, 201, TAKE(record));
}

void route_revoke_invitation(exchange *call)
{
    const char *id = call->operands.items[0];
    errmsg error;
    bool found;
    if (!invitations_revoke(call->config->db, parameter_id(id), &found, &error))
        return reply_failure(call, &error);
    if (!found)
        return reply_error(call, 404, "there is no invitation '%.100s'", id);
    reply_nothing(call, 204);
}
