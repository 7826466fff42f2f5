#include "judged/measure/call.h"

#include "judged/measure/check.h"

/* The most that the settings allow a call. Sums of longer spans could overflow. */
static const double longest_span_us = 86400e6;

bool call_open(call_site *self, instance *subject, bool with_second_outputs)
{
    self->secret = random_stream(random_subkey(&subject->key, "checks", 0));
    return tensors_open(self->memory, subject, with_second_outputs, &self->result->message);
}

void call_draw(call_site *self)
{
    instance_draw(self->memory->subject);
}

static bool call_on_cpu(call_site *self, runner_handle *runner, const shared_memory *outputs,
                        call_reading *reading)
{
    output_snapshot snapshot;
    snapshot_choose(&snapshot, self->memory, outputs, &self->secret);
    if (!runner_call(runner, &snapshot, reading, self->result))
        return false;
    int late = snapshot_find_change(&snapshot);
    return late < 0 || REJECT(self->result, VERDICT_RULE_VIOLATION,
                              "%s was still being written after run_kernel returned: wait for "
                              "every thread and process before returning",
                              self->memory->subject->arguments[late].spec->name);
}

bool call_make(call_site *self, runner_handle *runner, const shared_memory *outputs,
               call_reading *reading)
{
    tensors_prepare_call(self->memory, outputs, self->evict && self->clock == CLOCK_KIND_OUTSIDE);
    if (self->clock == CLOCK_KIND_OUTSIDE)
        return call_on_cpu(self, runner, outputs, reading);
    return self->clock == CLOCK_KIND_DEVICE
               ? runner_call_on_card(runner, self->evict, reading, &self->span, self->result)
               : runner_call_untimed(runner, self->result);
}

bool call_check(call_site *self, const runner_handle *runner, const shared_memory *outputs,
                bool in_full)
{
    if (check_outputs(self->memory, outputs, in_full, &self->secret, self->result))
        return true;
    AUTO_FREE char *hint = runner_hint(runner);
    errmsg *message = &self->result->message;
    return *hint && FAIL(message, "%s. %s", message->text, hint);
}

bool call_has_possible_span(const call_site *self, const call_reading *reading)
{
    if (self->clock != CLOCK_KIND_DEVICE ||
        (reading->span_us > 0 && reading->span_us <= longest_span_us))
        return true;
    return REJECT(self->result, VERDICT_RULE_VIOLATION,
                  "the device's time for the call is given as %g µs: the work must be done on the "
                  "card, by launches from the kernel's own process",
                  reading->span_us);
}

bool call_let_compile(call_site *self, runner_handle *runner, const shared_memory *outputs)
{
    call_reading unused;
    if (!runner_will_compile(runner))
        return true;
    call_draw(self);
    return call_make(self, runner, outputs, &unused);
}
