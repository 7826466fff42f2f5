/* Sending a kernel, and reading back its result and its files. */
#include <inttypes.h>
#include <string.h>

#include "webapi/multipart.h"
#include "webapi/routes.h"

enum { MAX_FIELD_BYTES = 200, SPARE_PARTS = 16 };

enum { FIELD_PROBLEM, FIELD_DEVICE, FIELD_LANGUAGE, FIELD_MODE, FIELD_COUNT };
static const char *const field_names[FIELD_COUNT] = {"problem", "device", "language", "mode"};

static const char *const status_names[] = {
    [SUBMISSION_QUEUED] = "queued",
    [SUBMISSION_RUNNING] = "running",
    [SUBMISSION_DONE] = "done",
};

typedef struct {
    char *fields[FIELD_COUNT]; /* NULL where absent or empty */
    source_list sources;
    size_t source_bytes;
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
    self->source_bytes += part->size;
    return true;
}

static bool take_field(upload *self, const multipart_part *part, errmsg *error)
{
    size_t i = 0;
    while (i < FIELD_COUNT && !text_equal(part->name, field_names[i]))
        i++;
    if (i == FIELD_COUNT)
        return FAIL(error,
                    "unknown field '%.100s'; the fields are: problem file device language mode",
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

void route_add_submission(exchange *call)
{
    const webapi_config *config = call->config;
    errmsg error;
    CLEANUP(upload_free) upload sent = {0};
    if (!read_upload(call, &sent, &error))
        return reply_error(call, 400, "%s", error.text);
    if (sent.source_bytes > config->max_source_bytes)
        return reply_error(call, 413, "the source is over the limit of %zu bytes",
                           config->max_source_bytes);

    submission_draft draft = {
        .user_id = call->user.id,
        .problem = sent.fields[FIELD_PROBLEM],
        .device = sent.fields[FIELD_DEVICE],
        .language = sent.fields[FIELD_LANGUAGE],
        .mode = sent.fields[FIELD_MODE],
        .sources = sent.sources,
    };
    const problem *target = problem_catalog_find(config->catalog, draft.problem, &error);
    if (!target || !config->judge.plan(config->judge.context, target, &draft, &error))
        return reply_error(call, 400, "%s", error.text);

    int64_t id;
    if (!submissions_add(config->db, &draft, &id, &error))
        return reply_failure(call, &error);
    config->judge.wake(config->judge.context);

    cJSON *receipt = cJSON_CreateObject();
    reply_add_id(receipt, "id", id);
    json_add_text(receipt, "status", status_names[SUBMISSION_QUEUED]);
    reply_json(call, 202, receipt);
    AUTO_FREE char *location = text_format(API_ROOT "/submissions/%" PRId64, id);
    reply_add_header(call, "Location", location);
}

/* 0, which no submission has, unless the text is an id as this server writes them. */
static int64_t parse_id(const char *text)
{
    size_t digits = strspn(text, "0123456789");
    return text[digits] || text[0] == '0' || digits > 18 ? 0 : strtoll(text, NULL, 10);
}

/* Loads the submission in the path if the caller may see it, and otherwise replies. */
static bool open_submission(exchange *call, submission *found)
{
    const char *id = call->operands.items[0];
    errmsg error;
    if (!submissions_find(call->config->db, parse_id(id), found, &error))
        reply_failure(call, &error);
    else if (!found->id)
        reply_error(call, 404, "there is no submission '%.100s'", id);
    else if (found->user_id != call->user.id && !call->user.organiser)
        reply_error(call, 403, "submission %s is another user's", id);
    return !call->status;
}

static void add_or_null(cJSON *object, const char *key, cJSON *item)
{
    cJSON_AddItemToObject(object, key, item ? item : cJSON_CreateNull());
}

void route_show_submission(exchange *call)
{
    CLEANUP(submission_free) submission found = {0};
    if (!open_submission(call, &found))
        return;
    const webapi_judge *judge = &call->config->judge;
    const char *report = call->user.organiser ? found.full_report : found.report;

    cJSON *document = cJSON_CreateObject();
    reply_add_id(document, "id", found.id);
    json_add_text(document, "status", status_names[found.status]);
    json_add_text(document, "user", found.user);
    json_add_text(document, "problem", found.problem);
    json_add_text(document, "device", found.device);
    json_add_text(document, "language", found.language);
    json_add_text(document, "mode", found.mode);
    cJSON *files = cJSON_AddArrayToObject(document, "files");
    for (size_t i = 0; i < found.file_names.count; i++)
        cJSON_AddItemToArray(files, cJSON_CreateString(found.file_names.items[i]));
    json_add_text(document, "submitted_at", found.submitted_at);
    json_add_text(document, "started_at", found.started_at);
    json_add_text(document, "finished_at", found.finished_at);
    add_or_null(document, "position",
                found.position ? cJSON_CreateNumber((double)found.position) : NULL);
    add_or_null(document, "progress", judge->progress(judge->context, found.id));
    add_or_null(document, "report", report ? cJSON_CreateRaw(report) : NULL);
    reply_json(call, 200, document);
}

void route_show_file(exchange *call)
{
    CLEANUP(submission_free) submission found = {0};
    if (!open_submission(call, &found))
        return;
    const char *name = call->operands.items[1];
    errmsg error;
    CLEANUP(sources_free) source_list list = {0};
    if (!submissions_read_files(call->config->db, found.id, name, &list, &error))
        return reply_failure(call, &error);
    if (list.count == 0)
        return reply_error(call, 404, "submission %" PRId64 " has no file '%.300s'", found.id,
                           name);
    reply_bytes(call, 200, "application/octet-stream", list.files[0].bytes, list.files[0].size);
    reply_add_header(call, "Content-Disposition", "attachment");
}
