#include "judged/daemon/daemon.h"

#include <string.h>

#include "common/log.h"
#include "judged/build/language.h"
#include "judged/daemon/options.h"
#include "judged/daemon/placement.h"
#include "judged/daemon/recalibrate.h"
#include "judged/daemon/unnamed.h"
#include "judged/daemon/worker.h"
#include "sandbox/fork_server.h"
#include "store/rejudging/recalibrations.h"
#include "store/withdrawals.h"

enum { RETRY_MS = 2000 }; /* after the database has failed */

struct job_daemon {
    worker_context shared;
    worker *workers;
    size_t worker_count;
    uv_timer_t tick;
    bool stopping;
};

/* The planner's own refusal would name the hidden cases. */
static bool check_case(const job_plan *plan, const char *name, errmsg *error)
{
    CLEANUP(buffer_free) buffer known = {0};
    for (size_t i = 0; i < plan->suite->case_count && !plan->suite->cases[i].hidden; i++) {
        if (text_equal(plan->suite->cases[i].name, name))
            return true;
        buffer_printf(&known, " %s", plan->suite->cases[i].name);
    }
    return FAIL(error, "there is no public case '%.64s'; there are:%s", name, buffer_text(&known));
}

bool daemon_plan(const job_daemon *self, const problem *target, submission_draft *draft,
                 errmsg *error)
{
    job_request asked = {.sources = draft->sources,
                         .language = draft->language,
                         .mode = draft->mode,
                         .device = draft->device};
    job_plan plan;
    const node *pool = pools_plan(self->shared.devices, target, &asked, &plan, error);
    if (!pool)
        return false;
    if (draft->only_case && plan.mode->is_ranked)
        return FAIL(error, "a ranked submission runs every case; leave out 'case'");
    if (draft->only_case && !check_case(&plan, draft->only_case, error))
        return false;
    draft->device = pool->choices->label;
    draft->language = plan.language->name;
    draft->mode = plan.mode->name;
    return true;
}

char *daemon_plan_candidate(const job_daemon *self, const problem *target, cJSON *fields,
                            submission_draft *draft, bool *blames_source, errmsg *error)
{
    const pool_set *devices = self->shared.devices;
    AUTO_JSON cJSON *options = options_read(json_root(fields, error), "id problem files source");
    if (errmsg_is_set(error))
        return NULL;
    job_request asked = {.limits = self->shared.config->limits};
    options_apply_within_limits(options, &asked);
    const char *source = json_get_text(fields, "source"), *only_case = TAKE(asked.only_case);
    if (source)
        unnamed_add(&draft->sources, source, strlen(source), asked.language);
    asked.sources = draft->sources;
    *blames_source = !placement_check_source(devices, target, &asked, source, error);
    job_plan plan;
    const node *pool =
        *blames_source ? NULL : placement_plan(devices, target, &asked, &plan, error);
    /* Only a job knows the cases of another judge's problem. */
    if (!pool || (only_case && !target->format && !check_case(&plan, only_case, error)))
        return NULL;
    draft->device = pool->choices->label;
    draft->language = plan.language->name;
    draft->mode = plan.mode->name;
    draft->only_case = json_get_text(fields, "case");
    return json_print(options);
}

bool daemon_current_board(const job_daemon *self, const problem *target, const char **device_name,
                          board_key *key, errmsg *error)
{
    const node *chosen = pools_find(self->shared.devices, *device_name, error);
    if (!chosen)
        return false;
    *device_name = chosen->choices->label;
    *key = worker_board(chosen, target);
    return true;
}

bool daemon_are_pooled(const job_daemon *self, const char *device_name, const char *other_name)
{
    const node *one = pools_find(self->shared.devices, device_name, &(errmsg){0});
    const node *other = pools_find(self->shared.devices, other_name, &(errmsg){0});
    return one && other && node_matches(one, other);
}

cJSON *daemon_devices(const job_daemon *self)
{
    cJSON *list = cJSON_CreateArray();
    const node *each;
    for (size_t i = 0; (each = pools_node(self->shared.devices, i)); i++)
        cJSON_AddItemToArray(list, pools_describe(self->shared.devices, each));
    return list;
}

cJSON *daemon_progress(const job_daemon *self, int64_t submission_id)
{
    for (size_t i = 0; i < self->worker_count; i++) {
        if (self->workers[i].job.submission_id == submission_id && self->workers[i].slot->progress)
            return cJSON_Duplicate(self->workers[i].slot->progress, true);
    }
    return NULL;
}

bool daemon_share_result(const job_daemon *self, int64_t submission_id, errmsg *error)
{
    CLEANUP(submission_free) submission subject = {0};
    if (!submissions_find(self->shared.db, submission_id, &subject, error))
        return false;
    const node *place = pools_find(self->shared.devices, subject.device, error);
    return !place || worker_share_result(&self->shared, place, &subject, error);
}

static bool recalibrate_on(const job_daemon *self, const problem *target, const node *place,
                           bool only_preview, int64_t *id, errmsg *error)
{
    AUTO_JSON cJSON *filter = cJSON_CreateObject();
    json_add_text(filter, "problem", target->name);
    json_add_text(filter, "device", place->choices->label);
    cJSON_AddTrueToObject(filter, "recalibrate");
    AUTO_FREE char *text = json_print(filter);
    board_key key = worker_board(place, target);
    board found;
    return boards_find(self->shared.db, &key, &found, error) &&
           recalibrations_add(self->shared.db, found.id, place->choices->label, text, only_preview,
                              id, error);
}

