#include "judged/daemon/worker.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "common/base64.h"
#include "common/log.h"
#include "judged/daemon/credit.h"
#include "judged/daemon/options.h"
#include "judged/daemon/placement.h"
#include "judged/daemon/recalibrate.h"
#include "judged/daemon/rescore.h"
#include "problems/packed.h"
#include "store/contests.h"
#include "store/results.h"

board_key worker_board(const node *place, const problem *target)
{
    return (board_key){
        .problem = target->name,
        .problem_version = request_problem_version(&place->device, target),
        .suite = node_suite(place),
        .device_model = place->device.model ? place->device.model : "not known yet",
        .timing_method = node_timing_method(place),
    };
}

/* Starting */

/* A job reads its problem from the folder, so the server follows an edit there. A folder that no
 * longer loads leaves the problem as it was. */
static void reload_problem(const worker_context *shared, const char *name)
{
    for (size_t i = 0; i < shared->catalog->count; i++) {
        problem **known = &shared->catalog->problems[i];
        if (!text_equal((*known)->name, name))
            continue;
        errmsg error;
        CLEANUP(problem_free_at) problem *fresh = problem_open((*known)->folder, &error);
        if (!fresh)
            log_error("%s", error.text);
        if (!fresh || !text_equal(fresh->name, name))
            return;
        if (!text_equal(fresh->accelerator_version, (*known)->accelerator_version))
            log_info("%s has changed; its results stand until they are rejudged, and its "
                     "baseline's times until it is recalibrated",
                     name);
        problem_free(*known);
        *known = TAKE(fresh);
    }
}

/* One that came with the submission is also put in `sent`, for the caller to free. */
static const problem *find_problem(const worker_context *shared, const submission *subject,
                                   problem **sent)
{
    if (subject->sent_problem)
        return *sent = packed_load(subject->sent_problem, &(errmsg){0});
    return problem_catalog_find(shared->catalog, subject->problem, &(errmsg){0});
}

static digest_text conditions_of(const worker_context *shared, const node *place,
                                 const problem *target, bool partial_credit)
{
    board_key key = worker_board(place, target);
    return reuse_conditions_of(&key, target, &shared->config->limits, partial_credit);
}

bool worker_share_result(const worker_context *shared, const node *place, const submission *subject,
                         errmsg *error)
{
    reload_problem(shared, subject->problem);
    CLEANUP(problem_free_at) problem *sent = NULL;
    const problem *target = find_problem(shared, subject, &sent);
    bool partial_credit;
    return !target ||
           (contests_give_partial_credit(shared->db, subject->id, &partial_credit, error) &&
            results_share(shared->db, subject->id,
                          conditions_of(shared, place, target, partial_credit).hex, error));
}

static bool claim(worker *self, errmsg *error)
{
    const node *own = self->slot->node, *each;
    AUTO_JSON cJSON *pool = cJSON_CreateArray();
    for (size_t i = 0; (each = pools_node(self->shared->devices, i)); i++) {
        if (each == own || node_matches(each, own))
            cJSON_AddItemToArray(pool, cJSON_CreateString(each->choices->label));
    }
    AUTO_FREE char *names = json_print(pool);
    return queue_claim(self->shared->db, own->choices->label, names, &self->job, error);
}

/* NULL if the board has had no result. */
static bool read_calibration(store *db, const board_key *key, cJSON **calibration, errmsg *error)
{
    board found;
    return boards_find(db, key, &found, error) &&
           boards_read_calibration(db, found.id, calibration, error);
}

static bool run(worker *self, const problem *target, errmsg *error)
{
    store *db = self->shared->db;
    board_key key = worker_board(self->slot->node, target);
    AUTO_JSON cJSON *calibration = NULL;
    CLEANUP(sources_free) source_list sources = {0};
    if (!read_calibration(db, &key, &calibration, error) ||
        !contests_give_partial_credit(db, self->subject.id, &self->partial_credit, error) ||
        !submissions_read_files(db, self->subject.id, NULL, &sources, error))
        return false;
    self->conditions = conditions_of(self->shared, self->slot->node, target, self->partial_credit);
    problem_free(self->target);
    self->target = problem_open(target->folder, &(errmsg){0});
    job_request request = pools_request(self->shared->devices, self->slot->node, target);
    request.sources = sources;
    request.language = self->subject.language;
    request.mode = self->subject.mode;
    request.only_case = self->subject.only_case;
    request.keep_going = self->partial_credit;
    request.only_calibrates = self->job.recalibration_id != 0;
    if (self->subject.options) {
        /* As `kjudge run` there: its options may make it unlike the board's jobs. */
        options_apply_within_limits(self->subject.options, &request);
        request = placement_request(self->shared->devices, self->slot->node, target, &request);
    } else if (calibration && !request.only_calibrates) {
        const cJSON *peaks = json_get(calibration, "peaks");
        request.peaks =
            (device_peaks){json_get_number(peaks, "gflops"), json_get_number(peaks, "gb_per_s")};
        request.baselines = json_get(calibration, "baselines");
        request.peaks_model = key.device_model;
    }
    slot_start(self->slot, self->subject.id, &request);
    return true;
}

