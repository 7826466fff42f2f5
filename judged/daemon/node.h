/* One entry of the settings' devices, on this host or another: what it is, and whether it is fit
 * to judge. One that is not is checked again and again, at growing intervals, until it is. */
#pragma once

#include "judged/daemon/child.h"
#include "judged/device/device.h"

/* Starts with the first three set and the rest zero, and must not move. */
typedef struct {
    const device_settings *choices;
    void (*on_change)(void *context);
    void *context;

    device device;      /* a launched one's model is NULL until its host has answered once */
    char *learnt_model; /* what that points to */
    errmsg fault;       /* set until it passes a check; may name hosts and paths */
    errmsg withdrawal;  /* an organiser's reason for keeping it idle, if there is one */

    bool is_new;  /* its `fault` is only that it has not been checked */
    int setbacks; /* since it last finished a job */
    int timeouts; /* checks in a row that never answered */
    bool stopping;
    uv_timer_t timer; /* until the next check, or until this one is given up */
    job_child check;
    cJSON *answer;
} node;

/* Finds the device, and touches no loop. */
bool node_prepare(node *self, errmsg *error);

/* A local one is then in service. A launched one is first asked what it is, and checked. */
void node_start(node *self, uv_loop_t *loop);

/* The loop then runs dry, after which it may be freed. */
void node_stop(node *self);
void node_free(node *self);

static inline bool node_is_launched(const node *self)
{
    return self->choices->launcher.count > 0;
}

static inline bool node_in_service(const node *self)
{
    return !errmsg_is_set(&self->fault) && !errmsg_is_set(&self->withdrawal);
}

static inline bool node_is_faulty(const node *self)
{
    return errmsg_is_set(&self->fault) && !self->is_new && !errmsg_is_set(&self->withdrawal);
}

const char *node_suite(const node *self);
const char *node_timing_method(const node *self);

/* Whether their results go to the same boards. */
bool node_matches(const node *self, const node *other);

/* Gives it no more jobs until it passes a check. Those that it has go on. */
void node_suspend(node *self, const char *format, ...) PRINTF_LIKE(2);

/* After a job that it saw through, a setback starts again from the shortest wait. */
void node_reset_backoff(node *self);

/* An organiser's say. Putting back one that has a fault checks it at once. */
void node_set_in_service(node *self, bool in_service, const char *reason);
