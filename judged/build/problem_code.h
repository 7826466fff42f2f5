/* A problem's own code, built. `make` has built a shipped problem's; an author's is built on first
 * use and kept in the user's cache. */
#pragma once

#include "judged/build/recipe.h"
#include "problems/plugin.h"
#include "problems/problem.h"

const kj_plugin *problem_code_plugin(const problem *target, const confinement *rules,
                                     errmsg *error);

/* The baseline for the order's problem and device. Its language and sources are ignored. */
bool problem_code_baseline(const recipe_order *order, program *built, errmsg *error);

/* Adds a Python problem's files, and what kjudge_reference/loading.py needs to open them. Never
 * for a submission's sandbox. */
void problem_code_add_python(const recipe_order *order, program *built);

/* What a problem's own Python may use of this host. */
size_t problem_code_memory_bytes(void);
