/* Activity records from CUPTI, or from a library that mirrors it under another prefix. */
#pragma once

#include <stdbool.h>

/* `library` and `what` are as for backend_bind. */
void cupti_start(const char *prefix, void *library, const char *what);

/* Unless it is forced, a buffer with an unfinished record stays back. */
void cupti_collect(bool is_forced);
