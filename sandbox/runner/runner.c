/* kjudge-runner: loads a kernel inside the sandbox, and calls it whenever the judge rings. */
#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "common/clock.h"
#include "sandbox/init.h"
#include "sandbox/message.h"
#include "sandbox/runner/invoke.h"
#include "sandbox/runner/protocol.h"

typedef struct {
    char *start;
    size_t size;
} mapping;

static runner_bell *bell;
static mapping regions[REGION_OUTPUTS + 1];

static void require(bool holds, const char *step)
{
    if (!holds) {
        fprintf(stderr, "kjudge-runner: cannot %s: %m\n", step);
        exit(1);
    }
}

static mapping map_shared(int fd, size_t size, int protection)
{
    /* Populated now, so that no call pays for the first touch of a page. */
    void *start = mmap(NULL, size, protection, MAP_SHARED | MAP_POPULATE, fd, 0);
    require(start != MAP_FAILED, "map the judge's memory");
    close(fd);
    return (mapping){start, size};
}

/* The handler has been reset by now, so the signal is fatal as soon as this returns. */
static void note_fault(int number, siginfo_t *fault, void *context)
{
    (void)context;
    uintptr_t address = (uintptr_t)fault->si_addr;
    if (fault->si_code == SEGV_MAPERR && address < 4096)
        bell->fault_region = REGION_NULL;
    for (int region = REGION_INPUTS; fault->si_code > 0 && region <= REGION_OUTPUTS; region++) {
        if (address - (uintptr_t)regions[region].start < regions[region].size) {
            bell->fault_region = (uint32_t)region;
            bell->fault_offset = address - (uintptr_t)regions[region].start;
        }
    }
    raise(number);
}

static void empty_kernel(void) {}

static void load_kernel(invocation *call)
{
    void *library = dlopen("./" RUNNER_KERNEL_FILE, RTLD_NOW | RTLD_LOCAL);
    call->entry = library ? dlsym(library, "run_kernel") : NULL;
    if (!call->entry) {
        fprintf(stderr, "cannot load the kernel: %s\n", dlerror());
        exit(1);
    }
}

static void load_case(invocation *call)
{
    runner_case next;
    message_extras extras;
    require(message_receive(PAYLOAD_CHANNEL_FD, &next, sizeof next, &extras), "receive a case");
    regions[REGION_INPUTS] = map_shared(extras.fds[0], next.input_bytes, PROT_READ);
    regions[REGION_OUTPUTS] = map_shared(extras.fds[1], next.output_bytes, PROT_READ | PROT_WRITE);
    int words = 0, reals = 0;
    for (int i = 0; i < next.argument_count; i++) {
        const runner_argument *argument = &next.arguments[i];
        if (argument->is_real)
            call->reals[reals++] = argument->real;
        else
            call->words[words++] = (intptr_t)regions[argument->region].start + argument->integer;
    }
}

/* Zeros take its place, for a thread that is still prefetching. */
static void drop_case(void)
{
    for (int region = REGION_INPUTS; region <= REGION_OUTPUTS; region++) {
        require(mmap(regions[region].start, regions[region].size, PROT_READ,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) != MAP_FAILED,
                "let go of a case");
        regions[region] = (mapping){0};
    }
}

/* Answers `ticket`, and returns the next. */
static uint32_t ring_back(uint32_t ticket)
{
    bool shares_core = bell->shares_core;
    /* Sequentially consistent, which also makes streaming stores visible first. */
    bell->answer = ticket;
    if (shares_core)
        runner_wake(&bell->answer);
    uint32_t next;
    while ((next = bell->request) == ticket) {
        if (shares_core)
            runner_sleep_on(&bell->request, ticket);
        else
            clock_relax();
    }
    return next;
}

int main(void)
{
    char greeting;
    message_extras extras;
    require(message_receive(PAYLOAD_CHANNEL_FD, &greeting, 1, &extras), "receive the bell");
    bell = (runner_bell *)map_shared(extras.fds[0], sizeof *bell, PROT_READ | PROT_WRITE).start;
    /* Debug prints must survive a crash, and the end of the job. */
    setvbuf(stdout, NULL, _IONBF, 0);
    struct sigaction on_fault = {.sa_sigaction = note_fault, .sa_flags = SA_SIGINFO | SA_RESETHAND};
    sigaction(SIGSEGV, &on_fault, NULL);

    invocation call = {.entry = (void *)empty_kernel};
    for (uint32_t ticket = bell->request;;) {
        ticket = ring_back(ticket);
        if (bell->command == RUNNER_CALL)
            invoke(&call);
        else if (bell->command == RUNNER_LOAD_CASE)
            load_case(&call);
        else if (bell->command == RUNNER_DROP_CASE)
            drop_case();
        else
            load_kernel(&call);
    }
}