bool daemon_recalibrate(const job_daemon *self, const problem *target, const char *device_name,
                        bool only_preview, int64_t *id, errmsg *error)
{
    *id = 0;
    const node *named = pools_find(self->shared.devices, device_name, error), *each;
    if (!named)
        return true;
    for (size_t i = 0; !*id && (each = pools_node(self->shared.devices, i)); i++) {
        if ((!device_name || each == named) &&
            !recalibrate_on(self, target, each, only_preview, id, error))
            return false;
    }
    errmsg_set(error, "%s has no scored result on %s yet; the first one calibrates its board",
               target->name, device_name ? device_name : "any device");
    return true;
}

bool daemon_apply_recalibration(const job_daemon *self, int64_t rejudge_id, errmsg *error)
{
    return recalibrate_apply(self->shared.db, self->shared.catalog, rejudge_id, error);
}

void daemon_set_in_service(job_daemon *self, const char *device_name, bool in_service,
                           const char *reason)
{
    node *place = pools_find(self->shared.devices, device_name, &(errmsg){0});
    if (place)
        node_set_in_service(place, in_service, reason);
}

cJSON *daemon_verdicts(const job_daemon *self)
{
    cJSON *counts = cJSON_CreateObject();
    for (size_t i = 0; i < COUNT_OF(self->shared.verdicts); i++)
        json_add_number(counts, verdict_name((verdict)i), (double)self->shared.verdicts[i]);
    return counts;
}

static void on_tick(uv_timer_t *tick)
{
    job_daemon *self = tick->data;
    bool moved = false;
    for (worker *each = self->workers; each < self->workers + self->worker_count; each++) {
        errmsg error;
        if (worker_advance(each, &moved, &error))
            continue;
        log_error("%s: %s; trying again", each->slot->node->choices->label, error.text);
        uv_timer_start(tick, on_tick, RETRY_MS, 0);
    }
    if (moved)
        daemon_wake(self);
}

void daemon_wake(job_daemon *self)
{
    /* After 0 ms, libuv would run it again before it looked at any socket. */
    if (!self->stopping)
        uv_timer_start(&self->tick, on_tick, 1, 0);
}

void daemon_abandon(job_daemon *self)
{
    for (size_t i = 0; i < self->worker_count; i++)
        worker_abandon(&self->workers[i]);
    daemon_wake(self);
}

static void on_pools_change(void *context)
{
    job_daemon *self = context;
    if (self->shared.listener.on_change)
        self->shared.listener.on_change(self->shared.listener.context, 0);
    daemon_wake(self);
}

static void on_progress(void *context, const job_slot *slot)
{
    const job_daemon *self = context;
    self->shared.listener.on_change(self->shared.listener.context, slot->submission_id);
}

static void warn_of_missing_suites(const node *place, const problem_catalog *catalog)
{
    for (size_t i = 0; i < catalog->count; i++) {
        const problem *target = catalog->problems[i];
        errmsg why;
        if (!problem_find_suite(target, node_suite(place), &why))
            log_error("%s will refuse submissions to %s: %s", place->choices->label, target->name,
                      why.text);
    }
}

static void keep_withdrawn(store *db, node *place)
{
    errmsg error;
    AUTO_FREE char *reason = NULL;
    if (!withdrawals_find(db, place->choices->label, &reason, &error))
        log_error("%s", error.text);
    else if (reason)
        node_set_in_service(place, false, reason);
}

job_daemon *daemon_start(uv_loop_t *loop, store *db, const settings *config,
                         problem_catalog *catalog, daemon_listener listener, errmsg *error)
{
    AUTO_FREE job_daemon *self = memory_alloc(1, sizeof *self);
    pool_set *devices =
        queue_recover(db, error)
            ? pools_start(loop, config, (slot_listener){on_pools_change, on_progress, self}, error)
            : NULL;
    if (!devices)
        return NULL;
    self->shared = (worker_context){
        .db = db, .config = config, .catalog = catalog, .devices = devices, .listener = listener};
    for (size_t i = 0; pools_node(devices, i); i++)
        warn_of_missing_suites(pools_node(devices, i), catalog);
    while (pools_slot(devices, self->worker_count))
        self->worker_count++;
    self->workers = memory_alloc(self->worker_count, sizeof *self->workers);
    for (size_t i = 0; i < self->worker_count; i++)
        self->workers[i] = (worker){.shared = &self->shared, .slot = pools_slot(devices, i)};
    uv_timer_init(loop, &self->tick);
    self->tick.data = self;
    for (size_t i = 0; pools_node(devices, i); i++)
        keep_withdrawn(db, pools_node(devices, i));
    daemon_wake(self);
    return TAKE(self);
}

void daemon_stop(job_daemon *self)
{
    self->stopping = true;
    uv_close((uv_handle_t *)&self->tick, NULL);
    pools_stop(self->shared.devices);
    for (worker *each = self->workers; each < self->workers + self->worker_count; each++) {
        errmsg error;
        if (each->job.id && !queue_release(self->shared.db, each->job.id, &error))
            log_error("%s", error.text);
    }
}

void daemon_free(job_daemon *self)
{
    for (size_t i = 0; i < self->worker_count; i++)
        worker_clear(&self->workers[i]);
    pools_free(self->shared.devices);
    fork_server_end_all();
    free(self->workers);
    free(self);
}
