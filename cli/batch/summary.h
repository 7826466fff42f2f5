/* What a person sees of a batch, on stderr: one live line, and the totals at the end. */
#pragma once

#include <stdint.h>

#include "common/json.h"
#include "common/verdict.h"

enum { SUMMARY_THRESHOLDS = 4 };

/* Starts with the first two set and the rest zero. */
typedef struct {
    size_t expected; /* 0 if that is not known */
    int64_t began_ns;
    size_t results, resumed, bad_lines, timed;
    size_t verdicts[VERDICT_JUDGE_ERROR + 1]; /* without the bad lines */
    size_t faster[SUMMARY_THRESHOLDS];
} batch_summary;

/* `result` is a line of the output. */
void summary_add(batch_summary *self, const cJSON *result);

/* Only on a terminal. */
void summary_show_progress(const batch_summary *self, size_t running);

void summary_print(const batch_summary *self);

/* A rejected candidate is no failure of the batch. */
int summary_exit_status(const batch_summary *self);
