/* Starts kjudge-init, inside bubblewrap unless the sandbox is unconfined. */
#pragma once

#include <sys/types.h>

#include "sandbox/sandbox.h"

/* Returns a child for the caller to wait for, or -1. `socket` goes to init, and `output` becomes
 * stdout and stderr. `host_folder` is the working folder of an unconfined sandbox. */
pid_t launch_init(const sandbox_spec *spec, int socket, int output, const char *host_folder,
                  errmsg *error);

/* What to try when bubblewrap does not start. */
extern const char launch_remedy[];
