#include "sandbox/runner/serve.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "common/clock.h"
#include "sandbox/init_protocol.h"
#include "sandbox/message.h"
#include "sandbox/runner/span.h"
#include "sandbox/runner/staging.h"

static runner_mailbox *mailbox;
static runner_area regions[REGION_OUTPUTS + 1];
static const backend *card; /* NULL where the kernel works on the shared pages */
static bool has_kernel, is_timed;
static size_t imported_bytes; /* 0 unless the tensors stay on the card */

static void require(bool holds, const char *step)
{
    if (!holds) {
        fprintf(stderr, "kjudge-runner: cannot %s: %m\n", step);
        _exit(1);
    }
}

static runner_area map_shared(int fd, size_t size, int protection)
{
    /* Populated now, so that no call pays for the first touch of a page. */
    void *start = mmap(NULL, size, protection, MAP_SHARED | MAP_POPULATE, fd, 0);
    require(start != MAP_FAILED, "map the judge's memory");
    close(fd);
    return (runner_area){.shared = start, .size = size};
}

/* The handler has been reset by now, so the signal is fatal as soon as this returns. */
static void note_fault(int number, siginfo_t *fault, void *context)
{
    (void)context;
    uintptr_t address = (uintptr_t)fault->si_addr;
    if (fault->si_code == SEGV_MAPERR && address < 4096)
        mailbox->fault_region = REGION_NULL;
    for (int region = REGION_INPUTS; fault->si_code > 0 && region <= REGION_OUTPUTS; region++) {
        if (address - (uintptr_t)regions[region].shared < regions[region].size) {
            mailbox->fault_region = (uint32_t)region;
            mailbox->fault_offset = address - (uintptr_t)regions[region].shared;
        }
    }
    raise(number);
}

static void map_areas(const runner_front *front, const runner_case *next, const int *fds)
{
    regions[REGION_INPUTS] = map_shared(fds[0], next->input_bytes,
                                        PROT_READ | (next->has_writable_inputs ? PROT_WRITE : 0));
    regions[REGION_OUTPUTS] = map_shared(fds[1], next->output_bytes, PROT_READ | PROT_WRITE);
    for (int region = REGION_INPUTS; card && region <= REGION_OUTPUTS; region++) {
        runner_area *area = &regions[region];
        area->on_card = (front->allocate ? front->allocate : card->allocate)(area->size);
        /* Pinning takes as long as a copy, so it only repays many calls. */
        bool is_read_only = region == REGION_INPUTS && !next->has_writable_inputs;
        area->is_pinned =
            is_timed && card->pin && card->pin(area->shared, area->size, is_read_only);
    }
}

static void import_areas(const runner_case *next, const int *fds)
{
    imported_bytes = next->card_outputs_at + next->output_bytes;
    regions[REGION_INPUTS].on_card = card->import(fds[0], imported_bytes);
    regions[REGION_OUTPUTS].on_card = regions[REGION_INPUTS].on_card + next->card_outputs_at;
    close(fds[0]);
    close(fds[1]);
}

/* For a call that no COPY_IN precedes. The reference process flushes the cache meanwhile. */
static void await_next_call(void)
{
    card->wait();
    card->unpin_cache();
    span_reset();
}

static void load_case(const runner_front *front)
{
    static runner_case next;
    static void *tensors[RUNNER_MAX_ARGUMENTS];
    message_extras extras;
    if (!message_receive(PAYLOAD_CHANNEL_FD, &next, sizeof next, &extras))
        runner_fail(FAILURE_RUNTIME, "the kernel closed descriptor 3, which the runner needs");
    if (extras.fds[1] < 0)
        runner_fail(FAILURE_RUNTIME, "the kernel left so many files open that the runner has no "
                                     "descriptor for the next case: close what you open");
    if (next.card_outputs_at)
        import_areas(&next, extras.fds);
    else
        map_areas(front, &next, extras.fds);
    for (int i = 0; i < next.argument_count; i++) {
        const runner_area *area = &regions[next.arguments[i].region];
        char *start = card ? area->on_card : area->shared;
        tensors[i] = start ? start + next.arguments[i].integer : NULL;
    }
    front->bind(&next, tensors);
    if (imported_bytes)
        await_next_call();
}

