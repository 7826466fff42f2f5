#include "cli/commands/gather.h"

#include <libgen.h>
#include <string.h>
#include <sys/stat.h>

#include "common/file.h"
#include "common/memory.h"
#include "judged/build/selection.h"
#include "judged/build/unpack.h"

enum { MAX_ARCHIVE_BYTES = 256 << 20 };

typedef struct {
    const char *root;
    source_list files; /* named from the root */
    size_t entries, bytes;
} folder_walk;

/* `below` is empty, or ends in a slash. */
static bool walk_folder(folder_walk *walk, const char *below, errmsg *error)
{
    AUTO_FREE char *folder = text_format("%s/%s", walk->root, below);
    CLEANUP(text_list_free) text_list names = {0};
    if (!file_list(folder, &names, error))
        return false;
    if ((walk->entries += names.count) > SELECTION_MAX_ENTRIES)
        return FAIL(error, "it has over %d files; name the solution's own folder",
                    SELECTION_MAX_ENTRIES);
    for (size_t i = 0; i < names.count; i++) {
        AUTO_FREE char *path = text_format("%s%s", folder, names.items[i]);
        AUTO_FREE char *name = text_format("%s%s", below, names.items[i]);
        struct stat status;
        /* A link to a folder is not followed, since it may lead back here. */
        if (lstat(path, &status) == 0 && S_ISDIR(status.st_mode)) {
            AUTO_FREE char *deeper = text_format("%s/", name);
            if (!selection_skips_folder(names.items[i]) && !walk_folder(walk, deeper, error))
                return false;
        } else if (selection_may_want(name) && stat(path, &status) == 0 &&
                   S_ISREG(status.st_mode)) {
            if ((walk->bytes += (size_t)status.st_size) > SELECTION_MAX_BYTES)
                return FAIL(error, "its sources are over the limit of %d MB",
                            SELECTION_MAX_BYTES >> 20);
            CLEANUP(buffer_free) buffer content = {0};
            if (!file_read(path, SELECTION_MAX_BYTES, &content, error))
                return false;
            sources_add(&walk->files, name, buffer_text(&content), content.size);
        }
    }
    return true;
}

/* A file may be named twice, as in `*.c main.c`. */
static void add_once(const char *folder, const source_file *file, source_list *found)
{
    AUTO_FREE char *path = text_format("%s/%s", text_equal(folder, "/") ? "" : folder, file->name);
    for (size_t i = 0; i < found->count; i++) {
        if (text_equal(found->files[i].name, path))
            return;
    }
    sources_add(found, path, file->bytes, file->size);
}

static bool add_folder(const char *folder, const char *asked, source_list *found, errmsg *error)
{
    folder_walk walk = {.root = folder};
    bool chosen = walk_folder(&walk, "", error) && selection_apply(&walk.files, asked, error);
    for (size_t i = 0; chosen && i < walk.files.count && found->count <= SOURCES_MAX_FILES; i++)
        add_once(folder, &walk.files.files[i], found);
    sources_free(&walk.files);
    return chosen;
}

/* An archive may be larger than the sources in it. */
static size_t size_limit(const char *path, const job_limits *limits)
{
    bool may_be_archive =
        text_ends_with(path, ".zip") || text_ends_with(path, ".tar") || text_ends_with(path, "gz");
    return may_be_archive ? MAX_ARCHIVE_BYTES : (size_t)limits->source_bytes;
}

/* Resolves the folder but not the last part, so a link keeps the name that it was given. */
static bool add_path(const char *path, const job_limits *limits, const char *asked,
                     source_list *found, errmsg *error)
{
    bool is_folder = file_is_folder(path);
    AUTO_FREE char *head = text_copy(path), *tail = text_copy(path);
    AUTO_FREE char *folder = realpath(is_folder ? path : dirname(head), NULL);
    if (!folder || !file_exists(path))
        return FAIL(error, "cannot open %s: %m", path);
    if (is_folder)
        return add_folder(folder, asked, found, error) || FAIL(error, "%s: %s", path, error->text);
    CLEANUP(buffer_free) buffer content = {0};
    if (!file_read(path, size_limit(path, limits), &content, error))
        return false;
    add_once(folder, &(source_file){basename(tail), content.data, content.size}, found);
    return true;
}

bool gather_sources(char *const *paths, int count, const job_limits *limits, const char *asked,
                    source_list *sources, errmsg *error)
{
    for (int i = 0; i < count && (double)sources->count <= limits->files; i++) {
        if (!add_path(paths[i], limits, asked, sources, error))
            return false;
    }
    sources_drop_common_folder(sources);
    return unpack_sources(sources, asked, error) &&
           ((sources->count > 0 && (double)sources->count <= limits->files) ||
            FAIL(error, "a submission has from 1 to %g files", limits->files));
}