static void tell(const worker *self)
{
    const daemon_listener *listener = &self->shared->listener;
    listener->on_change(listener->context, self->job.submission_id);
    listener->on_change(listener->context, 0);
}

/* Afterwards the job runs, or is over, or the worker holds the reason why it cannot run. */
static bool start(worker *self, errmsg *error)
{
    const worker_context *shared = self->shared;
    bool held;
    submission_free(&self->subject);
    if (!submissions_find(shared->db, self->job.submission_id, &self->subject, error) ||
        !worker_share_result(shared, self->slot->node, &self->subject, error) ||
        !queue_holds(shared->db, self->job.id, &held, error))
        return false;
    tell(self);
    if (!held) {
        worker_clear(self);
        return true;
    }
    CLEANUP(problem_free_at) problem *sent = NULL;
    const problem *target = find_problem(shared, &self->subject, &sent);
    if (self->job.attempts > QUEUE_CRASHES_OF_SUSPECT)
        log_error("the server has gone down %" PRId64 " times during the job of submission %" PRId64
                  ", which now runs after all others; if it is the cause, cancel it",
                  self->job.attempts - 1, self->subject.id);
    if (text_equal(self->subject.mode, "profile") && !shared->config->server.profiling)
        errmsg_set(&self->refusal, "this server no longer profiles");
    else if (!target)
        errmsg_set(&self->refusal, "the server no longer has the problem %s",
                   self->subject.problem);
    else
        return run(self, target, error);
    return true;
}

/* Ending */

static bool competes(const submission *subject)
{
    return text_equal(subject->mode, "ranked") && !subject->options;
}

/* Moves a profiler's raw report out of the JSON, which is read far more often. */
static void take_profile(cJSON *report, source_list *files)
{
    cJSON *profile = cJSON_GetObjectItemCaseSensitive(report, "profile");
    const char *name = json_get_text(profile, "file_name");
    const char *encoded = json_get_text(profile, "raw_base64");
    if (!name || !encoded)
        return;
    CLEANUP(buffer_free) buffer raw = {0};
    if (base64_decode(encoded, &raw))
        sources_add(files, name, buffer_text(&raw), raw.size);
    cJSON_ReplaceItemInObjectCaseSensitive(profile, "raw_base64", cJSON_CreateNull());
}

static void log_result(const worker *self, const job_result *result, const char *message,
                       const char *sequel)
{
    AUTO_FREE char *id = text_format("%" PRId64, self->subject.id);
    const char *label = self->slot->node->choices->label, *name = verdict_name(result->verdict);
    const char *const *fields = LOG_FIELDS("submission", id, "user", self->subject.user, "problem",
                                           self->subject.problem, "device", label, "verdict", name);
    if (result->verdict == VERDICT_JUDGE_ERROR)
        log_fields("error", fields, "submission %s: %s%s", id, message ? message : name, sequel);
    else
        log_fields("info", fields, "submission %s (%s on %s, by %s): %s%s%s", id,
                   self->subject.problem, label, self->subject.user, name,
                   result->held ? ", held off the board" : "", sequel);
}

/* A refusal would only be repeated, a job that hung has had all its time, and the pool set has
 * already given a lost job its second run. */
static bool deserves_retry(const worker *self)
{
    return !errmsg_is_set(&self->refusal) && self->slot->state != SLOT_LOST &&
           self->slot->state != SLOT_OVERDUE && !self->slot->may_be_impossible &&
           self->job.failures + 1 < self->shared->config->server.tries;
}

/* What the report of a ranked job is worth, once it has been scored against its board's
 * calibration: the job may have begun before the board had that one. */
static bool appraise(const worker *self, const board_key *key, cJSON *report, cJSON *full_report,
                     cJSON **calibration, result_worth *worth, errmsg *error)
{
    const problem *target =
        self->target ?: problem_catalog_find(self->shared->catalog, self->subject.problem, error);
    if (!target || !competes(&self->subject) || !key->problem || !key->problem_version ||
        !key->suite || !key->timing_method ||
        isnan(credit_for(full_report, target, self->partial_credit).score))
        return true;
    AUTO_JSON cJSON *known = NULL;
    if (!read_calibration(self->shared->db, key, &known, error))
        return false;
    *calibration = rescore_complete_calibration(known, full_report);
    if (!rescore_is_current(full_report, *calibration)) {
        rescore_report(report, *calibration, target);
        rescore_report(full_report, *calibration, target);
    }
    *worth = credit_for(full_report, target, self->partial_credit);
    return true;
}

