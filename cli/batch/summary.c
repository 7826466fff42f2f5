#include "cli/batch/summary.h"

#include <math.h>
#include <stdio.h>

#include "cli/output/terminal.h"
#include "common/clock.h"

static const double thresholds[SUMMARY_THRESHOLDS] = {0.5, 1, 1.5, 2};

void summary_add(batch_summary *self, const cJSON *result)
{
    const cJSON *report = json_get(result, "report");
    verdict found = VERDICT_JUDGE_ERROR;
    verdict_from_name(json_get_text(report, "verdict"), &found);
    self->results++;
    if (json_get(result, "bad_line"))
        self->bad_lines++;
    else
        self->verdicts[found]++;
    double speedup = found == VERDICT_ACCEPTED ? json_get_number(report, "speedup") : NAN;
    self->timed += !isnan(speedup);
    for (size_t i = 0; i < SUMMARY_THRESHOLDS; i++)
        self->faster[i] += speedup > thresholds[i];
}

static double elapsed_s(const batch_summary *self)
{
    return (double)(clock_now_ns() - self->began_ns) / 1e9;
}

void summary_show_progress(const batch_summary *self, size_t running)
{
    if (!terminal_is_interactive(STDERR_FILENO))
        return;
    terminal_clear_progress();
    fprintf(stderr, self->expected ? "%zu of %zu" : "%zu", self->results, self->expected);
    fprintf(stderr, " judged, %zu accepted, %zu running", self->verdicts[VERDICT_ACCEPTED],
            running);
    size_t judged = self->results - self->resumed;
    if (judged > 0 && self->expected > self->results)
        fprintf(stderr, ", about %.0f s left",
                elapsed_s(self) / (double)judged * (double)(self->expected - self->results));
}

static void print_fast_p(const batch_summary *self, size_t judged)
{
    size_t accepted = self->verdicts[VERDICT_ACCEPTED];
    fprintf(stderr, "fast_0 %.3f", (double)accepted / (double)judged);
    for (size_t i = 0; self->timed > 0 && i < SUMMARY_THRESHOLDS; i++)
        fprintf(stderr, "  fast_%g %.3f", thresholds[i], (double)self->faster[i] / (double)judged);
    fprintf(stderr, "  (of %zu", judged);
    if (self->timed > 0 && self->timed < accepted)
        fprintf(stderr, "; %zu accepted without a time", accepted - self->timed);
    fputs(")\n", stderr);
}

void summary_print(const batch_summary *self)
{
    terminal_clear_progress();
    fprintf(stderr, "%zu result%s in %.1f s", self->results, self->results == 1 ? "" : "s",
            elapsed_s(self));
    fprintf(stderr, self->resumed ? ", %zu from an interrupted run\n" : "\n", self->resumed);
    for (verdict each = 0; each < VERDICT_JUDGE_ERROR; each++) {
        if (self->verdicts[each])
            fprintf(stderr, "  %-16s%6zu\n", verdict_name(each), self->verdicts[each]);
    }
    size_t failures = self->verdicts[VERDICT_JUDGE_ERROR];
    if (self->results > failures + self->bad_lines)
        print_fast_p(self, self->results - failures - self->bad_lines);
    if (failures || self->bad_lines)
        fputs("not judged, and not in fast_p:\n", stderr);
    if (failures)
        fprintf(stderr, "  %-16s%6zu\n", verdict_name(VERDICT_JUDGE_ERROR), failures);
    if (self->bad_lines)
        fprintf(stderr, "  %-16s%6zu\n", "bad lines", self->bad_lines);
}

int summary_exit_status(const batch_summary *self)
{
    if (self->verdicts[VERDICT_JUDGE_ERROR])
        return EXIT_JUDGE_FAILED;
    return self->bad_lines ? EXIT_USAGE : 0;
}
