/* kjudge serve: the store, the daemon and the HTTP interface on one loop. */
#include <signal.h>
#include <stdio.h>

#include "cli/cli.h"
#include "common/log.h"
#include "judged/daemon/daemon.h"
#include "judged/device/device.h"
#include "sandbox/sandbox.h"
#include "store/tokens.h"
#include "webapi/http/listener.h"
#include "webapi/webapi.h"

static const int stop_signals[] = {SIGINT, SIGTERM};

typedef struct {
    job_daemon *jobs;
    webapi *http;
    uv_signal_t watchers[COUNT_OF(stop_signals)];
} server;

static bool plan(void *jobs, const problem *target, submission_draft *draft, errmsg *error)
{
    return daemon_plan(jobs, target, draft, error);
}

static bool current_board(void *jobs, const problem *target, const char **device_name,
                          board_key *key, errmsg *error)
{
    return daemon_current_board(jobs, target, device_name, key, error);
}

static bool are_pooled(void *jobs, const char *device_name, const char *other_name)
{
    return daemon_are_pooled(jobs, device_name, other_name);
}

static bool share_result(void *jobs, int64_t submission_id, errmsg *error)
{
    return daemon_share_result(jobs, submission_id, error);
}

static void abandon(void *jobs)
{
    daemon_abandon(jobs);
}

static void set_in_service(void *jobs, const char *device_name, bool in_service, const char *reason)
{
    daemon_set_in_service(jobs, device_name, in_service, reason);
}

static cJSON *verdicts(void *jobs)
{
    return daemon_verdicts(jobs);
}

static void wake(void *jobs)
{
    daemon_wake(jobs);
}

static cJSON *devices(void *jobs)
{
    return daemon_devices(jobs);
}

static cJSON *progress(void *jobs, int64_t submission_id)
{
    return daemon_progress(jobs, submission_id);
}

static void on_submission_changed(void *context, int64_t submission_id)
{
    server *self = context;
    if (self->http)
        webapi_notify(self->http, submission_id);
}

static void on_stop_signal(uv_signal_t *watcher, int signal)
{
    server *self = watcher->data;
    if (!self->http)
        return;
    log_info("stopping on %s", signal == SIGINT ? "SIGINT" : "SIGTERM");
    webapi_stop(TAKE(self->http));
    daemon_stop(self->jobs);
}

/* The watchers stay, so that a second signal cannot cut the stop short, but hold no loop open. */
static void watch_signals(server *self, uv_loop_t *loop)
{
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    for (size_t i = 0; i < COUNT_OF(stop_signals); i++) {
        uv_signal_init(loop, &self->watchers[i]);
        self->watchers[i].data = self;
        uv_signal_start(&self->watchers[i], on_stop_signal, stop_signals[i]);
        uv_unref((uv_handle_t *)&self->watchers[i]);
    }
}

static bool serve(const listener_address *address, const char *folder, const settings *config,
                  const problem_catalog *catalog, errmsg *error)
{
    if (settings_judge_here(config) && !sandbox_probe(error))
        return false;
    AUTO_CLOSE int socket_fd = listener_open(address, error);
    if (socket_fd < 0)
        return false;
    AUTO_FREE char *url = listener_url(socket_fd);
    CLEANUP(store_close_at) store *db = store_open(folder, error);
    if (!db || !tokens_provide_admin(db, error))
        return false;

    static server self;
    uv_loop_t *loop = memory_require(uv_default_loop());
    daemon_listener listener = {on_submission_changed, &self};
    if (!(self.jobs = daemon_start(loop, db, config, catalog, listener, error)))
        return false;
    webapi_config routes = {
        .db = db,
        .catalog = catalog,
        .judge = {self.jobs, plan, current_board, are_pooled, share_result, wake, abandon,
                  set_in_service, verdicts, devices, progress},
        .max_files = (size_t)config->limits.files,
        .max_source_bytes = (size_t)config->limits.source_bytes,
        .registration = config->server.registration,
        .quotas = config->server.quotas,
        .profiling = config->server.profiling,
    };
    self.http = webapi_start(loop, memory_take_fd(&socket_fd), &routes, error);
    bool started = self.http != NULL;
    if (started) {
        watch_signals(&self, loop);
        printf("Serving on %s\n", url);
        fflush(stdout);
    } else {
        daemon_stop(self.jobs);
    }
    uv_run(loop, UV_RUN_DEFAULT);
    daemon_free(self.jobs);
    return started;
}

int cli_serve(int argc, char **argv)
{
    const char *folder = "kjudge-data", *listen_on = "127.0.0.1:8080", *config_path = NULL;
    const cli_option options[] = {
        {.name = "data", .value = &folder},
        {.name = "listen", .value = &listen_on},
        {.name = "config", .value = &config_path},
        {0},
    };
    cli_parse(argc, argv, options, 0, 0);
    if (!*folder)
        return cli_fail(EXIT_USAGE, "--data needs a folder");

    errmsg error;
    listener_address address;
    CLEANUP(settings_free) settings config = {0};
    CLEANUP(problem_catalog_free) problem_catalog catalog = {0};
    if (!listener_parse(listen_on, &address, &error) ||
        !settings_load(config_path, device_check_name, &config, &error) ||
        !problem_catalog_load(&config.problem_folders, &catalog, &error))
        return cli_fail(EXIT_USAGE, "%s", error.text);
    log_use_json(config.server.logs_json);
    device_list_in_settings(&config);
    if (!serve(&address, folder, &config, &catalog, &error))
        return cli_fail(EXIT_JUDGE_FAILED, "%s", error.text);
    return EXIT_SUCCESS;
}
