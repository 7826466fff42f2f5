#include "problems/formats/solution.h"

#include <ctype.h>
#include <string.h>

#define EXTENSION_FILE "extension.py"

enum { MAX_FILES = 64 };

static const source_file *find_packed(const source_list *sources)
{
    for (size_t i = 0; i < sources->count; i++) {
        const source_file *file = &sources->files[i];
        if (text_ends_with(file->name, ".json") &&
            (sources->count == 1 || strstr(file->bytes, "\"entry_point\"")))
            return file;
    }
    return NULL;
}

bool solution_is_packed(const source_list *sources)
{
    return find_packed(sources);
}

static const source_file *find_file(const source_list *files, const char *name)
{
    for (size_t i = 0; i < files->count; i++) {
        if (text_equal(files->files[i].name, name))
            return &files->files[i];
    }
    return NULL;
}

/* One that the JSON gives no content for is a file beside it. */
static void add_source(json_at item, const source_list *sent, source_list *files)
{
    const char *path = json_string(json_field(item, "path"));
    json_at stated = json_field(item, "content");
    const char *content = json_present(stated) ? json_string(stated) : "";
    const source_file *beside = *content ? NULL : find_file(sent, path);
    content = beside ? text_without_bom(beside->bytes) : content;
    sources_add(files, path, content, strlen(content));
}

static void read_entry(json_at spec, foreign_solution *solution)
{
    json_at at = json_field(spec, "entry_point");
    const char *entry = json_string(at), *colons = strstr(entry, "::");
    if (!colons || !expression_is_name(colons + 2))
        return json_mistake(at, "expected FILE::FUNCTION");
    solution->entry_file = text_format("%.*s", (int)(colons - entry), entry);
    solution->entry_name = text_copy(colons + 2);
    json_at style = json_field(spec, "destination_passing_style");
    solution->takes_outputs = !json_present(style) || json_bool(style);

    const source_file *file = find_file(&solution->files, solution->entry_file);
    if (!file)
        json_mistake(at, "%.200s is not among the sources", solution->entry_file);
    else if (file->size == 0)
        json_mistake(at, "%.200s has no content: send that file too", solution->entry_file);
}

static bool mentions(const source_list *sources, const char *word)
{
    for (size_t i = 0; i < sources->count; i++) {
        if (strstr(sources->files[i].bytes, word))
            return true;
    }
    return false;
}

/* Replaces C++ and CUDA files with the Python that builds them as a PyTorch extension. JSON with
 * only strings in it is Python too. */
static bool wrap_extension(const cJSON *options, foreign_solution *solution, errmsg *error)
{
    static const char *const kinds[] = {"cflags", "cuda_cflags", "ld_flags"};
    if (!mentions(&solution->files, "PYBIND11_MODULE"))
        return FAIL(error, "the only C++ binding that kjudge builds is PyTorch's, with "
                           "PYBIND11_MODULE. Or send the kernel's own file, with extern \"C\" void "
                           "run_kernel(the inputs, then the outputs)");
    AUTO_JSON cJSON *files = cJSON_CreateObject();
    for (size_t i = 0; i < solution->files.count; i++)
        json_add_text(files, solution->files.files[i].name, solution->files.files[i].bytes);
    AUTO_FREE char *listed = json_print(files);
    CLEANUP(buffer_free) buffer text = {0};
    buffer_printf(&text,
                  "from kjudge_runner.entries import build_extension\n%s = build_extension(%s",
                  solution->entry_name, listed);
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        const cJSON *flag;
        buffer_printf(&text, ", %s=[", kinds[i]);
        cJSON_ArrayForEach (flag, json_get(options, kinds[i])) {
            AUTO_FREE char *quoted = json_print(flag);
            buffer_printf(&text, "%s, ", quoted);
        }
        buffer_printf(&text, "]");
    }
    buffer_printf(&text, ").%s\n", solution->entry_name);
    sources_free(&solution->files);
    sources_add(&solution->files, EXTENSION_FILE, text.data, text.size);
    free(solution->entry_file);
    solution->entry_file = text_copy(EXTENSION_FILE);
    return true;
}

bool solution_unpack(const source_list *sources, foreign_solution *solution, errmsg *error)
{
    const source_file *packed = find_packed(sources);
    AUTO_JSON cJSON *document = json_parse(packed->bytes, packed->size, error);
    if (!document)
        return FAIL(error, "%s: %s", packed->name, error->text);
    json_at root = json_root(document, error), files = json_field(root, "sources");
    json_array(files, 1, MAX_FILES);
    JSON_EACH (item, i, files)
        add_source(item, sources, &solution->files);
    read_entry(json_field(root, "spec"), solution);
    if (errmsg_is_set(error) || !sources_check(&solution->files, MAX_FILES, SIZE_MAX, error))
        return FAIL(error, "%s: %s", packed->name, error->text);
    return text_ends_with(solution->entry_file, ".py") ||
           wrap_extension(json_get(json_get(document, "spec"), "compile_options"), solution,
                          error) ||
           FAIL(error, "%s: %s", packed->name, error->text);
}

void solution_free(foreign_solution *solution)
{
    sources_free(&solution->files);
    free(solution->entry_file);
    free(solution->entry_name);
}

static bool is_call_of(const char *text, const char *at, const char *name)
{
    if (!text_starts_with(at, name) || (at > text && (isalnum((uint8_t)at[-1]) || at[-1] == '_')))
        return false;
    at += strlen(name);
    return at[strspn(at, " \t\r\n")] == '(';
}

static void rename_entry(const problem *target, const source_list *sources, source_list *renamed)
{
    const char *entry = mentions(sources, "run_kernel") ? "run_kernel" : target->python.entry;
    for (size_t i = 0; i < sources->count; i++) {
        const source_file *file = &sources->files[i];
        CLEANUP(buffer_free) buffer text = {0};
        const char *copied = file->bytes;
        for (const char *at = copied; (at = strstr(at, entry)); at++) {
            if (!is_call_of(file->bytes, at, entry))
                continue;
            buffer_printf(&text, "%.*srun_kernel", (int)(at - copied), copied);
            copied = at + strlen(entry);
        }
        buffer_append(&text, copied, file->size - (size_t)(copied - file->bytes));
        sources_add(renamed, file->name, text.data, text.size);
    }
}

/* A module of the solution's own comes first. */
static void add_imports(const problem *target, source_list *files)
{
    for (size_t i = 0; i < target->imports.count; i++) {
        const source_file *module = &target->imports.files[i];
        if (!find_file(files, module->name))
            sources_add(files, module->name, module->bytes, module->size);
    }
}

bool solution_prepare(const problem *target, const source_list *sources, bool is_python,
                      foreign_solution *solution, errmsg *error)
{
    if (solution_is_packed(sources))
        return solution_unpack(sources, solution, error);
    solution->entry_name = text_copy(target->python.entry);
    if (!is_python) {
        rename_entry(target, sources, &solution->files);
        return true;
    }
    for (size_t i = 0; i < sources->count; i++) {
        const source_file *file = &sources->files[i];
        /* A lone file is Python whatever its name, and will no longer be alone. */
        bool needs_suffix = sources->count == 1 && !text_ends_with(file->name, ".py");
        AUTO_FREE char *name = text_format("%.250s%s", file->name, needs_suffix ? ".py" : "");
        sources_add(&solution->files, name, file->bytes, file->size);
    }
    add_imports(target, &solution->files);
    return true;
}
