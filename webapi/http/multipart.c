#include "webapi/http/multipart.h"

#include <string.h>

#include "common/memory.h"

enum { MAX_HEADER_BYTES = 4096, MAX_BOUNDARY_BYTES = 200 };

/* Returns what follows the value, or NULL if its quote is never closed. */
static const char *read_value(const char *at, buffer *value)
{
    if (*at != '"') {
        size_t length = strcspn(at, "; \t");
        buffer_append(value, at, length);
        return at + length;
    }
    buffer_append(value, "", 0);
    for (at++; *at != '"'; at++) {
        if (*at == '\0')
            return NULL;
        /* Browsers and curl write a quote as %22 and leave a backslash as it is. Other clients put
         * a backslash before either. */
        if (text_starts_with(at, "%22")) {
            buffer_append(value, "\"", 1);
            at += 2;
            continue;
        }
        if (at[0] == '\\' && (at[1] == '"' || at[1] == '\\'))
            at++;
        buffer_append(value, at, 1);
    }
    return at + 1;
}

/* From a header such as `form-data; name="file"`. NULL if it is absent or the header is broken. */
static char *find_parameter(const char *header, const char *key)
{
    for (const char *at = strchr(header, ';'); at && *at == ';'; at += strspn(at, " \t")) {
        at += strspn(at, "; \t");
        size_t length = strcspn(at, "=;");
        bool wanted = length == strlen(key) && strncasecmp(at, key, length) == 0;
        CLEANUP(buffer_free) buffer value = {0};
        at = at[length] == '=' ? read_value(at + length + 1, &value) : at + length;
        if (!at || !strchr("; \t", *at))
            return NULL;
        if (wanted)
            return TAKE(value.data);
    }
    return NULL;
}

static const char *value_if_named(const char *line, const char *name)
{
    size_t length = strlen(name);
    if (strncasecmp(line, name, length) != 0 || line[length] != ':')
        return NULL;
    return line + length + 1 + strspn(line + length + 1, " \t");
}

static bool read_headers(char *headers, multipart_part *part, errmsg *error)
{
    for (char *line; (line = strsep(&headers, "\r\n"));) {
        const char *encoding = value_if_named(line, "Content-Transfer-Encoding");
        if (encoding && !text_among(encoding, "binary 8bit 7bit BINARY 8BIT 7BIT"))
            return FAIL(error, "a part is encoded as '%s'; send its bytes as they are", encoding);
        const char *disposition = value_if_named(line, "Content-Disposition");
        if (disposition && !part->name) {
            free(part->file_name);
            part->name = find_parameter(disposition, "name");
            part->file_name = find_parameter(disposition, "filename");
        }
    }
    return part->name || FAIL(error, "a part has no Content-Disposition header with a name");
}

/* `start` is the line end after a boundary, and `end` the one before the next. */
static bool read_part(const char *start, const char *end, multipart_part *part, errmsg *error)
{
    /* An empty part may share its blank line's end with the boundary. */
    const char *blank = memmem(start, (size_t)(end + 2 - start), "\r\n\r\n", 4);
    if (!blank)
        return FAIL(error, "a part has no blank line after its headers");
    size_t size = (size_t)(blank - start);
    if (size > MAX_HEADER_BYTES)
        return FAIL(error, "a part's headers are over the limit of %d bytes", MAX_HEADER_BYTES);
    if (memchr(start, '\0', size))
        return FAIL(error, "a part's headers have a NUL character");
    part->bytes = blank + 4 < end ? blank + 4 : end;
    part->size = (size_t)(end - part->bytes);
    AUTO_FREE char *headers = memory_require(strndup(start, size));
    return read_headers(headers, part, error);
}

bool multipart_parse(const char *content_type, const buffer *body, size_t max_parts,
                     multipart_form *form, errmsg *error)
{
    AUTO_FREE char *boundary = find_parameter(content_type, "boundary");
    if (!boundary || !*boundary || strlen(boundary) > MAX_BOUNDARY_BYTES)
        return FAIL(error, "the Content-Type header has no usable boundary");
    AUTO_FREE char *mark = text_format("\r\n--%s", boundary);
    const size_t mark_size = strlen(mark);

    /* A buffer ends in a NUL, which stops each comparison of text at its end. */
    const char *at = buffer_text(body), *end = at + body->size;
    if (text_starts_with(at, mark + 2))
        at += mark_size - 2;
    else if ((at = memmem(at, body->size, mark, mark_size)))
        at += mark_size;
    else
        return FAIL(error, "the boundary of the Content-Type header is not in the body");

    while (!text_starts_with(at, "--")) {
        at += strspn(at, " \t");
        if (at < end && !text_starts_with(at, "\r\n"))
            return FAIL(error, "a boundary is not followed by CR LF");
        const char *next = memmem(at, (size_t)(end - at), mark, mark_size);
        if (!next)
            return FAIL(error, "the body ends before its closing boundary");
        if (form->count == max_parts)
            return FAIL(error, "there are more than %zu parts, the limit", max_parts);
        form->parts = memory_resize(form->parts, form->count + 1, sizeof *form->parts);
        multipart_part *part = &form->parts[form->count++];
        *part = (multipart_part){0};
        if (!read_part(at, next, part, error))
            return false;
        at = next + mark_size;
    }
    /* Otherwise a file that holds the closing boundary would be cut short there unnoticed. */
    return !memmem(at, (size_t)(end - at), mark, mark_size) ||
           FAIL(error, "the body goes on after its closing boundary");
}

void multipart_free(multipart_form *form)
{
    for (size_t i = 0; i < form->count; i++) {
        free(form->parts[i].name);
        free(form->parts[i].file_name);
    }
    free(form->parts);
    *form = (multipart_form){0};
}
