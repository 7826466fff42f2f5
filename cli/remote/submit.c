/* kjudge submit and kjudge follow. */
#include <limits.h>
#include <sodium.h>

#include "cli/commands/gather.h"
#include "cli/output/terminal.h"
#include "cli/remote/follow.h"
#include "cli/usage.h"

enum { KEY_BYTES = 16 };

/* The most that any server's settings allow. This one's own are its to apply. */
static const job_limits widest_limits = {.files = 512, .source_bytes = 64 << 20};

static bool set_patience(client *server, const char *seconds)
{
    if (!seconds)
        return true;
    char *end;
    server->patience_s = strtod(seconds, &end);
    return (*seconds && !*end && server->patience_s >= 0 && server->patience_s <= 1e6) ||
           client_refuse(server, "--patience takes a number of seconds");
}

/* On stderr, so that stdout has what `kjudge run` would print and no more. */
static void print_standing(const cJSON *submission, const char *id)
{
    fflush(stdout);
    if (json_get_text(submission, "same_as"))
        cli_fail(0, "these are the bytes of submission %s, so this is its result",
                 json_get_text(submission, "same_as"));
    if (cJSON_IsTrue(json_get(submission, "has_profile")))
        cli_fail(0, "'kjudge profile %s FILE' saves the raw report, %s", id,
                 json_get_text(json_get(json_get(submission, "report"), "profile"), "file_name")
                     ?: "");
    if (cJSON_IsTrue(json_get(submission, "held")))
        cli_fail(0, "this result is off the boards until an organiser releases it");
    if (json_get_text(submission, "disqualified"))
        cli_fail(0, "this submission is disqualified: %s",
                 json_get_text(submission, "disqualified"));
}

static int follow_and_print(client *server, const char *id, bool as_json)
{
    AUTO_JSON cJSON *submission = follow_submission(server, id);
    if (!submission && server->exit_status == EXIT_USAGE)
        return client_fail(server);
    if (!submission)
        return cli_fail(EXIT_JUDGE_FAILED, "%s; 'kjudge follow %s' tries again", server->error.text,
                        id);
    const cJSON *report = json_get(submission, "report");
    verdict how;
    if (!verdict_from_name(json_get_text(report, "verdict"), &how))
        return cli_fail(EXIT_JUDGE_FAILED, "submission %s has a verdict that needs a newer kjudge",
                        id);
    (as_json ? cli_print_json : terminal_print_report)(report);
    print_standing(submission, id);
    return verdict_exit_status(how);
}

static void add_field(text_list *fields, const char *name, const char *value)
{
    if (!value)
        return;
    text_list_add(fields, "%s", name);
    text_list_add(fields, "%s", value);
}

/* Contests that are over say nothing, or a term's would fill the screen. */
static bool warn_of_lateness(client *server, const job_request *request)
{
    if (request->mode && !text_equal(request->mode, "ranked"))
        return true;
    AUTO_FREE char *path = client_path("/contests?problem={}", request->problem);
    AUTO_JSON cJSON *list = client_get(server, path);
    const cJSON *each;
    cJSON_ArrayForEach (each, json_get(list, "contests")) {
        if (json_get_number(each, "your_penalty") > 0)
            cli_fail(0, "this is late for %s, where it loses %g%% of its score",
                     json_get_text(each, "name") ?: "", json_get_number(each, "your_penalty"));
    }
    return list;
}

/* With one key for every try, it is recorded once however often it is sent. */
static cJSON *send_submission(client *server, const job_request *request)
{
    CLEANUP(text_list_free) text_list fields = {0};
    add_field(&fields, "problem", request->problem);
    add_field(&fields, "device", request->device);
    add_field(&fields, "language", request->language);
    add_field(&fields, "mode", request->mode);
    add_field(&fields, "case", request->only_case);
    uint8_t key[KEY_BYTES];
    char digits[2 * KEY_BYTES + 1];
    randombytes_buf(key, sizeof key);
    AUTO_FREE char *header =
        text_format("Idempotency-Key: %s", sodium_bin2hex(digits, sizeof digits, key, sizeof key));
    http_request post = {
        .method = "POST", .header = header, .files = &request->sources, .fields = &fields};
    cJSON *receipt = client_call(server, "/submissions", &post);
    if (!receipt && server->give_up_ns && server->exit_status != EXIT_USAGE)
        errmsg_set(&server->error, "%s; 'kjudge submissions' shows whether it arrived",
                   server->error.text);
    return receipt;
}

int cli_submit(int argc, char **argv)
{
    CLEANUP(request_free) job_request request = {0};
    const char *patience = NULL;
    bool as_json = false, no_wait = false;
    const cli_option options[] = {
        {"device", &request.device, NULL}, {"lang", &request.language, NULL},
        {"mode", &request.mode, NULL},     {"case", &request.only_case, NULL},
        {"no-wait", NULL, &no_wait},       {"patience", &patience, NULL},
        {"json", NULL, &as_json},          {0},
    };
    int first = cli_parse(argc, argv, options, 2, INT_MAX);
    request.problem = argv[first];
    AUTO_CLIENT client server;
    if (!client_open(&server, NULL) || !set_patience(&server, patience) ||
        !gather_sources(argv + first + 1, argc - first - 1, &widest_limits, request.language,
                        &request.sources, &server.error) ||
        !warn_of_lateness(&server, &request))
        return client_fail(&server);
    AUTO_JSON cJSON *receipt = send_submission(&server, &request);
    if (!receipt)
        return client_fail(&server);
    const char *id = json_get_text(receipt, "id") ?: "";
    if (no_wait) {
        as_json ? cli_print_json(receipt) : (void)puts(id);
        return 0;
    }
    fprintf(stderr, "submission %s%s\n", id,
            isatty(STDERR_FILENO) ? "; it goes on after Ctrl-C, until 'kjudge cancel'" : "");
    return follow_and_print(&server, id, as_json);
}

int cli_follow(int argc, char **argv)
{
    const char *patience = NULL;
    bool as_json = false;
    const cli_option options[] = {{"patience", &patience, NULL}, {"json", NULL, &as_json}, {0}};
    int first = cli_parse(argc, argv, options, 1, 1);
    AUTO_CLIENT client server;
    if (!client_open(&server, NULL) || !set_patience(&server, patience))
        return client_fail(&server);
    return follow_and_print(&server, argv[first], as_json);
}
