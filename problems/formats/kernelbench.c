/* KernelBench: one Python file with Model, get_inputs() and get_init_inputs(). */
#include <string.h>

#include "common/file.h"
#include "problems/formats/format.h"
#include "problems/formats/reading.h"

static bool has_line(const char *text, const char *start)
{
    AUTO_FREE char *later = text_format("\n%s", start);
    return text_starts_with(text, start) || strstr(text, later);
}

static bool recognises(const char *path)
{
    AUTO_FREE char *text =
        text_ends_with(path, ".py") ? format_read(path, NULL, &(errmsg){0}) : NULL;
    return text && has_line(text, "class Model(") && has_line(text, "def get_inputs(");
}

/* The problem itself, with its class renamed. */
static void add_starter(problem *self, const char *text)
{
    CLEANUP(buffer_free) buffer starter = {0};
    for (const char *at = text; *at; at++) {
        if (text_starts_with(at, "class Model(") || text_starts_with(at, "super(Model,")) {
            buffer_printf(&starter, "%.11sNew", at);
            at += strlen("class Model");
        }
        buffer_append(&starter, at, 1);
    }
    sources_add(&self->starters, "starter_pytorch.py", starter.data, starter.size);
}

static bool read_problem(problem *self, errmsg *error)
{
    AUTO_FREE char *text = format_read(self->folder, NULL, error);
    if (!text)
        return false;
    const char *file = basename(self->folder);
    AUTO_FREE char *stem = text_format("%.*s", (int)(strlen(file) - strlen(".py")), file);
    AUTO_FREE char *level = format_parent_name(self->folder);
    AUTO_FREE char *name =
        text_starts_with(level, "level") ? text_format("%s_%s", level, stem) : text_copy(stem);
    CLEANUP(buffer_free) buffer title = {0};
    for (char *rest = stem + strspn(stem, "0123456789"), *word; (word = strsep(&rest, "_"));) {
        if (*word)
            buffer_printf(&title, "%s%s", title.size ? " " : "", word);
    }
    format_set_name(self, name, title.data);

    buffer_printf(&self->statement,
                  "# %s\n\nWrite `ModelNew`, a module that takes the same arguments as `Model` and "
                  "returns the same output. Both are built under one seed, so create the same "
                  "parameters in the same order.\n",
                  self->title);
    format_add_listing(self, "Reference", text);
    add_starter(self, text);
    sources_add(&self->code, file, text, strlen(text));
    return true;
}

const problem_format format_kernelbench = {"kernelbench", "ModelNew", true, recognises,
                                           read_problem};
