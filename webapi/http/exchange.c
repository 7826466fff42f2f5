#include "webapi/http/exchange.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "common/log.h"

void reply_nothing(exchange *self, unsigned status)
{
    self->status = status;
    buffer_free(&self->reply);
    text_list_free(&self->reply_headers);
    if (self->response && !self->response_is_shared)
        MHD_destroy_response(self->response);
    self->response = NULL;
    self->response_is_shared = false;
}

void exchange_free(exchange *self)
{
    reply_nothing(self, 0);
    text_list_free(&self->operands);
    buffer_free(&self->body);
    if (self->spool_path) {
        close(self->spool_fd);
        unlink(self->spool_path);
    }
    free(self->spool_path);
    free(self->target);
}

void exchange_resume(exchange *self)
{
    MHD_resume_connection(self->connection);
    self->commons->resumed = true;
}

const char *exchange_header(const exchange *self, const char *name)
{
    return MHD_lookup_connection_value(self->connection, MHD_HEADER_KIND, name);
}

const char *exchange_query(const exchange *self, const char *name)
{
    const char *value = MHD_lookup_connection_value(self->connection, MHD_GET_ARGUMENT_KIND, name);
    return value && *value ? value : NULL;
}

char *exchange_token(const exchange *self)
{
    static const char scheme[] = "Bearer ";
    const char *value = exchange_header(self, "Authorization");
    if (!value || strncasecmp(value, scheme, strlen(scheme)) != 0)
        return NULL;
    value += strlen(scheme);
    value += strspn(value, " ");
    return memory_require(strndup(value, strcspn(value, " \t")));
}

void reply_add_header(exchange *self, const char *name, const char *value)
{
    text_list_add(&self->reply_headers, "%s", name);
    text_list_add(&self->reply_headers, "%s", value);
}

static void begin_reply(exchange *self, unsigned status, const char *type)
{
    reply_nothing(self, status);
    reply_add_header(self, "Content-Type", type);
    reply_add_header(self, "X-Content-Type-Options", "nosniff");
}

void reply_bytes(exchange *self, unsigned status, const char *type, const void *bytes, size_t size)
{
    begin_reply(self, status, type);
    buffer_append(&self->reply, bytes, size);
    reply_add_header(self, "Cache-Control", "no-store");
}

void reply_response(exchange *self, const char *type, struct MHD_Response *response)
{
    begin_reply(self, 200, type);
    self->response = memory_require(response);
    reply_add_header(self, "Cache-Control", "no-store");
}

void reply_lasting(exchange *self, unsigned status, const char *type, const void *bytes,
                   size_t size)
{
    begin_reply(self, status, type);
    self->response = memory_require(
        MHD_create_response_from_buffer(size, (void *)bytes, MHD_RESPMEM_PERSISTENT));
}

void reply_json(exchange *self, unsigned status, cJSON *document)
{
    AUTO_FREE char *text = json_print(document);
    cJSON_Delete(document);
    const char *type = status >= 400 ? "application/problem+json" : "application/json";
    reply_bytes(self, status, type, text, strlen(text));
    buffer_append(&self->reply, "\n", 1);
}

void reply_error(exchange *self, unsigned status, const char *format, ...)
{
    char detail[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(detail, sizeof detail, format, arguments);
    va_end(arguments);

    cJSON *details = cJSON_CreateObject();
    json_add_text(details, "type", "about:blank");
    json_add_text(details, "title", MHD_get_reason_phrase_for(status));
    json_add_number(details, "status", status);
    json_add_text(details, "detail", detail);
    reply_json(self, status, details);
}

void reply_failure(exchange *self, const errmsg *error)
{
    if (self->status != 500)
        log_error("%s", error->text);
    reply_error(self, 500, "%s", error->text);
}

void reply_page(exchange *self, cJSON *document, const char *key, store_page *page)
{
    document = document ? document : cJSON_CreateObject();
    cJSON_AddItemToObject(document, key, page->items ? TAKE(page->items) : cJSON_CreateArray());
    if (page->next)
        reply_add_id(document, "next", page->next);
    else
        cJSON_AddNullToObject(document, "next");
    reply_json(self, 200, document);
}

void reply_add_retry(exchange *self, int64_t seconds)
{
    AUTO_FREE char *text = text_format("%" PRId64, seconds);
    reply_add_header(self, "Retry-After", text);
}

void reply_add_file_name(exchange *self, const char *name)
{
    AUTO_FREE char *safe = text_format("%.100s", name);
    for (char *letter = safe; *letter; letter++) {
        if (!isalnum((unsigned char)*letter) && !strchr(".-", *letter))
            *letter = '_';
    }
    AUTO_FREE char *value = text_format("attachment; filename=\"%s\"", safe);
    reply_add_header(self, "Content-Disposition", value);
}

void reply_add_id(cJSON *object, const char *key, int64_t id)
{
    AUTO_FREE char *text = text_format("%" PRId64, id);
    json_add_text(object, key, text);
}

void reply_add_or_null(cJSON *object, const char *key, cJSON *item)
{
    cJSON_AddItemToObject(object, key, item ? item : cJSON_CreateNull());
}
