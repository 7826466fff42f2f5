/* Runs a local command's jobs in a child process, and ends it if one of them hangs. */
#pragma once

#include "judged/job/context.h"

/* Gives the exit status of `work`; or -1, with the reason, if it crashed or a job of its passed its
 * deadline. The work must give its jobs supervise_progress() for a listener. */
int supervise(double job_s, int (*work)(const void *context), const void *context, errmsg *error);

/* Shows the progress too. */
void supervise_progress(const job_progress *progress);
