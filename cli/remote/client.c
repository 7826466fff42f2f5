#include "cli/remote/client.h"

#include <fcntl.h>
#include <math.h>
#include <stdarg.h>
#include <string.h>

#include "cli/cli.h"
#include "cli/output/terminal.h"
#include "common/clock.h"
#include "common/file.h"

enum { DEFAULT_PATIENCE_S = 120, LONGEST_PAUSE_S = 5, PAGE_ITEMS = 500 };

bool client_open(client *self, const char *server)
{
    *self = (client){.patience_s = DEFAULT_PATIENCE_S, .exit_status = EXIT_USAGE};
    return account_load(server, &self->who, &self->error);
}

void client_close(client *self)
{
    account_free(&self->who);
    http_disconnect();
}

int client_fail(const client *self)
{
    return cli_fail(self->exit_status, "%s", self->error.text);
}

bool client_refuse(client *self, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(self->error.text, sizeof self->error.text, format, arguments);
    va_end(arguments);
    self->exit_status = EXIT_USAGE;
    return false;
}

char *client_path(const char *pattern, const char *part)
{
    const char *gap = memory_require(strstr(pattern, "{}"));
    buffer path = {0};
    buffer_append(&path, pattern, (size_t)(gap - pattern));
    http_escape(&path, part);
    buffer_printf(&path, "%s", gap + 2);
    return path.data;
}

/* One try */

static client_outcome explain_refusal(client *self, const http_reply *reply)
{
    AUTO_JSON cJSON *details =
        json_parse(buffer_text(&reply->body), reply->body.size, &(errmsg){0});
    const char *detail = json_get_text(details, "detail");
    long status = reply->status;
    if (!detail) {
        bool is_away = status >= 502 && status <= 504;
        errmsg_set(&self->error, "%s answered %ld%s", self->who.server, status,
                   is_away             ? ": the judge behind it is down"
                   : status / 100 == 3 ? ", a redirect; give the address that it leads to"
                   : status == 413     ? ": the request is too large for its proxy"
                   : status == 429     ? ": too many requests; try again soon"
                                       : ", which is not how a kjudge server answers");
        return is_away ? CLIENT_CUT_OFF : CLIENT_FAILED;
    }
    errmsg_set(&self->error, "%s", detail);
    if (status == 401 && !self->who.token)
        errmsg_set(&self->error, "this needs a token: run 'kjudge login %s', or set KJUDGE_TOKEN",
                   self->who.server);
    if (reply->retry_after_s > 0)
        errmsg_set(&self->error, "%s (try again in %ld s)", self->error.text, reply->retry_after_s);
    if (status / 100 == 4 && status != 429)
        self->exit_status = EXIT_USAGE;
    return CLIENT_FAILED;
}

client_outcome client_send(client *self, const char *path, const http_request *request,
                           http_reply *reply)
{
    AUTO_FREE char *url = text_format("%s/api/v1%s", self->who.server, path);
    http_peer peer = {url, self->who.token, self->who.ca_file};
    bool answered = http_send(peer, request, reply, &self->error);
    self->reached |= reply->sent;
    self->status = reply->status;
    self->exit_status = EXIT_JUDGE_FAILED;
    /* A server may refuse an upload, and hang up, before it is all sent. */
    if (reply->status >= 300)
        return explain_refusal(self, reply);
    if (answered)
        return CLIENT_OK;
    errmsg_set(&self->error, "%s %s: %s", reply->sent ? "lost" : "cannot reach", self->who.server,
               self->error.text);
    /* One that has never been there is more likely mistyped than away. */
    return self->reached ? CLIENT_CUT_OFF : CLIENT_FAILED;
}

void client_note_contact(client *self)
{
    self->give_up_ns = 0;
}

bool client_wait(client *self)
{
    if (!self->give_up_ns) {
        self->give_up_ns = clock_after_s(self->patience_s);
        self->pause_s = 0.1;
        terminal_clear_progress();
        cli_fail(0, "%s; trying again for up to %g s", self->error.text, self->patience_s);
    }
    if (clock_now_ns() >= self->give_up_ns)
        return false;
    usleep((useconds_t)(self->pause_s * 1e6));
    self->pause_s = fmin(2 * self->pause_s, LONGEST_PAUSE_S);
    return true;
}

/* JSON */

static void replace_with_printable(char **text)
{
    AUTO_FREE char *raw = *text;
    *text = raw ? text_printable(raw, strlen(raw)) : NULL;
}

/* cJSON bounds the depth. */
static void make_printable(cJSON *value)
{
    for (; value; value = value->next) {
        replace_with_printable(&value->string);
        replace_with_printable(&value->valuestring);
        make_printable(value->child);
    }
}

