#include "cli/remote/fetch.h"

#include <string.h>

#include "cli/cli.h"
#include "cli/remote/client.h"
#include "common/digest.h"
#include "common/file.h"
#include "problems/packed.h"

/* A command that can work without the server must not wait long for it. */
enum { SILENCE_S = 5 };

static bool is_shipped(const char *name)
{
    AUTO_FREE char *folder = problem_shipped_folder(name);
    return expression_is_name(name) && file_is_folder(folder);
}

/* Whether there is a login, and the name is no path. Close the client either way. */
static bool should_ask(client *server, const char *name)
{
    return client_open(server, NULL) && server->who.token &&
           (!name || (expression_is_name(name) && (is_shipped(name) || !problem_is_at(name))));
}

static bool ask(client *server, const char *path, http_reply *reply)
{
    http_request request = {.method = "GET", .silence_s = SILENCE_S};
    if (client_send(server, path, &request, reply) == CLIENT_OK)
        return true;
    if (server->status != 404)
        cli_fail(0, "%s; using what this host has", server->error.text);
    return false;
}

cJSON *fetch_description(const char *name)
{
    AUTO_CLIENT client server;
    CLEANUP(http_reply_free) http_reply reply = {0};
    AUTO_FREE char *path = name ? client_path("/problems/{}", name) : text_copy("/problems");
    if (!should_ask(&server, name) || !ask(&server, path, &reply))
        return NULL;
    AUTO_JSON cJSON *answer = client_parse(&server, buffer_text(&reply.body), reply.body.size);
    const cJSON *rows = json_get(answer, "problems"), *row;
    bool is_whole = name ? json_get_text(answer, "statement") != NULL : cJSON_IsArray(rows);
    cJSON_ArrayForEach (row, rows)
        is_whole &= json_get_text(row, "name") && json_get_text(row, "title");
    return is_whole ? TAKE(answer) : NULL;
}

/* Each server has a folder of its own in the cache. */
static char *copy_path(const client *server, const char *name, errmsg *error)
{
    digest_text name_of_server = digest_of(server->who.server, strlen(server->who.server));
    AUTO_FREE char *cache = file_cache_folder(error);
    AUTO_FREE char *folder = cache ? text_format("%s/fetched/%s", cache, name_of_server.hex) : NULL;
    return folder && file_make_folders(folder, 0700, error)
               ? text_format("%s/%s" PACKED_SUFFIX, folder, name)
               : NULL;
}

/* Afterwards there is a copy only if the server has, or last had, a problem of its own so named. */
static bool refresh_copy(client *server, const char *name, const char *copy, errmsg *error)
{
    AUTO_FREE char *path = client_path("/problems/{}/files", name);
    CLEANUP(http_reply_free) http_reply reply;
    if (!ask(server, path, &reply)) {
        if (server->status == 404)
            unlink(copy);
        return true;
    }
    AUTO_JSON cJSON *packed = client_parse(server, buffer_text(&reply.body), reply.body.size);
    if (!text_equal(json_get_text(json_get(packed, "problem"), "name"), name)) {
        cli_fail(0, "%s did not answer with %s; using what this host has", server->who.server,
                 name);
        return true;
    }
    if (!cJSON_IsTrue(json_get(packed, "shipped")) || !is_shipped(name))
        return file_replace(copy, reply.body.data, reply.body.size, 0600, error);
    unlink(copy);
    return true;
}

problem *fetch_problem(const char *name_or_path, errmsg *error)
{
    AUTO_CLIENT client server;
    if (!should_ask(&server, name_or_path))
        return problem_open(name_or_path, error);
    AUTO_FREE char *copy = copy_path(&server, name_or_path, error);
    if (!copy || !refresh_copy(&server, name_or_path, copy, error))
        return NULL;
    if (file_exists(copy))
        return packed_load(copy, error);
    problem *own = problem_open(name_or_path, error);
    if (!own && server.status == 404)
        *error = server.error;
    return own;
}

problem *fetch_problem_to_run(const char *name_or_path, bool is_sandboxed, errmsg *error)
{
    CLEANUP(problem_free_at) problem *target = fetch_problem(name_or_path, error);
    if (!target || !text_ends_with(target->folder, PACKED_SUFFIX))
        return TAKE(target);
    if (target->code.count && is_sandboxed)
        return TAKE(target);
    if (!target->code.count && is_shipped(name_or_path)) {
        cli_fail(0, "the server's own %s runs only there; this is the shipped one", target->name);
        return problem_open(name_or_path, error);
    }
    errmsg_set(error, "%s; check your kernel there with: kjudge submit %s FILE --mode test",
               target->code.count ? "the server's code never runs with --no-sandbox"
                                  : "this problem's reference runs only on the server",
               target->name);
    return NULL;
}
