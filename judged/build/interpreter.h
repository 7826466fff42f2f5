/* The Python that runs kernels on this host. */
#pragma once

#include "judged/build/recipe.h"

/* Adds to `built` the start of a command that runs it, and what a sandbox must show of it. It is
 * `chosen` unless that is NULL, else $KJUDGE_PYTHON, else what deploy/install-deps --python
 * installed. Fails, saying how to mend it, unless it has each of the space-separated `packages`. */
bool interpreter_prepare(const char *chosen, const char *packages, program *built, errmsg *error);
