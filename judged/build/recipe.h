/* How sources are made ready to run on a device: what a language's recipe gets and gives, and the
 * recipes that only run a compiler. */
#pragma once

#include "judged/build/compile.h"
#include "judged/build/resources.h"
#include "judged/device/kind.h"
#include "problems/formats/solution.h"

/* What a runner is started with. Starts as {0}. */
typedef struct program {
    source_list files; /* for its working folder; a compiled kernel is RUNNER_KERNEL_FILE */
    text_list command; /* a front end of sandbox/runner/serve.h; if empty, kjudge-runner */
    text_list wrapper; /* goes before the command: a profiler */
    sandbox_view view; /* the card is added to it */
    bool is_empty;     /* there is no kernel to load */
    /* Loading, and one more call at the start of each case, come under the limit on compiling. */
    bool compiles_late;
    bool counts_launches; /* it fills in a runner_usage */
    bool is_emulated;     /* only then can its verdict be `compiled` */
    text_list packages;   /* of its Python, among those that probe.py looks for */
} program;

void program_free(program *self);

typedef struct recipe_order {
    const problem *target;
    const device *host;
    const char *arch; /* the card that an emulator stands for, or NULL */
    const language *language;
    const source_list *sources; /* NULL for the empty kernel */
    const text_list *units;     /* as in a compile_order */
    bool trusted;               /* a problem's baseline, or the judge's own code */
    bool for_profiler;          /* keep the source's line numbers, and change no code */
    const char *python;         /* the interpreter that the settings name, or NULL */
    const char *suite, *sizes;  /* for a reference in Python; `sizes` as in problems/sizes.h */
    const confinement *rules;
    const foreign_solution *solution; /* NULL unless the problem is another judge's */

    /* For the report. The last two are NULL for trusted code. */
    buffer *log; /* what compilers print */
    text_list *notes;
    resource_list *resources;
    buffer *compiler; /* the name of the one that has vouched for the source */
} recipe_order;

extern const python_library recipe_plain_torch;

/* For an order in Python. Trusted code is plain PyTorch, whatever the submission is. */
static inline const python_library *recipe_library(const recipe_order *order)
{
    return order->trusted ? &recipe_plain_torch : order->language->python;
}

recipe recipe_gcc;
recipe recipe_vendor; /* with the toolchain of the order's card */

/* For recipes: the order's sources, with run_kernel as their entry. */
compile_order recipe_compile_order(const recipe_order *order, const toolchain *tools);

/* For recipes: builds them as the program's kernel, through the cache. */
bool recipe_compile(const recipe_order *order, const toolchain *tools, program *built,
                    outcome *result);

/* For recipes: adds a copy of a file of kjudge's own folder, under its last name. */
bool recipe_add_own_file(const char *name, program *built, errmsg *error);
