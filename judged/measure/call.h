/* Loads one case into its runners, and makes single calls on it by the device's clock. */
#pragma once

#include "judged/measure/outside_clock.h"
#include "judged/measure/reference.h"

typedef struct call_site call_site;

/* What differs between the kinds of clock. */
typedef struct {
    /* The baseline and the floor take turns with the kernel, so that all meet the same load.
     * Otherwise a stopped runner can leave work on the device, and each must have it alone. */
    bool takes_turns;
    bool has_span;   /* the time is the runner's word */
    int min_warmups; /* an accelerator's first call loads code */
    bool (*call)(call_site *site, timed_program which, call_reading *reading);
    void (*summarise)(const case_calls *made, case_reading *summary); /* NULL if it keeps no time */
} clock_method;

const clock_method *call_clock(const device *host);

/* The first eight fields are the caller's to set. */
struct call_site {
    const device *host;
    const clock_method *clock;
    bool evict;
    bool is_on_card; /* the reference has found that the tensors can stay there */
    reference *reference;
    tensor_set *memory;
    /* Any may be NULL. The first has outputs that the others never map. */
    runner_handle *runners[TIMED_COUNT];
    outcome *result;

    timed_program last; /* whose step was the latest, and so after a failure the one that failed */
    kj_random secret;
    runner_span span; /* of the last call on an accelerator */
};

/* Gives the case its memory and loads it into each runner. One that compiles in its first call gets
 * that call, unchecked, since tuning calls a kernel many times over on the same outputs. */
bool call_open(call_site *self, instance *subject);
bool call_close(call_site *self);

/* Inputs that no call has seen. */
void call_draw(call_site *self);

/* Resets the outputs, and calls on the inputs as they are. */
bool call_make(call_site *self, timed_program which, call_reading *reading);

/* Of that runner's last call. A wrong answer comes with the runner's hint. */
bool call_check(call_site *self, timed_program which, bool in_full);

/* For after the check, so that a kernel that does nothing hears that it is wrong. */
bool call_has_possible_span(const call_site *self, const call_reading *reading);
