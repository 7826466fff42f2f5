/* From the calls of one case to the times that are scored. No I/O. */
#pragma once

#include "sandbox/runner/protocol.h"
#include "scoring/statistics.h"

/* One call, in microseconds. */
typedef struct {
    double outside_us; /* by the judge's clock */
    double round_us;   /* the same, with the steps before and after the call */
    double span_us;    /* as the runner has it from an accelerator */
} call_reading;

/* What a timed case calls. The floor is an empty kernel. */
typedef enum { TIMED_KERNEL, TIMED_BASELINE, TIMED_FLOOR, TIMED_COUNT } timed_program;

/* The calls of each that count, in order. Starts as {0}. */
typedef struct {
    call_reading *calls[TIMED_COUNT];
    int counts[TIMED_COUNT];
    runner_span launches; /* the kernel's, summed */
    double control_us;    /* the quickest of the baseline's calls that followed the kernel's */
    /* What an honest call may take beyond its span: on the host before its first launch, and
     * afterwards to copy the tensors that it returned. */
    double dispatch_us, collect_us;
    bool is_throttled; /* some count that were made on a throttled card */
} case_calls;

void summary_free_calls(case_calls *self);

/* In microseconds. Owns `samples_us`. */
typedef struct {
    double kernel_us, interval_us[2]; /* what is scored, and its 95% interval */
    double baseline_us, control_us;   /* the baseline's time in the calibration, and in this job */
    sample_summary kernel;
    double *samples_us; /* in the order of the calls */
    int calls;
    double floor_us;
    double overhead_us; /* within `kernel_us`: what starting the work costs, whatever its size */
    bool disturbed;     /* by other load */

    /* On an accelerator. The launches' counts and times are sums over the timed calls. */
    double unexplained_us; /* time seen from outside that the span does not account for */
    bool too_much_unexplained;
    runner_span launches;
} case_reading;

/* Takes one program's calls out of `from`, in place of those that `self` has. */
void summary_move_calls(case_calls *self, case_calls *from, timed_program which);

/* Both by the outside clock. The first leaves the floor in the times. */
sample_summary summary_outside(const case_calls *made, timed_program which);
double summary_floor_us(const case_calls *made, bool *disturbed);

/* The baseline's time. By the outside clock, which needs the floor's calls too, it is the decile:
 * a control's few calls seldom reach the very quickest of a calibration's many. */
double summary_baseline_us(const case_calls *made, bool has_span);

/* Both require calls of the kernel and the floor, and leave the baseline's times alone. */
void summary_by_outside_clock(const case_calls *made, case_reading *summary);
void summary_by_device_clock(const case_calls *made, case_reading *summary);

/* Takes the floor off each time, which stays positive. Returns `times_us`. */
double *summary_less_floor(double *times_us, int count, double floor_us);

/* Adds one call's launches, which come from the sandbox, to the sums. */
void summary_add_launches(runner_span *sums, const runner_span *call);
