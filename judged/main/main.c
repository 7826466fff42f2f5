/* kjudge-job, with the options of `kjudge job`: judges the request on stdin, with a line of JSON
 * for each event on stdout. It holds the seeds and decides the verdict, and has no HTTP, SQL or
 * driver in it. */
#include <errno.h>
#include <getopt.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sodium.h>
#include <stdio.h>

#include "common/clock.h"
#include "judged/device/throttle.h"
#include "judged/job/job.h"
#include "judged/main/heartbeat.h"
#include "sandbox/fork_server.h"

/* The most source that the settings allow, in base64, and the rest of a request. */
enum { MAX_REQUEST_BYTES = 96 << 20 };

/* In a batch it takes one job after another, for this long. Then a new one looks at the host again.
 */
static const double lifetime_s = 600;

typedef struct {
    const char *heartbeat, *fork_servers;
    int recalibrates, no_sandbox;
} job_options;

/* When the reader is gone, so is the reason to hold the device. The sandboxes die with us. */
static void *exit_with_reader(void *unused)
{
    (void)unused;
    if (TEMP_FAILURE_RETRY(poll(&(struct pollfd){.fd = STDOUT_FILENO}, 1, -1)) > 0)
        _exit(EXIT_JUDGE_FAILED);
    return NULL;
}

static void emit(const cJSON *event)
{
    AUTO_FREE char *text = json_print(event);
    if (puts(text) < 0 || fflush(stdout) != 0)
        _exit(EXIT_JUDGE_FAILED);
}

static void emit_progress(const job_progress *progress)
{
    AUTO_JSON cJSON *event = cJSON_CreateObject();
    json_add_text(event, "event", "progress");
    json_add_text(event, "stage", progress->stage);
    json_add_text(event, "case", progress->case_name);
    json_add_number(event, "done", progress->done);
    json_add_number(event, "total", progress->total);
    emit(event);
}

static void emit_result(const job_report *report)
{
    AUTO_JSON cJSON *event = cJSON_CreateObject();
    json_add_text(event, "event", "result");
    cJSON_AddItemToObject(event, "report", report_to_json(report, false));
    /* A raw profile is megabytes, of which one copy is enough. */
    job_report lighter = *report;
    lighter.profile.raw = (buffer){0};
    cJSON_AddItemToObject(event, "full_report", report_to_json(&lighter, true));
    emit(event);
}

static cJSON *read_request(bool is_one_line, errmsg *error)
{
    CLEANUP(buffer_free) buffer text = {0};
    for (int next; (next = getchar_unlocked()) != EOF && !(is_one_line && next == '\n');) {
        if (text.size == MAX_REQUEST_BYTES) {
            errmsg_set(error, "the job is over the limit of %d MB", MAX_REQUEST_BYTES >> 20);
            return NULL;
        }
        buffer_append(&text, &(char){(char)next}, 1);
    }
    return json_parse(buffer_text(&text), text.size, error);
}

static bool check_version(const job_request *request, const problem *target, const job_plan *plan,
                          errmsg *error)
{
    const char *own = request_problem_version(plan->device, target);
    return !request->problem_version || text_equal(request->problem_version, own) ||
           FAIL(error, "the job is for version %.32s of %s, and this host has version %s",
                request->problem_version, target->name, own);
}

/* A problem's C plug-in runs in this process, and must have no way to harm another problem. */
static bool has_run_only_own_code(const problem *target)
{
    return target && (target->shipped || problem_is_python(target));
}

/* Returns the exit status. `is_sound` says whether this process is fit for another job. */
static int judge_next(const job_options *given, bool *is_sound)
{
    errmsg error;
    CLEANUP(request_free) job_request request = {0};
    AUTO_JSON cJSON *document = read_request(given->heartbeat || given->fork_servers, &error);
    bool readable = document && request_from_json(document, &request, &error);
    request.recalibrates |= given->recalibrates;
    request.no_sandbox = given->no_sandbox;
    request.is_in_batch = given->fork_servers;
    CLEANUP(problem_free_at)
    problem *target = readable ? problem_open(request.problem, &error) : NULL;

    job_plan plan;
    CLEANUP(report_free) job_report report;
    if (target && plan_device(&request, &plan, &error) &&
        check_version(&request, target, &plan, &error) && plan_job(&request, target, &plan, &error))
        job_run(&request, target, &plan, emit_progress, &report);
    else
        job_refuse(&request, &error, &report);
    emit_result(&report);
    throttle_end_watch();
    *is_sound = has_run_only_own_code(target) && report.result.verdict != VERDICT_JUDGE_ERROR;
    return readable ? verdict_exit_status(report.result.verdict) : EXIT_USAGE;
}

/* False once stdin has ended. */
static bool await_another(void)
{
    AUTO_JSON cJSON *event = cJSON_CreateObject();
    json_add_text(event, "event", "ready");
    emit(event);
    return ungetc(getchar(), stdin) != EOF;
}

int main(int argc, char **argv)
{
    job_options given = {0};
    const struct option options[] = {{"heartbeat", required_argument, NULL, 'h'},
                                     {"fork-servers", required_argument, NULL, 'f'},
                                     {"recalibrate", no_argument, &given.recalibrates, true},
                                     {"no-sandbox", no_argument, &given.no_sandbox, true},
                                     {0}};
    for (int found; (found = getopt_long(argc, argv, "", options, NULL)) != -1;) {
        if (found == '?')
            return EXIT_USAGE;
        given.fork_servers = found == 'f' ? optarg : given.fork_servers;
        given.heartbeat = found == 'h' ? optarg : given.heartbeat;
    }
    errmsg error = {"cannot get random numbers from the system"};
    if (sodium_init() < 0 || (given.heartbeat && !heartbeat_start(given.heartbeat, &error))) {
        fprintf(stderr, "kjudge: %s\n", error.text);
        return EXIT_USAGE;
    }
    /* So that a low `ulimit -f` is an error with a message. */
    signal(SIGXFSZ, SIG_IGN);
    /* So that a child keeps its number until it is reaped. */
    signal(SIGCHLD, SIG_DFL);
    pthread_t watcher;
    if (!given.heartbeat && pthread_create(&watcher, NULL, exit_with_reader, NULL) == 0)
        pthread_detach(watcher);
    fork_server_use_folder(given.fork_servers);

    int64_t until_ns = clock_after_s(given.fork_servers ? lifetime_s : 0);
    bool is_sound;
    int status;
    do
        status = judge_next(&given, &is_sound);
    while (is_sound && clock_now_ns() < until_ns && await_another());
    return status;
}
