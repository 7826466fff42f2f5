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
