#include "judged/measure/runner.h"

#include <assert.h>
#include <errno.h>
#include <math.h>
#include <signal.h>
#include <sodium.h>
#include <stdio.h>
#include <sys/socket.h>

#include "common/clock.h"
#include "common/parallel.h"
#include "judged/build/sandbox_files.h"
#include "judged/device/cards.h"
#include "judged/device/cores.h"
#include "sandbox/message.h"

#define RUNNER_FILE "kjudge-runner"

enum { POLL_EVERY_NS = 1000000 };

/* The hint comes from the sandbox, so it only ever chooses among our own words. */
static char *explain_fault(const runner_handle *self)
{
    const runner_mailbox *mailbox = runner_mailbox_of(self);
    uint32_t region = mailbox->fault_region;
    int input = region == REGION_INPUTS && self->memory
                    ? tensors_input_at(self->memory, mailbox->fault_offset)
                    : -1;
    if (input >= 0)
        return text_format(": it wrote to %s, which is const",
                           self->memory->subject->arguments[input].spec->name);
    if (region != REGION_NULL && self->host->card)
        return text_copy(": host code cannot use a pointer to the card's memory");
    return text_copy(region == REGION_NULL
                         ? ": it used a null pointer"
                         : ": look for an index out of bounds, or arrays over the 8 MB stack");
}

/* Not under a profiler, whose samples it would take. */
static bool may_spin(const runner_handle *self)
{
    return self->host->cores && !cores_plan()->shared && !self->is_profiled &&
           !self->rules->is_crowded;
}

/* The limits are for submissions: a baseline may take what the job has left. */
static double allowed_seconds(const runner_handle *self)
{
    const job_limits *limits = &self->rules->limits;
    if (self->trusted_as)
        return limits->job_s;
    if (self->compiling)
        return limits->compile_s;
    return self->host->kind->clock == CLOCK_KIND_NONE ? limits->emu_call_s : limits->call_s;
}

char *runner_hint(const runner_handle *self)
{
    const runner_mailbox *mailbox = runner_mailbox_of(self);
    return text_printable(mailbox->words, strnlen(mailbox->words, sizeof mailbox->words));
}

runner_usage *runner_usage_of(const runner_handle *self)
{
    return self && self->counts_launches ? &runner_mailbox_of(self)->usage : NULL;
}

static bool fail_as_claimed(const runner_handle *self, runner_failure claim, outcome *result)
{
    static const verdict verdicts[FAILURE_COUNT] = {
        [FAILURE_RUNTIME] = VERDICT_RUNTIME_ERROR, [FAILURE_MEMORY] = VERDICT_MEMORY_LIMIT,
        [FAILURE_COMPILE] = VERDICT_COMPILE_ERROR, [FAILURE_RULE] = VERDICT_RULE_VIOLATION,
        [FAILURE_CANNOT_RUN] = VERDICT_COMPILED,
    };
    if (claim == FAILURE_CANNOT_RUN && !self->is_emulated)
        claim = FAILURE_COMPILE;
    AUTO_FREE char *words = runner_hint(self);
    return self->trusted_as ? FAIL(&result->message, "%s failed: %s", self->trusted_as, words)
                            : REJECT(result, verdicts[claim], "%s", words);
}

