#include "judged/daemon/slot.h"

#include <inttypes.h>

#include "common/log.h"
#include "common/verdict.h"
#include "sandbox/fork_server.h"

/* Silence is counted in beats and not in seconds, so that a pause of the server's own loop is not
 * blamed on a node. */
enum { BEATS_OF_SILENCE = 4 };

/* How long a resident job process, and the problem that it has imported, wait for another job. */
enum { IDLE_MS = 60000 };

/* Whether another node of its pool is in service. */
static bool has_alternative(const job_slot *self)
{
    for (size_t i = 0; i < self->group->node_count; i++) {
        const node *each = &self->group->nodes[i];
        if (each != self->node && node_in_service(each) && node_matches(each, self->node))
            return true;
    }
    return false;
}

static size_t find_loss(const slot_group *self, int64_t submission_id)
{
    size_t i = 0;
    while (i < self->forgiven_count && self->forgiven[i] != submission_id)
        i++;
    return i;
}

/* True for the first node that is lost under a submission's job, until that is forgotten. */
static bool retry_after_loss(slot_group *self, int64_t submission_id)
{
    if (find_loss(self, submission_id) < self->forgiven_count)
        return false;
    self->forgiven =
        memory_resize(self->forgiven, self->forgiven_count + 1, sizeof *self->forgiven);
    self->forgiven[self->forgiven_count++] = submission_id;
    return true;
}

static void forget_loss(slot_group *self, int64_t submission_id)
{
    size_t i = find_loss(self, submission_id);
    if (i < self->forgiven_count)
        self->forgiven[i] = self->forgiven[--self->forgiven_count];
}

static double beat_s(const job_slot *self)
{
    return self->node->choices->silence_s / BEATS_OF_SILENCE;
}

static void repeat_watch(job_slot *self, uv_timer_cb look, double seconds)
{
    uint64_t ms = (uint64_t)(seconds * 1e3);
    uv_timer_start(&self->watch, look, ms, ms);
}

/* A place in the launcher's queue is given up only if another node could take the job. */
static void on_long_wait(uv_timer_t *watch)
{
    job_slot *self = watch->data;
    if (has_alternative(self))
        child_kill(self->child, "waited for longer than wait_s");
}

static void on_beat(uv_timer_t *watch)
{
    job_slot *self = watch->data;
    if (++self->quiet_beats > BEATS_OF_SILENCE)
        child_kill(self->child, "fell silent");
}

static void on_deadline(uv_timer_t *deadline)
{
    job_slot *self = deadline->data;
    self->overdue = true;
    child_kill(self->child, "passed its deadline");
}

/* The job's time runs from when it has begun, but not while it waits for its device. */
static void keep_deadline(job_slot *self, bool waits)
{
    if (waits)
        uv_timer_stop(&self->deadline);
    else if (!uv_is_active((uv_handle_t *)&self->deadline))
        uv_timer_start(&self->deadline, on_deadline,
                       (uint64_t)(request_deadline_s(self->job_s) * 1e3), 0);
}

static void show_launching(job_slot *self)
{
    self->progress = cJSON_CreateObject();
    json_add_text(self->progress, "stage", "launching");
    json_add_text(self->progress, "case", NULL);
    json_add_number(self->progress, "done", 0);
    json_add_number(self->progress, "total", 0);
    self->group->listener.on_progress(self->group->listener.context, self);
}

static bool is_report(const cJSON *report)
{
    return verdict_from_name(json_get_text(report, "verdict"), &(verdict){0});
}

