/* Work that is too long for the loop, such as a backup. It runs on another thread, one errand at a
 * time, while its request waits. */
#pragma once

#include "webapi/http/exchange.h"

typedef struct errand_desk errand_desk;

typedef struct {
    /* On the other thread, where it may touch nothing but `data`. */
    bool (*work)(void *data, errmsg *error);
    /* Back on the loop; it replies. `error` is NULL if the work succeeded. It is not called if the
     * server has stopped meanwhile. */
    void (*finish)(exchange *call, void *data, const errmsg *error);
    void (*release)(void *data);
} errand_steps;

errand_desk *errands_start(uv_loop_t *loop);

/* Takes over `data`. Replies with 429 if another errand is under way. */
void errands_run(errand_desk *self, exchange *call, const errand_steps *steps, void *data);

/* Lets go of the waiting request. The desk is freed once its errand is over. */
void errands_stop(errand_desk *self);
