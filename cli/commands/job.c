#include <errno.h>
#include <poll.h>
#include <pthread.h>

#include "cli/cli.h"
#include "cli/commands/tether.h"
#include "common/file.h"
#include "judged/job/job.h"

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

static void emit_progress(const job_progress *progress)
{
    AUTO_JSON cJSON *event = cJSON_CreateObject();
    json_add_text(event, "event", "progress");
    json_add_text(event, "stage", progress->stage);
    json_add_text(event, "case", progress->case_name);
    json_add_number(event, "done", progress->done);
    json_add_number(event, "total", progress->total);
    cli_print_json(event);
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
    cli_print_json(event);
}

static cJSON *read_request(bool tethered, errmsg *error)
{
    CLEANUP(buffer_free) buffer text = {0};
    if (tethered ? !tether_read_line(MAX_REQUEST_BYTES, &text, error)
                 : !file_read_fd(STDIN_FILENO, "the job", MAX_REQUEST_BYTES, &text, error))
        return NULL;
    return json_parse(text.data, text.size, error);
}

static bool check_version(const job_request *request, const problem *target, const job_plan *plan,
                          errmsg *error)
{
    const char *own = device_problem_version(plan->device, target);
    return !request->problem_version || text_equal(request->problem_version, own) ||
           FAIL(error, "the job is for version %.32s of %s, and this host has version %s",
                request->problem_version, target->name, own);
}

int cli_job(int argc, char **argv)
{
    const char *heartbeat = NULL;
    cli_parse(argc, argv, (const cli_option[]){{"heartbeat", &heartbeat, NULL}, {0}}, 0, 0);
    errmsg error;
    if (heartbeat && !tether_start(heartbeat, &error))
        return cli_fail(EXIT_USAGE, "%s", error.text);
    pthread_t watcher;
    if (!heartbeat && pthread_create(&watcher, NULL, exit_with_reader, NULL) == 0)
        pthread_detach(watcher);

    CLEANUP(request_free) job_request request = {0};
    job_plan plan;
    AUTO_JSON cJSON *document = read_request(heartbeat, &error);
    bool readable = document && request_from_json(document, &request, &error);
    CLEANUP(problem_free_at)
    problem *target = readable ? problem_open(request.problem, &error) : NULL;

    CLEANUP(report_free) job_report report;
    if (target && request_plan_device(&request, &plan, &error) &&
        check_version(&request, target, &plan, &error) &&
        request_plan(&request, target, &plan, &error))
        job_run(&request, target, &plan, emit_progress, &report);
    else
        job_refuse(&request, &error, &report);
    emit_result(&report);
    return readable ? verdict_exit_status(report.result.verdict) : EXIT_USAGE;
}
