/* Finding problems: by name, by path, and all those below a folder. */
#include <string.h>

#include "common/file.h"
#include "common/log.h"
#include "common/nearest.h"
#include "problems/formats/formats.h"
#include "problems/packed.h"
#include "problems/problem.h"

enum { MAX_SET_DEPTH = 6, MAX_SET_ENTRIES = 100000, MAX_NAMES_SHOWN = 12 };

static bool is_own_format(const char *path)
{
    AUTO_FREE char *data = text_format("%s/problem.json", path);
    return file_exists(data);
}

bool problem_is_at(const char *path)
{
    return *path && (is_own_format(path) || formats_recognise(path));
}

static problem *load(const char *path, errmsg *error)
{
    if (text_ends_with(path, PACKED_SUFFIX) && !file_is_folder(path))
        return packed_load(path, error);
    const problem_format *format = is_own_format(path) ? NULL : formats_recognise(path);
    if (format)
        return formats_load(format, path, error);
    if (file_exists(path) && !file_is_folder(path)) {
        errmsg_set(error,
                   "%s is not a problem: a file must be KernelBench's, with Model and "
                   "get_inputs(), or a definition in JSON",
                   path);
        return NULL;
    }
    return problem_load_folder(path, error);
}

problem *problem_open(const char *name_or_path, errmsg *error)
{
    AUTO_FREE char *shipped = problem_shipped_folder(name_or_path);
    if (expression_is_name(name_or_path) && file_is_folder(shipped))
        return load(shipped, error);
    if (strchr(name_or_path, '/') || problem_is_at(name_or_path))
        return load(name_or_path, error);
    CLEANUP(problem_catalog_free) problem_catalog catalog = {0};
    if (problem_catalog_load(NULL, &catalog, error))
        problem_catalog_find(&catalog, name_or_path, error);
    return NULL;
}

