/* Registration. */
#include "webapi/routes.h"

/* The string belongs to the document. */
static const char *read_name(const cJSON *document, errmsg *error)
{
    json_at root = json_root(document, error);
    json_object(root, "name", 1);
    const char *name = json_string(json_field(root, "name"));
    return !errmsg_is_set(error) && users_check_name(name, error) ? name : NULL;
}

void route_add_user(exchange *call)
{
    errmsg error;
    AUTO_JSON cJSON *document = json_parse(call->body.data, call->body.size, &error);
    if (!document)
        return reply_error(call, 400, "%s; the body must be like {\"name\": \"ada\"}", error.text);
    const char *name = read_name(document, &error);
    if (!name)
        return reply_error(call, 400, "%s", error.text);

    user_identity user;
    user_token token;
    if (!users_add(call->config->db, name, &user, &token, &error))
        return reply_failure(call, &error);
    if (!user.id)
        return reply_error(call, 409, "the name '%s' is taken", name);

    cJSON *created = cJSON_CreateObject();
    json_add_text(created, "name", name);
    json_add_text(created, "token", token.text);
    reply_json(call, 201, created);
}
