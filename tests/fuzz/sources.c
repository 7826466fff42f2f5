/* The input is files separated by form feeds, each a name, a '=' and its content. */
#include "tests/fuzz/fuzz.h"

#include <unistr.h>

#include "common/sources.h"
#include "common/text.h"

static void assert_printable(const void *bytes, size_t size)
{
    AUTO_FREE char *text = text_printable(bytes, size);
    assert(!u8_check((const uint8_t *)text, strlen(text)));
    for (const uint8_t *c = (const uint8_t *)text; *c; c++)
        assert((*c >= ' ' || *c == '\n' || *c == '\t') && *c != 0x7F &&
               (*c != 0xC2 || c[1] >= 0xA0));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    assert_printable(data, size);
    CLEANUP(sources_free) source_list list = {0};
    for (const char *at = (const char *)data, *end = at + size; at < end;) {
        const char *stop = memchr(at, '\f', (size_t)(end - at));
        stop = stop ? stop : end;
        const char *equals = memchr(at, '=', (size_t)(stop - at));
        if (!equals)
            break;
        AUTO_FREE char *name = memory_require(strndup(at, (size_t)(equals - at)));
        sources_add(&list, name, equals + 1, (size_t)(stop - equals - 1));
        at = stop + (stop < end);
    }
    errmsg error;
    if (!sources_check(&list, 8, 1024, &error))
        return 0;
    for (size_t i = 0; i < list.count; i++) {
        const source_file *file = &list.files[i];
        assert(!strchr("/-@.", file->name[0]) && !strstr(file->name, "/."));
        assert(!strstr(file->name, "//") && !text_ends_with(file->name, "/"));
        assert(strlen(file->bytes) == file->size);
    }
    return 0;
}
