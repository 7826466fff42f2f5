/* The profiler of each kind of device: a row of the table in profiler.c. */
#pragma once

#include "judged/build/recipe.h"

/* What a script leaves in the working folder. No source's name starts with a dot. */
#define PROFILER_SUMMARY_FILE ".summary"
#define PROFILER_RAW_FILE ".raw"

typedef struct profiler {
    const char *device_kind;
    const char *name, *program;
    /* Its folders, as patterns: below where that variable points, and below the root. */
    const char *variable, *below_variable, *below_root;
    const char *remedy;
    /* For /bin/sh, in the sandbox. $0 is the program and "$@" the runner, which needs descriptor 3
     * passed on. */
    const char *script;
    const char *raw_suffix;
} profiler;

/* NULL, with a message, for a kind that has none. */
const profiler *profiler_for(const device_kind *kind, errmsg *error);

/* Adds what a sandbox needs for it: `wrapper` and `view`. Fails, naming it, if it is not installed.
 */
bool profiler_prepare(const profiler *self, program *built, errmsg *error);
