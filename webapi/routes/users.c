/* Accounts: registering, reading, changing and erasing them. */
#include <string.h>
#include <unistr.h>

#include "store/accounts/erasure.h"
#include "store/course/classes.h"
#include "store/invitations.h"
#include "store/users.h"
#include "webapi/routes/parameters.h"
#include "webapi/routes/routes.h"

static void reply_user(exchange *call, int64_t id)
{
    errmsg error;
    AUTO_JSON cJSON *record = NULL;
    if (!users_describe(call->config->db, id, &record, &error))
        return reply_failure(call, &error);
    reply_json(call, 200, TAKE(record));
}

void route_show_me(exchange *call)
{
    reply_user(call, call->user.id);
}

void route_show_user(exchange *call)
{
    const char *name = call->operands.items[0];
    store *db = call->config->db;
    errmsg error;
    int64_t id;
    bool assists;
    if (!users_find(db, name, &id, &error) ||
        !classes_assists_user(db, call->user.id, id, &assists, &error))
        return reply_failure(call, &error);
    if (assists || parameter_own_user(call, name))
        reply_user(call, id);
}

void route_list_users(exchange *call)
{
    const char *team = exchange_query(call, "team");
    errmsg error;
    CLEANUP(page_free) store_page page = {0};
    if (!parameter_page(call, &page))
        return;
    if (team && u8_check((const uint8_t *)team, strlen(team)))
        return reply_error(call, 400, "team: expected UTF-8");
    if (!users_list(call->config->db, exchange_query(call, "search"), team, &page, &error))
        return reply_failure(call, &error);
    reply_page(call, NULL, "users", &page);
}

void route_list_teams(exchange *call)
{
    parameter_list(call, "teams", users_list_teams);
}

static user_change read_details(json_at root)
{
    json_at role = json_field(root, "role");
    if (role.node)
        json_choice(role, "contestant organiser");
    return (user_change){
        .role = role.node ? json_string(role) : NULL,
        .full_name = parameter_line(json_field(root, "full_name"), ASKED_LABEL_CHARACTERS),
        .email = parameter_line(json_field(root, "email"), ASKED_LABEL_CHARACTERS),
        .team = parameter_name(json_field(root, "team")),
    };
}

/* Applies the rules for those who register themselves. `invitation` may come to hold the team. */
static bool may_register(exchange *call, const char *code, user_change *details, cJSON **invitation)
{
    errmsg error;
    if (details->role || details->team)
        reply_error(call, 403, "only an organiser can give a role or a team");
    else if (!code && text_equal(call->config->registration, "invitation"))
        reply_error(call, 403, "registration is by invitation: give the code as \"invitation\"");
    else if (code && !invitations_redeem(call->config->db, code, invitation, &error))
        reply_failure(call, &error);
    else if (code && !*invitation)
        reply_error(call, 403, "that invitation code is unknown, used up or out of date");
    details->team = json_get_text(*invitation, "team");
    return !call->status;
}

void route_add_user(exchange *call)
{
    AUTO_JSON cJSON *body = parameter_body(call, "{\"name\": \"ada\"}");
    if (!body)
        return;
    errmsg error;
    json_at root = json_root(body, &error);
    json_object(root, "name role full_name email team invitation", 6);
    const char *name = json_string(json_field(root, "name"));
    const char *code = parameter_line(json_field(root, "invitation"), ASKED_LABEL_CHARACTERS);
    user_change details = read_details(root);
    if (errmsg_is_set(&error) || !users_check_name(name, &error))
        return reply_error(call, 400, "%s", error.text);
    AUTO_JSON cJSON *invitation = NULL;
    if (!call->user.organiser &&
        !may_register(call, code && *code ? code : NULL, &details, &invitation))
        return;

    store *db = call->config->db;
    int64_t id = 0, holder = 0;
    user_token token;
    /* Gradebooks know a renamed user by their login, and would take this one's grade for theirs. */
    if (!users_find_login(db, name, &holder, &error) ||
        (!holder &&
         !users_add(db, name, call->user.organiser ? USER_FROM_ORGANISER : USER_FROM_SELF, &id,
                    &error)))
        return reply_failure(call, &error);
    if (!id)
        return reply_error(call, 409, "the name '%s' is taken", name);
    if (!users_change(db, id, &details, &error) ||
        !tokens_issue(db, id, NULL, false, &token, &error))
        return reply_failure(call, &error);

    cJSON *created = cJSON_CreateObject();
    json_add_text(created, "name", name);
    json_add_text(created, "token", token.text);
    reply_json(call, 201, created);
}

