/* kjudge batch: gives each line's job to a free slot, as a server does, and prints the results. */
#include <signal.h>
#include <string.h>
#include <sys/param.h>

#include "cli/batch/candidate.h"
#include "cli/batch/summary.h"
#include "cli/output/terminal.h"
#include "common/clock.h"
#include "common/file.h"
#include "judged/device/cores.h"
#include "sandbox/fork_server.h"

enum {
    MAX_JOBS = 1024,
    JOBS_FOR_A_CARD = 3, /* two build while one is timed */
    READ_AHEAD = 64,     /* so that lines for a busy device seldom keep another idle */
    MOST_SETBACKS = 4,   /* of a device, after which its candidates wait no longer */
};

static const int stop_signals[] = {SIGINT, SIGTERM, SIGHUP};

typedef struct {
    local_judge defaults;
    bool resumes;
    size_t most_running;

    uv_loop_t *loop;
    uv_async_t wake;
    uv_signal_t signals[COUNT_OF(stop_signals)];
    line_reader lines;
    pool_set *devices;
    candidate *queue, **running; /* the second has a place for each slot */
    digest_text *imported;       /* for each slot, the problem of its last job */
    size_t *node_jobs;           /* how many run on each node */
    size_t queued_count, running_count;
    journal kept;
    batch_summary summary;
    int stop_signal; /* SIGPIPE if stdout failed */
} batch;

/* Results */

static void print_line(batch *self, const char *line)
{
    terminal_clear_progress();
    if (puts(line) < 0 || fflush(stdout) != 0)
        self->stop_signal = SIGPIPE;
}

/* Takes over both. A failure of the judge is not kept, so a resumed batch tries it again. */
static void finish(batch *self, candidate *done, cJSON *result)
{
    AUTO_FREE char *line = json_print(result);
    const char *found = json_get_text(json_get(result, "report"), "verdict");
    if (done->pool && !text_equal(found, verdict_name(VERDICT_JUDGE_ERROR)))
        journal_keep(&self->kept, done->key, line);
    print_line(self, line);
    summary_add(&self->summary, result);
    cJSON_Delete(result);
    candidate_free(done);
}

static void fail(batch *self, candidate *failed, const errmsg *why)
{
    finish(self, failed, candidate_failure(failed, &(outcome){VERDICT_JUDGE_ERROR, *why}));
}

static bool recall(batch *self, const candidate *wanted)
{
    AUTO_FREE char *line = journal_recall(&self->kept, wanted->key);
    AUTO_JSON cJSON *result = line ? json_parse(line, strlen(line), &(errmsg){0}) : NULL;
    if (!result)
        return false;
    if (!journal_was_printed(&self->kept, line))
        print_line(self, line);
    summary_add(&self->summary, result);
    self->summary.resumed++;
    return true;
}

/* The queue */

static void enqueue(batch *self, candidate *added)
{
    candidate **at = &self->queue;
    while (*at && (*at)->line_number < added->line_number)
        at = &(*at)->next;
    added->next = *at;
    *at = added;
    self->queued_count++;
}

static size_t *jobs_on(const batch *self, const node *place)
{
    return &self->node_jobs[place - pools_node(self->devices, 0)];
}

static void collect(batch *self)
{
    job_slot *slot;
    for (size_t i = 0; (slot = pools_slot(self->devices, i)); i++) {
        if (!self->running[i] || slot->state == SLOT_BUSY)
            continue;
        candidate *ended = TAKE(self->running[i]);
        self->running_count--;
        --*jobs_on(self, slot->node);
        if (slot->state == SLOT_PUT_BACK || slot->state == SLOT_CANCELLED) {
            enqueue(self, ended);
        } else if (slot->result) {
            /* Only this one has a profiler's raw report. */
            cJSON *profile =
                cJSON_Duplicate(json_get(json_get(slot->result, "report"), "profile"), true);
            cJSON *report = cJSON_DetachItemFromObjectCaseSensitive(slot->result, "full_report");
            if (!cJSON_ReplaceItemInObjectCaseSensitive(report, "profile", profile))
                cJSON_Delete(profile);
            finish(self, ended, candidate_result(ended, report));
        } else {
            fail(self, ended, &slot->failure);
        }
        slot_clear(slot);
    }
}

/* A slot keeps its last problem imported. So a candidate goes first whose problem a free slot has,
 * and then one whose problem no slot has. */
typedef enum { FIT_OWN_PROBLEM, FIT_NEW_PROBLEM, FIT_ANY } slot_fit;

static bool has_imported(const batch *self, size_t slot, const candidate *next)
{
    return text_equal(self->imported[slot].hex, next->problem.hex);
}

