#include "judged/daemon/worker.h"

#include <inttypes.h>
#include <math.h>
#include <sodium.h>
#include <string.h>

#include "common/log.h"
#include "judged/job/credit.h"
#include "store/contests.h"
#include "store/results.h"

/* So that a job which brings the server down cannot do so for ever. */
enum { MAX_ATTEMPTS = 5 };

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

/* Sharing results */

typedef struct {
    char text[2 * crypto_generichash_BYTES_MIN + 1];
} conditions;

/* A hash of what a result depends on besides the source. */
static conditions conditions_of(const worker_context *shared, const node *place,
                                const problem *target, bool partial_credit)
{
    board_key key = worker_board(place, target);
    AUTO_JSON cJSON *limits = settings_limits_json(&shared->config->limits);
    AUTO_FREE char *limits_text = json_print(limits);
    AUTO_FREE char *text =
        text_format("%s\n%s\n%s\n%s\n%s\n%d", key.problem_version, key.suite, key.device_model,
                    key.timing_method, limits_text, partial_credit);
    unsigned char digest[crypto_generichash_BYTES_MIN];
    crypto_generichash(digest, sizeof digest, (unsigned char *)text, strlen(text), NULL, 0);
    conditions found;
    sodium_bin2hex(found.text, sizeof found.text, digest, sizeof digest);
    return found;
}

bool worker_share_result(const worker_context *shared, const node *place, const submission *subject,
                         errmsg *error)
{
    const problem *target = problem_catalog_find(shared->catalog, subject->problem, error);
    bool partial_credit;
    return !target ||
           (contests_give_partial_credit(shared->db, subject->id, &partial_credit, error) &&
            results_share(shared->db, subject->id,
                          conditions_of(shared, place, target, partial_credit).text, error));
}

/* A host's bad moment must not stick to a source, and a profile is asked for to be fresh. */
static bool is_reusable(const worker *self, const job_result *result)
{
    return !text_equal(self->subject.mode, "profile") && result->verdict != VERDICT_JUDGE_ERROR &&
           result->verdict != VERDICT_TIME_LIMIT && result->verdict != VERDICT_COMPILED;
}

/* Starting */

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

static bool run(worker *self, const problem *target, errmsg *error)
{
    store *db = self->shared->db;
    board_key key = worker_board(self->slot->node, target);
    board current;
    CLEANUP(sources_free) source_list sources = {0};
    if (!boards_find(db, &key, &current, error) ||
        !contests_give_partial_credit(db, self->subject.id, &self->partial_credit, error) ||
        !submissions_read_files(db, self->subject.id, NULL, &sources, error))
        return false;
    job_request request = pools_request(self->shared->devices, self->slot->node, target);
    request.sources = sources;
    request.language = self->subject.language;
    request.mode = self->subject.mode;
    request.only_case = self->subject.only_case;
    request.keep_going = self->partial_credit;
    if (current.id) {
        request.peaks = (device_peaks){current.gflops, current.gb_per_s};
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
    const problem *target = problem_catalog_find(shared->catalog, self->subject.problem, error);
    if (self->job.attempts > MAX_ATTEMPTS)
        errmsg_set(&self->refusal, "the server went down each of the %d times that it ran this job",
                   MAX_ATTEMPTS);
    else if (text_equal(self->subject.mode, "profile") && !shared->config->server.profiling)
        errmsg_set(&self->refusal, "this server no longer profiles");
    else if (!target)
        errmsg_set(&self->refusal, "the server no longer has the problem %s",
                   self->subject.problem);
    else
        return run(self, target, error);
    return true;
}

/* Ending */

/* Moves a profiler's raw report out of the JSON, which is read far more often. */
static void take_profile(cJSON *report, source_list *files)
{
    cJSON *profile = cJSON_GetObjectItemCaseSensitive(report, "profile");
    const char *name = json_get_text(profile, "file_name");
    const char *encoded = json_get_text(profile, "raw_base64");
    if (!name || !encoded)
        return;
    size_t length = strlen(encoded), size;
    AUTO_FREE uint8_t *bytes = memory_alloc(length + 1, 1);
    if (sodium_base642bin(bytes, length, encoded, length, NULL, &size, NULL,
                          sodium_base64_VARIANT_ORIGINAL) == 0)
        sources_add(files, name, bytes, size);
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

/* A refusal would only be repeated, and the pool set has already given a lost job its second run.
 */
static bool deserves_retry(const worker *self)
{
    return !errmsg_is_set(&self->refusal) && self->slot->state != SLOT_LOST &&
           self->job.failures + 1 < self->shared->config->server.tries;
}

static bool store_result(const worker *self, job_result result, const cJSON *full_report,
                         errmsg *error)
{
    const worker_context *shared = self->shared;
    const char *message = json_get_text(full_report, "message");
    if (result.verdict == VERDICT_JUDGE_ERROR && deserves_retry(self)) {
        if (!queue_retry(shared->db, self->job.id, error))
            return false;
        log_result(self, &result, message, "; it will run again");
        return true;
    }

    const problem *target = problem_catalog_find(shared->catalog, self->subject.problem, error);
    board_key key = boards_key_of(full_report);
    credit worth = {NAN, NAN, NAN};
    if (target && text_equal(self->subject.mode, "ranked") && key.problem && key.problem_version &&
        key.timing_method)
        worth = credit_for(full_report, target, self->partial_credit);
    result.score = worth.score;
    result.low = worth.low;
    result.high = worth.high;
    result.board = isnan(worth.score) ? NULL : &key;
    result.held = result.board && cJSON_IsTrue(json_get(full_report, "held"));
    conditions got;
    if (target && is_reusable(self, &result)) {
        got = conditions_of(shared, self->slot->node, target, self->partial_credit);
        result.conditions = got.text;
    }

    result_fate fate;
    if (!results_add(shared->db, self->job.id, &result, shared->config->server.confirm_leaders,
                     &fate, error))
        return false;
    if (fate != RESULT_DROPPED)
        log_result(self, &result, message,
                   fate == RESULT_UNCONFIRMED ? "; it would lead, so it is measured again" : "");
    return true;
}

static bool finish(worker *self, errmsg *error)
{
    const job_slot *slot = self->slot;
    if (slot->state == SLOT_PUT_BACK || slot->state == SLOT_CANCELLED)
        return queue_release(self->shared->db, self->job.id, error);

    AUTO_JSON cJSON *report =
        slot->result ? cJSON_Duplicate(json_get(slot->result, "report"), true)
                     : results_empty_report(&self->subject, VERDICT_JUDGE_ERROR,
                                            errmsg_is_set(&self->refusal) ? self->refusal.text
                                                                          : slot->failure.text,
                                            device_clock_name(&slot->node->device));
    const cJSON *full_report = slot->result ? json_get(slot->result, "full_report") : report;
    CLEANUP(sources_free) source_list profiles = {0};
    take_profile(report, &profiles);
    AUTO_FREE char *text = json_print(report);
    AUTO_FREE char *full_text = json_print(full_report);
    job_result result = {
        .verdict = VERDICT_JUDGE_ERROR,
        .gflops = json_get_number(json_get(report, "peaks"), "gflops"),
        .gb_per_s = json_get_number(json_get(report, "peaks"), "gb_per_s"),
        .report = text,
        .full_report = full_text,
        .profile = profiles.files,
    };
    verdict_from_name(json_get_text(report, "verdict"), &result.verdict);
    if (!store_result(self, result, full_report, error))
        return false;
    self->shared->verdicts[result.verdict]++;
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
