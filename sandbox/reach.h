/* Started by root, bubblewrap runs as the user nobody, who cannot pass through a private folder
 * such as /root. What a sandbox needs from behind one is first mounted where nobody can reach it,
 * in a mount namespace that only that bubblewrap has. */
#pragma once

#include <sys/types.h>

#include "common/text.h"

/* Where bubblewrap will find `path`. Adds it to `hidden` if that is elsewhere. The caller frees it.
 */
char *reach_source(const char *path, text_list *hidden);

typedef struct {
    const text_list *hidden;
    bool renews_proc;     /* a container has covered parts of its own, and root may mount another */
    bool needs_own_users; /* root lacks CAP_SYS_ADMIN, so it mounts in a user namespace */
} reach_plan;

/* Before the fork. */
reach_plan reach_choose(const text_list *hidden, bool wants_whole_proc);

/* In the parent, after it. If this fails, so does the child, which says why. */
void reach_map_users(const reach_plan *plan, pid_t child);

/* In the child, while still root. False leaves the cause in errno. */
bool reach_mount(const reach_plan *plan);
