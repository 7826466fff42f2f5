#include "judged/session.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <signal.h>
#include <sodium.h>
#include <sys/socket.h>

#include "common/clock.h"
#include "common/file.h"
#include "judged/cores.h"
#include "judged/starter.h"
#include "sandbox/message.h"

#define RUNNER_FILE "kjudge-runner"

enum {
    POLL_EVERY_NS = 1000000,
    /* What copying the witnesses may take. Any more is charged to the kernel, which could have been
     * working meanwhile, so that delaying the judge gains it nothing. */
    WITNESS_ALLOWANCE_NS = 3000,
    /* The same for stopping, so that holding it off buys no free work. */
    STOP_ALLOWANCE_NS = 1000000,
};

struct session {
    const confinement *rules;
    const char *trusted_as;
    sandbox *box;
    int channel;
    stage_area bell_page;
    uint32_t ticket;
    int64_t requested_ns;
    const stage *memory;
};

static runner_bell *bell_of(const session *self)
{
    return (runner_bell *)self->bell_page.start;
}

/* The hint comes from the sandbox, so it only ever chooses among our own words. */
static char *explain_fault(const session *self)
{
    const runner_bell *bell = bell_of(self);
    uint32_t region = bell->fault_region;
    int input = region == REGION_INPUTS && self->memory
                    ? stage_input_at(self->memory, bell->fault_offset)
                    : -1;
    if (input >= 0)
        return text_format(": it wrote to %s, which is const",
                           self->memory->subject->arguments[input].spec->name);
    return text_copy(region == REGION_NULL
                         ? ": it used a null pointer"
                         : ": look for an index out of bounds, or arrays over the 8 MB stack");
}

static bool fail_with(const session *self, sandbox_state state, const char *when, outcome *result)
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
    if (state == SANDBOX_OVER_TIME)
        return REJECT(result, verdicts[state], "the kernel took longer than the limit of %g s %s",
                      limits->call_s, when);
    bool faulted = state == SANDBOX_SIGNALLED && sandbox_status(self->box) == SIGSEGV;
    AUTO_FREE char *hint = faulted ? explain_fault(self) : text_copy("");
    return REJECT(result, verdicts[state], "the kernel %s %s%s", ending, when, hint);
}

static void post_request(session *self, runner_command command)
{
    runner_bell *bell = bell_of(self);
    /* Unguessable, so that it cannot be answered ahead; and never the last one again. */
    self->ticket += 1 + randombytes_uniform(UINT32_MAX);
    bell->answer = ~self->ticket;
    bell->fault_region = REGION_NONE;
    bell->command = command;
    bell->shares_core = cores_plan()->shared;
    bell->request = self->ticket;
    self->requested_ns = clock_now_ns();
}

/* The limit on a call is for submissions: a baseline may take what the job has left. */
static double allowed_seconds(const session *self)
{
    return self->trusted_as ? self->rules->limits.job_s : self->rules->limits.call_s;
}

static sandbox_state await_answer(const session *self)
{
    int64_t deadline_ns = confinement_deadline(self->rules, allowed_seconds(self));
    runner_bell *bell = bell_of(self);
    bool may_spin = !cores_plan()->shared;
    int64_t next_poll_ns = clock_now_ns() + POLL_EVERY_NS;
    for (uint32_t answer, turns = 0; (answer = bell->answer) != self->ticket;) {
        if (!may_spin)
            runner_sleep_on(&bell->answer, answer);
        else if (++turns % 1024 != 0)
            continue;
        if (clock_now_ns() < next_poll_ns || bell->answer == self->ticket)
            continue;
        sandbox_state state = sandbox_poll(self->box, deadline_ns);
        if (state != SANDBOX_ALIVE)
            return state;
        next_poll_ns = clock_now_ns() + POLL_EVERY_NS;
    }
    return SANDBOX_ALIVE;
}

static bool stop_after(session *self, sandbox_state state, const char *when, outcome *result)
{
    if (state == SANDBOX_ALIVE)
        state = sandbox_freeze(self->box);
    return state == SANDBOX_ALIVE || fail_with(self, state, when, result);
}

static bool resume_until_answered(session *self, const char *when, outcome *result)
{
    sandbox_resume(self->box);
    return stop_after(self, await_answer(self), when, result);
}

static void set_environment(const session_order *order, text_list *environment)
{
    text_list_add(environment, "OMP_NUM_THREADS=%d", cores_plan()->device_count);
    if (!order->trusted_as)
        return;
    text_list_add(environment, "OPENBLAS_NUM_THREADS=1");
    /* How a host tells OpenBLAS about a processor that is newer than the library. */
    static const char *const passed_on[] = {"OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"};
    for (size_t i = 0; i < COUNT_OF(passed_on); i++) {
        const char *value = getenv(passed_on[i]);
        if (value)
            text_list_add(environment, "%s=%s", passed_on[i], value);
    }
}

