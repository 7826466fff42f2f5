/* Tensara: a folder with def.py and problem.md. */
#include <string.h>

#include "problems/formats/format.h"
#include "problems/formats/reading.h"

static bool recognises(const char *path)
{
    return format_has(path, "def.py");
}

static bool read_problem(problem *self, errmsg *error)
{
    AUTO_FREE char *text = format_has(self->folder, "problem.md")
                               ? format_read(self->folder, "problem.md", error)
                               : text_copy("");
    if (!text)
        return false;
    const char *body = text;
    AUTO_JSON cJSON *fields = format_take_front_matter(&body);
    format_set_name(self, basename(self->folder), json_get_text(fields, "title"));
    buffer_printf(&self->statement, "# %s\n\n%s\n", self->title, body);
    if (!format_add_file(&self->code, "def.py", self->folder, "def.py", error))
        return false;

    /* Tensara's own pages show the signature beside the statement, which never gives it. */
    const char *start = strstr(self->code.files[0].bytes, "parameters = [");
    const char *end = start ? strstr(start, "\n    ]") : NULL;
    if (end) {
        AUTO_FREE char *listing = text_format("%.*s\n]", (int)(end - start), start);
        format_add_listing(self, "The parameters of `solution`", listing);
    }
    return true;
}

const problem_format format_tensara = {"tensara", "solution", true, recognises, read_problem};
