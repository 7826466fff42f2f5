/* SOL-ExecBench and FlashInfer-Bench: a definition in JSON, and a file of workloads. The first
 * keeps both in one folder; the second has parallel trees, definitions/ and workloads/. */
#include <libgen.h>
#include <string.h>

#include "common/file.h"
#include "problems/formats/format.h"
#include "problems/formats/reading.h"

static char *definition_path(const char *path)
{
    return file_is_folder(path) ? text_format("%s/definition.json", path) : text_copy(path);
}

static bool recognises(const char *path)
{
    AUTO_FREE char *file = definition_path(path);
    if (!text_ends_with(file, ".json"))
        return false;
    if (text_ends_with(file, "/definition.json"))
        return file_exists(file);
    AUTO_FREE char *text = format_read(file, NULL, &(errmsg){0});
    return text && strstr(text, "\"axes\"") && strstr(text, "\"reference\"");
}

/* The file of workloads, which need not exist, and the folder that their blobs' paths start at. */
static char *find_workloads(const char *file, char **root)
{
    static const char tree[] = "/definitions/";
    const char *last = NULL;
    for (const char *at = file; (at = strstr(at, tree)); at++)
        last = at;
    if (last && !text_ends_with(file, "/definition.json")) {
        *root = text_format("%.*s", (int)(last - file), file);
        return text_format("%s/workloads/%sl", *root, last + strlen(tree));
    }
    AUTO_FREE char *copy = text_copy(file);
    *root = text_copy(dirname(copy));
    return text_format("%s/workload.jsonl", *root);
}

/* One line, on which no character ends a table's cell. */
static void add_cell(buffer *text, const char *content)
{
    for (const char *at = content ? content : ""; *at; at++)
        buffer_printf(text, "%s%c", *at == '|' ? "\\" : "", *at == '\n' ? ' ' : *at);
    buffer_printf(text, " | ");
}

static void describe_axes(buffer *text, const cJSON *axes)
{
    buffer_printf(text, "\n## Axes\n\n| name | value | |\n|---|---|---|\n");
    for (const cJSON *axis = axes->child; axis; axis = axis->next) {
        const char *expression = json_get_text(axis, "expression");
        buffer_printf(text, "| `%s` | ", axis->string);
        if (json_get(axis, "value"))
            buffer_printf(text, "%.17g | ", json_get_number(axis, "value"));
        else if (expression)
            buffer_printf(text, "`%s` | ", expression);
        else
            buffer_printf(text, "varies | ");
        add_cell(text, json_get_text(axis, "description"));
        buffer_printf(text, "\n");
    }
}

static void describe_tensors(buffer *text, const char *heading, const cJSON *tensors)
{
    buffer_printf(text, "\n## %s\n\n| name | type | shape | |\n|---|---|---|---|\n", heading);
    for (const cJSON *tensor = tensors->child; tensor; tensor = tensor->next) {
        const cJSON *shape = json_get(tensor, "shape");
        buffer_printf(text, "| `%s` | ", tensor->string);
        add_cell(text, json_get_text(tensor, "dtype"));
        if (cJSON_IsArray(shape)) {
            buffer_printf(text, "`[");
            for (const cJSON *axis = shape->child; axis; axis = axis->next) {
                AUTO_FREE char *number = json_print(axis);
                buffer_printf(text, "%s%s", cJSON_IsString(axis) ? axis->valuestring : number,
                              axis->next ? ", " : "");
            }
        }
        buffer_printf(text, "%s | ", cJSON_IsArray(shape) ? "]`" : "scalar");
        add_cell(text, json_get_text(tensor, "description"));
        buffer_printf(text, "\n");
    }
}

static bool read_definition(problem *self, const char *file, errmsg *error)
{
    AUTO_JSON cJSON *definition = json_parse_file(file, error);
    if (!definition)
        return false;
    json_at root = json_root(definition, error);
    const char *name = json_string(json_field(root, "name"));
    const char *reference = json_string(json_field(root, "reference"));
    json_object(json_field(root, "axes"), NULL, 256);
    json_object(json_field(root, "inputs"), NULL, 256);
    json_object(json_field(root, "outputs"), NULL, 256);
    if (errmsg_is_set(error))
        return FAIL(error, "%s: %s", file, error->text);

    format_set_name(self, name, name);
    const char *description = json_get_text(definition, "description");
    buffer_printf(&self->statement, "# %s\n\n%s\n", self->title, description ? description : "");
    describe_axes(&self->statement, json_get(definition, "axes"));
    describe_tensors(&self->statement, "Inputs", json_get(definition, "inputs"));
    describe_tensors(&self->statement, "Outputs", json_get(definition, "outputs"));
    format_add_listing(self, "Reference", reference);
    sources_add(&self->starters, "starter_pytorch.py", reference, strlen(reference));

    cJSON_DeleteItemFromObjectCaseSensitive(definition, "description");
    cJSON_DeleteItemFromObjectCaseSensitive(definition, "tags");
    AUTO_FREE char *text = json_print(definition);
    sources_add(&self->code, "definition.json", text, strlen(text));
    return true;
}

static bool read_problem(problem *self, errmsg *error)
{
    AUTO_FREE char *file = definition_path(self->folder);
    AUTO_FREE char *root = NULL;
    AUTO_FREE char *workloads = find_workloads(file, &root);
    if (!read_definition(self, file, error))
        return false;
    if (!file_exists(workloads))
        return true;
    if (!format_add_file(&self->code, "workload.jsonl", workloads, NULL, error))
        return false;
    if (strstr(self->code.files[1].bytes, "\"safetensors\""))
        text_list_add(&self->data_paths, "%s", root);
    return true;
}

const problem_format format_definition = {"definition", "run", true, recognises, read_problem};
