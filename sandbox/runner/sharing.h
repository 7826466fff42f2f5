/* What the reference process calls in libkjudge-runner.so, to keep a case's tensors on the card. A
 * failure ends the process, as runner_fail does outside a runner. */
#pragma once

#include <stdint.h>

/* Lets go of the last allocation, and makes one for a runner to import through `fd`. NULL if the
 * card cannot share. */
void *runner_share(const char *backend_name, uint64_t bytes, int *fd);

/* Leaves the last-level cache cold and clean, and the card idle. Requires an allocation. */
void runner_flush(void);
