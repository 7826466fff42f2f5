/* `kjudge problem check` on a folder of problems. */
#pragma once

#include <stdbool.h>

/* Prints one finding for each problem, and returns the exit status. Each problem takes those of
 * `sizes` that it has. */
int check_set(const char *folder, const char *suite_name, const char *sizes, bool as_json);