/* Where the problem of that name is, or would go. */
static size_t position_of(const problem_catalog *catalog, const char *name)
{
    size_t low = 0, high = catalog->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (strverscmp(catalog->problems[middle]->name, name) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static problem *lookup(const problem_catalog *catalog, const char *name)
{
    size_t at = position_of(catalog, name);
    bool found = at < catalog->count && text_equal(catalog->problems[at]->name, name);
    return found ? catalog->problems[at] : NULL;
}

/* A second copy of a problem is dropped, and a user's problem replaces a shipped one. */
static bool add_problem(problem_catalog *catalog, const char *path, errmsg *error)
{
    CLEANUP(problem_free_at) problem *loaded = load(path, error);
    if (!loaded)
        return false;
    size_t at = position_of(catalog, loaded->name);
    problem *namesake = lookup(catalog, loaded->name);
    if (namesake && !namesake->shipped)
        return text_equal(namesake->accelerator_version, loaded->accelerator_version) ||
               FAIL(error, "%s and %s are both named %s", namesake->folder, path, loaded->name);
    if (namesake) {
        problem_free(namesake);
    } else {
        catalog->problems = memory_resize(catalog->problems, ++catalog->count, sizeof(problem *));
        for (size_t i = catalog->count - 1; i > at; i--)
            catalog->problems[i] = catalog->problems[i - 1];
    }
    catalog->problems[at] = TAKE(loaded);
    return true;
}

/* `seen` counts the entries, because links can make a small tree endless. */
static bool find_below(const char *folder, int depth, size_t *seen, text_list *paths, errmsg *error)
{
    CLEANUP(text_list_free) text_list names = {0};
    if (!file_list(folder, &names, error))
        return depth > 0;
    for (size_t i = 0; i < names.count; i++) {
        if (++*seen > MAX_SET_ENTRIES)
            return FAIL(error, "it has more than %d files; name the folder with the problems",
                        MAX_SET_ENTRIES);
        AUTO_FREE char *path =
            text_format("%s%s%s", folder, text_ends_with(folder, "/") ? "" : "/", names.items[i]);
        if (problem_is_at(path))
            text_list_add(paths, "%s", path);
        else if (depth < MAX_SET_DEPTH && file_is_folder(path) &&
                 !find_below(path, depth + 1, seen, paths, error))
            return false;
    }
    return true;
}

static int in_natural_order(const void *a, const void *b)
{
    return strverscmp(*(char *const *)a, *(char *const *)b);
}

bool problem_is_set(const char *path)
{
    CLEANUP(text_list_free) text_list paths = {0};
    return file_is_folder(path) && !problem_is_at(path) &&
           problem_list_set(path, &paths, &(errmsg){0});
}

bool problem_list_set(const char *folder, text_list *paths, errmsg *error)
{
    size_t seen = 0;
    if (!find_below(folder, 0, &seen, paths, error))
        return FAIL(error, "cannot search %s: %s", folder, error->text);
    if (paths->count == 0)
        return FAIL(error, "%s has no problem.json, and no problem below it", folder);
    qsort(paths->items, paths->count, sizeof *paths->items, in_natural_order);
    return true;
}

/* One broken problem must not keep a server from offering the rest of its set. */
static bool add_set(problem_catalog *catalog, const char *folder, errmsg *error)
{
    CLEANUP(text_list_free) text_list paths = {0};
    if (!problem_list_set(folder, &paths, error))
        return false;
    for (size_t i = 0; i < paths.count; i++) {
        errmsg why;
        if (!add_problem(catalog, paths.items[i], &why))
            log_error("%s is left out: %s", paths.items[i], why.text);
    }
    return true;
}

static bool add_shipped(problem_catalog *catalog, errmsg *error)
{
    AUTO_FREE char *folder = problem_shipped_folder("");
    CLEANUP(text_list_free) text_list paths = {0};
    bool added = problem_list_set(folder, &paths, error);
    for (size_t i = 0; added && i < paths.count; i++)
        added = add_problem(catalog, paths.items[i], error);
    return added;
}

bool problem_catalog_load(const text_list *paths, problem_catalog *catalog, errmsg *error)
{
    *catalog = (problem_catalog){0};
    bool loaded = add_shipped(catalog, error);
    for (size_t i = 0; loaded && paths && i < paths->count; i++) {
        const char *path = paths->items[i];
        loaded = file_is_folder(path) && !problem_is_at(path) ? add_set(catalog, path, error)
                                                              : add_problem(catalog, path, error);
    }
    if (!loaded)
        problem_catalog_free(catalog);
    return loaded;
}

void problem_catalog_drop_shipped(problem_catalog *catalog)
{
    size_t kept = 0;
    for (size_t i = 0; i < catalog->count; i++) {
        if (catalog->problems[i]->shipped)
            problem_free(catalog->problems[i]);
        else
            catalog->problems[kept++] = catalog->problems[i];
    }
    catalog->count = kept;
}

const problem *problem_catalog_find(const problem_catalog *catalog, const char *name, errmsg *error)
{
    const problem *found = lookup(catalog, name);
    if (found)
        return found;
    nearest_name guess = {.typed = name};
    errmsg_set(error, "unknown problem '%.64s'; the problems are", name);
    for (size_t i = 0; i < catalog->count; i++) {
        nearest_offer(&guess, catalog->problems[i]->name);
        if (i < MAX_NAMES_SHOWN)
            errmsg_set(error, "%s%s %s", error->text, i ? "," : "", catalog->problems[i]->name);
    }
    if (catalog->count > MAX_NAMES_SHOWN)
        errmsg_set(error, "%s and %zu more", error->text, catalog->count - MAX_NAMES_SHOWN);
    if (guess.best)
        errmsg_set(error, "%s; did you mean '%s'?", error->text, guess.best);
    return NULL;
}

void problem_catalog_free(problem_catalog *catalog)
{
    for (size_t i = 0; i < catalog->count; i++)
        problem_free(catalog->problems[i]);
    free(catalog->problems);
    *catalog = (problem_catalog){0};
}
