/* The jobs that the doctor sets a host. */
#pragma once

#include "judged/doctor/checklist.h"
#include "judged/job/job.h"

/* In test mode, with the default limits. */
job_request probe_request(const device *host);

/* Each judges a kernel, and returns whether the verdict is `expected`. `said` gets it in words. The
 * first takes C source. */
bool probe_gets(verdict expected, const problem *target, job_request request, const char *source,
                job_report *report, errmsg *said);
bool probe_file_gets(verdict expected, const problem *target, job_request request, const char *path,
                     job_report *report, errmsg *said);

/* Judges the problem's own starter on the tiny suite, or else ranks it on one case of `small`. */
bool probe_starter_passes(const problem *target, const language *own, const device *host,
                          const char *timed_case, errmsg *said);

/* Holds the time of each case of the probe problem against its spin. */
void probe_spins(const job_report *report, checklist *found);
