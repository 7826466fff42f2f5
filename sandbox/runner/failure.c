#include "sandbox/runner/failure.h"

#include <stdarg.h>
#include <stdio.h>

#include "sandbox/runner/card.h"

static runner_mailbox *mailbox;
static char ending[256];

void runner_report_to(runner_mailbox *page)
{
    mailbox = page;
}

void runner_add_to_failures(const char *text)
{
    snprintf(ending, sizeof ending, "%s", text);
}

void runner_hint(const char *text)
{
    snprintf(mailbox->words, sizeof mailbox->words, "%s", text);
}

runner_usage *runner_usage_page(void)
{
    return &mailbox->usage;
}

void runner_fail(runner_failure kind, const char *text)
{
    if (mailbox) {
        snprintf(mailbox->words, sizeof mailbox->words, "%s%s", text, ending);
        mailbox->failure = kind;
    } else {
        dprintf(STDOUT_FILENO, "\n" CARD_FAILURE "%s%s\n", text, ending);
    }
    /* A faulty driver can hang in its exit handlers. */
    _exit(1);
}

void runner_failf(runner_failure kind, const char *format, ...)
{
    char text[sizeof mailbox->words];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    runner_fail(kind, text);
}
