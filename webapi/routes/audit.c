#include "webapi/routes/audit.h"

#include <string.h>

#include "common/log.h"
#include "store/audit_log.h"
#include "store/users.h"
#include "webapi/routes/parameters.h"
#include "webapi/routes/routes.h"

bool audit_record_as(const exchange *call, const char *user, errmsg *error)
{
    AUTO_JSON cJSON *body =
        call->route->kind == IS_JSON ? json_parse(call->body.data, call->body.size, error) : NULL;
    AUTO_FREE char *detail = body ? json_print(body) : NULL;
    AUTO_FREE char *target = text_printable(call->target, strnlen(call->target, 1000));
    log_fields("info", LOG_FIELDS("user", user, "action", call->route->name, "target", target),
               "%s: %s %s", user, call->route->method, target);
    return audit_log_add(call->config->db, user, call->route->name, target, detail, error);
}

bool audit_record(const exchange *call, errmsg *error)
{
    AUTO_JSON cJSON *user = NULL;
    return users_describe(call->config->db, call->user.id, &user, error) &&
           audit_record_as(call, json_get_text(user, "name"), error);
}

void route_list_audit(exchange *call)
{
    parameter_list(call, "entries", audit_log_list);
}
