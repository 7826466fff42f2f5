/* The files that each kind of sandbox sees. */
#pragma once

#include "sandbox/sandbox.h"

/* Adds bubblewrap's options for them, all read-only. */
bool root_add_mounts(sandbox_root root, text_list *options, errmsg *error);
