#include "judged/reference/channel.h"

#include <assert.h>
#include <math.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>

#include "common/clock.h"
#include "common/file.h"
#include "common/parallel.h"
#include "judged/build/interpreter.h"
#include "judged/build/problem_code.h"
#include "judged/build/sandbox_files.h"
#include "judged/device/cards.h"
#include "judged/device/cores.h"
#include "judged/reference/request.h"
#include "sandbox/message.h"

enum { POLL_EVERY_MS = 5, MAX_REPLY_BYTES = 64 << 20, MAX_KEPT_OUTPUT_BYTES = 16 << 10 };

/* Before the job's end, in which the process can say where it is stuck. */
static const double last_words_s = 0.5;

/* The last job's, stopped, if it has imported its problem and forks. */
static reference_sandbox kept = {.socket = -1};

static bool make_program(const recipe_order *order, program *built, errmsg *error)
{
    const device *host = order->host;
    AUTO_FREE char *packages = text_format("torch %s", host->kind->python_packages ?: "");
    if (!interpreter_prepare(order->python, packages, built, error))
        return false;
    problem_code_add_python(order, built);
    text_list_add(&built->view.paths, "%s/python", file_home());
    if (host->kind->shares_memory)
        text_list_add(&built->view.paths, "%s/libkjudge-runner.so", file_home());
    /* PyTorch names its caches after the user, and NumPy would start a thread for each core. */
    text_list_add_words(&built->view.environment,
                        "PYTHONUTF8=1 USER=nobody OPENBLAS_NUM_THREADS=1");
    text_list_add(&built->view.environment, "OMP_NUM_THREADS=%d", CPU_COUNT(&cores_plan()->all));
    if (host->card)
        cards_expose(host->kind, host->card, (card_use){.is_unconfined = order->rules->unconfined},
                     &built->view);
    text_list_add(&built->command, "-B");
    text_list_add(&built->command, "%s/python/serve_reference.py", file_home());
    /* PyTorch would import _dynamo, for a second, when fit.py first tries a case. */
    interpreter_allow_forks("kjudge_reference.plan kjudge_reference.call kjudge_reference.work "
                            "kjudge_reference.card kjudge_reference.formats.plugin "
                            "kjudge_reference.formats.fit kjudge_reference.formats.code "
                            "torch._dynamo",
                            built);
    return true;
}

static digest_text key_of(const program *built, const char *only_case)
{
    CLEANUP(buffer_free) buffer all = {0};
    buffer_add_shell_word(&all, only_case ?: "");
    buffer_add_shell_words(&all, &built->command);
    buffer_add_shell_words(&all, &built->view.paths);
    buffer_add_shell_words(&all, &built->view.nodes);
    buffer_add_shell_words(&all, &built->view.environment);
    for (size_t i = 0; i < built->files.count; i++) {
        const source_file *file = &built->files.files[i];
        buffer_add_shell_word(&all, file->name);
        buffer_add_shell_word(&all, digest_of(file->bytes, file->size).hex);
    }
    return digest_of(all.data, all.size);
}

static void end_process(reference_sandbox *process)
{
    sandbox_free(TAKE(process->box));
    memory_close_at(&process->socket);
}

/* Not if a fork has left a process or a file, nor if it was killed, as for want of memory. */
static bool is_as_imported(const reference_sandbox *process)
{
    sandbox_usage now = sandbox_usage_of(process->box), then = process->imported;
    return now.memory_bytes > 0 && now.threads == then.threads && now.files == then.files &&
           now.blocks == then.blocks && now.output_bytes < MAX_KEPT_OUTPUT_BYTES;
}

static bool take_kept(reference_channel *self, const program *built)
{
    self->process.key = key_of(built, self->only_case);
    if (!kept.box || !text_equal(kept.key.hex, self->process.key.hex) || !is_as_imported(&kept)) {
        end_process(&kept);
        return false;
    }
    self->process = kept;
    kept = (reference_sandbox){.socket = -1};
    return self->has_problem = self->forks = true;
}