static void on_event(void *context, cJSON *given)
{
    job_slot *self = context;
    AUTO_JSON cJSON *event = given;
    const char *kind = json_get_text(event, "event");
    self->quiet_beats = 0;
    if (text_equal(kind, "alive")) {
        if (!self->started) {
            repeat_watch(self, on_beat, beat_s(self));
            keep_deadline(self, false);
        }
        self->started = true;
    } else if (text_equal(kind, "progress")) {
        keep_deadline(self, text_equal(json_get_text(event, "stage"), "waiting"));
        cJSON_DeleteItemFromObjectCaseSensitive(event, "event");
        cJSON_Delete(self->progress);
        self->progress = TAKE(event);
        self->group->listener.on_progress(self->group->listener.context, self);
    } else if (text_equal(kind, "result") && !self->result &&
               is_report(json_get(event, "report")) && is_report(json_get(event, "full_report"))) {
        self->result = TAKE(event);
    } else if (!text_equal(kind, "ready")) {
        log_error("submission %" PRId64 ": its job wrote what is not an event",
                  self->submission_id);
    }
}

static slot_state take_result(job_slot *self)
{
    node *place = self->node;
    cJSON *report = cJSON_GetObjectItemCaseSensitive(self->result, "report");
    cJSON *full_report = cJSON_GetObjectItemCaseSensitive(self->result, "full_report");
    json_add_text(report, "device_label", place->choices->label);
    json_add_text(full_report, "device_label", place->choices->label);

    const char *model = json_get_text(report, "device_model");
    if (node_is_launched(place) && model && *model && !text_equal(model, place->device.model))
        log_error("submission %" PRId64 " ran on a %s, so it is not on the board of %s, a %s; "
                  "have the launcher ask for one model",
                  self->submission_id, model, place->choices->label, place->device.model);
    if (cJSON_IsTrue(json_get(full_report, "device_faulty")))
        node_suspend(place, "the job of submission %" PRId64 " found it faulty",
                     self->submission_id);
    /* A broken node fails fast, and being idle would take every retry too. */
    else if (text_equal(json_get_text(report, "verdict"), verdict_name(VERDICT_JUDGE_ERROR)) &&
             !self->may_be_impossible && has_alternative(self))
        node_suspend(place, "it could not judge submission %" PRId64, self->submission_id);
    else
        node_reset_backoff(place);
    return SLOT_RESULT;
}

static slot_state take_launch_failure(job_slot *self)
{
    const job_child *child = self->child;
    node_suspend(self->node, "the job of submission %" PRId64 " %s: its launcher %s%s%s",
                 self->submission_id, self->started ? "was lost" : "never began",
                 child->ending.text, errmsg_is_set(&child->last_words) ? ": " : "",
                 child->last_words.text);
    if (!self->started || retry_after_loss(self->group, self->submission_id))
        return SLOT_PUT_BACK;
    errmsg_set(&self->failure, "the node that ran this job was lost, twice; submit it again");
    return SLOT_LOST;
}

/* What hung may have been the device. */
static slot_state take_overdue(job_slot *self)
{
    node_suspend(self->node, "the job of submission %" PRId64 " hung", self->submission_id);
    errmsg_set(&self->failure, REQUEST_OVERDUE_FORMAT, self->job_s);
    return SLOT_OVERDUE;
}

static slot_state conclude(job_slot *self)
{
    if (self->cancelled)
        return SLOT_CANCELLED;
    if (self->result)
        return take_result(self);
    if (self->overdue)
        return take_overdue(self);
    if (node_is_launched(self->node))
        return take_launch_failure(self);
    /* It may have died as it waited. The next process is new, so this happens only once. */
    if (self->has_used_process && !self->progress)
        return SLOT_PUT_BACK;
    errmsg_set(&self->failure, "the judge %s before it had a result", self->child->ending.text);
    return SLOT_FAILED;
}

static void end_job(job_slot *self)
{
    uv_timer_stop(&self->watch);
    uv_timer_stop(&self->deadline);
    self->state = conclude(self);
    self->child = NULL;
    if (self->state != SLOT_PUT_BACK)
        forget_loss(self->group, self->submission_id);
    self->group->listener.on_change(self->group->listener.context);
}

static void on_single_ended(void *context)
{
    end_job(context);
}

static void end_resident(uv_timer_t *idle)
{
    job_slot *self = idle->data;
    child_kill(&self->resident, "is no longer wanted");
}

