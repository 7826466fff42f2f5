/* POST /batch: many candidates, each of which becomes a submission with options of its own. */
#include <inttypes.h>
#include <string.h>

#include "problems/sent.h"
#include "store/results.h"
#include "webapi/http/streams.h"
#include "webapi/routes/parameters.h"
#include "webapi/routes/routes.h"

enum {
    MAX_CANDIDATES = 1000,
    MAX_LABEL_BYTES = 1024,
    MAX_KEY_BYTES = 200,
    MAX_VALUES = 100000, /* in the body: each takes 64 bytes and more, once it is parsed */
};

typedef struct {
    cJSON *fields;
    size_t number; /* from 1 */
    problem *sent;
    char *options, *key;
    submission_draft draft;

    int64_t submission_id; /* 0 if it was refused */
    errmsg refusal;
    bool blames_source;
    int64_t retry_after_s;
} candidate;

static void candidate_free(candidate *self)
{
    problem_free(self->sent);
    free(self->options);
    free(self->key);
    sources_free(&self->draft.sources);
}

static bool read_files(candidate *self)
{
    json_at root = json_root(self->fields, &self->refusal), files = json_field(root, "files");
    bool has_source = json_present(json_field(root, "source"));
    if (has_source == json_present(files))
        return FAIL(&self->refusal,
                    "give either \"files\", an object of names and texts, or \"source\", a text");
    if (has_source)
        json_string(json_field(root, "source"));
    else
        json_object(files, NULL, SOURCES_MAX_FILES);
    JSON_EACH (file, i, files)
        sources_add(&self->draft.sources, file.node->string, json_string(file),
                    strlen(json_string(file)));
    return !errmsg_is_set(&self->refusal);
}

/* The refusal of an unknown name is the one that a submission gets, which keeps secrets. */
static const problem *find_named(exchange *call, const char *name, errmsg *refusal)
{
    const problem *target = parameter_problem(call, name, 400, NULL);
    if (call->status == 400) {
        AUTO_JSON cJSON *reply = cJSON_Parse(call->reply.data);
        errmsg_set(refusal, "%s", json_get_text(reply, "detail"));
        reply_nothing(call, 0);
    }
    return target;
}

static const problem *find_problem(exchange *call, candidate *self)
{
    errmsg *error = &self->refusal;
    json_at given = json_field(json_root(self->fields, error), "problem");
    if (!cJSON_IsObject(given.node)) {
        const char *name = json_string(given);
        return errmsg_is_set(error) ? NULL : find_named(call, name, error);
    }
    if (!call->user.organiser) {
        errmsg_set(error, "only an organiser may send a problem; name one of this server's");
        return NULL;
    }
    AUTO_FREE char *folder = text_format("%s/sent", call->config->data_folder);
    if ((self->sent = sent_keep(folder, given.node, error)))
        self->draft.sent_problem = self->sent->folder;
    else
        errmsg_set(error, "the problem cannot be sent: %s", error->text);
    return self->sent;
}

static bool plan(exchange *call, candidate *self)
{
    const webapi_judge *judge = &call->config->judge;
    const problem *target = read_files(self) ? find_problem(call, self) : NULL;
    if (!target)
        return false;
    self->draft.problem = target->name;
    self->draft.options = self->options = judge->plan_candidate(
        judge->context, target, self->fields, &self->draft, &self->blames_source, &self->refusal);
    return self->options &&
           (!text_equal(self->draft.mode, "profile") || call->config->profiling ||
            FAIL(&self->refusal, "this server does not profile; 'kjudge run' does"));
}

/* Finds the submission that an earlier request made, or makes it if the quotas allow. */
static void submit(exchange *call, candidate *self)
{
    store *db = call->config->db;
    errmsg error;
    bool same = true;
    quota_refusal quota = {0};
    bool works = submissions_find_repeat(db, &self->draft, &self->submission_id, &same, &error) &&
                 (self->submission_id || call->user.organiser ||
                  quotas_check(db, &call->config->quotas, call->user.id, &quota, &error)) &&
                 (self->submission_id || quota.wait_s ||
                  submissions_add(db, &self->draft, &self->submission_id, &error));
    if (!works)
        reply_failure(call, &error);
    else if (!same)
        reply_error(call, 422,
                    "that Idempotency-Key belongs to a batch whose candidate %zu differs",
                    self->number);
    else if ((self->retry_after_s = quota.wait_s))
        errmsg_set(&self->refusal,
                   "the limit on submissions %s is %" PRId64 "; try again in %" PRId64 " s",
                   quota.span, quota.limit, quota.wait_s);
}

