#include "judged/build/selection.h"

#include <fnmatch.h>
#include <string.h>

#include "judged/build/dialect.h"
#include "judged/build/language.h"

#define CMAKE_CACHE "CMakeCache.txt"
#define CMAKE_PROJECT "CMakeLists.txt"

static const char *const skipped_folders[] = {".*",         "__MACOSX",      "__pycache__",
                                              "CMakeFiles", "site-packages", "node_modules"};
/* Hidden files, and what nvcc --keep leaves. */
static const char *const skipped_files[] = {".*", "*.cudafe1.*", "*.fatbin.c", "*.reg.c"};

static bool matches(const char *name, const char *const *patterns, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (fnmatch(patterns[i], name, 0) == 0)
            return true;
    }
    return false;
}

bool selection_skips_folder(const char *name)
{
    return matches(name, skipped_folders, COUNT_OF(skipped_folders));
}

static bool is_source(const char *name)
{
    return language_of_file(name) || language_is_header(name);
}

bool selection_may_want(const char *path)
{
    AUTO_FREE char *copy = text_copy(path);
    char *rest = copy, *part;
    while ((part = strsep(&rest, "/")) && rest) {
        if (selection_skips_folder(part))
            return false;
    }
    const char *name = basename(path);
    return !matches(name, skipped_files, COUNT_OF(skipped_files)) &&
           (is_source(name) || text_equal(name, CMAKE_CACHE) || text_equal(name, CMAKE_PROJECT));
}

static bool is_python(const source_file *file)
{
    const language *own = language_of_file(file->name);
    return own && own->python;
}

static bool is_compiled(const source_file *file)
{
    return language_of_file(file->name) && !is_python(file);
}

static void keep_only(source_list *files, const bool *kept)
{
    size_t count = 0;
    for (size_t i = 0; i < files->count; i++) {
        if (kept[i]) {
            files->files[count++] = files->files[i];
        } else {
            free(files->files[i].name);
            free(files->files[i].bytes);
        }
    }
    files->count = count;
}

/* Build products */

/* Adds, with its last slash, each folder that CMake has built in and that is not the project's. */
static void find_cmake_builds(const source_list *files, text_list *folders)
{
    enum { MAX_BUILDS = 32 };
    for (size_t i = 0, seen = 0; i < files->count && seen < MAX_BUILDS; i++) {
        const char *path = files->files[i].name, *name = basename(path);
        if (!text_equal(name, CMAKE_CACHE))
            continue;
        seen++;
        AUTO_FREE char *project = text_format("%.*s" CMAKE_PROJECT, (int)(name - path), path);
        bool is_project = false;
        for (size_t j = 0; j < files->count; j++)
            is_project |= text_equal(files->files[j].name, project);
        if (!is_project)
            text_list_add(folders, "%.*s", (int)(name - path), path);
    }
}

static bool is_product(const source_file *file, const text_list *cmake_builds)
{
    for (size_t i = 0; i < cmake_builds->count; i++) {
        if (text_starts_with(file->name, cmake_builds->items[i]))
            return true;
    }
    AUTO_FREE char *path = text_format("/%s", file->name);
    return strstr(path, "/build/") || strstr(path, "/build_out/");
}

/* The names that the kept files' lines mention after `keyword`, each between spaces. */
static char *words_after(const source_list *files, const bool *kept, const char *keyword,
                         const char *separators)
{
    enum { MAX_WORDS = 8192, MAX_BYTES = 16 << 10 };
    size_t seen = 0;
    buffer words = {0};
    buffer_printf(&words, " ");
    for (size_t i = 0; i < files->count; i++) {
        AUTO_FREE char *text = text_copy(kept[i] ? text_without_bom(files->files[i].bytes) : "");
        for (char *rest = text, *line; (line = strsep(&rest, "\r\n"));) {
            line += strspn(line, " \t#");
            if (!text_starts_with(line, keyword) && !text_starts_with(line, "from "))
                continue;
            for (char *word; seen++ < MAX_WORDS && words.size < MAX_BYTES &&
                             (word = strsep(&line, separators));) {
                if (!text_among(word, words.data) && *word)
                    buffer_printf(&words, "%.255s ", word);
            }
        }
    }
    return words.data;
}

/* A generated header stays if a source includes it. */
static void drop_products(source_list *files)
{
    CLEANUP(text_list_free) text_list cmake_builds = {0};
    find_cmake_builds(files, &cmake_builds);
    AUTO_FREE bool *kept = memory_alloc(files->count + 1, sizeof *kept);
    bool has_unit = false;
    for (size_t i = 0; i < files->count; i++) {
        kept[i] = is_source(files->files[i].name) && !is_product(&files->files[i], &cmake_builds);
        has_unit |= kept[i] && language_of_file(files->files[i].name);
    }
    AUTO_FREE char *included = words_after(files, kept, "include", " \t\"<>/");
    for (size_t i = 0; i < files->count; i++) {
        const char *name = basename(files->files[i].name);
        kept[i] |=
            has_unit ? language_is_header(name) && text_among(name, included) : is_source(name);
    }
    keep_only(files, kept);
}

/* A course's folder, which has a folder for each language */

/* The language that the innermost such folder of the file is named after, or NULL. */
static const language *folder_language(const source_file *file)
{
    const language *found = NULL, *each;
    for (const char *part = file->name, *end; (end = strchr(part, '/')); part = end + 1) {
        for (size_t i = 0; (each = language_at(i)); i++) {
            if (strlen(each->name) == (size_t)(end - part) &&
                strncasecmp(part, each->name, strlen(each->name)) == 0)
                found = each;
        }
    }
    return found;
}

