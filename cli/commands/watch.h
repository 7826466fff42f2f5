/* Notices when a submission's files are saved. It reads them a few times a second, which also works
 * where notifications do not: on NFS, and after an editor has renamed a new file over the old. */
#pragma once

#include "common/digest.h"
#include "judged/config/settings.h"

/* Borrows its arguments. */
typedef struct {
    char *const *paths;
    int count;
    const job_limits *limits;
    const char *language;
    digest_text last;
} watch;

watch watch_start(char *const *paths, int count, const job_limits *limits, const char *language);

/* Returns once they differ from the last time, and have stopped changing. */
void watch_wait(watch *self);
