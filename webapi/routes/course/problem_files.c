/* Problems that travel: contestants fetch what is public of one, and organisers upload them. */
#include <libgen.h>
#include <string.h>

#include "common/file.h"
#include "problems/packed.h"
#include "store/course/uploads.h"
#include "webapi/routes/parameters.h"
#include "webapi/routes/routes.h"

void route_fetch_problem(exchange *call)
{
    const problem *target = parameter_problem(call, call->operands.items[0], 404, NULL);
    if (!target)
        return;
    cJSON *packed = packed_public(target);
    cJSON_AddBoolToObject(packed, "shipped", target->shipped);
    reply_json(call, 200, packed);
}

static char *upload_path(const exchange *call, const char *name)
{
    return text_format("%s/problems/%s" PACKED_SUFFIX, call->config->data_folder, name);
}

static bool is_at(const problem *known, const char *path)
{
    AUTO_FREE char *real = realpath(path, NULL);
    return text_equal(known->folder, real);
}

static bool put(const char *path, const buffer *content, errmsg *error)
{
    if (content->size == 0)
        return unlink(path) == 0 || FAIL(error, "cannot remove %s: %m", path);
    AUTO_FREE char *folder = text_copy(path);
    return file_make_folders(dirname(folder), 0700, error) &&
           file_replace(path, content->data, content->size, 0600, error);
}

/* Empty content removes the file. If the server cannot then reload, the file is put back. */
static bool put_and_reload(exchange *call, const char *path, const buffer *content)
{
    errmsg error, why;
    CLEANUP(buffer_free) buffer earlier = {0};
    if ((!file_exists(path) || file_read(path, PACKED_MAX_BYTES, &earlier, &error)) &&
        put(path, content, &error)) {
        if (call->config->judge.reload(&why))
            return true;
        if (put(path, &earlier, &error))
            reply_error(call, 409, "nothing was changed, since the server cannot reload: %s",
                        why.text);
    }
    if (!call->status)
        reply_failure(call, &error);
    return false;
}

void route_add_problem(exchange *call)
{
    bool replaces, is_open;
    if (!parameter_flag(call, "replace", &replaces) || !parameter_flag(call, "open", &is_open))
        return;
    errmsg error;
    AUTO_JSON cJSON *packed = json_parse(buffer_text(&call->body), call->body.size, &error);
    CLEANUP(problem_free_at) problem *sent = packed ? packed_read(packed, &error) : NULL;
    if (!sent || sent->code.count == 0)
        return reply_error(call, 400, "that is no packed problem: %s",
                           sent ? "it has no code" : error.text);
    AUTO_FREE char *path = upload_path(call, sent->name);
    const problem *known = problem_catalog_find(call->config->catalog, sent->name, &error);
    if (known && !known->shipped && !is_at(known, path))
        return reply_error(call, 409, "%s is at %s on the server; change it there", known->name,
                           known->folder);
    if (known && !replaces)
        return reply_error(call, 409, "there is a problem named %s; --replace replaces it",
                           known->name);
    store *db = call->config->db;
    problem_rules rules;
    if (!uploads_save(db, sent->name, &call->body, is_open || (known && known->shipped), &error) ||
        !contests_rules(db, sent->name, 0, &rules, &error))
        return reply_failure(call, &error);
    AUTO_JSON cJSON *receipt = problem_describe(sent, false);
    json_add_text(receipt, "visible", rules.secret ? "once a contest opens it" : "now");
    json_add_text(receipt, "replaced_version", known ? known->version : NULL);
    if (put_and_reload(call, path, &call->body))
        reply_json(call, 201, TAKE(receipt));
}

void route_remove_problem(exchange *call)
{
    const problem *known = parameter_problem(call, call->operands.items[0], 404, NULL);
    if (!known)
        return;
    AUTO_FREE char *path = upload_path(call, known->name);
    CLEANUP(page_free) store_page users = {.limit = 1};
    errmsg error;
    if (!is_at(known, path))
        return reply_error(call, 409, "%s was not uploaded, so the server's settings decide on it",
                           known->name);
    if (!contests_list(call->config->db, (contest_filter){.problem = known->name}, &users, &error))
        return reply_failure(call, &error);
    if (users.count)
        return reply_error(call, 409, "%s is in the contest %s", known->name,
                           json_get_text(users.items->child, "name"));
    if (!uploads_remove(call->config->db, known->name, &error))
        return reply_failure(call, &error);
    if (put_and_reload(call, path, &(buffer){0}))
        reply_nothing(call, 204);
}
