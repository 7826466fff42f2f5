/* What a sandbox runs, what it shows, and its limits. */
#pragma once

#include <sched.h>

#include "sandbox/view.h"

typedef struct {
    const char *name; /* a relative path in the working folder */
    int fd;
} sandbox_file;

typedef struct {
    size_t memory_bytes;
    size_t threads; /* of all processes together */
    size_t disk_bytes;
    size_t output_bytes;
} sandbox_limits;

typedef struct {
    const text_list *command; /* the program is an absolute path, or one of `files` */
    const sandbox_file *files;
    size_t file_count;
    int channel; /* becomes the program's descriptor 3; or -1 */
    const sandbox_view *view;
    const cpu_set_t *cores; /* NULL for the caller's */
    sandbox_limits limits;
    bool unconfined; /* no namespaces: the host's files are in reach */
} sandbox_spec;

/* gcc -march=native reads /proc/cpuinfo on aarch64. */
static inline bool spec_has_proc(const sandbox_spec *spec)
{
    return spec->view->has_driver || spec->view->root != ROOT_RUNTIME;
}

/* A runner that loads a driver or Python. Their libraries look up the user, and make semaphores. */
static inline bool spec_has_libraries(const sandbox_spec *spec)
{
    return spec->channel >= 0 && spec_has_proc(spec);
}
