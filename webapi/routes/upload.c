/* Sending a kernel. */
#include <inttypes.h>
#include <string.h>

#include "webapi/http/multipart.h"
#include "webapi/http/streams.h"
#include "webapi/routes/parameters.h"
#include "webapi/routes/routes.h"

enum { MAX_FIELD_BYTES = 200, SPARE_PARTS = 16 };

enum { FIELD_PROBLEM, FIELD_DEVICE, FIELD_LANGUAGE, FIELD_MODE, FIELD_CASE, FIELD_COUNT };
static const char *const field_names[FIELD_COUNT] = {"problem", "device", "language", "mode",
                                                     "case"};

typedef struct {
    char *fields[FIELD_COUNT]; /* NULL where absent or empty */
    source_list sources;
} upload;

static void upload_free(upload *self)
{
    for (size_t i = 0; i < FIELD_COUNT; i++)
        free(self->fields[i]);
    sources_free(&self->sources);
}

static bool take_file(upload *self, const multipart_part *part, errmsg *error)
{
    if (!part->file_name)
        return FAIL(error, "the field 'file' has no file name; with curl, write -F file=@kernel.c");
    sources_add(&self->sources, part->file_name, part->bytes, part->size);
    return true;
}

static bool take_field(upload *self, const multipart_part *part, errmsg *error)
{
    size_t i = 0;
    while (i < FIELD_COUNT && !text_equal(part->name, field_names[i]))
        i++;
    if (i == FIELD_COUNT)
        return FAIL(
            error, "unknown field '%.100s'; the fields are: problem file device language mode case",
            part->name);
    if (self->fields[i])
        return FAIL(error, "the field '%s' is given twice", part->name);
    if (part->size > MAX_FIELD_BYTES || memchr(part->bytes, '\0', part->size))
        return FAIL(error, "the field '%s' must be text of at most %d bytes", part->name,
                    MAX_FIELD_BYTES);
    if (part->size)
        self->fields[i] = memory_require(strndup(part->bytes, part->size));
    return true;
}

static bool read_upload(const exchange *call, upload *self, errmsg *error)
{
    size_t max_files = call->config->max_files;
    CLEANUP(multipart_free) multipart_form form = {0};
    if (!multipart_parse(exchange_header(call, "Content-Type"), &call->body,
                         max_files + SPARE_PARTS, &form, error)) {
        if (form.count == max_files + SPARE_PARTS)
            return FAIL(error, "there are more than %zu files, the limit", max_files);
        return FAIL(error, "broken multipart: %s", error->text);
    }
    for (const multipart_part *part = form.parts; part != form.parts + form.count; part++) {
        if (!(text_equal(part->name, "file") ? take_file : take_field)(self, part, error))
            return false;
    }
    return self->fields[FIELD_PROBLEM] || FAIL(error, "the field 'problem' is missing");
}

static size_t size_of(const source_list *sources)
{
    size_t bytes = 0;
    for (size_t i = 0; i < sources->count; i++)
        bytes += sources->files[i].size;
    return bytes;
}

static void reply_receipt(exchange *call, int64_t id)
{
    errmsg error;
    CLEANUP(submission_free) submission found = {0};
    if (!submissions_find(call->config->db, id, &found, &error))
        return reply_failure(call, &error);
    cJSON *receipt = cJSON_CreateObject();
    reply_add_id(receipt, "id", id);
    json_add_text(receipt, "status", json_get_text(found.summary, "status"));
    reply_json(call, 202, receipt);
    AUTO_FREE char *location = text_format(API_ROOT "/submissions/%" PRId64, id);
    reply_add_header(call, "Location", location);
}

/* True unless it has replied, as it does to a request that has been made before. */
static bool is_new(exchange *call, const submission_draft *draft)
{
    errmsg error;
    int64_t id;
    bool same;
    if (draft->idempotency_key && strlen(draft->idempotency_key) > MAX_FIELD_BYTES) {
        reply_error(call, 400, "the Idempotency-Key is over %d bytes", MAX_FIELD_BYTES);
    } else if (!submissions_find_repeat(call->config->db, draft, &id, &same, &error)) {
        reply_failure(call, &error);
    } else if (id && !same) {
        reply_error(call, 422,
                    "that Idempotency-Key belongs to submission %" PRId64
                    ", which differs from this one",
                    id);
    } else if (id) {
        reply_receipt(call, id);
        reply_add_header(call, "Idempotent-Replayed", "true");
    }
    return !call->status;
}

static bool is_within_quotas(exchange *call)
{
    errmsg error;
    quota_refusal refusal;
    if (call->user.organiser)
        return true;
    if (!quotas_check(call->config->db, &call->config->quotas, call->user.id, &refusal, &error)) {
        reply_failure(call, &error);
    } else if (refusal.wait_s) {
        reply_error(call, 429,
                    "the limit on submissions %s is %" PRId64 "; try again in %" PRId64 " s",
                    refusal.span, refusal.limit, refusal.wait_s);
        reply_add_retry(call, refusal.wait_s);
    }
    return !call->status;
}

void route_add_submission(exchange *call)
{
    const webapi_config *config = call->config;
    const webapi_judge *judge = &config->judge;
    errmsg error;
    CLEANUP(upload_free) upload sent = {0};
    if (!read_upload(call, &sent, &error) ||
        !config->unpack(&sent.sources, sent.fields[FIELD_LANGUAGE], &error))
        return reply_error(call, 400, "%s", error.text);
    if (size_of(&sent.sources) > config->max_source_bytes)
        return reply_error(call, 413, "the source is over the limit of %zu bytes",
                           config->max_source_bytes);

    const char *key = exchange_header(call, "Idempotency-Key");
    submission_draft draft = {
        .user_id = call->user.id,
        .problem = sent.fields[FIELD_PROBLEM],
        .device = sent.fields[FIELD_DEVICE],
        .language = sent.fields[FIELD_LANGUAGE],
        .mode = sent.fields[FIELD_MODE],
        .sources = sent.sources,
        .only_case = sent.fields[FIELD_CASE],
        .idempotency_key = key && *key ? key : NULL,
    };
    const problem *target = parameter_problem(call, draft.problem, 400, NULL);
    if (!target)
        return;
    if (!judge->plan(judge->context, target, &draft, &error))
        return reply_error(call, 400, "%s", error.text);
    if (text_equal(draft.mode, "profile") && !config->profiling)
        return reply_error(call, 403, "this server does not profile; 'kjudge run' does");
    if (!is_new(call, &draft) || !is_within_quotas(call))
        return;

    int64_t id;
    if (!submissions_add(config->db, &draft, &id, &error) ||
        !judge->share_result(judge->context, id, &error))
        return reply_failure(call, &error);
    judge->wake(judge->context);
    streams_notify_queue(call->commons->streams);
    reply_receipt(call, id);
}
