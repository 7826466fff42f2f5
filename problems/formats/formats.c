#include "problems/formats/formats.h"

static const problem_format *const formats[] = {
    &format_xpuoj, &format_kernelbench, &format_definition, &format_gpumode, &format_tensara,
};

const problem_format *formats_recognise(const char *path)
{
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        if (formats[i]->recognises(path))
            return formats[i];
    }
    return NULL;
}

const problem_format *formats_find(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        if (text_equal(formats[i]->name, name))
            return formats[i];
    }
    return NULL;
}

problem *formats_begin(const problem_format *format)
{
    problem *self = memory_alloc(1, sizeof *self);
    self->format = format->name;
    self->python.entry = format->entry;
    self->python.has_open_rules = format->has_open_rules;
    self->document = cJSON_CreateObject();
    json_add_text(self->document, "adapter", format->name);
    return self;
}

problem *formats_load(const problem_format *format, const char *path, errmsg *error)
{
    CLEANUP(problem_free_at) problem *self = formats_begin(format);
    if (!(self->folder = realpath(path, NULL))) {
        errmsg_set(error, "cannot resolve %s: %m", path);
        return NULL;
    }
    if (!format->read(self, error))
        return NULL;
    self->entry_path = text_copy(self->code.files[0].name);
    problem_set_version(self);
    return TAKE(self);
}