static bool is_imported(const batch *self, const candidate *next)
{
    bool found = false;
    for (size_t i = 0; !found && pools_slot(self->devices, i); i++)
        found = has_imported(self, i, next);
    return found;
}

/* On the least busy of its devices. */
static bool start(batch *self, candidate *next, slot_fit wanted)
{
    if (wanted == FIT_NEW_PROBLEM && is_imported(self, next))
        return false;
    size_t chosen = 0, least = SIZE_MAX;
    job_slot *slot;
    for (size_t i = 0; least > 0 && (slot = pools_slot(self->devices, i)); i++) {
        if (!slot_is_ready(slot) || !candidate_may_run_on(next, slot->node))
            continue;
        size_t load = 2 * *jobs_on(self, slot->node) + !has_imported(self, i, next);
        chosen = load < least ? i : chosen;
        least = MIN(load, least);
    }
    if (least == SIZE_MAX || (wanted == FIT_OWN_PROBLEM && !has_imported(self, chosen, next)))
        return false;
    self->imported[chosen] = next->problem;
    slot = pools_slot(self->devices, chosen);
    job_request request = candidate_request(next, self->devices, slot->node);
    slot_start(slot, (int64_t)next->line_number, &request);
    self->running[chosen] = next;
    self->running_count++;
    ++*jobs_on(self, slot->node);
    return true;
}

static bool is_stranded(const batch *self, const candidate *waiting)
{
    const node *each;
    for (size_t i = 0; (each = pools_node(self->devices, i)); i++) {
        if (candidate_may_run_on(waiting, each) &&
            (node_in_service(each) || each->setbacks < MOST_SETBACKS))
            return false;
    }
    return true;
}

static void dispatch(batch *self, slot_fit wanted)
{
    for (candidate **at = &self->queue; *at && self->running_count < self->most_running;) {
        candidate *next = *at;
        /* So that none is overtaken for ever, or while its own device is idle. */
        if (wanted != FIT_ANY && (next->line_number >= self->queue->line_number + READ_AHEAD ||
                                  next->pool != self->queue->pool))
            return;
        bool has_started = start(self, next, wanted);
        if (!has_started && !is_stranded(self, next)) {
            at = &next->next;
            continue;
        }
        *at = next->next;
        self->queued_count--;
        if (!has_started)
            fail(self, next, &next->pool->fault);
    }
}

/* The loop */

static void advance(uv_async_t *wake)
{
    batch *self = wake->data;
    collect(self);
    if (self->stop_signal) {
        for (size_t i = 0; pools_slot(self->devices, i); i++)
            slot_cancel(pools_slot(self->devices, i));
    } else {
        for (slot_fit wanted = 0; wanted <= FIT_ANY; wanted++)
            dispatch(self, wanted);
        if (self->queued_count < READ_AHEAD)
            lines_ask(&self->lines, self->loop);
    }
    summary_show_progress(&self->summary, self->running_count);
    if (self->running_count == 0 && (self->stop_signal || (self->lines.has_ended && !self->queue)))
        uv_stop(self->loop);
}

static void on_change(void *context)
{
    uv_async_send(&((batch *)context)->wake);
}

static void on_progress(void *context, const job_slot *slot)
{
    (void)context, (void)slot;
}

static void on_signal(uv_signal_t *handle, int number)
{
    ((batch *)handle->data)->stop_signal = number;
    on_change(handle->data);
}

/* A file is known by its path, and a stream by its first line. */
static void open_journal(batch *self)
{
    AUTO_FREE char *link = text_format("/proc/self/fd/%d", fileno(self->lines.stream));
    AUTO_FREE char *path = self->summary.expected ? realpath(link, NULL) : NULL;
    errmsg error;
    if (!journal_open(&self->kept, path ?: self->lines.text.data, &error))
        cli_fail(0, "this run cannot be resumed: %s", error.text);
    self->resumes = false;
}

static void on_line(void *context)
{
    batch *self = context;
    if (self->stop_signal)
        return;
    on_change(self);
    if (self->lines.has_ended)
        return;
    if (self->resumes)
        open_journal(self);
    candidate *read = candidate_read(&self->lines, &self->defaults, self->devices);
    if (!read->pool)
        finish(self, read, candidate_failure(read, &read->refusal));
    else if (recall(self, read))
        candidate_free(read);
    else
        enqueue(self, read);
}

/* Starting and ending */

