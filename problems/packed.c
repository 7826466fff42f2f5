#include "problems/packed.h"

#include <string.h>

#include "common/base64.h"
#include "problems/formats/formats.h"

enum { FORMAT = 1, MAX_FILES = 256 };

/* Packing */

/* In base64, because a version is a hash of the exact bytes. */
static void add_bytes(cJSON *object, const char *key, const char *bytes, size_t size)
{
    AUTO_FREE char *text = base64_encode(bytes, size);
    cJSON_AddStringToObject(object, key, text);
}

static void add_files(cJSON *packed, const char *key, const source_list *list)
{
    cJSON *files = cJSON_AddObjectToObject(packed, key);
    for (size_t i = 0; i < list->count; i++)
        add_bytes(files, list->files[i].name, list->files[i].bytes, list->files[i].size);
}

static cJSON *pack(const problem *self, const source_list *code)
{
    cJSON *packed = cJSON_CreateObject();
    json_add_number(packed, "format", FORMAT);
    json_add_text(packed, "adapter", self->format);
    cJSON_AddItemToObject(packed, "problem", cJSON_Duplicate(self->document, true));
    add_bytes(packed, "statement", buffer_text(&self->statement), self->statement.size);
    add_files(packed, "translations", &self->translations);
    add_files(packed, "starters", &self->starters);
    add_files(packed, "imports", &self->imports);
    add_files(packed, "code", code);
    return packed;
}

static bool can_travel(const problem *self, errmsg *error)
{
    if (!problem_is_python(self))
        return FAIL(error, "%s has a reference in C, which runs outside the sandbox", self->name);
    return self->data_paths.count == 0 ||
           FAIL(error, "%s reads its inputs from files on its host", self->name);
}

cJSON *packed_whole(const problem *self, errmsg *error)
{
    return can_travel(self, error) ? pack(self, &self->code) : NULL;
}

cJSON *packed_public(const problem *self)
{
    CLEANUP(sources_free) source_list code = {0};
    for (size_t i = 0; i < self->code.count && can_travel(self, &(errmsg){0}); i++) {
        const source_file *file = &self->code.files[i];
        if (self->format || text_equal(file->name, PROBLEM_TORCH_REFERENCE))
            sources_add(&code, file->name, file->bytes, file->size);
    }
    cJSON *packed = pack(self, &code), *suite;
    cJSON_ArrayForEach (suite, json_get(json_get(packed, "problem"), "suites"))
        cJSON_DeleteItemFromObjectCaseSensitive(suite, "hidden");
    return packed;
}

/* Unpacking */

static void read_bytes(json_at at, buffer *content)
{
    if (!base64_decode(json_string(at), content))
        json_mistake(at, "expected base64");
}

static void read_files(json_at at, source_list *list)
{
    json_object(at, NULL, MAX_FILES);
    JSON_EACH (item, i, at) {
        CLEANUP(buffer_free) buffer content = {0};
        read_bytes(item, &content);
        sources_add(list, item.node->string, content.data, content.size);
    }
    errmsg why;
    if (list->count && !sources_check(list, MAX_FILES, PACKED_MAX_BYTES, &why))
        json_mistake(at, "%s", why.text);
}

static problem *begin_foreign(json_at root)
{
    json_at adapter = json_field(root, "adapter"), document = json_field(root, "problem");
    const problem_format *format = formats_find(json_string(adapter));
    const char *name = json_string(json_field(document, "name"));
    json_string(json_field(document, "title"));
    if (!format)
        json_mistake(adapter, "this format needs a newer kjudge");
    if (!expression_is_name(name) || strlen(name) > PROBLEM_MAX_NAME_BYTES)
        json_mistake(json_field(document, "name"), "that is no problem's name");
    if (!format || errmsg_is_set(root.error))
        return NULL;
    problem *self = formats_begin(format);
    json_add_text(self->document, "name", name);
    json_add_text(self->document, "title", json_get_text(document.node, "title"));
    self->name = json_get_text(self->document, "name");
    self->title = json_get_text(self->document, "title");
    return self;
}

static problem *begin_own(json_at root)
{
    json_at document = json_field(root, "problem"), code = json_field(root, "code");
    bool has_code = json_object(code, NULL, MAX_FILES) > 0;
    if (has_code && !json_get(code.node, PROBLEM_TORCH_REFERENCE))
        json_mistake(code, "there is no " PROBLEM_TORCH_REFERENCE);
    json_object(document, NULL, MAX_FILES);
    if (errmsg_is_set(root.error))
        return NULL;
    /* Without code it is still no plug-in's problem, so that no job would look for one. */
    return problem_from_json_with_python(cJSON_Duplicate(document.node, true), root.error);
}

problem *packed_read(const cJSON *packed, errmsg *error)
{
    json_at root = json_root(packed, error);
    json_format(root, FORMAT);
    CLEANUP(problem_free_at)
    problem *self =
        json_present(json_field(root, "adapter")) ? begin_foreign(root) : begin_own(root);
    if (!self)
        return NULL;
    read_bytes(json_field(root, "statement"), &self->statement);
    read_files(json_field(root, "translations"), &self->translations);
    read_files(json_field(root, "starters"), &self->starters);
    read_files(json_field(root, "imports"), &self->imports);
    read_files(json_field(root, "code"), &self->code);
    if (errmsg_is_set(error))
        return NULL;
    if (self->format)
        self->entry_path = text_copy(self->code.count ? self->code.files[0].name : "");
    problem_set_version(self);
    return TAKE(self);
}

problem *packed_load(const char *path, errmsg *error)
{
    AUTO_JSON cJSON *packed = json_parse_file(path, error);
    if (!packed)
        return NULL;
    CLEANUP(problem_free_at) problem *self = packed_read(packed, error);
    if (!self)
        errmsg_set(error, "%s: %s", path, error->text);
    else if (!(self->folder = realpath(path, NULL)))
        errmsg_set(error, "cannot resolve %s: %m", path);
    return self && self->folder ? TAKE(self) : NULL;
}
