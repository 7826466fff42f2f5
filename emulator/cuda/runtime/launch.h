/* Checks a launch against the limits of a GPU, and runs it at once, whatever its stream. */
#pragma once

#include <stdint.h>

/* Ends the job if a kernel was called like a plain function. */
void launch_require_none_deferred(void);

uint64_t launch_count(void);
