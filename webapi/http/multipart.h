/* Reads a multipart/form-data body (RFC 7578) that is whole in memory.
 *
 * libmicrohttpd's post processor would misread some: it cuts a file name at an escaped quote,
 * ignores a name that is not quoted, and does not say where one part ends and the next begins. */
#pragma once

#include "common/text.h"

typedef struct {
    char *name;
    char *file_name;   /* NULL for a plain field */
    const char *bytes; /* inside the body */
    size_t size;
} multipart_part;

/* Starts as {0}. */
typedef struct {
    multipart_part *parts;
    size_t count;
} multipart_form;

/* `content_type` is the request's header. Free the form even after a failure. */
bool multipart_parse(const char *content_type, const buffer *body, size_t max_parts,
                     multipart_form *form, errmsg *error);
void multipart_free(multipart_form *form);
