/* One request and its reply, as a route sees them. */
#pragma once

#include <microhttpd.h>

#include "store/tokens.h"
#include "webapi/http/services.h"

typedef struct route route;

/* What a server's requests share. */
typedef struct {
    struct reply_cache *cache;
    struct stream_hub *streams;
    struct background_queue *background;
    struct upload_budget *uploads;
    struct request_counts *counts;
    unsigned connections;
    bool resumed; /* a connection has been, since the library last ran */
} exchange_commons;

typedef struct {
    const webapi_config *config;
    exchange_commons *commons;
    struct MHD_Connection *connection;
    char *target; /* the path and query, as sent */

    const route *route;
    text_list operands; /* what stands for each {name} in the route's path */
    user_identity user; /* may be nobody on a route that is open to all */
    size_t max_body_bytes;
    size_t body_bytes;
    buffer body;
    char *spool_path; /* if set, the body goes to this file, which is removed afterwards */
    int spool_fd;
    size_t budgeted_bytes;
    struct event_stream *stream; /* or NULL */
    bool undo;      /* set by a route that succeeded, but whose changes must not be kept */
    bool postponed; /* a background task will reply */

    unsigned status; /* 0 until there is a reply */
    buffer reply;
    struct MHD_Response *response; /* or NULL; sent in place of `reply` */
    bool response_is_shared;       /* so it has its headers already, and is not ours to destroy */
    text_list reply_headers;       /* name, value, name, value... */
} exchange;

void exchange_free(exchange *self);

/* For a suspended connection. */
void exchange_resume(exchange *self);

/* NULL if absent; a query's parameter also if it is empty. */
const char *exchange_header(const exchange *self, const char *name);
const char *exchange_query(const exchange *self, const char *name);

/* NULL if the request has none. The caller frees it. */
char *exchange_token(const exchange *self);

/* Each replaces any reply so far. reply_json takes over the document, and reply_response the
 * response. */
void reply_bytes(exchange *self, unsigned status, const char *type, const void *bytes, size_t size);
void reply_json(exchange *self, unsigned status, cJSON *document);
void reply_error(exchange *self, unsigned status, const char *format, ...) PRINTF_LIKE(3);
void reply_response(exchange *self, const char *type, struct MHD_Response *response);
void reply_nothing(exchange *self, unsigned status);

/* For the server's own failure, which is also logged. */
void reply_failure(exchange *self, const errmsg *error);

/* For bytes that outlive the server, which are not copied. The caller says how they are cached. */
void reply_lasting(exchange *self, unsigned status, const char *type, const void *bytes,
                   size_t size);

/* Adds the page's items under `key`, and "next", to the document or else to a new one. Takes over
 * both. */
void reply_page(exchange *self, cJSON *document, const char *key, store_page *page);

void reply_add_header(exchange *self, const char *name, const char *value);
void reply_add_retry(exchange *self, int64_t seconds);

/* Has a browser save the reply under this name, of which only what is safe there is kept. */
void reply_add_file_name(exchange *self, const char *name);

/* Ids travel as strings. */
void reply_add_id(cJSON *object, const char *key, int64_t id);

/* Takes over the item, or adds null if there is none. */
void reply_add_or_null(cJSON *object, const char *key, cJSON *item);