bool channel_open(reference_channel *self, const recipe_order *order, const char *only_case,
                  errmsg *error)
{
    *self =
        (reference_channel){.rules = order->rules, .only_case = only_case, .process.socket = -1};
    CLEANUP(program_free) program built = {0};
    CLEANUP(sandbox_files_close) sandbox_files files = {0};
    if (!make_program(order, &built, error))
        return false;
    if (order->rules->has_next_job && take_kept(self, &built))
        return true;
    if (!sandbox_files_add(&files, &built.files, error))
        return false;
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return FAIL(error, "cannot make a socket pair: %m");
    self->process.socket = ends[0];
    AUTO_CLOSE int their_end = ends[1];
    confinement roomy = confinement_for_trusted(order->rules);
    sandbox_spec spec = {.command = &built.command,
                         .files = files.files,
                         .file_count = files.count,
                         .channel = their_end,
                         .view = &built.view,
                         .cores = &cores_plan()->all,
                         .limits = confinement_limits(&roomy, (double)problem_code_memory_bytes()),
                         .unconfined = roomy.unconfined};
    return (self->process.box = sandbox_start(&spec, error));
}

/* Sends what is left of the request, and receives what there is of the reply. */
static void exchange(const reference_channel *self, const char **unsent, buffer *reply)
{
    struct pollfd waiting = {self->process.socket, POLLIN | (**unsent ? POLLOUT : 0), 0};
    poll(&waiting, 1, POLL_EVERY_MS);
    ssize_t count =
        **unsent ? send(self->process.socket, *unsent, strlen(*unsent), MSG_NOSIGNAL | MSG_DONTWAIT)
                 : 0;
    *unsent += count > 0 ? count : 0;
    char part[1 << 16];
    if ((count = recv(self->process.socket, part, sizeof part, MSG_DONTWAIT)) > 0)
        buffer_append(reply, part, (size_t)count);
}

static bool has_line(const buffer *reply)
{
    return reply->size > 0 && reply->data[reply->size - 1] == '\n';
}

/* The job's time may run out in anyone's turn. It is the problem's fault if this request alone took
 * what a submission's call may not. */
static void fail_for_time(const reference_channel *self, int64_t began_ns, const char *place,
                          outcome *result)
{
    const job_limits *limits = &self->rules->limits;
    double taken_s = (double)(clock_now_ns() - began_ns) / 1e9;
    if (taken_s + last_words_s > fmin(limits->call_s, limits->job_s / 4))
        errmsg_set(&result->message, "%sthe problem's code was still running at the limit of %g s",
                   place, limits->job_s);
    else
        confinement_in_time(&(confinement){.limits = *limits}, result);
}

/* Python's faulthandler has printed the stack of a crash, innermost frame first. */
static void fail_for_ending(const reference_channel *self, errmsg *error)
{
    const char *output = buffer_text(sandbox_output(self->process.box)),
               *ending = sandbox_ending(self->process.box);
    const char *frame = strstr(output, "/problem/");
    char file[200], line[12];
    if (frame && sscanf(frame, "/problem/%199[^\"\n]\", line %11[0-9]", file, line) == 2) {
        errmsg_set(error, "%s:%s: the problem's code %s", file, line, ending);
        return;
    }
    const char *card_failure = strstr(output, CARD_FAILURE);
    if (card_failure) {
        card_failure += strlen(CARD_FAILURE);
        errmsg_set(error, "%.*s", (int)strcspn(card_failure, "\n"), card_failure);
        return;
    }
    /* Only a failure to start leaves a traceback, whose last line says why. */
    const char *last = "";
    for (const char *at = strstr(output, "Traceback"); at && *at; at += strspn(at, "\n")) {
        last = at;
        at += strcspn(at, "\n");
    }
    errmsg_set(error, "the reference process %s%s%.*s", ending, *last ? ": " : "",
               (int)strcspn(last, "\n"), last);
}