static bool is_cut_short(const worker *self, const cJSON *full_report)
{
    return !self->partial_credit && competes(&self->subject) &&
           self->slot->node->device.kind->clock != CLOCK_KIND_NONE && credit_may_earn(full_report);
}

static bool store_result(const worker *self, job_result result, cJSON *report, cJSON *full_report,
                         errmsg *error)
{
    const worker_context *shared = self->shared;
    board_key key = boards_key_of(full_report);
    AUTO_JSON cJSON *calibration = NULL;
    if (!appraise(self, &key, report, full_report, &calibration, &result.worth, error))
        return false;
    CLEANUP(sources_free) source_list profiles = {0};
    take_profile(report, &profiles);
    AUTO_FREE char *text = json_print(report), *full_text = json_print(full_report);
    result.report = text;
    result.full_report = full_text;
    result.profile = profiles.files;
    result.board = isnan(result.worth.score) ? NULL : &key;
    result.calibration = calibration;
    result.held = result.board && cJSON_IsTrue(json_get(full_report, "held"));
    result.cut_short = is_cut_short(self, full_report);
    result.conditions = reuse_is_safe(full_report) ? self->conditions.hex : NULL;

    result_fate fate;
    if (!results_add(shared->db, self->job.id, &result, shared->config->server.confirm_leaders,
                     &fate, error))
        return false;
    if (fate != RESULT_DROPPED)
        log_result(self, &result, json_get_text(full_report, "message"),
                   fate == RESULT_UNCONFIRMED ? "; it would lead, so it is measured again" : "");
    return true;
}

/* A copy, since storing it may have to be tried again. The caller frees it. */
static cJSON *copy_report(const worker *self, const char *which)
{
    const job_slot *slot = self->slot;
    const errmsg *why = errmsg_is_set(&self->refusal) ? &self->refusal : &slot->failure;
    return slot->result ? cJSON_Duplicate(json_get(slot->result, which), true)
                        : results_empty_report(&self->subject, VERDICT_JUDGE_ERROR, why->text,
                                               device_clock_name(&slot->node->device));
}

static bool finish(worker *self, errmsg *error)
{
    worker_context *shared = self->shared;
    if (self->slot->state == SLOT_PUT_BACK || self->slot->state == SLOT_CANCELLED)
        return queue_release(shared->db, self->job.id, error);

    AUTO_JSON cJSON *report = copy_report(self, "report");
    AUTO_JSON cJSON *full_report = copy_report(self, "full_report");
    if (self->job.recalibration_id)
        return recalibrate_finish(shared->db, shared->catalog, self->job.recalibration_id,
                                  full_report, error);
    job_result result = {.verdict = VERDICT_JUDGE_ERROR, .worth = RESULT_WORTH_NOTHING};
    verdict_from_name(json_get_text(report, "verdict"), &result.verdict);
    if (result.verdict == VERDICT_JUDGE_ERROR && deserves_retry(self)) {
        if (!queue_retry(shared->db, self->job.id, error))
            return false;
        log_result(self, &result, json_get_text(full_report, "message"), "; it will run again");
    } else if (!store_result(self, result, report, full_report, error)) {
        return false;
    }
    shared->verdicts[result.verdict]++;
    return true;
}

void worker_abandon(worker *self)
{
    slot_cancel(self->slot);
    self->refusal.text[0] = '\0';
    self->job = (queued_job){0};
}

void worker_clear(worker *self)
{
    submission_free(&self->subject);
    problem_free(TAKE(self->target));
    slot_clear(self->slot);
    self->refusal.text[0] = '\0';
    self->job = (queued_job){0};
}

bool worker_advance(worker *self, bool *moved, errmsg *error)
{
    if (self->slot->state == SLOT_BUSY) {
        bool held = true;
        if (self->job.id && !queue_holds(self->shared->db, self->job.id, &held, error))
            return false;
        if (!held)
            worker_abandon(self);
        return true;
    }
    if (self->slot->state != SLOT_IDLE || errmsg_is_set(&self->refusal)) {
        if (self->job.id && !finish(self, error))
            return false;
        tell(self);
        worker_clear(self);
        *moved = true;
    }
    if (!self->job.id && slot_is_ready(self->slot) && !claim(self, error))
        return false;
    if (!self->job.id)
        return true;
    if (!start(self, error))
        return false;
    *moved |= self->slot->state != SLOT_BUSY;
    return true;
}
