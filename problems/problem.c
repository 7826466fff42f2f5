#include "problems/problem.h"

#include <string.h>

void problem_name_arguments(const problem *self, text_list *all, text_list *outputs)
{
    for (int i = 0; i < self->argument_count; i++) {
        text_list_add(all, "%s", self->arguments[i].name);
        if (self->arguments[i].role == ROLE_OUTPUT)
            text_list_add(outputs, "%s", self->arguments[i].name);
    }
}

void problem_free(problem *self)
{
    if (!self)
        return;
    for (size_t i = 0; i < self->suite_count; i++)
        free(self->suites[i].cases);
    free(self->suites);
    free(self->scorings);
    problem_python_free(&self->python);
    free(self->folder);
    free(self->entry_path);
    text_list_free(&self->data_paths);
    sources_free(&self->imports);
    sources_free(&self->code);
    buffer_free(&self->statement);
    sources_free(&self->translations);
    sources_free(&self->starters);
    text_list_free(&self->numerals);
    cJSON_Delete(self->document);
    free(self);
}

static const problem_suite *suite_named(const problem *self, const char *name)
{
    static const problem_suite unasked[] = {{.name = "tiny"}, {.name = "small"}, {.name = "full"}};
    const problem_suite *suites = self->format ? unasked : self->suites;
    for (size_t i = 0; i < (self->format ? COUNT_OF(unasked) : self->suite_count); i++) {
        if (text_equal(suites[i].name, name))
            return &suites[i];
    }
    return NULL;
}

const problem_suite *problem_find_suite(const problem *self, const char *name, errmsg *error)
{
    const problem_suite *found = suite_named(self, name);
    if (found)
        return found;
    if (text_among(name, "tiny small full")) {
        static const char *const nearest[] = {"small", "tiny", "full"};
        for (size_t i = 0; !found && i < COUNT_OF(nearest); i++)
            found = suite_named(self, nearest[i]);
        return found ? found : self->suites;
    }
    CLEANUP(buffer_free) buffer known = {0};
    for (size_t i = 0; i < self->suite_count; i++)
        buffer_printf(&known, "%s%s", i ? ", " : "", self->suites[i].name);
    errmsg_set(error, "%s has no suite '%.64s'; it has %s", self->name, name,
               self->format ? "tiny, small, full" : buffer_text(&known));
    return NULL;
}

const problem_scoring *problem_scoring_for(const problem *self, const char *device_model)
{
    static const problem_scoring speed_of_light = {.device = "", .evict = true};
    for (size_t i = 0; i < self->scoring_count; i++) {
        if (strstr(device_model, self->scorings[i].device))
            return &self->scorings[i];
    }
    return &speed_of_light;
}
