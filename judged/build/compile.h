/* Compiles sources into a shared library, inside a sandbox. */
#pragma once

#include "judged/build/language.h"
#include "judged/device/outcome.h"

/* The command line is `command`, the sources that are compiled by themselves, `-o` and the output,
 * and `libraries`. */
typedef struct {
    const language *language;
    const char *entry; /* the symbol that the linker is told to require */
    text_list command, libraries;
    source_list own_files; /* put beside the sources; their names start with a dot */
    sandbox_view view;
} toolchain;

/* The vendors' forks of Clang may link with lld, which cannot be told to require a symbol, but
 * refuses to give a missing one a second name. */
#define BUILD_LINK_FOR_CLANG "-Xlinker -Bsymbolic -Xlinker --defsym=kjudge_entry=run_kernel"

/* GCC, for C and C++. */
toolchain toolchain_for_c(const language *chosen, const char *entry, sandbox_root root);
void toolchain_free(toolchain *self);

/* Appends the library's bytes and whatever the compiler printed. */
bool build_library(const toolchain *tools, const source_list *sources, const confinement *rules,
                   buffer *library, buffer *log, outcome *result);

/* The same in two halves, so that two builds can run at once. Both borrow their arguments until
 * the end. A NULL from the first has set the result, and the second frees the sandbox. */
sandbox *build_start(const toolchain *tools, const source_list *sources, const confinement *rules,
                     outcome *result);
bool build_finish(sandbox *box, const toolchain *tools, const confinement *rules, buffer *library,
                  buffer *log, outcome *result);