/* Any device of this host may have all of its jobs. Returns how many all devices should have. */
static size_t give_slots(settings *config, size_t asked)
{
    size_t cards = 0, launched = 0;
    for (size_t i = 0; i < config->device_count; i++) {
        const device_settings *each = &config->devices[i];
        launched += each->launcher.count ? (size_t)MAX(each->slots, 1) : 0;
        cards += !each->launcher.count && device_kind_of(each->name, &(errmsg){0})->selector;
    }
    size_t here = MAX((size_t)CPU_COUNT(&cores_plan()->all), JOBS_FOR_A_CARD * cards);
    for (size_t i = 0; i < config->device_count; i++) {
        device_settings *each = &config->devices[i];
        if (!each->launcher.count && !each->slots)
            each->slots = (int)(asked ?: here);
    }
    return asked ?: launched + (settings_judge_here(config) ? here : 0);
}

static bool begin(batch *self, size_t jobs, errmsg *error)
{
    settings *config = &self->defaults.config;
    if (!local_load_settings(&self->defaults, error))
        return false;
    device_list_in_settings(config);
    self->most_running = give_slots(config, jobs);
    self->loop = uv_default_loop();
    self->devices =
        pools_start(self->loop, config, (slot_listener){on_change, on_progress, self}, error);
    if (!self->devices)
        return false;
    size_t slot_count = 0;
    while (pools_slot(self->devices, slot_count))
        slot_count++;
    self->running = memory_alloc(slot_count, sizeof(candidate *));
    self->imported = memory_alloc(slot_count, sizeof *self->imported);
    self->node_jobs = memory_alloc(config->device_count, sizeof *self->node_jobs);
    uv_async_init(self->loop, &self->wake, advance);
    self->wake.data = self;
    for (size_t i = 0; i < COUNT_OF(stop_signals); i++) {
        struct sigaction inherited;
        sigaction(stop_signals[i], NULL, &inherited);
        uv_signal_init(self->loop, &self->signals[i]);
        self->signals[i].data = self;
        /* As under nohup. */
        if (inherited.sa_handler != SIG_IGN)
            uv_signal_start(&self->signals[i], on_signal, stop_signals[i]);
    }
    signal(SIGPIPE, SIG_IGN);
    return true;
}

/* The thread that reads may be blocked on a pipe, and exit() would wait for it. */
static _Noreturn void end_early(const batch *self)
{
    cli_fail(0, "%s%s", self->stop_signal == SIGPIPE ? "cannot write to stdout" : "interrupted",
             self->kept.path ? "; the same command resumes the batch" : "");
    signal(self->stop_signal, SIG_DFL);
    raise(self->stop_signal);
    _exit(EXIT_JUDGE_FAILED);
}

static int judge_all(batch *self)
{
    self->summary =
        (batch_summary){.expected = lines_count(&self->lines), .began_ns = clock_now_ns()};
    on_change(self);
    uv_run(self->loop, UV_RUN_DEFAULT);
    fork_server_end_all();
    pools_stop(self->devices);
    summary_print(&self->summary);
    if (self->stop_signal)
        end_early(self);
    uv_close((uv_handle_t *)&self->wake, NULL);
    for (size_t i = 0; i < COUNT_OF(stop_signals); i++)
        uv_close((uv_handle_t *)&self->signals[i], NULL);
    uv_run(self->loop, UV_RUN_DEFAULT);
    pools_free(self->devices);
    free(self->running);
    free(self->imported);
    free(self->node_jobs);
    journal_close(&self->kept, !self->lines.failure);
    if (self->lines.failure)
        return cli_fail(EXIT_USAGE, "cannot read the batch: %s", strerror(self->lines.failure));
    return summary_exit_status(&self->summary);
}

int cli_batch(int argc, char **argv)
{
    batch self = {.lines = {.on_read = on_line, .context = &self}};
    const char *jobs = NULL;
    bool afresh = false;
    const cli_option options[] = {
        RUN_OPTIONS(self.defaults), {"jobs", &jobs, NULL}, {"no-resume", NULL, &afresh}, {0}};
    const char *path = argv[cli_parse(argc, argv, options, 1, 1)];
    self.resumes = !afresh;
    char *end = NULL;
    long count = jobs ? strtol(jobs, &end, 10) : 0;
    if (jobs && (*end || count < 1 || count > MAX_JOBS))
        return cli_fail(EXIT_USAGE, "--jobs takes a number from 1 to %d", MAX_JOBS);
    if (!(self.lines.stream = text_equal(path, "-") ? stdin : fopen(path, "re")))
        return cli_fail(EXIT_USAGE, "cannot open %s: %m", path);
    errmsg error;
    int status = begin(&self, (size_t)count, &error) ? judge_all(&self)
                                                     : cli_fail(EXIT_USAGE, "%s", error.text);
    fclose(self.lines.stream);
    local_close(&self.defaults);
    return status;
}
