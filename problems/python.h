/* How a problem takes Python kernels: the optional "python" section of problem.json. */
#pragma once

#include "common/json.h"
#include "common/text.h"

typedef struct {
    bool has_open_rules;
    text_list allowed;   /* more torch names, under the strict rules */
    text_list forbidden; /* patterns for library operators, under the open rules */
    text_list arguments; /* those that run_kernel gets, in order */
    /* NULL, or another entry, which returns the outputs. The document owns it. */
    const char *entry;
    text_list entry_arguments;
} problem_python;

/* `names` has every argument's name, and `outputs` those of the outputs. `at` may be absent.
 * `has_open_rules` comes set to its default. */
void problem_python_read(json_at at, const text_list *names, const text_list *outputs,
                         problem_python *self);

void problem_python_free(problem_python *self);
