#include "webapi/routes/dispatch.h"

#include <ctype.h>
#include <string.h>

#include "common/log.h"
#include "config.h"
#include "problems/packed.h"
#include "store/backup.h"
#include "webapi/http/cache.h"
#include "webapi/http/pages.h"
#include "webapi/routes/audit.h"
#include "webapi/routes/routes.h"

enum {
    SMALL_BODY_BYTES = 16384,
    SHEET_BYTES = 4 << 20,
    CANDIDATES_BYTES = 16 << 20,
    FRAMING_BYTES_PER_FILE = 1024
};

static const route routes[] = {
#define X(method, path, name, access, kind)                                                        \
    {#method, path, #name, ADMITS_##access, IS_##kind, route_##name},
    ROUTES(X)
#undef X
};

void route_show_index(exchange *call)
{
    if (pages_offer(call))
        return;
    cJSON *index = cJSON_CreateObject();
    json_add_text(index, "name", PACKAGE_NAME);
    json_add_text(index, "version", PACKAGE_VERSION);
    cJSON *list = cJSON_AddArrayToObject(index, "routes");
    for (size_t i = 0; i < COUNT_OF(routes); i++) {
        AUTO_FREE char *line = text_format("%s %s", routes[i].method, routes[i].path);
        cJSON_AddItemToArray(list, cJSON_CreateString(line));
    }
    reply_json(call, 200, index);
}

void route_show_page_file(exchange *call)
{
    pages_reply_file(call, call->operands.items[0]);
}

/* The path is matched before it is decoded, so that a user's name may have a slash in it. Decoded,
 * %00 would cut an operand short and make it another name; as it stands it names nothing. */
static bool match_path(const char *pattern, const char *path, text_list *operands)
{
    text_list_free(operands);
    while (*pattern) {
        if (*pattern != '{') {
            if (*pattern++ != *path++)
                return false;
            continue;
        }
        pattern += strcspn(pattern, "}") + 1;
        size_t length = pattern[-2] == '.' ? strlen(path) : strcspn(path, "/");
        if (length == 0)
            return false;
        text_list_add(operands, "%.*s", (int)length, path);
        char *operand = operands->items[operands->count - 1];
        if (!strstr(operand, "%00"))
            MHD_http_unescape(operand);
        path += length;
    }
    return *path == '\0';
}

static bool only_reads(const route *row)
{
    return text_equal(row->method, "GET");
}

static bool find_route(exchange *call, const char *method)
{
    AUTO_FREE char *path = memory_require(strndup(call->target, strcspn(call->target, "?")));
    CLEANUP(buffer_free) buffer allowed = {0};
    for (const route *row = routes; row < routes + COUNT_OF(routes); row++) {
        if (!match_path(row->path, path, &call->operands))
            continue;
        if (text_equal(method, row->method) || (only_reads(row) && text_equal(method, "HEAD"))) {
            call->route = row;
            return true;
        }
        buffer_printf(&allowed, "%s%s", allowed.size ? ", " : "",
                      only_reads(row) ? "GET, HEAD" : row->method);
    }
    if (allowed.size) {
        reply_error(call, 405, "this route takes %s, not %s", allowed.data, method);
        reply_add_header(call, "Allow", allowed.data);
    } else {
        reply_error(call, 404, "there is no route %.200s; GET / lists the routes", path);
    }
    return false;
}

/* A route that is open to all takes a token that does not work as no token. */
static bool authorise(exchange *call, user_identity *user)
{
    route_access access = call->route->access;
    bool open = access == ADMITS_ANYONE ||
                (access == ADMITS_REGISTRAR && !text_equal(call->config->registration, "closed"));
    errmsg error;
    AUTO_FREE char *token = exchange_token(call);
    if (token && !tokens_identify(call->config->db, token, user, &error)) {
        reply_failure(call, &error);
    } else if (open) {
        if (user->disabled)
            *user = (user_identity){0};
    } else if (!token) {
        reply_error(call, 401, "this route needs the header 'Authorization: Bearer TOKEN'");
        reply_add_header(call, "WWW-Authenticate", "Bearer realm=\"kjudge\"");
    } else if (!user->id || user->disabled) {
        reply_error(call, 401, "%s",
                    user->id ? "an organiser has disabled this account"
                             : "this server does not know that token");
        reply_add_header(call, "WWW-Authenticate",
                         "Bearer realm=\"kjudge\", error=\"invalid_token\"");
    } else if (access == ADMITS_REGISTRAR && !user->organiser) {
        reply_error(call, 403, "registration is closed: only an organiser can add users");
    } else if (access == ADMITS_ORGANISER && !user->organiser) {
        reply_error(call, 403, "this route is for organisers");
    } else if (access == ADMITS_STAFF && !user->organiser && !user->assistant) {
        reply_error(call, 403, "this route is for organisers and teaching assistants");
    }
    return !call->status;
}

static void admit_body(exchange *call)
{
    const char *header = exchange_header(call, "Content-Type");
    AUTO_FREE char *type = text_copy(header ? header : "");
    type[strcspn(type, "; \t")] = '\0';
    for (char *letter = type; *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    bool is_form = text_equal(type, "multipart/form-data");

    /* The other two are what `curl -d` and fetch() call any text unless they are told. */
    static const char json_types[] =
        "application/json application/x-www-form-urlencoded text/plain";
    route_kind kind = call->route->kind;
    errmsg error;
    call->max_body_bytes = kind == IS_SHEET        ? SHEET_BYTES
                           : kind == IS_CANDIDATES ? CANDIDATES_BYTES
                           : kind == IS_PROBLEM    ? PACKED_MAX_BYTES
                                                   : SMALL_BODY_BYTES;
    if ((kind == IS_JSON || kind == IS_CANDIDATES) && *type && !text_among(type, json_types)) {
        reply_error(call, 415, "the body must be application/json, not %s", type);
    } else if (kind == IS_SOURCES) {
        call->max_body_bytes +=
            call->config->max_source_bytes + call->config->max_files * FRAMING_BYTES_PER_FILE;
        if (!is_form)
            reply_error(call, 415, "the body must be multipart/form-data, as curl -F sends it");
    } else if ((kind == IS_SHEET || kind == IS_PROBLEM || kind == IS_DATABASE) && is_form) {
        reply_error(call, 415, "the body must be the file itself, as curl --data-binary sends it");
    } else if (kind == IS_DATABASE) {
        call->max_body_bytes = (size_t)1 << 40;
        call->spool_fd = backup_scratch_file(call->config->db, &call->spool_path, &error);
        if (call->spool_fd < 0)
            reply_failure(call, &error);
    }
}

void routes_admit(exchange *call, const char *method)
{
    if (find_route(call, method) && authorise(call, &call->user))
        admit_body(call);
}

static void answer_in_batch(exchange *call)
{
    store *db = call->config->db;
    errmsg error;
    store_begin(db);
    call->route->handler(call);
    bool keep = call->status < 400 && !call->undo;
    bool by_staff = call->user.organiser || call->route->access == ADMITS_STAFF;
    if (keep && by_staff && call->route->kind != IS_SOURCES && call->route->kind != IS_CANDIDATES)
        audit_record(call, &error);
    if (!store_end(db, keep, &error))
        reply_failure(call, &error);
}

/* A body can take long enough to arrive for its sender's rights to change. */
static bool is_still_authorised(exchange *call)
{
    user_identity now = {0};
    if (authorise(call, &now) && (now.id != call->user.id || now.organiser != call->user.organiser))
        reply_error(call, 403, "the account changed while the request arrived; send it again");
    return !call->status;
}

void routes_answer(exchange *call)
{
    const route *row = call->route;
    errmsg error;
    if (call->body_bytes && !is_still_authorised(call))
        return;
    if (row->kind == IS_RANKING)
        return cache_answer(call->commons->cache, call, row->handler);
    if (!only_reads(row) && row->kind != IS_DATABASE)
        return answer_in_batch(call);
    row->handler(call);
    /* A full disk must not keep the grades in, so a failure to record this is only logged. */
    if (row->kind == IS_EXPORT && call->status < 400 && !audit_record(call, &error))
        log_error("%s", error.text);
}