static bool fail_with(const runner_handle *self, sandbox_state state, const char *when,
                      outcome *result)
{
    static const verdict verdicts[] = {
        [SANDBOX_EXITED] = VERDICT_RUNTIME_ERROR,
        [SANDBOX_SIGNALLED] = VERDICT_RUNTIME_ERROR,
        [SANDBOX_OVER_TIME] = VERDICT_TIME_LIMIT,
        [SANDBOX_OVER_MEMORY] = VERDICT_MEMORY_LIMIT,
        [SANDBOX_OVER_THREADS] = VERDICT_RUNTIME_ERROR,
        [SANDBOX_OVER_DISK] = VERDICT_OUTPUT_LIMIT,
        [SANDBOX_OVER_OUTPUT] = VERDICT_OUTPUT_LIMIT,
        [SANDBOX_UNSTOPPABLE] = VERDICT_RULE_VIOLATION,
        [SANDBOX_BROKEN] = VERDICT_JUDGE_ERROR,
    };
    const char *ending = sandbox_ending(self->box);
    if (state == SANDBOX_BROKEN)
        return FAIL(&result->message, "%s", ending);
    uint32_t claim = runner_mailbox_of(self)->failure;
    if (state == SANDBOX_EXITED && claim > FAILURE_NONE && claim <= self->last_claim)
        return fail_as_claimed(self, claim, result);
    /* The job's time may run out during anyone's call. It is a trusted kernel's fault if that call
     * alone took what a submission's may not. */
    double taken_s = (double)(clock_now_ns() - self->requested_ns) / 1e9;
    const job_limits *limits = &self->rules->limits;
    bool stuck = self->trusted_as && taken_s > fmin(limits->call_s, limits->job_s / 2);
    if (state == SANDBOX_OVER_TIME && !stuck && !confinement_in_time(self->rules, result))
        return false;
    if (self->trusted_as)
        return FAIL(&result->message, "%s %s %s: %.300s", self->trusted_as, ending, when,
                    buffer_text(sandbox_output(self->box)));
    if (state == SANDBOX_OVER_TIME && self->compiling)
        return REJECT(result, verdicts[state],
                      "compiling and running the kernel took longer than the limit of %g s %s",
                      allowed_seconds(self), when);
    if (state == SANDBOX_OVER_TIME)
        return REJECT(result, verdicts[state], "the kernel took longer than the limit of %g s %s",
                      allowed_seconds(self), when);
    bool faulted = state == SANDBOX_SIGNALLED && sandbox_status(self->box) == SIGSEGV;
    AUTO_FREE char *hint = faulted ? explain_fault(self) : text_copy("");
    return REJECT(result, verdicts[state], "the kernel %s %s%s", ending, when, hint);
}

void runner_request(runner_handle *self, runner_command command)
{
    parallel_rest();
    runner_mailbox *mailbox = runner_mailbox_of(self);
    /* Unguessable, so that it cannot be answered ahead; and never the last one again. */
    self->ticket += 1 + randombytes_uniform(UINT32_MAX);
    mailbox->answer = ~self->ticket;
    mailbox->fault_region = REGION_NONE;
    mailbox->command = command;
    mailbox->may_sleep = !may_spin(self);
    mailbox->request = self->ticket;
    self->requested_ns = clock_now_ns();
}

sandbox_state runner_await(const runner_handle *self)
{
    int64_t deadline_ns = confinement_deadline(self->rules, allowed_seconds(self));
    runner_mailbox *mailbox = runner_mailbox_of(self);
    bool spins = may_spin(self);
    int64_t next_poll_ns = clock_now_ns() + POLL_EVERY_NS;
    for (uint32_t answer, turns = 0; (answer = mailbox->answer) != self->ticket;) {
        if (!spins)
            runner_sleep_on(&mailbox->answer, answer);
        else if (++turns % 1024 != 0)
            continue;
        if (clock_now_ns() < next_poll_ns || mailbox->answer == self->ticket)
            continue;
        sandbox_state state = sandbox_poll(self->box, deadline_ns);
        if (state != SANDBOX_ALIVE)
            return state;
        next_poll_ns = clock_now_ns() + POLL_EVERY_NS;
    }
    return SANDBOX_ALIVE;
}

/* A profiler takes its child's stopping for its end, and a profile has no time or answer to
 * protect. */
bool runner_stop(runner_handle *self, sandbox_state state, const char *when, outcome *result)
{
    if (state == SANDBOX_ALIVE)
        state = self->is_profiled ? sandbox_poll(self->box, INT64_MAX) : sandbox_freeze(self->box);
    return state == SANDBOX_ALIVE || fail_with(self, state, when, result);
}

void runner_resume(const runner_handle *self)
{
    sandbox_resume(self->box);
    if (!may_spin(self))
        runner_wake(&runner_mailbox_of(self)->request);
}

static bool resume_until_answered(runner_handle *self, const char *when, outcome *result)
{
    runner_resume(self);
    return runner_stop(self, runner_await(self), when, result);
}