static void drop_case(const runner_front *front)
{
    if (front->unbind)
        front->unbind();
    if (imported_bytes) {
        card->wait();
        card->unshare(regions[REGION_INPUTS].on_card, imported_bytes);
        imported_bytes = 0;
        return;
    }
    for (runner_area *area = &regions[REGION_INPUTS]; area <= &regions[REGION_OUTPUTS]; area++) {
        if (card && area->is_pinned)
            card->unpin(area->shared);
        if (card && !front->allocate)
            card->release(area->on_card);
        /* Zeros take its place, for a thread that is still prefetching. */
        require(mmap(area->shared, area->size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED,
                     -1, 0) != MAP_FAILED,
                "let go of a case");
        *area = (runner_area){0};
    }
}

static void collect(const runner_front *front)
{
    if (front->collect)
        front->collect();
}

static void call(const runner_front *front)
{
    if (!card) {
        front->call();
        collect(front);
        return;
    }
    span_begin();
    front->call();
    /* The first launch costs the host more than the call does, and the floor must have that too. */
    if (!has_kernel)
        card->launch_empty();
    card->wait();
    card->check_launches();
    span_end();
}

static void write_time(const char *ending)
{
    FILE *file = fopen(RUNNER_MARK_FILE, "ae");
    require(file && fprintf(file, "%.6f%s", (double)clock_now_ns() / 1e9, ending) > 0 &&
                fclose(file) == 0,
            "write " RUNNER_MARK_FILE);
}

static void mark(void)
{
    write_time(",");
    if (card && card->start_profile)
        card->start_profile();
}

static void check_sharing(void)
{
    message_extras extras;
    require(message_receive(PAYLOAD_CHANNEL_FD, &(char){0}, 1, &extras), "receive an allocation");
    staging_check_sharing(card, extras.fds[0]);
}

static void obey(const runner_front *front)
{
    switch (mailbox->command) {
    case RUNNER_CALL:
        call(front);
        break;
    case RUNNER_LOAD_KERNEL:
        front->load();
        has_kernel = true;
        break;
    case RUNNER_LOAD_CASE:
        load_case(front);
        break;
    case RUNNER_DROP_CASE:
        drop_case(front);
        break;
    case RUNNER_COPY_IN:
        staging_copy_in(card, &regions[REGION_INPUTS], &regions[REGION_OUTPUTS],
                        mailbox->flush_cache);
        span_reset();
        break;
    case RUNNER_COPY_OUT:
        /* What a host thread has launched since the call counts too. */
        card->wait();
        span_read(&mailbox->span);
        collect(front);
        if (imported_bytes)
            await_next_call();
        else
            staging_copy_out(card, &regions[REGION_OUTPUTS]);
        break;
    case RUNNER_CHECK_SHARING:
        check_sharing();
        break;
    case RUNNER_CHECK_DEVICE:
        staging_check(card, mailbox->check_bytes);
        break;
    case RUNNER_MARK:
        mark();
        break;
    case RUNNER_EXIT:
        write_time("");
        /* With the exit handlers, in which a profiler's library hands over what it has. */
        exit(0);
    }
}

/* Answers `ticket`, and returns the next. */
static uint32_t ring_back(uint32_t ticket)
{
    bool may_sleep = mailbox->may_sleep;
    /* Sequentially consistent, which also makes streaming stores visible first. */
    mailbox->answer = ticket;
    if (may_sleep)
        runner_wake(&mailbox->answer);
    uint32_t next;
    while ((next = mailbox->request) == ticket) {
        if (may_sleep)
            runner_sleep_on(&mailbox->request, ticket);
        else
            clock_relax();
    }
    return next;
}

void runner_serve(const runner_front *front)
{
    runner_setup setup;
    message_extras extras;
    require(message_receive(PAYLOAD_CHANNEL_FD, &setup, sizeof setup, &extras),
            "receive the mailbox");
    mailbox =
        (runner_mailbox *)map_shared(extras.fds[0], sizeof *mailbox, PROT_READ | PROT_WRITE).shared;
    runner_report_to(mailbox);
    /* Debug prints must survive a crash, and the end of the job. */
    setvbuf(stdout, NULL, _IONBF, 0);
    struct sigaction on_fault = {.sa_sigaction = note_fault, .sa_flags = SA_SIGINFO | SA_RESETHAND};
    sigaction(SIGSEGV, &on_fault, NULL);
    if (*setup.backend) {
        card = backend_named(setup.backend);
        backend_suspect_nodes(card);
        card->open();
        backend_suspect_nodes(NULL);
        span_open(card, setup.method);
        is_timed = setup.method != SPAN_NONE;
    }
    for (uint32_t ticket = mailbox->request;;) {
        ticket = ring_back(ticket);
        obey(front);
    }
}
