/* What of the host a sandbox shows. */
#pragma once

#include "common/text.h"

/* From the narrowest to the widest. */
typedef enum {
    ROOT_RUNTIME,  /* the C, C++, maths and OpenMP libraries, and nothing else */
    ROOT_COMPILER, /* the system's programs, headers and libraries, without kjudge or a BLAS */
    ROOT_TRUSTED,  /* all installed software, for a problem's own code */
} sandbox_root;

/* Becomes the LD_PRELOAD of the program alone, and not of those that make its sandbox. */
#define VIEW_PRELOAD "KJUDGE_PRELOAD"

/* All that a program is given of the host. Starts as {0}. */
typedef struct {
    sandbox_root root;
    text_list paths;       /* more files and folders, read-only and at their own paths */
    text_list withheld;    /* files below those that cannot be opened, by any name */
    text_list environment; /* NAME=VALUE */
    text_list fork_server; /* starts one whose forks do what the program's command does; or empty */
    /* An accelerator's driver needs these files of /dev, /proc, /sys and more system calls. */
    bool has_driver;
    text_list nodes;
    size_t library_disk_bytes; /* what its libraries write, on top of the limit */
    bool has_profiler;         /* which needs /sys, and system calls of its own */
} sandbox_view;

/* Makes `self` show all that `other` does, and takes the wider root. */
void sandbox_view_merge(sandbox_view *self, const sandbox_view *other);
void sandbox_view_free(sandbox_view *self);
