/* Compiles sources into a shared library, inside a sandbox. */
#pragma once

#include "judged/build/language_spec.h"
#include "judged/device/toolchain.h"

/* Borrows everything. */
typedef struct {
    const toolchain *tools;
    const language *language;
    const char *entry; /* the symbol that the linker is told to require */
    const source_list *sources;
    const text_list *units; /* the words that name those which are compiled by themselves */
    const confinement *rules;
} compile_order;

/* GCC, for C and C++. */
toolchain compile_gcc_toolchain(const language *chosen, const char *entry, sandbox_root root);

/* Appends the library's bytes and whatever the compiler printed. */
bool compile_library(const compile_order *order, buffer *library, buffer *log, outcome *result);

/* The same in two halves, so that two compilers can run at once. A NULL from the first has set the
 * result, and the second frees the sandbox. */
sandbox *compile_start(const compile_order *order, outcome *result);
bool compile_finish(sandbox *box, const compile_order *order, buffer *library, buffer *log,
                    outcome *result);
