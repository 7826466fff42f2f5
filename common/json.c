#include "common/json.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistr.h>

#include "common/file.h"
#include "common/text.h"

enum { MAX_FILE_BYTES = 4 << 20 };

/* Columns are counted in characters, as an editor shows them. */
static cJSON *refuse(const char *bytes, const char *at, const char *why, errmsg *error)
{
    size_t line = 1, column = 1;
    for (const char *c = at - bytes >= 3 ? text_without_bom(bytes) : bytes; c < at; c++) {
        line += *c == '\n';
        column = *c == '\n' ? 1 : column + ((*c & 0xC0) != 0x80);
    }
    errmsg_set(error, "%s at line %zu, column %zu", why, line, column);
    return NULL;
}

/* Why cJSON would cut a string short at `at`, or NULL. It reads a faulty \u as \u0000. */
static const char *cut_short_by(const char *at, size_t left)
{
    if (*at == '\0' || (left >= 6 && memcmp(at, "\\u0000", 6) == 0))
        return "not UTF-8 text: a NUL character";
    for (size_t i = 2; left >= 2 && memcmp(at, "\\u", 2) == 0 && i < 6; i++) {
        if (i == left || !isxdigit((unsigned char)at[i]))
            return "invalid JSON: \\u without four hexadecimal digits";
    }
    return NULL;
}

cJSON *json_parse(const char *bytes, size_t size, errmsg *error)
{
    if (size == 0)
        return refuse("", "", "no JSON", error);
    const char *bad = (const char *)u8_check((const uint8_t *)bytes, size);
    if (bad)
        return refuse(bytes, bad, "not UTF-8", error);
    for (size_t i = 0; i < size; i++) {
        const char *why = cut_short_by(bytes + i, size - i);
        if (why)
            return refuse(bytes, bytes + i, why, error);
        i += bytes[i] == '\\' && i + 1 < size && bytes[i + 1] == '\\';
    }

    const char *end = bytes;
    AUTO_JSON cJSON *document = cJSON_ParseWithLengthOpts(bytes, size, &end, false);
    if (!document)
        return refuse(bytes, end, "invalid JSON", error);
    while (end < bytes + size && strchr(" \t\r\n", *end))
        end++;
    if (end < bytes + size)
        return refuse(bytes, end, "invalid JSON: more text after the value", error);
    return TAKE(document);
}

cJSON *json_parse_file(const char *path, errmsg *error)
{
    CLEANUP(buffer_free) buffer content = {0};
    if (!file_read(path, MAX_FILE_BYTES, &content, error))
        return NULL;
    cJSON *document = json_parse(content.data, content.size, error);
    if (!document)
        errmsg_set(error, "%s: %s%s", path, error->text,
                   text_starts_with(error->text, "invalid JSON at")
                       ? " (JSON has no comments, and no comma after a last item)"
                       : "");
    return document;
}

char *json_print(const cJSON *value)
{
    return memory_require(cJSON_PrintUnformatted(value));
}

void json_add_text(cJSON *object, const char *key, const char *text)
{
    if (!text) {
        cJSON_AddNullToObject(object, key);
        return;
    }
    AUTO_FREE char *printable = text_printable(text, strlen(text));
    cJSON_AddStringToObject(object, key, printable);
}

void json_add_number(cJSON *object, const char *key, double number)
{
    cJSON_AddItemToObject(object, key,
                          isfinite(number) ? cJSON_CreateNumber(number) : cJSON_CreateNull());
}

const cJSON *json_get(const cJSON *object, const char *key)
{
    return cJSON_GetObjectItemCaseSensitive(object, key);
}

const char *json_get_text(const cJSON *object, const char *key)
{
    return cJSON_GetStringValue(json_get(object, key));
}

double json_get_number(const cJSON *object, const char *key)
{
    return cJSON_GetNumberValue(json_get(object, key));
}

json_at json_root(const cJSON *document, errmsg *error)
{
    error->text[0] = '\0';
    return (json_at){.node = document, .error = error};
}