cJSON *client_parse(client *self, const char *bytes, size_t size)
{
    AUTO_JSON cJSON *value = json_parse(bytes, size, &(errmsg){0});
    if (!cJSON_IsObject(value)) {
        errmsg_set(&self->error, "%s did not answer in JSON; is it a kjudge server?",
                   self->who.server);
        self->exit_status = EXIT_JUDGE_FAILED;
        return NULL;
    }
    make_printable(value);
    return TAKE(value);
}

cJSON *client_call(client *self, const char *path, const http_request *request)
{
    bool repeatable = text_equal(request->method, "GET") ||
                      (request->header && text_starts_with(request->header, "Idempotency-Key:"));
    for (;;) {
        CLEANUP(http_reply_free) http_reply reply;
        client_outcome how = client_send(self, path, request, &reply);
        if (how == CLIENT_OK) {
            client_note_contact(self);
            return reply.status == 204
                       ? cJSON_CreateObject()
                       : client_parse(self, buffer_text(&reply.body), reply.body.size);
        }
        if (how == CLIENT_FAILED || !repeatable || !client_wait(self))
            return NULL;
    }
}

static cJSON *get_page(client *self, const char *path, const char *cursor, size_t wanted)
{
    CLEANUP(buffer_free) buffer url = {0};
    buffer_printf(&url, "%s%climit=%zu", path, strchr(path, '?') ? '&' : '?',
                  wanted < PAGE_ITEMS ? wanted : PAGE_ITEMS);
    if (cursor) {
        buffer_printf(&url, "&cursor=");
        http_escape(&url, cursor);
    }
    return client_get(self, url.data);
}

cJSON *client_list(client *self, const char *path, const char *key, size_t limit)
{
    limit = limit ? limit : SIZE_MAX;
    AUTO_JSON cJSON *whole = get_page(self, path, NULL, limit);
    cJSON *items = cJSON_GetObjectItemCaseSensitive(whole, key);
    size_t count = (size_t)cJSON_GetArraySize(items);
    while (items && count < limit && json_get_text(whole, "next")) {
        AUTO_JSON cJSON *page = get_page(self, path, json_get_text(whole, "next"), limit - count);
        if (!page)
            return NULL;
        cJSON *more = cJSON_GetObjectItemCaseSensitive(page, key);
        for (; more && more->child; count++)
            cJSON_AddItemToArray(items, cJSON_DetachItemViaPointer(more, more->child));
        cJSON_DeleteItemFromObjectCaseSensitive(whole, "next");
        json_add_text(whole, "next", json_get_text(page, "next"));
    }
    return TAKE(whole);
}

/* Files */

typedef struct {
    int fd;
    errmsg error;
} sink;

static bool write_to_sink(void *context, const char *bytes, size_t size)
{
    sink *self = context;
    return file_write_fd(self->fd, bytes, size) || FAIL(&self->error, "cannot save the answer: %m");
}

static bool download_to(client *self, const char *path, http_request request, int fd)
{
    sink target = {.fd = fd};
    request.receive = write_to_sink;
    request.context = &target;
    CLEANUP(http_reply_free) http_reply reply;
    bool done = client_send(self, path, &request, &reply) == CLIENT_OK;
    if (errmsg_is_set(&target.error))
        self->error = target.error;
    return done;
}

/* The bytes may be another user's, and a terminal would obey their escape codes. */
static bool download_to_terminal(client *self, const char *path, const http_request *request)
{
    CLEANUP(http_reply_free) http_reply reply;
    if (client_send(self, path, request, &reply) != CLIENT_OK)
        return false;
    AUTO_FREE char *text = text_printable(buffer_text(&reply.body), reply.body.size);
    fputs(text, stdout);
    return true;
}

bool client_download(client *self, const char *path, http_request request, const char *file)
{
    if (!file && isatty(STDOUT_FILENO))
        return download_to_terminal(self, path, &request);
    if (!file)
        return download_to(self, path, request, STDOUT_FILENO);
    if (file_exists(file))
        return client_refuse(self, "%s exists already, and is left as it is", file);
    AUTO_FREE char *partial = text_format("%s.partial-XXXXXX", file);
    AUTO_CLOSE int fd = mkostemp(partial, O_CLOEXEC);
    if (fd < 0)
        return client_refuse(self, "cannot write %s: %m", file);
    if (!download_to(self, path, request, fd)) {
        unlink(partial);
        return false;
    }
    return (fsync(fd) == 0 && rename(partial, file) == 0) ||
           FAIL(&self->error, "cannot save %s as %s: %m", partial, file);
}
