/* Starts kjudge-init, inside bubblewrap unless the sandbox is unconfined; and fork servers. */
#pragma once

#include <sys/types.h>

#include "common/errmsg.h"
#include "sandbox/join.h"
#include "sandbox/spec.h"

/* Returns a child for the caller to wait for, or -1. `socket` goes to init, and `output` becomes
 * stdout and stderr. `host_folder` is the working folder of an unconfined sandbox. With
 * `init_mounts`, bubblewrap leaves to init what mounts.h describes. */
pid_t launch_init(const sandbox_spec *spec, bool init_mounts, int socket, int output,
                  const char *host_folder, errmsg *error);

/* On the host, with that spec's environment and cores, and `home` for its folder. It outlives the
 * caller. */
bool launch_fork_server(const sandbox_spec *spec, int listener, int owner, const char *home);

join_identity launch_identity(const sandbox_spec *spec);

/* What to try when bubblewrap does not start. */
extern const char launch_remedy[];