static sandbox_state converse(const reference_channel *self, const char *line, const int *fds,
                              int fd_count, buffer *reply)
{
    parallel_rest();
    sandbox_resume(self->process.box);
    /* The descriptors go with the first byte. If that fails, the process has ended. */
    line += message_send(self->process.socket, line, 1, fds, fd_count) ? 1 : strlen(line);
    for (;;) {
        exchange(self, &line, reply);
        if (has_line(reply))
            return sandbox_freeze(self->process.box);
        sandbox_state state = sandbox_poll(self->process.box, self->rules->deadline_ns);
        if (state != SANDBOX_ALIVE || reply->size > MAX_REPLY_BYTES)
            return state;
    }
}

static cJSON *ask(reference_channel *self, cJSON *request, const int *fds, int fd_count,
                  bool *in_hidden_case, outcome *result)
{
    int64_t began_ns = clock_now_ns();
    json_add_number(request, "deadline", (double)self->rules->deadline_ns / 1e9 - last_words_s);
    AUTO_FREE char *text = json_print(request), *line = text_format("%s\n", text);
    CLEANUP(buffer_free) buffer received = {0};
    sandbox_state state = converse(self, line, fds, fd_count, &received);
    errmsg *error = &result->message;
    AUTO_JSON cJSON *reply =
        has_line(&received) ? json_parse(received.data, received.size, error) : NULL;
    const char *fault = json_get_text(reply, "error"), *place = json_get_text(reply, "stuck_at");
    if (in_hidden_case)
        *in_hidden_case = cJSON_IsTrue(json_get(reply, "hidden"));
    if (fault)
        errmsg_set(error, "%s", fault);
    else if (place || state == SANDBOX_OVER_TIME)
        fail_for_time(self, began_ns, place ?: "", result);
    else if (state == SANDBOX_BROKEN)
        errmsg_set(error, "%s", sandbox_ending(self->process.box));
    else if (state != SANDBOX_ALIVE)
        fail_for_ending(self, error);
    else if (!reply)
        errmsg_set(error, "the problem's code wrote to descriptor 3, which the judge needs");
    else
        return TAKE(reply);
    self->forks = false;
    return NULL;
}

static bool import_problem(reference_channel *self, outcome *result)
{
    AUTO_JSON cJSON *request = request_to_open(self->only_case, self->rules->has_next_job);
    AUTO_JSON cJSON *reply = ask(self, request, NULL, 0, NULL, result);
    self->forks = self->rules->has_next_job && cJSON_IsTrue(json_get(reply, "forks"));
    if (self->forks)
        self->process.imported = sandbox_usage_of(self->process.box);
    return self->has_problem = reply;
}

cJSON *channel_ask(reference_channel *self, cJSON *request, const int *fds, int fd_count,
                   bool *in_hidden_case, outcome *result)
{
    if (!self->has_problem && !import_problem(self, result))
        return NULL;
    /* A fork shows its parent's pages as its own. */
    if (self->forks && !self->is_in_job)
        sandbox_limit_memory(self->process.box, problem_code_memory_bytes(), true);
    self->is_in_job = true;
    return ask(self, request, fds, fd_count, in_hidden_case, result);
}

/* With it go its secrets, and what it holds of a card. */
static bool end_fork(reference_channel *self)
{
    AUTO_JSON cJSON *request = cJSON_CreateObject();
    json_add_text(request, "do", "end");
    AUTO_JSON cJSON *reply = ask(self, request, NULL, 0, NULL, &OUTCOME_UNDECIDED);
    return cJSON_IsTrue(json_get(reply, "ended"));
}

void channel_close(reference_channel *self)
{
    if (self->forks && (!self->is_in_job || end_fork(self)) && is_as_imported(&self->process)) {
        assert(!kept.box);
        kept = self->process;
        self->process = (reference_sandbox){.socket = -1};
    }
    self->forks = false;
    end_process(&self->process);
}