static json_at below(json_at parent, const cJSON *node, const char *key)
{
    json_at at = {.node = node, .error = parent.error};
    snprintf(at.path, sizeof at.path, "%.110s%s%.48s", parent.path, *parent.path ? "." : "", key);
    return at;
}

json_at json_field(json_at object, const char *key)
{
    return below(object, cJSON_IsObject(object.node) ? json_get(object.node, key) : NULL, key);
}

json_at json_child(json_at parent, const cJSON *node, size_t index)
{
    if (node && node->string)
        return below(parent, node, node->string);
    json_at at = {.node = node, .error = parent.error};
    snprintf(at.path, sizeof at.path, "%.130s[%zu]", parent.path, index);
    return at;
}

void json_mistake(json_at at, const char *format, ...)
{
    if (errmsg_is_set(at.error))
        return;
    char what[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(what, sizeof what, format, arguments);
    va_end(arguments);
    errmsg_set(at.error, "%s%s%s", at.path, *at.path ? ": " : "", what);
}

static bool expect(json_at at, bool holds, const char *what)
{
    if (!holds)
        json_mistake(at, "%sexpected %s", at.node ? "" : "missing; ", what);
    return holds;
}

size_t json_object(json_at at, const char *keys, size_t max_count)
{
    if (!expect(at, cJSON_IsObject(at.node), "an object"))
        return 0;
    size_t count = 0;
    JSON_EACH (field, index, at) {
        if (keys && !text_among(field.node->string, keys))
            json_mistake(field, "unknown field; the fields here are: %s", keys);
        else if (json_get(at.node, field.node->string) != field.node)
            json_mistake(field, "given twice");
        else if (++count > max_count)
            json_mistake(at, "more than %zu fields", max_count);
    }
    return errmsg_is_set(at.error) ? 0 : count;
}

size_t json_array(json_at at, size_t min_count, size_t max_count)
{
    if (!expect(at, cJSON_IsArray(at.node), "an array"))
        return 0;
    size_t count = (size_t)cJSON_GetArraySize(at.node);
    if (count >= min_count && count <= max_count)
        return count;
    json_mistake(at, "has %zu items; expected %zu to %zu", count, min_count, max_count);
    return 0;
}

const char *json_string(json_at at)
{
    return expect(at, cJSON_IsString(at.node), "a string") ? at.node->valuestring : "";
}

double json_number(json_at at, double min, double max)
{
    double number = cJSON_GetNumberValue(at.node);
    if (number >= min && number <= max)
        return number;
    AUTO_FREE char *what = text_format("a number from %g to %g", min, max);
    expect(at, false, what);
    return min;
}

int64_t json_integer(json_at at, int64_t min, int64_t max)
{
    double number = cJSON_GetNumberValue(at.node);
    if (number >= (double)min && number <= (double)max && number == floor(number) &&
        fabs(number) <= 0x1p53)
        return (int64_t)number;
    AUTO_FREE char *what = text_format("a whole number from %" PRId64 " to %" PRId64, min, max);
    expect(at, false, what);
    return min;
}

bool json_bool(json_at at)
{
    return expect(at, cJSON_IsBool(at.node), "true or false") && cJSON_IsTrue(at.node);
}

void json_format(json_at root, int known)
{
    json_at format = json_field(root, "format");
    if (cJSON_IsObject(root.node) && json_integer(format, 1, INT32_MAX) != known)
        json_mistake(format, "this kjudge reads format %d; a later one needs a newer kjudge",
                     known);
}

int json_choice(json_at at, const char *choices)
{
    CLEANUP(text_list_free) text_list words = {0};
    text_list_add_words(&words, choices);
    for (size_t i = 0; i < words.count; i++) {
        if (text_equal(cJSON_GetStringValue(at.node), words.items[i]))
            return (int)i;
    }
    AUTO_FREE char *what = text_format("one of: %s", choices);
    expect(at, false, what);
    return 0;
}
