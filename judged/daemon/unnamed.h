/* A source that comes as text, with no file's name to tell its language. */
#pragma once

#include "common/sources.h"

/* Adds it under a name that suits `language_name`, or its text if that is NULL or no language's.
 * `text` has a NUL after its `size` bytes. */
void unnamed_add(source_list *sources, const char *text, size_t size, const char *language_name);
