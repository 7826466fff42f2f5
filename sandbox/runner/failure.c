#include "sandbox/runner/failure.h"

#include <stdarg.h>
#include <stdio.h>

#include "sandbox/runner/card.h"

static runner_bell *bell;
static char ending[256];

void runner_report_to(runner_bell *page)
{
    bell = page;
}

void runner_add_to_failures(const char *text)
{
    snprintf(ending, sizeof ending, "%s", text);
}

void runner_hint(const char *text)
{
    snprintf(bell->words, sizeof bell->words, "%s", text);
}

runner_usage *runner_usage_page(void)
{
    return &bell->usage;
}

void runner_fail(runner_failure kind, const char *text)
{
    if (bell) {
        snprintf(bell->words, sizeof bell->words, "%s%s", text, ending);
        bell->failure = kind;
    } else {
        dprintf(STDOUT_FILENO, "\n" CARD_FAILURE "%s%s\n", text, ending);
    }
    /* A faulty driver can hang in its exit handlers. */
    _exit(1);
}

void runner_failf(runner_failure kind, const char *format, ...)
{
    char text[sizeof bell->words];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    runner_fail(kind, text);
}
