/* The Python that runs kernels on this host. */
#pragma once

#include "judged/build/recipe.h"

/* Adds to `built` the start of a command that runs it, and what a sandbox must show of it. It is
 * `chosen` unless that is NULL, else $KJUDGE_PYTHON, else what deploy/install-deps --python
 * installed. Fails, saying how to mend it, unless it has each of the space-separated `packages`. */
bool interpreter_prepare(const char *chosen, const char *packages, program *built, errmsg *error);

/* For a finished command, which has -B just before its script: lets the script run in a fork of a
 * server that has imported PyTorch and those space-separated modules. Importing them must not
 * depend on the job or on the working folder. */
void interpreter_allow_forks(const char *modules, program *built);

/* The same, with the modules that the order's runner will import. */
void interpreter_allow_runner_forks(const recipe_order *order, program *built);