static bool start_runner(session *self, const session_order *order, errmsg *error)
{
    AUTO_FREE char *runner_path = text_format("%s/" RUNNER_FILE, file_home());
    AUTO_CLOSE int runner = open(runner_path, O_RDONLY | O_CLOEXEC);
    if (runner < 0)
        return FAIL(error, "cannot open %s: %m; install kjudge again", runner_path);
    AUTO_CLOSE int library =
        order->library ? file_in_memory(order->library->data, order->library->size, error) : -1;
    if ((order->library && library < 0) ||
        !stage_share(&self->bell_page, sizeof(runner_bell), false, error))
        return false;
    /* Never blocking, so a runner that does not read cannot hold the judge up. */
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0, ends) < 0)
        return FAIL(error, "cannot make a socket pair: %m");
    self->channel = ends[0];
    AUTO_CLOSE int their_end = ends[1];
    if (shutdown(self->channel, SHUT_RD) < 0 ||
        !message_send(self->channel, "", 1, &self->bell_page.fd, 1))
        return FAIL(error, "cannot write to the runner: %m");
    post_request(self, RUNNER_CALL);

    CLEANUP(text_list_free) text_list command = {0}, environment = {0};
    text_list_add(&command, "./" RUNNER_FILE);
    set_environment(order, &environment);
    const sandbox_file files[] = {{RUNNER_FILE, runner}, {RUNNER_KERNEL_FILE, library}};
    confinement rules = order->trusted_as ? confinement_for_trusted(self->rules) : *self->rules;
    double memory_bytes = 2.0 * (double)order->tensor_bytes + rules.limits.memory_bytes;
    sandbox_spec spec = {.command = &command,
                         .environment = &environment,
                         .files = files,
                         .file_count = order->library ? 2 : 1,
                         .channel = their_end,
                         .root = order->trusted_as ? ROOT_TRUSTED : ROOT_RUNTIME,
                         .cores = &cores_plan()->device,
                         .limits = confinement_limits(&rules, memory_bytes),
                         .unconfined = rules.unconfined};
    return (self->box = sandbox_start(&spec, error));
}

bool session_start(session **started, const session_order *order, const confinement *rules,
                   outcome *result)
{
    session *self = *started = memory_alloc(1, sizeof *self);
    *self =
        (session){.rules = rules, .trusted_as = "the runner", .channel = -1, .bell_page.fd = -1};
    if (!start_runner(self, order, &result->message) ||
        !resume_until_answered(self, "as it started", result))
        return false;
    self->trusted_as = order->trusted_as;
    if (!order->library)
        return true;
    post_request(self, RUNNER_LOAD_KERNEL);
    return resume_until_answered(self, "while being loaded", result);
}

bool session_load_case(session *self, const stage *memory, const stage_area *outputs,
                       outcome *result)
{
    self->memory = memory;
    runner_case description = stage_describe(memory);
    const int areas[] = {memory->inputs.fd, outputs->fd};
    if (!message_send(self->channel, &description, sizeof description, areas, 2)) {
        if (self->trusted_as || (errno != EPIPE && errno != ECONNRESET && errno != EAGAIN))
            return FAIL(&result->message, "cannot write to the runner: %m");
        /* A crash closes it too, and word of that may still be on its way. */
        sandbox_state state = sandbox_wait(self->box, clock_after_s(0.5));
        if (state != SANDBOX_OVER_TIME)
            return fail_with(self, state, "between calls", result);
        return REJECT(result, VERDICT_RUNTIME_ERROR,
                      "the kernel closed descriptor 3, which the runner needs");
    }
    post_request(self, RUNNER_LOAD_CASE);
    return resume_until_answered(self, "between calls", result);
}

bool session_drop_case(session *self, outcome *result)
{
    self->memory = NULL;
    post_request(self, RUNNER_DROP_CASE);
    return resume_until_answered(self, "between calls", result);
}

bool session_exercise(session *self, outcome *result)
{
    post_request(self, RUNNER_CALL);
    return resume_until_answered(self, "in run_kernel", result);
}

static int64_t excess_ns(int64_t taken_ns, int64_t allowed_ns)
{
    return taken_ns > allowed_ns ? taken_ns - allowed_ns : 0;
}

bool session_call(session *self, witness *witnesses, double *elapsed_us, outcome *result)
{
    post_request(self, RUNNER_CALL);
    int64_t started_ns = starter_resume(self->box);
    sandbox_state state = await_answer(self);
    int64_t rang_ns = clock_now_ns();
    witness_copy(witnesses);
    int64_t copied_ns = clock_now_ns();
    if (!stop_after(self, state, "in run_kernel", result))
        return false;
    int64_t stopping_ns = sandbox_last_awake_ns(self->box) - copied_ns;
    *elapsed_us =
        (double)(rang_ns - started_ns + excess_ns(copied_ns - rang_ns, WITNESS_ALLOWANCE_NS) +
                 excess_ns(stopping_ns, STOP_ALLOWANCE_NS)) /
        1e3;
    return true;
}

void session_append_output(const session *self, buffer *output)
{
    if (self && self->box)
        buffer_append(output, sandbox_output(self->box)->data, sandbox_output(self->box)->size);
}

void session_free(session *self)
{
    if (!self)
        return;
    sandbox_free(self->box);
    memory_close_at(&self->channel);
    stage_release(&self->bell_page);
    free(self);
}
