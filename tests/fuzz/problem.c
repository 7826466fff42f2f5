#include "tests/fuzz/fuzz.h"

#include <math.h>

#include "problems/instance.h"

static void draw_if_small(instance *subject)
{
    if (subject->tensor_bytes > 1 << 14)
        return;
    int count = subject->problem->argument_count;
    for (int i = 0; i < count; i++)
        subject->arguments[i].data = subject->arguments[i].drawn =
            memory_alloc(subject->arguments[i].bytes, 1);
    subject->plugin = &(kj_plugin){0};
    instance_draw(subject);
    for (int i = 0; i < count; i++) {
        const instance_argument *tensor = &subject->arguments[i];
        assert(!tensor->count || isfinite(dtype_value_at(tensor->spec->type, tensor->data, 0)));
        free(tensor->data);
    }
    subject->plugin = NULL;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    errmsg error = {0};
    cJSON *document = json_parse((const char *)data, size, &error);
    CLEANUP(problem_free_at) problem *self = document ? problem_from_json(document, &error) : NULL;
    assert(!self == errmsg_is_set(&error));
    if (!self)
        return 0;
    cJSON_Delete(problem_describe(self, true));
    for (const problem_suite *suite = self->suites; suite < self->suites + self->suite_count;
         suite++) {
        for (size_t i = 0; i < suite->case_count; i++) {
            instance subject;
            if (instance_plan(&subject, self, &suite->cases[i], NULL, size, &error))
                draw_if_small(&subject);
            else
                assert(suite->cases[i].hidden);
        }
    }
    return 0;
}
