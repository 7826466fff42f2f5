/* kjudge serve: the store, the daemon and the HTTP interface on one loop. */
#include <signal.h>
#include <stdio.h>

#include "cli/usage.h"
#include "common/file.h"
#include "common/log.h"
#include "judged/build/unpack.h"
#include "judged/daemon/daemon.h"
#include "judged/device/device.h"
#include "sandbox/root.h"
#include "sandbox/sandbox.h"
#include "store/tokens.h"
#include "webapi/http/listener.h"
#include "webapi/routes/sign_in.h"
#include "webapi/webapi.h"

#define SWAP(a, b)                                                                                 \
    do {                                                                                           \
        __typeof__(a) held = (a);                                                                  \
        (a) = (b);                                                                                 \
        (b) = held;                                                                                \
    } while (0)

static const int watched_signals[] = {SIGINT, SIGTERM, SIGHUP};

typedef struct {
    const char *config_path, *folder;
    settings config;
    problem_catalog catalog;
    buffer proxy_secret;
    store *db;
    job_daemon *jobs;
    webapi *http;
    uv_signal_t watchers[COUNT_OF(watched_signals)];
} server;

static server the_server;

static bool reload(errmsg *error);

static bool plan(void *jobs, const problem *target, submission_draft *draft, errmsg *error)
{
    return daemon_plan(jobs, target, draft, error);
}

