/* Strict JSON on top of cJSON, and readers whose errors name the field. */
#pragma once

#include <cJSON.h>
#include <stdint.h>

#include "common/errmsg.h"
#include "common/memory.h"

/* Refuses what cJSON alone lets through: invalid UTF-8, NULs and trailing text. A byte-order mark
 * is skipped. The error gives the line and column. */
cJSON *json_parse(const char *bytes, size_t size, errmsg *error);

/* The same for a file of up to 4 MB. The error starts with the path. */
cJSON *json_parse_file(const char *path, errmsg *error);

/* On one line. The caller frees it. */
char *json_print(const cJSON *value) __attribute__((returns_nonnull));

/* NULL and NaN are written as null. The text is made printable first. */
void json_add_text(cJSON *object, const char *key, const char *text);
void json_add_number(cJSON *object, const char *key, double number);

/* For documents that kjudge wrote. Absent or of another type gives NULL or NaN. */
const cJSON *json_get(const cJSON *object, const char *key);
const char *json_get_text(const cJSON *object, const char *key);
double json_get_number(const cJSON *object, const char *key);

static inline void json_free_at(cJSON **value)
{
    cJSON_Delete(*value);
}

#define AUTO_JSON CLEANUP(json_free_at)

/* A place in a document that someone else wrote. The first mistake found goes to `error`, as
 * "suites.small.cases[2].name: expected a string", and readers then return harmless values, so a
 * loader reads everything and tests errmsg_is_set() once. */
typedef struct {
    const cJSON *node; /* NULL where the field is absent */
    errmsg *error;
    char path[160];
} json_at;

/* Clears `error`. */
json_at json_root(const cJSON *document, errmsg *error);
json_at json_field(json_at object, const char *key);

/* The place of `node`, the `index`th child of an array or object. */
json_at json_child(json_at parent, const cJSON *node, size_t index);

static inline bool json_present(json_at at)
{
    return at.node && !cJSON_IsNull(at.node);
}

void json_mistake(json_at at, const char *format, ...) PRINTF_LIKE(2);

/* An object with no key twice and, unless `keys` is NULL, none outside that space-separated list.
 * Returns how many it has, or 0 after a mistake. */
size_t json_object(json_at at, const char *keys, size_t max_count);

/* Returns the length, or 0 after a mistake. */
size_t json_array(json_at at, size_t min_count, size_t max_count);

/* Each requires the field. The string belongs to the document. */
const char *json_string(json_at at);
double json_number(json_at at, double min, double max);
int64_t json_integer(json_at at, int64_t min, int64_t max);
bool json_bool(json_at at);

/* Checks the field "format". Call it first, since a later format may have any fields. */
void json_format(json_at root, int known);

/* The position of the string among the space-separated `choices`. */
int json_choice(json_at at, const char *choices);

/* Runs the body for each child of `parent` until a mistake, with `index` and `item` declared. */
#define JSON_EACH(item, index, parent)                                                             \
    for (size_t index = 0, index##_once = 1; index##_once; index##_once = 0)                       \
        for (json_at item = json_child(parent, (parent).node ? (parent).node->child : NULL, 0);    \
             (item).node && !errmsg_is_set((parent).error);                                        \
             (item) = json_child(parent, (item).node->next, ++(index)))
