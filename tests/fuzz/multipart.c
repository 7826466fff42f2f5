/* The input is a request's Content-Type, a line feed, and its body. */
#include "tests/fuzz/fuzz.h"

#include "webapi/http/multipart.h"

enum { MAX_PARTS = 4 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const uint8_t *line_end = memchr(data, '\n', size);
    if (!line_end)
        return 0;
    size_t header_size = (size_t)(line_end - data);
    AUTO_FREE char *content_type = memory_require(strndup((const char *)data, header_size));
    /* With no room to spare, so that ASan sees a read past the closing NUL. */
    buffer body = {.size = size - header_size - 1};
    AUTO_FREE char *bytes = body.data = memory_alloc(body.size + 1, 1);
    memcpy(bytes, line_end + 1, body.size);

    CLEANUP(multipart_free) multipart_form form = {0};
    errmsg error = {0};
    if (!multipart_parse(content_type, &body, MAX_PARTS, &form, &error)) {
        assert(errmsg_is_set(&error));
        return 0;
    }
    assert(form.count <= MAX_PARTS);
    const char *at = bytes, *end = bytes + body.size;
    for (size_t i = 0; i < form.count; i++) {
        const multipart_part *part = &form.parts[i];
        assert(part->name && part->bytes > at && part->bytes <= end);
        assert(part->size < (size_t)(end - part->bytes));
        at = part->bytes + part->size;
        assert(text_starts_with(at, "\r\n--"));
    }
    return 0;
}
