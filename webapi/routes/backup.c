/* The large transfers: all the sources, a backup, and a restore. Each runs as a background task. */
#include <sys/stat.h>

#include "common/log.h"
#include "problems/packed.h"
#include "store/course/uploads.h"
#include "store/totals.h"
#include "store/users.h"
#include "webapi/formats/tarball.h"
#include "webapi/http/background_tasks.h"
#include "webapi/http/streams.h"
#include "webapi/routes/audit.h"
#include "webapi/routes/contest_view.h"
#include "webapi/routes/parameters.h"
#include "webapi/routes/routes.h"

/* A scratch file, and what is needed to fill it. Owns its strings. */
typedef struct {
    const store *db;
    char *path;
    int fd;
    const char *type, *name;
    int64_t user_id;
    char *problem, *ids;
    int schema; /* of an uploaded backup */
} transfer;

static void release(void *data)
{
    transfer *self = data;
    if (self->path)
        unlink(self->path);
    memory_close_at(&self->fd);
    free(self->path);
    free(self->problem);
    free(self->ids);
    free(self);
}

static void send_file(exchange *call, void *data, const errmsg *error)
{
    transfer *self = data;
    if (error)
        return reply_failure(call, error);
    struct stat status = {0};
    fstat(self->fd, &status);
    reply_response(
        call, self->type,
        MHD_create_response_from_fd64((uint64_t)status.st_size, memory_take_fd(&self->fd)));
    reply_add_file_name(call, self->name);
}

/* Takes over the plan's strings. */
static void export(exchange *call, const background_steps *steps, transfer plan)
{
    transfer *self = memory_alloc(1, sizeof *self);
    *self = plan;
    self->db = call->config->db;
    errmsg error;
    self->fd = backup_scratch_file(self->db, &self->path, &error);
    if (self->fd >= 0)
        return background_run(call->commons->background, call, steps, self);
    release(self);
    reply_failure(call, &error);
}

static bool write_backup(void *data, errmsg *error)
{
    transfer *self = data;
    return backup_write(self->db, self->path, error);
}

void route_export_backup(exchange *call)
{
    static const background_steps steps = {write_backup, send_file, release};
    export(call, &steps, (transfer){.type = "application/vnd.sqlite3", .name = "kjudge.db"});
}

static bool write_sources(void *data, errmsg *error)
{
    transfer *self = data;
    return tarball_write(self->db, &(source_filter){self->user_id, self->problem, self->ids},
                         self->fd, error);
}

/* The submissions that give a contest's scores, as a JSON array; or NULL, having replied. */
static char *counting_ids(exchange *call, const char *name)
{
    CLEANUP(contest_free) contest event = {0};
    CLEANUP(standings_free) standings table = {0};
    if (!parameter_staffed_contest(call, name, &event) ||
        !contest_view_standings(call, &event, true, &table))
        return NULL;
    AUTO_JSON cJSON *ids = cJSON_CreateArray();
    for (size_t row = 0; row < table.ranked_count; row++) {
        for (size_t task = 0; task < event.task_count; task++)
            cJSON_AddItemToArray(
                ids, cJSON_CreateNumber((double)table.ranked[row]->cells[task].submission_id));
    }
    return json_print(ids);
}

void route_export_sources(exchange *call)
{
    static const background_steps steps = {write_sources, send_file, release};
    const char *user = exchange_query(call, "user"), *event = exchange_query(call, "contest");
    const char *problem_name = exchange_query(call, "problem");
    transfer plan = {.type = "application/gzip", .name = "sources.tar.gz"};
    if (!event && !call->user.organiser)
        return reply_error(call, 403, "an assistant exports the sources of a contest: name one");
    if ((user && !(plan.user_id = parameter_user(call, user, 404))) ||
        (problem_name && !parameter_problem(call, problem_name, 404, NULL)) ||
        (event && !(plan.ids = counting_ids(call, event))))
        return;
    plan.problem = problem_name ? text_copy(problem_name) : NULL;
    export(call, &steps, plan);
}

static bool check_upload(void *data, errmsg *error)
{
    transfer *self = data;
    return backup_check(self->path, &self->schema, error);
}

static void swap_in(exchange *call, void *data, const errmsg *refusal)
{
    const transfer *self = data;
    const webapi_config *config = call->config;
    if (refusal)
        return reply_error(call, 400, "nothing was restored: %s", refusal->text);

    errmsg error;
    AUTO_FREE char *previous = NULL;
    AUTO_JSON cJSON *actor = NULL;
    if (!users_describe(config->db, call->user.id, &actor, &error) ||
        !backup_restore(config->db, self->path, self->schema, &previous, &error))
        return reply_failure(call, &error);
    config->judge.abandon(config->judge.context);
    streams_end_all(call->commons->streams);
    log_info("restored a backup; what it replaced is in %s", previous);

    store_totals totals;
    if (!tokens_provide_admin(config->db, &error) ||
        !audit_record_as(call, json_get_text(actor, "name"), &error) ||
        !totals_read(config->db, &totals, &error))
        return reply_failure(call, &error);
    if (!uploads_write_files(config->db, PACKED_SUFFIX, &error) || !config->judge.reload(&error))
        return reply_error(call, 500, "it was restored, but its problems cannot be loaded: %s",
                           error.text);
    cJSON *document = cJSON_CreateObject();
    json_add_number(document, "users", (double)totals.users);
    json_add_number(document, "submissions", (double)totals.submissions);
    json_add_text(document, "previous", previous);
    reply_json(call, 200, document);
}

void route_restore_backup(exchange *call)
{
    static const background_steps steps = {check_upload, swap_in, release};
    transfer *self = memory_alloc(1, sizeof *self);
    /* Closed now: closing it later would drop the locks that SQLite holds on the same file. */
    close(call->spool_fd);
    *self = (transfer){.path = TAKE(call->spool_path), .fd = -1};
    background_run(call->commons->background, call, &steps, self);
}
