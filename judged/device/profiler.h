/* Finds a device's profiler, and puts it around a runner. */
#pragma once

#include "common/errmsg.h"
#include "sandbox/view.h"

/* What a script leaves in the working folder. No source's name starts with a dot. */
#define PROFILER_SUMMARY_FILE ".summary"
#define PROFILER_RAW_FILE ".raw"

typedef struct profiler {
    const char *name, *program;
    /* Its folders, as patterns: below where that variable points, and below the root. */
    const char *variable, *below_variable, *below_root;
    const char *remedy;
    /* For /bin/sh, in the sandbox. $0 is the program and "$@" the runner, which needs descriptor 3
     * passed on. */
    const char *script;
    const char *raw_suffix;
    double sampling_s; /* of calls, for one that samples; 0 for one that replays a single call */
} profiler;

/* Adds the words that go before the runner's command, and what its sandbox must show. Fails, naming
 * the profiler, if it is not installed. */
bool profiler_prepare(const profiler *self, text_list *wrapper, sandbox_view *runner_view,
                      errmsg *error);
