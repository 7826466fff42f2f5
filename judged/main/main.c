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

#include "common/file.h"
#include "judged/job/job.h"
#include "judged/main/heartbeat.h"
#include "sandbox/fork_server.h"

/* The most source that the settings allow, in base64, and the rest of a request. */
enum { MAX_REQUEST_BYTES = 96 << 20 };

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

static cJSON *read_request(bool has_heartbeat, errmsg *error)
{
    CLEANUP(buffer_free) buffer text = {0};
    if (has_heartbeat ? !heartbeat_read_line(MAX_REQUEST_BYTES, &text, error)
                      : !file_read_fd(STDIN_FILENO, "the job", MAX_REQUEST_BYTES, &text, error))
        return NULL;
    return json_parse(text.data, text.size, error);
}

static bool check_version(const job_request *request, const problem *target, const job_plan *plan,
                          errmsg *error)
{
    const char *own = request_problem_version(plan->device, target);
    return !request->problem_version || text_equal(request->problem_version, own) ||
           FAIL(error, "the job is for version %.32s of %s, and this host has version %s",
                request->problem_version, target->name, own);
}

int main(int argc, char **argv)
{
    const char *heartbeat = NULL, *fork_servers = NULL;
    int recalibrates = false, no_sandbox = false;
    const struct option options[] = {{"heartbeat", required_argument, NULL, 'h'},
                                     {"fork-servers", required_argument, NULL, 'f'},
                                     {"recalibrate", no_argument, &recalibrates, true},
                                     {"no-sandbox", no_argument, &no_sandbox, true},
                                     {0}};
    for (int found; (found = getopt_long(argc, argv, "", options, NULL)) != -1;) {
        if (found == '?')
            return EXIT_USAGE;
        fork_servers = found == 'f' ? optarg : fork_servers;
        heartbeat = found == 'h' ? optarg : heartbeat;
    }
    errmsg error = {"cannot get random numbers from the system"};
    if (sodium_init() < 0 || (heartbeat && !heartbeat_start(heartbeat, &error))) {
        fprintf(stderr, "kjudge: %s\n", error.text);
        return EXIT_USAGE;
    }
    /* So that a low `ulimit -f` is an error with a message. */
    signal(SIGXFSZ, SIG_IGN);
    pthread_t watcher;
    if (!heartbeat && pthread_create(&watcher, NULL, exit_with_reader, NULL) == 0)
        pthread_detach(watcher);

    CLEANUP(request_free) job_request request = {0};
    job_plan plan;
    AUTO_JSON cJSON *document = read_request(heartbeat, &error);
    bool readable = document && request_from_json(document, &request, &error);
    request.recalibrates |= recalibrates;
    request.no_sandbox = no_sandbox;
    request.is_in_batch = fork_servers;
    fork_server_use_folder(fork_servers);
    CLEANUP(problem_free_at)
    problem *target = readable ? problem_open(request.problem, &error) : NULL;

    CLEANUP(report_free) job_report report;
    if (target && plan_device(&request, &plan, &error) &&
        check_version(&request, target, &plan, &error) && plan_job(&request, target, &plan, &error))
        job_run(&request, target, &plan, emit_progress, &report);
    else
        job_refuse(&request, &error, &report);
    emit_result(&report);
    return readable ? verdict_exit_status(report.result.verdict) : EXIT_USAGE;
}
