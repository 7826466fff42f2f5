/* Reads the judge's own clock around a runner's call. */
#pragma once

#include "judged/measure/output_snapshot.h"
#include "judged/measure/runner.h"
#include "judged/measure/summary.h"

/* On `cpu`: resumes the sandbox, waits for the answer, copies the snapshot and stops it. */
bool outside_clock_call(runner_handle *runner, output_snapshot *snapshot, call_reading *reading,
                        outcome *result);

/* On an accelerator: calls, between any copies in and out. `span` is the sandbox's word alone. */
bool outside_clock_call_on_card(runner_handle *runner, bool flush_cache, call_reading *reading,
                                runner_span *span, outcome *result);
