/* How a daemon tells its server what has changed. */
#pragma once

#include <stdint.h>

/* Told when a submission has started, made progress or ended; and with the id 0 when the queue or
 * the devices may have changed. */
typedef struct {
    void (*on_change)(void *context, int64_t submission_id);
    void *context;
} daemon_listener;
