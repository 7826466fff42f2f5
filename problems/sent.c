#include "problems/sent.h"

#include <fcntl.h>
#include <libgen.h>
#include <sodium.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

#include "common/file.h"
#include "problems/packed.h"

enum { MAX_FILES = 256, KEPT_FOR_S = 7 * 86400 };

static bool is_at_or_above(const char *path, const source_list *files)
{
    AUTO_FREE char *folder = text_format("%s/", path);
    for (size_t i = 0; i < files->count; i++) {
        if (text_equal(files->files[i].name, path) ||
            text_starts_with(files->files[i].name, folder))
            return true;
    }
    return false;
}

/* Returns the problem's path among the files. */
static const char *read_files(const cJSON *sent, source_list *files, errmsg *error)
{
    json_at root = json_root(sent, error), listed = json_field(root, "files");
    json_object(root, "path files", 2);
    json_object(listed, NULL, MAX_FILES);
    JSON_EACH (file, i, listed)
        sources_add(files, file.node->string, json_string(file), strlen(json_string(file)));
    const char *path = json_string(json_field(root, "path"));
    if (errmsg_is_set(error) || !sources_check(files, MAX_FILES, PACKED_MAX_BYTES, error))
        return NULL;
    if (is_at_or_above(path, files))
        return path;
    errmsg_set(error, "its path '%.200s' is none of its files, and no folder of them", path);
    return NULL;
}

static bool write_files(const char *root, const source_list *files, errmsg *error)
{
    for (const source_file *file = files->files; file < files->files + files->count; file++) {
        AUTO_FREE char *path = text_format("%s/%s", root, file->name), *folder = text_copy(path);
        if (!file_make_folders(dirname(folder), 0700, error) ||
            !file_create(path, file->bytes, file->size, error))
            return false;
    }
    return true;
}

static void remove_from_message(const char *text, errmsg *error)
{
    for (char *at; (at = strstr(error->text, text));)
        memmove(at, at + strlen(text), strlen(at + strlen(text)) + 1);
}

/* A format may read files as far as two folders above a problem, which must still be these. */
static cJSON *pack(const char *folder, const cJSON *sent, errmsg *error)
{
    CLEANUP(sources_free) source_list files = {0};
    const char *path = read_files(sent, &files, error);
    if (!path)
        return NULL;
    AUTO_FREE char *scratch = text_format("%s/opening", folder);
    AUTO_FREE char *root = text_format("%s/sent/", scratch);
    AUTO_FREE char *whole = text_format("%s%s", root, path);
    file_remove_tree(scratch);
    CLEANUP(problem_free_at)
    problem *opened = write_files(root, &files, error) ? problem_open(whole, error) : NULL;
    file_remove_tree(scratch);
    if (!opened)
        remove_from_message(root, error);
    return opened ? packed_whole(opened, error) : NULL;
}

static void remove_unused(const char *folder)
{
    CLEANUP(text_list_free) text_list paths = {0};
    file_match(folder, "*" PACKED_SUFFIX, &paths);
    for (size_t i = 0; i < paths.count; i++) {
        struct stat status;
        if (stat(paths.items[i], &status) == 0 && time(NULL) - status.st_mtime > KEPT_FOR_S)
            unlink(paths.items[i]);
    }
}

static char *path_for(const char *folder, const cJSON *sent)
{
    AUTO_FREE char *text = json_print(sent);
    uint8_t digest[crypto_generichash_BYTES];
    char name[2 * sizeof digest + 1];
    crypto_generichash(digest, sizeof digest, (const uint8_t *)text, strlen(text), NULL, 0);
    sodium_bin2hex(name, sizeof name, digest, sizeof digest);
    return text_format("%s/%s" PACKED_SUFFIX, folder, name);
}

static bool store(const char *folder, const cJSON *sent, const char *path, errmsg *error)
{
    AUTO_FREE char *real = file_make_folders(folder, 0700, error) ? realpath(folder, NULL) : NULL;
    AUTO_JSON cJSON *packed = real ? pack(real, sent, error) : NULL;
    if (!packed)
        return false;
    AUTO_FREE char *text = json_print(packed);
    if (strlen(text) > PACKED_MAX_BYTES)
        return FAIL(error, "packed, it is over the limit of %d MB", PACKED_MAX_BYTES >> 20);
    remove_unused(folder);
    return file_replace(path, text, strlen(text), 0600, error);
}

problem *sent_keep(const char *folder, const cJSON *sent, errmsg *error)
{
    AUTO_FREE char *path = path_for(folder, sent);
    bool is_kept = utimensat(AT_FDCWD, path, NULL, 0) == 0 || store(folder, sent, path, error);
    return is_kept ? packed_load(path, error) : NULL;
}
