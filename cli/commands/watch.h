/* Notices when a submission's files are saved. It reads them a few times a second, which also works
 * where notifications do not: on NFS, and after an editor has renamed a new file over the old. */
#pragma once

#include <stdint.h>

#include "judged/config/settings.h"

typedef struct {
    uint8_t digest[16];
} watch_state;

/* Borrows its arguments. */
typedef struct {
    char *const *paths;
    int count;
    const job_limits *limits;
    const char *language;
    watch_state last;
} watch;

watch watch_start(char *const *paths, int count, const job_limits *limits, const char *language);

/* Returns once they differ from the last time, and have stopped changing. */
void watch_wait(watch *self);
