#include "cli/commands/gather.h"

#include <libgen.h>
#include <string.h>
#include <sys/stat.h>

#include "common/file.h"
#include "judged/build/language.h"

/* A file may be named twice, as in `*.c main.c`. */
static void add_once(const char *path, text_list *found)
{
    for (size_t i = 0; i < found->count; i++) {
        if (text_equal(found->items[i], path))
            return;
    }
    text_list_add(found, "%s", path);
}

static bool is_wanted(const char *path, bool python)
{
    const language *own = language_of_file(path);
    return own ? language_is_python(own) == python : !python && language_is_header(path);
}

static bool has_unit(const text_list *paths)
{
    for (size_t i = 0; i < paths->count; i++) {
        if (language_of_file(paths->items[i]))
            return true;
    }
    return false;
}

static bool add_folder(const char *folder, bool python, const job_limits *limits, text_list *found,
                       errmsg *error)
{
    CLEANUP(text_list_free) text_list names = {0};
    if (!file_list(folder, &names, error))
        return false;
    for (size_t i = 0; i < names.count && (double)found->count <= limits->files; i++) {
        AUTO_FREE char *path = text_format("%s/%s", folder, names.items[i]);
        struct stat status;
        /* A link to a folder is not followed, since it may lead back here. */
        if (lstat(path, &status) == 0 && S_ISDIR(status.st_mode)) {
            if (!add_folder(path, python, limits, found, error))
                return false;
        } else if (is_wanted(path, python)) {
            text_list_add(found, "%s", path);
        }
    }
    return true;
}

/* Resolves the folder but not the last part, so a link keeps the name that it was given. */
static bool add_path(const char *path, const job_limits *limits, text_list *found, errmsg *error)
{
    bool is_folder = file_is_folder(path);
    AUTO_FREE char *head = text_copy(path), *tail = text_copy(path);
    AUTO_FREE char *folder = realpath(is_folder ? path : dirname(head), NULL);
    if (!folder || !file_exists(path))
        return FAIL(error, "cannot open %s: %m", path);
    if (!is_folder) {
        AUTO_FREE char *file =
            text_format("%s/%s", text_equal(folder, "/") ? "" : folder, basename(tail));
        add_once(file, found);
        return true;
    }
    CLEANUP(text_list_free) text_list inside = {0};
    /* Beside compiled sources, Python files are taken for the author's scripts. */
    if (!add_folder(folder, false, limits, &inside, error))
        return false;
    if (!has_unit(&inside) && !add_folder(folder, true, limits, &inside, error))
        return false;
    for (size_t i = 0; i < inside.count; i++)
        add_once(inside.items[i], found);
    return inside.count > 0 || FAIL(error, "%s has no source files", path);
}

static size_t common_folder_length(const text_list *paths)
{
    size_t length = strlen(paths->items[0]);
    for (size_t i = 0; i < paths->count; i++) {
        while (paths->items[0][length - 1] != '/' ||
               strncmp(paths->items[0], paths->items[i], length) != 0)
            length--;
    }
    return length;
}

bool gather_sources(char *const *paths, int count, const job_limits *limits, source_list *sources,
                    errmsg *error)
{
    CLEANUP(text_list_free) text_list found = {0};
    for (int i = 0; i < count && (double)found.count <= limits->files; i++) {
        if (!add_path(paths[i], limits, &found, error))
            return false;
    }
    if (found.count == 0 || (double)found.count > limits->files)
        return FAIL(error, "a submission has from 1 to %g files", limits->files);
    size_t skipped = common_folder_length(&found);
    for (size_t i = 0; i < found.count; i++) {
        CLEANUP(buffer_free) buffer content = {0};
        if (!file_read(found.items[i], (size_t)limits->source_bytes, &content, error))
            return false;
        sources_add(sources, found.items[i] + skipped, content.data, content.size);
    }
    return true;
}
