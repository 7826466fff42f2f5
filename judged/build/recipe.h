/* How one language is made ready to run on one kind of device: a row of the table in recipe.c. */
#pragma once

#include "judged/build/compile.h"

/* What a runner is started with. Starts as {0}. */
typedef struct {
    source_list files; /* for its working folder; a compiled kernel is RUNNER_KERNEL_FILE */
    text_list command; /* a front end of sandbox/runner/serve.h; if empty, kjudge-runner */
    text_list wrapper; /* goes before the command: a profiler */
    sandbox_view view; /* the card is added to it */
    bool is_empty;     /* there is no kernel to load */
    /* Loading, and one more call at the start of each case, come under the limit on compiling. */
    bool compiles_late;
} program;

void program_free(program *self);

typedef struct {
    const problem *target;
    const device *host;
    const language *language;
    const source_list *sources; /* NULL for the empty kernel */
    bool trusted;               /* a problem's baseline, or the judge's own code */
    bool for_profiler;          /* keep the source's line numbers, and change no code */
    const char *python;         /* the interpreter that the settings name, or NULL */
    const confinement *rules;
    buffer *log;      /* gets what compilers print */
    text_list *notes; /* for the report */
} recipe_order;

/* `built` is the caller's to free, even after a failure. */
typedef bool recipe(const recipe_order *order, program *built, outcome *result);

/* Follows the recipe for the order's language and device. */
recipe recipe_follow;

recipe recipe_cuda;
recipe recipe_maca;
recipe recipe_ascend;
recipe recipe_python;
recipe recipe_emu;

/* For recipes: builds the sources with `tools` into the file that kjudge-runner loads. */
bool recipe_compile(const recipe_order *order, const toolchain *tools, program *built,
                    outcome *result);

/* For recipes: adds a copy of a file of kjudge's own folder, under its last name. */
bool recipe_add_own_file(const char *name, program *built, errmsg *error);
