/* Starts kjudge-init, inside bubblewrap unless the sandbox is unconfined. */
#pragma once

#include <sys/types.h>

#include "common/errmsg.h"
#include "sandbox/spec.h"

/* Returns a child for the caller to wait for, or -1. `socket` goes to init, and `output` becomes
 * stdout and stderr. `host_folder` is the working folder of an unconfined sandbox. With
 * `init_mounts`, bubblewrap leaves to init what mounts.h describes. */
pid_t launch_init(const sandbox_spec *spec, bool init_mounts, int socket, int output,
                  const char *host_folder, errmsg *error);

/* What to try when bubblewrap does not start. */
extern const char launch_remedy[];
