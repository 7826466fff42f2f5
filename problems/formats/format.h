/* Other judges' problems, as they lie on disk. docs/formats.md describes each format.
 *
 * Loading one runs none of its code, so a set of hundreds opens at once. It gives the name, the
 * statement, the starters and the files that the reference process needs. The arguments and cases
 * come later, from the adapter of the same name in problems/reference. */
#pragma once

#include "problems/problem.h"

typedef struct {
    const char *name;
    const char *entry;   /* what its solutions define */
    bool has_open_rules; /* for Python, as in problem_python */

    /* Whether the file or folder is one problem in this format. */
    bool (*recognises)(const char *path);

    /* Reads what lies at `self->folder`, and calls format_set_name(). The first file that it adds
     * to `code` is the one that the adapter starts from. */
    bool (*read)(problem *self, errmsg *error);
} problem_format;

extern const problem_format format_xpuoj, format_kernelbench, format_definition, format_gpumode,
    format_tensara;
