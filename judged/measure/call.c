#include "judged/measure/call.h"

#include <assert.h>

/* The most that the settings allow a call. Sums of longer spans could overflow. */
static const double longest_span_us = 86400e6;

static const shared_memory *call_outputs(const call_site *self, timed_program which)
{
    return which == TIMED_KERNEL ? &self->memory->outputs : &self->memory->trusted_outputs;
}

static bool call_on_cpu(call_site *self, timed_program which, call_reading *reading)
{
    output_snapshot snapshot;
    snapshot_choose(&snapshot, self->memory, call_outputs(self, which), &self->secret);
    if (!outside_clock_call(self->runners[which], &snapshot, reading, self->result))
        return false;
    int late = snapshot_find_change(&snapshot);
    return late < 0 || REJECT(self->result, VERDICT_RULE_VIOLATION,
                              "%s was still being written after run_kernel returned: wait for "
                              "every thread and process before returning",
                              self->memory->subject->arguments[late].spec->name);
}

static bool call_on_card(call_site *self, timed_program which, call_reading *reading)
{
    return outside_clock_call_on_card(self->runners[which], self->evict, reading, &self->span,
                                      self->result);
}

static bool call_untimed(call_site *self, timed_program which, call_reading *reading)
{
    (void)reading;
    return runner_call_untimed(self->runners[which], self->result);
}

const clock_method *call_clock(const device *host)
{
    static const clock_method methods[] = {
        [CLOCK_KIND_OUTSIDE] = {.takes_turns = true,
                                .call = call_on_cpu,
                                .summarise = summary_by_outside_clock},
        [CLOCK_KIND_DEVICE] = {.has_span = true,
                               .min_warmups = 1,
                               .call = call_on_card,
                               .summarise = summary_by_device_clock},
        [CLOCK_KIND_NONE] = {.call = call_untimed},
    };
    return &methods[host->kind->clock];
}

void call_draw(call_site *self)
{
    instance_draw(self->memory->subject);
}

bool call_make(call_site *self, timed_program which, call_reading *reading)
{
    assert(self->runners[which] && self->memory->subject->draws > 0);
    const shared_memory *outputs = call_outputs(self, which);
    if (!self->reference->prepare(self->reference, self->memory, outputs, self->result))
        return false;
    /* A card's cache is for its runner or the reference process to flush. */
    if (self->evict && !self->clock->has_span)
        tensors_evict(self->memory, outputs);
    return self->clock->call(self, self->last = which, reading);
}

bool call_open(call_site *self, instance *subject)
{
    self->secret = random_stream(random_subkey(&subject->key, "checks", 0));
    bool has_trusted = self->runners[TIMED_BASELINE] || self->runners[TIMED_FLOOR];
    self->memory->is_on_card = self->is_on_card;
    self->memory->is_for_submission = self->host->card && !has_trusted;
    if (!tensors_open(self->memory, subject, has_trusted, &self->result->message))
        return false;
    AUTO_CLOSE int card_fd = -1;
    if (self->is_on_card && (card_fd = self->reference->share(self->reference, self->memory,
                                                              self->evict, self->result)) < 0)
        return false;
    for (timed_program which = 0; which < TIMED_COUNT; which++) {
        runner_handle *runner = self->runners[which];
        if (!runner)
            continue;
        self->last = which;
        if (!runner_load_case(runner, self->memory, call_outputs(self, which), card_fd,
                              self->result))
            return false;
        if (!runner->compiling)
            continue;
        call_draw(self);
        if (!call_make(self, which, &(call_reading){0}))
            return false;
    }
    return true;
}

bool call_close(call_site *self)
{
    for (timed_program which = 0; which < TIMED_COUNT; which++) {
        if (self->runners[which] &&
            !runner_drop_case(self->runners[self->last = which], self->result))
            return false;
    }
    return true;
}

bool call_check(call_site *self, timed_program which, bool in_full)
{
    self->last = which;
    if (self->reference->check(self->reference, self->memory, call_outputs(self, which), in_full,
                               &self->secret, self->result))
        return true;
    AUTO_FREE char *hint = runner_hint(self->runners[which]);
    errmsg *message = &self->result->message;
    return *hint && FAIL(message, "%s. %s", message->text, hint);
}

bool call_has_possible_span(const call_site *self, const call_reading *reading)
{
    if (!self->clock->has_span || (reading->span_us > 0 && reading->span_us <= longest_span_us))
        return true;
    return REJECT(self->result, VERDICT_RULE_VIOLATION,
                  "the device's time for the call is given as %g µs: the work must be done on the "
                  "card, by launches from the kernel's own process",
                  reading->span_us);
}
