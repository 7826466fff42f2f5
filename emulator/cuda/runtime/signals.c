/* Turns the signals that a kernel raises into messages. */
#include <signal.h>
#include <string.h>

#include "common/memory.h"
#include "emulator/cuda/runtime/emu.h"
#include "emulator/cuda/runtime/report.h"
#include "emulator/cuda/runtime/running.h"

/* The runner's, which can tell that an input was written to. */
static struct sigaction earlier;

/* The handler has been reset by now, so the signal is fatal if this returns or faults. */
static void explain_signal(int number, siginfo_t *cause, void *context)
{
    if (running.thread && number == SIGFPE)
        report_unsupported("an integer division by zero, which has no defined result on a GPU, in "
                           "%s, %s",
                           report_block().text, report_thread(running.thread->number).text);
    if (running.thread && number == SIGABRT)
        report_fault("fails an assertion");
    if (running.thread && number == SIGSEGV && fibre_owns(cause->si_addr))
        report_fault("runs out of stack: look for a huge local array or endless recursion");
    const char *overrun = report_best_hint(1U << HINT_ARRAY_INDEX);
    /* With no line: the stack may be in pieces. */
    if (running.thread)
        report_failure("%s, %s crashes (%s)%s%s", report_block().text,
                       report_thread(running.thread->number).text, strsignal(number),
                       *overrun ? ". Before that, in " : "", overrun);
    if (number == SIGSEGV && (earlier.sa_flags & SA_SIGINFO))
        earlier.sa_sigaction(number, cause, context);
    raise(number);
}

void emu_explain_signals(void)
{
    static char signal_stack[256 << 10];
    sigaltstack(&(stack_t){.ss_sp = signal_stack, .ss_size = sizeof signal_stack}, NULL);
    struct sigaction action = {.sa_sigaction = explain_signal,
                               .sa_flags = SA_SIGINFO | SA_RESETHAND | SA_ONSTACK};
    static const int signals[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT};
    for (size_t i = 0; i < COUNT_OF(signals); i++)
        sigaction(signals[i], &action, signals[i] == SIGSEGV ? &earlier : NULL);
}
