/* What a person sees of a job: one live line, and then the report. */
#pragma once

#include "cli/output/colour.h"
#include "judged/job/job.h"

/* Rewrites one line of stderr if that is a terminal. Otherwise it only says when it must wait. */
void terminal_show_progress(const job_progress *progress);
void terminal_clear_progress(void);

/* From the JSON form, so that a local report and a server's look the same. */
void terminal_print_report(const cJSON *report);
void terminal_print_notes(const cJSON *report);