/* Each does nothing for NULL, and is false once it has replied. */
static bool set_display_name(exchange *call, int64_t id, const char *name)
{
    errmsg error;
    bool taken = false;
    if (name && !users_set_display_name(call->config->db, id, name, &taken, &error))
        reply_failure(call, &error);
    else if (taken)
        reply_error(call, 409, "the display name '%s' is taken", name);
    return !call->status;
}

static bool set_name(exchange *call, int64_t id, const char *name)
{
    errmsg error;
    bool taken = false;
    if (name && !users_rename(call->config->db, id, name, &taken, &error))
        reply_failure(call, &error);
    else if (taken)
        reply_error(call, 409, "the name '%s' is taken", name);
    return !call->status;
}

void route_change_me(exchange *call)
{
    AUTO_JSON cJSON *body = parameter_body(call, "{\"display_name\": \"tensor tamer\"}");
    if (!body)
        return;
    errmsg error;
    json_at root = json_root(body, &error);
    json_object(root, "display_name", 1);
    const char *display_name = parameter_name(json_field(root, "display_name"));
    if (errmsg_is_set(&error))
        return reply_error(call, 400, "%s", error.text);
    if (set_display_name(call, call->user.id, display_name))
        reply_user(call, call->user.id);
}

void route_change_user(exchange *call)
{
    int64_t id = parameter_user(call, call->operands.items[0], 404);
    AUTO_JSON cJSON *body = id ? parameter_body(call, "{\"team\": \"red\"}") : NULL;
    if (!body)
        return;
    errmsg error;
    json_at root = json_root(body, &error), disabled_at = json_field(root, "disabled");
    json_object(root, "name display_name role full_name email team disabled disqualified", 8);
    const char *name = parameter_name(json_field(root, "name"));
    const char *display_name = parameter_name(json_field(root, "display_name"));
    if (text_equal(name, ""))
        json_mistake(json_field(root, "name"), "expected a string");
    user_change change = read_details(root);
    change.disqualified = parameter_reason(json_field(root, "disqualified"));
    bool disabled = disabled_at.node && json_bool(disabled_at);
    change.disabled = disabled_at.node ? &disabled : NULL;
    if (errmsg_is_set(&error))
        return reply_error(call, 400, "%s", error.text);
    if (users_is_admin(call->operands.items[0]) &&
        (disabled || text_equal(change.role, "contestant") || (name && !users_is_admin(name))))
        return reply_error(call, 409,
                           USERS_ADMIN
                           " keeps its name and stays an organiser, so that there is always one");
    if (!users_change(call->config->db, id, &change, &error))
        return reply_failure(call, &error);
    if (set_name(call, id, name) && set_display_name(call, id, display_name))
        reply_user(call, id);
}

void route_erase_user(exchange *call)
{
    const char *name = call->operands.items[0];
    int64_t id = parameter_user(call, name, 404), submissions;
    if (!id)
        return;
    if (users_is_admin(name) || id == call->user.id)
        return reply_error(call, 409, "neither " USERS_ADMIN " nor your own account can be erased");
    errmsg error;
    if (!erasure_remove_user(call->config->db, id, &submissions, &error))
        return reply_failure(call, &error);
    call->config->judge.wake(call->config->judge.context);
    cJSON *document = cJSON_CreateObject();
    json_add_text(document, "name", name);
    json_add_number(document, "submissions", (double)submissions);
    reply_json(call, 200, document);
}
