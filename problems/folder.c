/* Loads and versions a problem's folder. */
#include <sodium.h>
#include <string.h>

#include "common/file.h"
#include "problems/problem.h"
#include "problems/statement.h"

enum { MAX_FILE_BYTES = 4 << 20 };

static bool is_code(const problem *self, const char *name)
{
    if (text_starts_with(name, "baseline."))
        return !text_ends_with(name, "~");
    return text_ends_with(name, ".h") || text_equal(name, "reference.c") ||
           (self->has_python_reference && text_equal(name, PROBLEM_TORCH_REFERENCE));
}

static bool has_file(const char *folder, const char *name)
{
    AUTO_FREE char *path = text_format("%s/%s", folder, name);
    return file_exists(path);
}

static bool read_from(const problem *self, const char *name, buffer *content, errmsg *error)
{
    AUTO_FREE char *path = text_format("%s/%s", self->folder, name);
    return file_read(path, MAX_FILE_BYTES, content, error);
}

static void hash_part(crypto_generichash_state *hash, const char *bytes, uint64_t size)
{
    crypto_generichash_update(hash, (const uint8_t *)&size, sizeof size);
    crypto_generichash_update(hash, (const uint8_t *)bytes, size);
}

static int by_key(const void *a, const void *b)
{
    return strcmp((*(const cJSON *const *)a)->string, (*(const cJSON *const *)b)->string);
}

static void hash_json(crypto_generichash_state *hash, const cJSON *value)
{
    size_t count = (size_t)cJSON_GetArraySize(value), filled = 0;
    AUTO_FREE char *head =
        count ? text_format("%c%zu", cJSON_IsObject(value) ? '{' : '[', count) : json_print(value);
    hash_part(hash, head, strlen(head));
    AUTO_FREE const cJSON **children = memory_alloc(count, sizeof(cJSON *));
    for (const cJSON *child = value->child; child; child = child->next)
        children[filled++] = child;
    if (cJSON_IsObject(value))
        qsort(children, filled, sizeof(cJSON *), by_key);
    for (size_t i = 0; i < filled; i++) {
        if (children[i]->string)
            hash_part(hash, children[i]->string, strlen(children[i]->string));
        hash_json(hash, children[i]);
    }
}

/* Sources, not built files, so that hosts of different architectures agree; and the parsed
 * document, so that indentation, line ends and the order of keys in problem.json do not matter. */
static void hash_version(const problem *self, const char *left_out, char *version)
{
    uint8_t digest[crypto_generichash_BYTES];
    crypto_generichash_state hash;
    crypto_generichash_init(&hash, NULL, 0, sizeof digest);
    /* Like the statement, these move no time, and can be corrected without starting new boards. */
    AUTO_JSON cJSON *data = memory_require(cJSON_Duplicate(self->document, true));
    cJSON_DeleteItemFromObjectCaseSensitive(data, "title");
    cJSON_DeleteItemFromObjectCaseSensitive(data, "python");
    hash_json(&hash, data);
    for (size_t i = 0; i < self->code.count; i++) {
        const source_file *file = &self->code.files[i];
        if (text_equal(file->name, left_out))
            continue;
        hash_part(&hash, file->name, strlen(file->name));
        hash_part(&hash, file->bytes, file->size);
    }
    crypto_generichash_final(&hash, digest, sizeof digest);
    sodium_bin2hex(version, PROBLEM_VERSION_BYTES, digest, PROBLEM_VERSION_BYTES / 2);
}

void problem_set_version(problem *self)
{
    hash_version(self, self->has_python_reference ? NULL : PROBLEM_TORCH_BASELINE, self->version);
    hash_version(self, NULL, self->accelerator_version);
}

static bool read_code(problem *self, errmsg *error)
{
    CLEANUP(text_list_free) text_list names = {0};
    if (!file_list(self->folder, &names, error))
        return false;
    bool has_reference = self->has_python_reference;
    for (size_t i = 0; i < names.count; i++) {
        CLEANUP(buffer_free) buffer content = {0};
        if (!is_code(self, names.items[i]))
            continue;
        if (!read_from(self, names.items[i], &content, error))
            return false;
        sources_add(&self->code, names.items[i], content.data, content.size);
        has_reference |= text_equal(names.items[i], "reference.c");
    }
    return has_reference ||
           FAIL(error, "%s has neither reference.py nor reference.c", self->folder);
}

char *problem_shipped_folder(const char *name)
{
    return text_format("%s/problems/%s", file_home(), name);
}

problem *problem_load_folder(const char *folder, errmsg *error)
{
    AUTO_FREE char *path = text_format("%s/problem.json", folder);
    cJSON *document = json_parse_file(path, error);
    if (!document)
        return NULL;
    bool in_python = !has_file(folder, "reference.c") && has_file(folder, PROBLEM_TORCH_REFERENCE);
    CLEANUP(problem_free_at)
    problem *self =
        (in_python ? problem_from_json_with_python : problem_from_json)(document, error);
    if (!self) {
        errmsg_set(error, "%s: %s", path, error->text);
        return NULL;
    }
    if (!(self->folder = realpath(folder, NULL))) {
        errmsg_set(error, "cannot resolve %s: %m", folder);
        return NULL;
    }
    AUTO_FREE char *shipped = problem_shipped_folder(self->name);
    self->shipped = text_equal(self->folder, shipped);
    if (!statement_load(self, error) || !read_code(self, error))
        return NULL;
    problem_set_version(self);
    return TAKE(self);
}
