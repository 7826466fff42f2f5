/* Work that is too long for the loop, such as a backup. It runs on another thread, one background
 * task at a time, while its request waits. */
#pragma once

#include <uv.h>

#include "webapi/http/exchange.h"

typedef struct background_queue background_queue;

typedef struct {
    /* On the other thread, where it may touch nothing but `data`. */
    bool (*work)(void *data, errmsg *error);
    /* Back on the loop; it replies. `error` is NULL if the work succeeded. It is not called if the
     * server has stopped meanwhile. */
    void (*finish)(exchange *call, void *data, const errmsg *error);
    void (*release)(void *data);
} background_steps;

background_queue *background_start(uv_loop_t *loop);

/* Takes over `data`. Replies with 429 if another background task is under way. */
void background_run(background_queue *self, exchange *call, const background_steps *steps,
                    void *data);

/* Lets go of the waiting request. The desk is freed once its background task is over. */
void background_stop(background_queue *self);
