/* What kjudge-init mounts where bubblewrap cannot: the limit on /tmp, for which bubblewrap has no
 * option before 0.7, and /proc in a container.
 *
 * Linux refuses a new /proc to a user namespace while any part of the old one is covered, and
 * container runtimes cover several, NVIDIA's even with --privileged. The host's /proc would show
 * the host's processes. So the sandbox then gets a copy of it with one process, the payload. The
 * payload's children have no /proc/self there. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Where bubblewrap leaves the host's /proc. It is gone before the payload starts. */
#define MOUNTS_HOST_PROC "/.proc"

/* All of these need CAP_SYS_ADMIN, and leave the cause of a failure in errno. */
bool mounts_limit_tmp(uint64_t bytes);

/* In the process that will be the payload. */
bool mounts_make_proc(bool for_driver);

bool mounts_drop_capabilities(void);