static bool ask(runner_handle *self, runner_command command, const char *when, outcome *result)
{
    runner_request(self, command);
    return resume_until_answered(self, when, result);
}

static bool open_channel(runner_handle *self, const runner_order *order, int *their_end,
                         errmsg *error)
{
    /* Never blocking, so a runner that does not read cannot hold the judge up. */
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0, ends) < 0)
        return FAIL(error, "cannot make a socket pair: %m");
    self->channel = ends[0];
    *their_end = ends[1];
    runner_setup setup = {.method = order->method};
    if (self->host->card)
        snprintf(setup.backend, sizeof setup.backend, "%s", self->host->kind->name);
    return (shutdown(self->channel, SHUT_RD) == 0 &&
            message_send(self->channel, &setup, sizeof setup, &self->mailbox_page.fd, 1)) ||
           FAIL(error, "cannot write to the runner: %m");
}

static sandbox_limits limits_for(const runner_order *order, const confinement *given)
{
    confinement rules = order->trusted_as ? confinement_for_trusted(given) : *given;
    return confinement_limits(&rules,
                              2.0 * (double)order->tensor_bytes + rules.limits.memory_bytes);
}

static bool start_runner(runner_handle *self, const runner_order *order, errmsg *error)
{
    AUTO_CLOSE int their_end = -1;
    CLEANUP(program_free) program runner = {0};
    CLEANUP(sandbox_files_close) sandbox_files files = {0};
    text_list_add_all(&runner.command, &order->built->wrapper);
    text_list_add_all(&runner.command, &order->built->command);
    if (order->built->command.count == 0) {
        text_list_add(&runner.command, "./" RUNNER_FILE);
        if (!recipe_add_own_file(RUNNER_FILE, &runner, error))
            return false;
    }
    if (!sandbox_files_add(&files, &runner.files, error) ||
        !sandbox_files_add(&files, &order->built->files, error) ||
        !shared_memory_make(&self->mailbox_page, sizeof(runner_mailbox), MEMORY_WRITTEN_BY_OTHERS,
                            error) ||
        !open_channel(self, order, &their_end, error))
        return false;
    runner_request(self, RUNNER_CALL);
    /* One that is launched ahead of its turn must not spin until then. */
    runner_mailbox_of(self)->may_sleep = true;

    text_list_add(&runner.view.environment, "OMP_NUM_THREADS=%d",
                  self->host->cores ? CPU_COUNT(self->host->cores) : 1);
    card_use use = {.is_unconfined = self->rules->unconfined,
                    .keeps_records = order->method == SPAN_BY_ACTIVITY};
    if (self->host->card)
        cards_expose(self->host->kind, self->host->card, use, &runner.view);
    sandbox_view_merge(&runner.view, &order->built->view);
    sandbox_spec spec = {.command = &runner.command,
                         .files = files.files,
                         .file_count = files.count,
                         .channel = their_end,
                         .view = &runner.view,
                         .cores = self->host->cores ?: &cores_plan()->all,
                         .limits = limits_for(order, self->rules),
                         .unconfined = self->rules->unconfined};
    /* A driver and PyTorch take gigabytes before any submitted code is loaded, and several times as
     * much where the kernel counts each mapped library whole, as gVisor does. */
    if (self->host->card)
        spec.limits.memory_bytes = SIZE_MAX;
    return (self->box = sandbox_start(&spec, error));
}

runner_handle *runner_spawn(const runner_order *order, const confinement *rules, errmsg *error)
{
    CLEANUP(runner_free_at) runner_handle *self = memory_alloc(1, sizeof *self);
    *self = (runner_handle){
        .rules = rules,
        .host = order->host,
        .trusted_as = "the runner",
        .compiles_late = order->built->compiles_late,
        .compiling = order->built->compiles_late,
        .counts_launches = order->built->counts_launches,
        .is_profiled = order->built->view.has_profiler,
        .is_emulated = order->built->is_emulated,
        /* kjudge-runner neither compiles nor checks rules, and runs any kernel. */
        .last_claim = order->built->command.count ? FAILURE_COUNT - 1 : FAILURE_MEMORY,
        .channel = -1};
    return start_runner(self, order, error) ? TAKE(self) : NULL;
}

