#include "problems/formats/reading.h"

#include <ctype.h>
#include <libgen.h>
#include <string.h>

#include "common/digest.h"
#include "common/file.h"
#include "problems/formats/yaml.h"

enum { MAX_FILE_BYTES = 4 << 20, MAX_NAME_BYTES = 64, HASH_DIGITS = 6 };

bool format_has(const char *folder, const char *name)
{
    AUTO_FREE char *path = text_format("%s/%s", folder, name);
    return file_exists(path);
}

char *format_read(const char *folder, const char *name, errmsg *error)
{
    AUTO_FREE char *path = name ? text_format("%s/%s", folder, name) : text_copy(folder);
    CLEANUP(buffer_free) buffer content = {0};
    if (!file_read(path, MAX_FILE_BYTES, &content, error))
        return NULL;
    char *text = text_copy(text_without_bom(buffer_text(&content))), *end = text;
    for (const char *at = text; *at; at++) {
        if (at[0] != '\r' || at[1] != '\n')
            *end++ = *at;
    }
    *end = '\0';
    return text;
}

bool format_add_file(source_list *list, const char *as, const char *folder, const char *name,
                     errmsg *error)
{
    AUTO_FREE char *text = format_read(folder, name, error);
    if (text)
        sources_add(list, as, text, strlen(text));
    return text;
}

char *format_parent_name(const char *path)
{
    AUTO_FREE char *copy = text_copy(path);
    return text_copy(basename(dirname(copy)));
}

void format_set_name(problem *self, const char *text, const char *title)
{
    AUTO_FREE char *name = text_format("%s%s", isalpha((unsigned char)*text) ? "" : "p_", text);
    size_t length = 0;
    bool is_ascii = true;
    for (const char *at = name; *at; at++) {
        is_ascii &= isascii(*at);
        if (isalnum((unsigned char)*at))
            name[length++] = *at;
        else if (name[length - 1] != '_')
            name[length++] = '_';
    }
    length -= name[length - 1] == '_';
    name[length] = '\0';

    AUTO_FREE char *hashed = text_format("%.*s_%.*s", MAX_NAME_BYTES - HASH_DIGITS - 1, name,
                                         HASH_DIGITS, digest_of(text, strlen(text)).hex);
    json_add_text(self->document, "name", length > MAX_NAME_BYTES || !is_ascii ? hashed : name);
    json_add_text(self->document, "title", title && *title ? title : text);
    self->name = json_get_text(self->document, "name");
    self->title = json_get_text(self->document, "title");
}

cJSON *format_take_front_matter(const char **markdown)
{
    const char *end = text_starts_with(*markdown, "---\n") ? strstr(*markdown + 3, "\n---") : NULL;
    if (!end)
        return cJSON_CreateObject();
    cJSON *fields = yaml_to_json(*markdown, (size_t)(end - *markdown), &(errmsg){0});
    *markdown = strchrnul(end + 1, '\n');
    return fields ? fields : cJSON_CreateObject();
}

void format_add_listing(problem *self, const char *heading, const char *python)
{
    /* Longer than any fence in a docstring. */
    static const char fence[] = "````````";
    buffer_printf(&self->statement, "\n## %s\n\n%spython\n%s%s%s\n", heading, fence, python,
                  text_ends_with(python, "\n") ? "" : "\n", fence);
}
