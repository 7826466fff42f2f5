/* Files in memory, on their way into a sandbox's working folder. */
#pragma once

#include "common/sources.h"
#include "sandbox/sandbox.h"

/* Starts as {0}, and borrows the names. */
typedef struct {
    sandbox_file *files;
    size_t count;
} sandbox_files;

bool sandbox_files_add(sandbox_files *self, const source_list *sources, errmsg *error);
void sandbox_files_close(sandbox_files *self);