bool runner_await_ready(runner_handle *self, const runner_order *order, outcome *result)
{
    if (!self->host->card)
        sandbox_limit_memory(self->box, limits_for(order, self->rules).memory_bytes, false);
    /* One that was spawned ahead is not to blame for the time that went by meanwhile. */
    self->requested_ns = clock_now_ns();
    return resume_until_answered(self, "as it started", result);
}

bool runner_start(runner_handle **started, const runner_order *order, const confinement *rules,
                  outcome *result)
{
    if (!*started)
        *started = runner_spawn(order, rules, &result->message);
    runner_handle *self = *started;
    if (!self || !runner_await_ready(self, order, result))
        return false;
    if (self->host->card)
        sandbox_limit_memory(self->box, limits_for(order, rules).memory_bytes, true);
    self->trusted_as = order->trusted_as;
    return order->built->is_empty || ask(self, RUNNER_LOAD_KERNEL, "while being loaded", result);
}

bool runner_load_case(runner_handle *self, const tensor_set *memory, const shared_memory *outputs,
                      int card_fd, outcome *result)
{
    /* A right answer never lies in a page that the submission has mapped. */
    assert(outputs == &memory->outputs || outputs == &memory->trusted_outputs);
    assert(!self->memory && memory->expected.fd < 0);
    self->memory = memory;
    runner_case description = tensors_describe(memory);
    const int areas[] = {memory->is_on_card ? card_fd : memory->inputs.fd,
                         memory->is_on_card ? card_fd : outputs->fd};
    /* Whether a send to a closed end fails depends on who else still holds that end. The runner
     * misses the case either way, and says why. */
    if (!message_send(self->channel, &description, sizeof description, areas, 2) &&
        errno != EPIPE && errno != ECONNRESET && errno != EAGAIN)
        return FAIL(&result->message, "cannot write to the runner: %m");
    self->compiling = self->compiles_late;
    runner_mailbox_of(self)->words[0] = '\0';
    return ask(self, RUNNER_LOAD_CASE, "between calls", result);
}

bool runner_drop_case(runner_handle *self, outcome *result)
{
    self->memory = NULL;
    return ask(self, RUNNER_DROP_CASE, "between calls", result);
}

bool runner_call_untimed(runner_handle *self, outcome *result)
{
    bool answered = ask(self, RUNNER_CALL, "in run_kernel", result);
    self->compiling = false;
    return answered;
}

bool runner_check_card(runner_handle *self, size_t bytes, outcome *result)
{
    runner_mailbox_of(self)->check_bytes = bytes;
    return ask(self, RUNNER_CHECK_DEVICE, "on the card", result);
}

bool runner_check_sharing(runner_handle *self, int card_fd, outcome *result)
{
    return (message_send(self->channel, "", 1, &card_fd, 1) ||
            FAIL(&result->message, "cannot write to the runner: %m")) &&
           ask(self, RUNNER_CHECK_SHARING, "on the card", result);
}

bool runner_mark(runner_handle *self, outcome *result)
{
    return ask(self, RUNNER_MARK, "between calls", result);
}

bool runner_finish(runner_handle *self, double seconds, outcome *result)
{
    runner_request(self, RUNNER_EXIT);
    runner_resume(self);
    sandbox_state state = sandbox_wait(self->box, confinement_deadline(self->rules, seconds));
    return (state == SANDBOX_EXITED && sandbox_status(self->box) == 0) ||
           FAIL(&result->message, "it %s before its report was ready; see what was printed",
                sandbox_ending(self->box));
}

void runner_append_output(const runner_handle *self, buffer *output)
{
    if (self && self->box)
        buffer_append(output, sandbox_output(self->box)->data, sandbox_output(self->box)->size);
}

void runner_free(runner_handle *self)
{
    if (!self)
        return;
    sandbox_free(self->box);
    memory_close_at(&self->channel);
    shared_memory_release(&self->mailbox_page);
    free(self);
}