static char *plan_candidate(void *jobs, const problem *target, cJSON *fields,
                            submission_draft *draft, bool *blames_source, errmsg *error)
{
    return daemon_plan_candidate(jobs, target, fields, draft, blames_source, error);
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

static bool recalibrate(void *jobs, const problem *target, const char *device_name,
                        bool only_preview, int64_t *id, errmsg *error)
{
    return daemon_recalibrate(jobs, target, device_name, only_preview, id, error);
}

static bool apply_recalibration(void *jobs, int64_t rejudge_id, errmsg *error)
{
    return daemon_apply_recalibration(jobs, rejudge_id, error);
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

static webapi_config routes_of(const server *self)
{
    const settings *config = &self->config;
    return (webapi_config){
        .db = self->db,
        .data_folder = self->folder,
        .catalog = &self->catalog,
        .judge = {self->jobs, plan, plan_candidate, current_board, are_pooled, share_result,
                  recalibrate, apply_recalibration, reload, wake, abandon, set_in_service, verdicts,
                  devices, progress},
        .max_files = (size_t)config->limits.files,
        .max_source_bytes = (size_t)config->limits.source_bytes,
        .unpack = unpack_sources,
        .registration = config->server.registration,
        .quotas = config->server.quotas,
        .profiling = config->server.profiling,
        .proxy_secret = self->proxy_secret.data,
        .proxy_adds_users = config->server.proxy_adds_users,
    };
}

static bool check_private(const char *path, errmsg *error)
{
    return !root_shows_to_submissions(path) ||
           FAIL(error, "submissions could read %s, as they can the system's libraries; move it",
                path);
}

/* Free all three even after a failure. */
static bool load(const server *self, settings *config, problem_catalog *catalog,
                 buffer *proxy_secret, errmsg *error)
{
    AUTO_FREE char *uploaded = text_format("%s/problems", self->folder);
    CLEANUP(text_list_free) text_list names = {0};
    if (!settings_load(self->config_path, device_check_name, config, error) ||
        (file_is_folder(uploaded) && !file_list(uploaded, &names, error)))
        return false;
    for (size_t i = 0; i < names.count; i++)
        text_list_add(&config->problem_folders, "%s/%s", uploaded, names.items[i]);
    const char *secret_file = config->server.proxy_secret_file;
    if (!check_private(self->folder, error) ||
        !problem_catalog_load(&config->problem_folders, catalog, error) ||
        (*secret_file && !sign_in_read_secret(secret_file, proxy_secret, error)))
        return false;
    if (config->hides_shipped_problems)
        problem_catalog_drop_shipped(catalog);
    for (size_t i = 0; i < catalog->count; i++) {
        if (!check_private(catalog->problems[i]->folder, error))
            return false;
    }
    log_use_json(config->server.logs_json);
    return true;
}

/* The devices stay, since jobs are running on them. Their peaks follow the settings, or a
 * recalibration would take the old ones. */
static void keep_devices(settings *running, settings *fresh)
{
    for (size_t i = 0; i < running->device_count; i++) {
        device_settings *kept = &running->devices[i];
        kept->peaks = (device_peaks){0};
        for (size_t k = 0; k < fresh->device_count; k++) {
            if (text_equal(fresh->devices[k].label, kept->label))
                kept->peaks = fresh->devices[k].peaks;
        }
    }
    SWAP(fresh->devices, running->devices);
    SWAP(fresh->device_count, running->device_count);
}

static bool reload(errmsg *error)
{
    server *self = &the_server;
    CLEANUP(settings_free) settings fresh = {0};
    CLEANUP(problem_catalog_free) problem_catalog catalog = {0};
    CLEANUP(buffer_free) buffer proxy_secret = {0};
    if (!load(self, &fresh, &catalog, &proxy_secret, error)) {
        log_error("keeping the settings and problems as they were: %s", error->text);
        return false;
    }
    keep_devices(&self->config, &fresh);
    SWAP(proxy_secret, self->proxy_secret);
    SWAP(fresh, self->config);
    SWAP(catalog, self->catalog);
    webapi_config routes = routes_of(self);
    webapi_reconfigure(self->http, &routes);
    log_info("reloaded the settings and %zu problems; of the devices, only their peaks",
             self->catalog.count);
    return true;
}

static void on_signal(uv_signal_t *watcher, int signal)
{
    server *self = watcher->data;
    if (!self->http)
        return;
    if (signal == SIGHUP)
        return (void)reload(&(errmsg){0});
    log_info("stopping on %s", signal == SIGINT ? "SIGINT" : "SIGTERM");
    webapi_stop(TAKE(self->http));
    daemon_stop(self->jobs);
}

/* The watchers stay, so that a second signal cannot cut the stop short, but hold no loop open. */
static void watch_signals(server *self, uv_loop_t *loop)
{
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    for (size_t i = 0; i < COUNT_OF(watched_signals); i++) {
        uv_signal_init(loop, &self->watchers[i]);
        self->watchers[i].data = self;
        uv_signal_start(&self->watchers[i], on_signal, watched_signals[i]);
        uv_unref((uv_handle_t *)&self->watchers[i]);
    }
}

static bool serve(server *self, const listener_address *address, errmsg *error)
{
    if (settings_judge_here(&self->config) && !sandbox_probe(error))
        return false;
    AUTO_CLOSE int socket_fd = listener_open(address, error);
    if (socket_fd < 0)
        return false;
    AUTO_FREE char *url = listener_url(socket_fd);
    CLEANUP(store_close_at) store *db = store_open(self->folder, error);
    if (!db || !tokens_provide_admin(db, error))
        return false;

    self->db = db;
    uv_loop_t *loop = memory_require(uv_default_loop());
    daemon_listener listener = {on_submission_changed, self};
    if (!(self->jobs = daemon_start(loop, db, &self->config, &self->catalog, listener, error)))
        return false;
    webapi_config routes = routes_of(self);
    self->http = webapi_start(loop, memory_take_fd(&socket_fd), &routes, error);
    bool started = self->http != NULL;
    if (started) {
        watch_signals(self, loop);
        printf("Serving on %s\n", url);
        fflush(stdout);
    } else {
        daemon_stop(self->jobs);
    }
    uv_run(loop, UV_RUN_DEFAULT);
    daemon_free(self->jobs);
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
    server *self = &the_server;
    *self = (server){.config_path = config_path, .folder = folder};
    if (!listener_parse(listen_on, &address, &error) ||
        !load(self, &self->config, &self->catalog, &self->proxy_secret, &error))
        return cli_fail(EXIT_USAGE, "%s", error.text);
    device_list_in_settings(&self->config);
    bool served = serve(self, &address, &error);
    problem_catalog_free(&self->catalog);
    settings_free(&self->config);
    buffer_free(&self->proxy_secret);
    return served ? EXIT_SUCCESS : cli_fail(EXIT_JUDGE_FAILED, "%s", error.text);
}
