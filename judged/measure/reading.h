/* From the calls of one case to the times that are scored. No I/O. */
#pragma once

#include "judged/device/device.h"
#include "sandbox/runner/protocol.h"
#include "scoring/statistics.h"

/* One call, in microseconds. */
typedef struct {
    double outside_us; /* by the judge's clock */
    double round_us;   /* the same, with the copies in and out */
    double span_us;    /* as the runner has it from an accelerator */
} call_reading;

typedef struct {
    call_reading kernel, baseline, floor;
} round_reading;

/* Two kernels on the same inputs. */
typedef struct {
    call_reading sides[2], floor;
} paired_round;

/* In microseconds. Owns `samples_us`. */
typedef struct {
    double kernel_us, interval_us[2], baseline_us; /* what is scored, and its 95% interval */
    sample_summary kernel;
    double *samples_us; /* in the order of the calls */
    int calls;
    double floor_us;
    double overhead_us; /* within `kernel_us`: what starting the work costs, whatever its size */
    bool disturbed;     /* other load held up most calls of the empty kernel */

    /* On an accelerator. The launches' counts and times are sums over the timed calls. */
    double unexplained_us; /* time seen from outside that the span does not account for */
    bool too_much_unexplained;
    runner_span launches;
} case_reading;

/* `launches` must hold its sums already. */
void reading_summarise(clock_kind clock, const round_reading *rounds, int count,
                       case_reading *summary);

/* Adds one call's launches, which come from the sandbox, to the sums. */
void reading_add_launches(runner_span *sums, const runner_span *call);

/* The logarithm of the second side's time over the first's, and each side's time. Side 0 went first
 * in the even rounds and side 1 in the odd ones, of which there are as many. */
double reading_log_ratio(clock_kind clock, const paired_round *rounds, int count,
                         double time_us[2]);
