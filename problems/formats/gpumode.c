/* GPU MODE: a folder with task.yml, which names the other files. */
#include <string.h>

#include "problems/formats/format.h"
#include "problems/formats/reading.h"
#include "problems/formats/yaml.h"

enum { MAX_FILES = 64 };

static bool recognises(const char *path)
{
    return format_has(path, "task.yml");
}

/* A task may share files with other competitions, but reads nothing else on this host. */
static bool add_listed(const problem *self, source_list *list, const char *as, const char *source,
                       errmsg *error)
{
    AUTO_FREE char *path = text_format("%s/%s", self->folder, source);
    AUTO_FREE char *above = text_format("%s/../..", self->folder);
    AUTO_FREE char *real = realpath(path, NULL);
    AUTO_FREE char *root = realpath(above, NULL);
    AUTO_FREE char *prefix = text_format("%s/", root && root[1] ? root : "");
    if (real && !(text_starts_with(real, prefix) && text_ends_with(real, ".py")))
        return FAIL(error, "%s/task.yml: %.200s is not a Python file below %s", self->folder,
                    source, prefix);
    return format_add_file(list, as, path, NULL, error);
}

/* Of the files that GPU MODE puts beside a submission, only task.py and utils.py go there. */
static bool read_files(problem *self, json_at files, const char *harness, errmsg *error)
{
    json_array(files, 1, MAX_FILES);
    JSON_EACH (item, i, files) {
        const char *name = json_string(json_field(item, "name"));
        const char *source = json_string(json_field(item, "source"));
        if (errmsg_is_set(files.error) || *source == '@' || text_equal(name, harness))
            continue;
        if (!add_listed(self, &self->code, name, source, error))
            return false;
        const source_file *file = &self->code.files[self->code.count - 1];
        if (text_among(name, "task.py utils.py"))
            sources_add(&self->imports, name, file->bytes, file->size);
        if (text_equal(name, "reference.py"))
            format_add_listing(self, "Reference", file->bytes);
    }
    if (errmsg_is_set(files.error) || !sources_check(&self->code, MAX_FILES, SIZE_MAX, files.error))
        return FAIL(error, "%s/task.yml: %s", self->folder, files.error->text);
    return true;
}

/* As JSON, so that the reference process needs no YAML; and only what decides a verdict. */
static void add_cases(problem *self, const cJSON *task)
{
    static const char *const keys[] = {"tests", "benchmarks", "multi_gpu"};
    AUTO_JSON cJSON *cases = cJSON_CreateObject();
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        cJSON_AddItemToObject(cases, keys[i], cJSON_Duplicate(json_get(task, keys[i]), true));
    AUTO_FREE char *text = json_print(cases);
    sources_add(&self->code, "task.json", text, strlen(text));
}

static void name_problem(problem *self)
{
    const char *own = basename(self->folder);
    int length = (int)(strlen(own) - (text_ends_with(own, "_py") ? strlen("_py") : 0));
    AUTO_FREE char *competition = format_parent_name(self->folder);
    AUTO_FREE char *name = text_format("%s_%.*s", competition, length, own);
    AUTO_FREE char *title = text_format("%.*s (%s)", length, own, competition);
    format_set_name(self, name, title);
}

static bool read_problem(problem *self, errmsg *error)
{
    AUTO_FREE char *text = format_read(self->folder, "task.yml", error);
    if (!text)
        return false;
    AUTO_JSON cJSON *task = yaml_to_json(text, strlen(text), error);
    if (!task)
        return FAIL(error, "%s/task.yml: %s", self->folder, error->text);
    name_problem(self);
    const char *description = json_get_text(task, "description");
    buffer_printf(&self->statement, "# %s\n\n%s\n", self->title, description ? description : "");

    add_cases(self, task);
    errmsg mistake;
    const char *harness = json_get_text(json_get(task, "config"), "main");
    if (!read_files(self, json_field(json_root(task, &mistake), "files"), harness, error))
        return false;
    const char *starter = json_get_text(json_get(task, "templates"), "Python");
    return !starter || !format_has(self->folder, starter) ||
           add_listed(self, &self->starters, "starter_pytorch.py", starter, error);
}

const problem_format format_gpumode = {"gpumode", "custom_kernel", true, recognises, read_problem};