static void add_result(const candidate *self, batch_results *results)
{
    const cJSON *label = json_get(self->fields, "id");
    AUTO_JSON cJSON *result = cJSON_CreateObject();
    cJSON_AddItemToObject(result, "id",
                          label ? cJSON_Duplicate(label, true)
                                : cJSON_CreateNumber((double)self->number));
    if (!self->submission_id) {
        verdict found = self->blames_source ? VERDICT_COMPILE_ERROR : VERDICT_JUDGE_ERROR;
        cJSON_AddItemToObject(result, "report",
                              results_empty_report(&(submission){.problem = self->draft.problem},
                                                   found, self->refusal.text, NULL));
        if (self->retry_after_s)
            json_add_number(result, "retry_after_s", (double)self->retry_after_s);
        else if (!self->blames_source)
            json_add_number(result, "bad_line", (double)self->number);
    }
    batch_results_add(results, result, self->submission_id);
}

/* At most: it counts what lies outside strings and could begin one. */
static size_t count_values(const char *text)
{
    size_t count = 0;
    bool is_quoted = false;
    for (const char *at = text; *at; at++) {
        if (is_quoted && *at == '\\' && at[1])
            at++;
        else if (*at == '"')
            is_quoted = !is_quoted;
        else
            count += !is_quoted && strchr(",[{", *at);
    }
    return count;
}

static cJSON *read_body(exchange *call)
{
    if (count_values(buffer_text(&call->body)) > MAX_VALUES) {
        reply_error(call, 413, "the body has more than %d values", MAX_VALUES);
        return NULL;
    }
    AUTO_JSON cJSON *body =
        parameter_body(call, "{\"candidates\": [{\"problem\": \"moe\", \"source\": \"...\"}]}");
    if (!body)
        return NULL;
    errmsg error;
    json_at root = json_root(body, &error), list = json_field(root, "candidates");
    json_object(root, "candidates", 1);
    json_array(list, 1, MAX_CANDIDATES);
    JSON_EACH (item, i, list) {
        json_at label = json_field(item, "id");
        AUTO_FREE char *text =
            json_object(item, NULL, 64) && label.node ? json_print(label.node) : NULL;
        if (text && strlen(text) > MAX_LABEL_BYTES)
            json_mistake(label, "is over %d bytes", MAX_LABEL_BYTES);
    }
    if (!errmsg_is_set(&error))
        return TAKE(body);
    reply_error(call, 400, "%s", error.text);
    return NULL;
}

void route_judge_batch(exchange *call)
{
    const char *key = exchange_header(call, "Idempotency-Key") ?: "";
    if (strlen(key) > MAX_KEY_BYTES)
        return reply_error(call, 400, "the Idempotency-Key is over %d bytes", MAX_KEY_BYTES);
    AUTO_JSON cJSON *body = read_body(call);
    if (!body)
        return;
    CLEANUP(batch_results_free) batch_results results = {0};
    for (cJSON *fields = body->child->child; fields; fields = fields->next) {
        CLEANUP(candidate_free)
        candidate next = {.fields = fields, .number = results.count + 1};
        /* No header can hold a line feed, so this is no submission's own key. */
        next.key = *key ? text_format("%s\n%zu", key, next.number) : NULL;
        next.draft = (submission_draft){.user_id = call->user.id, .idempotency_key = next.key};
        if (plan(call, &next))
            submit(call, &next);
        if (call->status)
            return;
        add_result(&next, &results);
    }
    call->config->judge.wake(call->config->judge.context);
    streams_notify_queue(call->commons->streams);
    streams_open_batch(call->commons->streams, call, &results);
}
