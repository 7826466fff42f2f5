/* Keeps built kernels in the user's cache by their content, so that a replay, a rejudge or a second
 * measurement starts at once. */
#pragma once

#include "judged/build/compile.h"

/* A file name that differs whenever the library might: with the sources, the command, the compiler,
 * the processor or the limits. The caller frees it. */
char *build_cache_key(const compile_order *order);

/* Like compile_library. A cache that cannot be read or written only costs time. */
bool build_cache_library(const compile_order *order, buffer *library, buffer *log, outcome *result);
