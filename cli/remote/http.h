/* One HTTP exchange, on libcurl. */
#pragma once

#include <stdio.h>

#include "common/sources.h"
#include "common/text.h"

/* Borrows everything. Has at most one of `json`, `upload` and `files`. */
typedef struct {
    const char *method;
    const char *header; /* one more, as "Name: value"; or NULL */

    const char *json;
    FILE *upload; /* a regular file */
    const char *upload_type;
    const source_list *files; /* sent as a form, with `fields` */
    const text_list *fields;  /* a name, its value, and so on */

    /* If set, takes the body of a 2xx as it comes. False ends the exchange as a failure. */
    bool (*receive)(void *context, const char *bytes, size_t size);
    void *context;
    long silence_s; /* how long the server may say nothing; 0 for the default */
} http_request;

typedef struct {
    bool sent;   /* the server may have the request, whatever else happened */
    long status; /* 0 if no answer began */
    long retry_after_s;
    buffer body;
} http_reply;

/* Who is asked, and by whom. */
typedef struct {
    const char *url;
    const char *token;   /* or NULL */
    const char *ca_file; /* NULL for the system's certificates */
} http_peer;

/* False if no whole answer came. Redirects are not followed, so a token goes nowhere else. The
 * caller frees the reply either way. */
bool http_send(http_peer peer, const http_request *request, http_reply *reply, errmsg *error);

/* Closes the connection that is kept between exchanges. */
void http_disconnect(void);

static inline void http_reply_free(http_reply *reply)
{
    buffer_free(&reply->body);
}

/* Appends `text` as one part of a path or query. */
void http_escape(buffer *url, const char *text);
