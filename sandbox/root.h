/* The files that each kind of sandbox sees. */
#pragma once

#include "common/errmsg.h"
#include "sandbox/view.h"

/* Adds bubblewrap's options for them, all read-only. */
/* `hidden` gets what reach_mount must see to first. */
bool root_add_mounts(const sandbox_view *view, text_list *options, text_list *hidden,
                     errmsg *error);

/* Whether every compiler's sandbox shows the path, or would once it exists. */
bool root_shows_to_submissions(const char *path);
