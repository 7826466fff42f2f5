/* Compiles sources into a shared library, inside a sandbox. */
#pragma once

#include "judged/language.h"
#include "judged/outcome.h"

typedef struct {
    const language *language;
    const source_list *sources;
    const char *entry;       /* the symbol that the library must define */
    const char *extra_flags; /* space-separated; may be NULL */
    sandbox_root root;
} build_order;

/* Appends the library's bytes and whatever the compiler printed. */
bool build_library(const build_order *order, const confinement *rules, buffer *library, buffer *log,
                   outcome *result);
