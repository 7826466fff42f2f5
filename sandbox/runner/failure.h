/* What a runner tells the judge of a kernel or a card that has failed. */
#pragma once

#include "common/errmsg.h"
#include "sandbox/runner/protocol.h"

/* Until this is called, a failure is printed as a listing of cards ends with it. */
void runner_report_to(runner_mailbox *page);

/* Words to end every failure's with from now on, in place of any earlier ones. */
void runner_add_to_failures(const char *text);

/* A sentence for the report, should the judge find this case's answer wrong. */
void runner_hint(const char *text);

/* Where to say what each call did. */
runner_usage *runner_usage_page(void);

/* Ends the runner, and gives the judge the words for the report. */
__attribute__((noreturn)) void runner_fail(runner_failure kind, const char *text);
__attribute__((noreturn)) void runner_failf(runner_failure kind, const char *format, ...)
    PRINTF_LIKE(2);
