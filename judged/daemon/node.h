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

    int setbacks; /* since it last finished a job */
    int timeouts; /* checks in a row that never answered */
    bool stopping;
    uv_timer_t timer; /* until the next check, or until this one is given up */
    job_child check;
    cJSON *answer;
} station;

/* Finds the device, and touches no loop. */
bool station_prepare(station *self, errmsg *error);

/* A local one is then in service. A launched one is first asked what it is, and checked. */
void station_start(station *self, uv_loop_t *loop);

/* The loop then runs dry, after which it may be freed. */
void station_stop(station *self);
void station_free(station *self);

static inline bool station_is_launched(const station *self)
{
    return self->choices->launcher.count > 0;
}

static inline bool station_in_service(const station *self)
{
    return !errmsg_is_set(&self->fault) && !errmsg_is_set(&self->withdrawal);
}

const char *station_suite(const station *self);
const char *station_timing_method(const station *self);

/* Whether their results go to the same boards. */
bool station_matches(const station *self, const station *other);

/* Gives it no more jobs until it passes a check. Those that it has go on. */
void station_suspend(station *self, const char *format, ...) PRINTF_LIKE(2);

/* After a job that it saw through, a setback starts again from the shortest wait. */
void station_commend(station *self);

/* An organiser's say. Putting back one that has a fault checks it at once. */
void station_set_in_service(station *self, bool in_service, const char *reason);
