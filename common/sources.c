#include "common/sources.h"

#include <string.h>

#include "common/memory.h"
#include "common/text.h"

void sources_add(source_list *list, const char *name, const void *bytes, size_t size)
{
    while (text_starts_with(name, "./"))
        name += 2;
    buffer content = {0};
    buffer_append(&content, bytes, size);
    list->files = memory_resize(list->files, list->count + 1, sizeof *list->files);
    list->files[list->count++] = (source_file){text_copy(name), content.data, size};
}

void sources_drop_common_folder(source_list *list)
{
    size_t length = list->count ? strlen(list->files[0].name) : 0;
    for (size_t i = 0; i < list->count; i++) {
        const char *first = list->files[0].name;
        while (length &&
               (first[length - 1] != '/' || strncmp(first, list->files[i].name, length) != 0))
            length--;
    }
    for (size_t i = 0; i < list->count; i++) {
        char *name = list->files[i].name;
        memmove(name, name + length, strlen(name + length) + 1);
    }
}

static bool check_name(const char *name, errmsg *error)
{
    if (strlen(name) > SOURCES_MAX_NAME_BYTES)
        return FAIL(error, "a file name is over the limit of %d bytes", SOURCES_MAX_NAME_BYTES);
    AUTO_FREE char *printable = text_printable(name, strlen(name));
    if (strcmp(name, printable) != 0 || strpbrk(name, "\t\n"))
        return FAIL(error, "the file name '%s' is not UTF-8, or has a control character",
                    printable);
    if (name[0] == '/')
        return FAIL(error, "the file name '%s' is absolute; use a relative one", name);
    if (strstr(name, ".."))
        return FAIL(error, "the file name '%s' has '..' in it", name);
    if (strchr(name, '\\'))
        return FAIL(error, "the file name '%s' has a backslash; separate folders with '/'", name);
    for (const char *part = name;; part++) {
        if (*part == '\0' || *part == '/')
            return FAIL(error, "the file name '%s' is empty or has an empty part", name);
        /* A compiler reads '-' as an option and '@' as a file of options. Names that start with
         * a dot are kept for the judge's own files in the build folder. */
        if (strchr("-@.", *part))
            return FAIL(error, "the file name '%s' has a part that starts with '%c'", name, *part);
        if (!(part = strchr(part, '/')))
            return true;
    }
}

static bool is_folder_of(const char *folder, const char *name)
{
    return text_starts_with(name, folder) && name[strlen(folder)] == '/';
}

static bool is_blank(const source_file *file)
{
    const char *text = text_without_bom(file->bytes);
    return text[strspn(text, " \t\r\n")] == '\0';
}

bool sources_check(const source_list *list, size_t max_files, size_t max_bytes, errmsg *error)
{
    if (list->count == 0)
        return FAIL(error, "there is no file to judge");
    if (list->count > max_files)
        return FAIL(error, "there are more than %zu files, the limit", max_files);
    size_t total = 0, blank = 0;
    for (size_t i = 0; i < list->count; i++) {
        const source_file *file = &list->files[i];
        if (!check_name(file->name, error))
            return false;
        if ((total += file->size) > max_bytes)
            return FAIL(error, "the source is over the limit of %zu bytes", max_bytes);
        if (memchr(file->bytes, '\0', file->size))
            return FAIL(error, "%s is binary or UTF-16, not source text; save it as UTF-8",
                        file->name);
        blank += is_blank(file);
        for (size_t j = 0; j < i; j++) {
            const char *other = list->files[j].name;
            if (strcmp(other, file->name) == 0)
                return FAIL(error, "two files are named %s", other);
            if (is_folder_of(other, file->name) || is_folder_of(file->name, other))
                return FAIL(error, "%s and %s use one name for a file and a folder", other,
                            file->name);
        }
    }
    return blank < list->count || FAIL(error, "%s is empty", list->files[0].name);
}

void sources_free(source_list *list)
{
    for (size_t i = 0; i < list->count; i++) {
        free(list->files[i].name);
        free(list->files[i].bytes);
    }
    free(list->files);
    *list = (source_list){0};
}