typedef struct {
    bool exists, is_filled_in, is_operator_project;
} language_folder;

/* A skeleton in Python has a function that raises NotImplementedError whatever it is given. */
static language_folder examine(const source_list *files, const language *named)
{
    language_folder folder = {0};
    bool is_skeleton = false;
    for (const source_file *file = files->files; file < files->files + files->count; file++) {
        if (!language_of_file(file->name) || folder_language(file) != named ||
            is_python(file) != (named->python != NULL))
            continue;
        folder.exists = true;
        folder.is_operator_project |= is_compiled(file) && strstr(file->bytes, "OP_ADD");
        folder.is_filled_in |= !!strstr(file->bytes, is_python(file) ? "def " : "run_kernel");
        is_skeleton |= is_python(file) && strstr(file->bytes, "\n    raise NotImplementedError");
    }
    folder.is_filled_in = (folder.is_filled_in && !is_skeleton) || folder.is_operator_project;
    return folder;
}

/* Leaves `chosen` NULL unless solutions stand side by side. */
static bool choose_folder(const source_list *files, const language *asked, const language **chosen,
                          errmsg *error)
{
    CLEANUP(buffer_free) buffer names = {0};
    const language *each, *filled = NULL, *project = NULL;
    size_t folders = 0, filled_count = 0;
    bool has_python = false;
    for (size_t i = 0; (each = language_at(i)); i++) {
        language_folder folder = examine(files, each);
        folders += folder.exists;
        has_python |= folder.exists && each->python;
        /* It is handed out working, so it counts only if nothing else has been written. */
        if (folder.is_operator_project) {
            project = each;
        } else if (folder.is_filled_in) {
            filled = each;
            buffer_printf(&names, "%s%s", filled_count++ ? " and " : "", each->name);
        }
    }
    /* cpp/ and cuda/ may be two halves of one program. */
    if (folders < 2 || (!has_python && filled_count + !!project < 2))
        return true;
    if (asked) {
        *chosen = examine(files, asked).exists ? asked : NULL;
        return true;
    }
    *chosen = filled ?: project;
    return filled_count < 2 ||
           FAIL(error, "there are solutions in %s: choose a language, as with --lang %s",
                names.data, filled->name);
}

static bool is_imported(const source_file *file, const char *imported)
{
    AUTO_FREE char *path = text_copy(file->name);
    if (text_ends_with(path, "/__init__.py"))
        *strrchr(path, '/') = '\0';
    char *module = basename(path);
    module[strcspn(module, ".")] = '\0';
    return is_python(file) && text_among(module, imported);
}

/* Of the files outside every language's folder, it keeps what the solution may need. */
static void keep_folder(source_list *files, const language *chosen)
{
    enum { MAX_IMPORT_DEPTH = 4 };
    AUTO_FREE bool *kept = memory_alloc(files->count + 1, sizeof *kept);
    for (size_t i = 0; i < files->count; i++)
        kept[i] = folder_language(&files->files[i]) == chosen;
    /* A helper may import others. */
    for (int depth = 0; depth < MAX_IMPORT_DEPTH; depth++) {
        AUTO_FREE char *imported = words_after(files, kept, "import ", " \t.,()");
        for (size_t i = 0; i < files->count; i++) {
            const source_file *file = &files->files[i];
            if (!folder_language(file))
                kept[i] = chosen->python ? is_imported(file, imported)
                                         : !strstr(file->bytes, "int main(");
        }
    }
    keep_only(files, kept);
}

static bool has_extension(const source_list *files)
{
    for (const source_file *file = files->files; file < files->files + files->count; file++) {
        if (is_python(file) && dialect_loads_extension(file))
            return true;
    }
    return false;
}

/* Beside compiled sources, Python files are the author's scripts, unless only they have an entry.
 */
static bool is_in_python(const source_list *files)
{
    bool has_compiled = false, has_compiled_entry = false, has_python_entry = false;
    for (const source_file *file = files->files; file < files->files + files->count; file++) {
        has_compiled |= is_compiled(file);
        has_compiled_entry |= !is_python(file) &&
                              (strstr(file->bytes, "run_kernel") || strstr(file->bytes, "OP_ADD"));
        has_python_entry |= is_python(file) && strstr(file->bytes, "def run_kernel");
    }
    return !has_compiled || ((has_python_entry || has_extension(files)) && !has_compiled_entry);
}

bool selection_apply(source_list *files, const char *asked, errmsg *error)
{
    const language *wanted = asked ? language_find(asked, error) : NULL, *folder = NULL;
    drop_products(files);
    if ((asked && !wanted) || !choose_folder(files, wanted, &folder, error))
        return false;
    if (folder)
        keep_folder(files, wanted = folder);
    bool python = wanted ? wanted->python != NULL : is_in_python(files);
    bool keeps_both = python && has_extension(files);
    AUTO_FREE bool *kept = memory_alloc(files->count + 1, sizeof *kept);
    for (size_t i = 0; i < files->count; i++)
        kept[i] = keeps_both || !(python ? is_compiled : is_python)(&files->files[i]);
    keep_only(files, kept);
    return files->count > 0 ||
           FAIL(error, "it has no source files%s%s", asked ? " in " : "", asked ?: "");
}