static void on_resident_event(void *context, cJSON *event)
{
    job_slot *self = context;
    if (!text_equal(json_get_text(event, "event"), "ready"))
        return on_event(self, event);
    cJSON_Delete(event);
    uv_timer_start(&self->idle, end_resident, IDLE_MS, 0);
    end_job(self);
}

static void on_resident_ended(void *context)
{
    job_slot *self = context;
    uv_timer_stop(&self->idle);
    if (self->child == &self->resident)
        end_job(self);
}

static void give_job(job_slot *self, bool may_share, const text_list *arguments, const char *line)
{
    self->has_used_process = may_share && uv_is_active((uv_handle_t *)&self->idle);
    if (self->has_used_process) {
        uv_timer_stop(&self->idle);
        child_send(self->child = &self->resident, line);
        return;
    }
    /* A resident process that is just ending is not waited for. */
    self->child = may_share && !child_is_running(&self->resident) ? &self->resident : &self->single;
    child_start(self->child, self->watch.loop, self->node->choices,
                (const char *const *)arguments->items, line);
}

bool slot_is_ready(const job_slot *self)
{
    return self->state == SLOT_IDLE && node_in_service(self->node);
}

void slot_start(job_slot *self, int64_t submission_id, const job_request *request)
{
    self->state = SLOT_BUSY;
    self->submission_id = submission_id;
    self->started = self->cancelled = self->overdue = false;
    self->may_be_impossible = request->is_in_batch && (request->sizes || request->only_case);
    self->job_s = request->limits.job_s;
    AUTO_JSON cJSON *document = request_to_json(request);
    AUTO_FREE char *line = json_print(document);
    bool launched = node_is_launched(self->node);
    CLEANUP(text_list_free) text_list arguments = {0};
    text_list_add(&arguments, "job");
    if (launched) {
        text_list_add(&arguments, "--heartbeat");
        text_list_add(&arguments, "%g", beat_s(self));
    }
    /* A fork stays in its server's control group, which a launcher such as Slurm's makes for one
     * job, with that job's card, and ends with it. */
    bool forks = request->is_in_batch && !launched && fork_server_provide_folder();
    if (forks) {
        text_list_add(&arguments, "--fork-servers");
        text_list_add(&arguments, "%s", fork_server_provide_folder());
    }
    if (request->recalibrates)
        text_list_add(&arguments, "--recalibrate");
    if (request->no_sandbox)
        text_list_add(&arguments, "--no-sandbox");
    give_job(self, forks && !request->recalibrates && !request->no_sandbox, &arguments, line);
    if (launched) {
        repeat_watch(self, on_long_wait, self->node->choices->wait_s);
        show_launching(self);
    } else {
        keep_deadline(self, false);
    }
}

void slot_cancel(job_slot *self)
{
    if (self->state != SLOT_BUSY)
        return;
    self->cancelled = true;
    child_kill(self->child, "was cancelled");
}

void slot_clear(job_slot *self)
{
    cJSON_Delete(TAKE(self->progress));
    cJSON_Delete(TAKE(self->result));
    self->failure.text[0] = '\0';
    self->state = SLOT_IDLE;
}

void slot_init(job_slot *self, slot_group *group, node *place, uv_loop_t *loop)
{
    *self = (job_slot){
        .node = place,
        .group = group,
        .single = {.on_object = on_event, .on_end = on_single_ended, .context = self},
        .resident = {.on_object = on_resident_event,
                     .on_end = on_resident_ended,
                     .context = self,
                     .takes_more_input = true},
    };
    uv_timer_init(loop, &self->watch);
    uv_timer_init(loop, &self->deadline);
    uv_timer_init(loop, &self->idle);
    self->watch.data = self->deadline.data = self->idle.data = self;
}

void slot_stop(job_slot *self)
{
    slot_cancel(self);
    end_resident(&self->idle);
    uv_close((uv_handle_t *)&self->idle, NULL);
    uv_close((uv_handle_t *)&self->watch, NULL);
    uv_close((uv_handle_t *)&self->deadline, NULL);
}
