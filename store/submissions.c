#include "store/submissions.h"

#include "store/sql.h"

bool submissions_add(store *db, const submission_draft *draft, int64_t *id, errmsg *error)
{
    sql_begin(db);
    *id = sql_run(db,
                  "INSERT INTO submissions (user_id, problem, device, language, mode, submitted_at)"
                  " VALUES (?, ?, ?, ?, ?, " SQL_NOW ") RETURNING id",
                  SQL_VALUES(SQL_INT(draft->user_id), SQL_TEXT(draft->problem),
                             SQL_TEXT(draft->device), SQL_TEXT(draft->language),
                             SQL_TEXT(draft->mode)));
    for (size_t i = 0; i < draft->sources.count; i++) {
        const source_file *file = &draft->sources.files[i];
        sql_run(db, "INSERT INTO files (submission_id, name, bytes) VALUES (?, ?, ?)",
                SQL_VALUES(SQL_INT(*id), SQL_TEXT(file->name), SQL_BLOB(file->bytes, file->size)));
    }
    sql_run(db, "INSERT INTO jobs (submission_id, device) VALUES (?, ?)",
            SQL_VALUES(SQL_INT(*id), SQL_TEXT(draft->device)));
    return sql_finish(db, error);
}

static void list_files(store *db, int64_t id, text_list *names)
{
    AUTO_ROWS sql_rows rows = sql_query(
        db, "SELECT name FROM files WHERE submission_id = ? ORDER BY id", SQL_VALUES(SQL_INT(id)));
    while (sql_next(&rows)) {
        AUTO_FREE char *name = sql_text(&rows, 0);
        text_list_add(names, "%s", name);
    }
}

bool submissions_find(store *db, int64_t id, submission *found, errmsg *error)
{
    *found = (submission){0};
    AUTO_ROWS sql_rows rows =
        sql_query(db,
                  "SELECT s.user_id, u.name, s.problem, s.device, s.language, s.mode,"
                  "  s.submitted_at, coalesce(j.started_at, r.started_at), r.finished_at,"
                  "  r.report, r.full_report, j.id, j.started_at IS NOT NULL"
                  " FROM submissions s JOIN users u ON u.id = s.user_id"
                  " LEFT JOIN jobs j ON j.submission_id = s.id"
                  " LEFT JOIN results r ON r.id = s.result_id WHERE s.id = ?",
                  SQL_VALUES(SQL_INT(id)));
    if (!sql_next(&rows))
        return sql_finish(db, error);

    *found = (submission){
        .id = id,
        .user_id = sql_int(&rows, 0),
        .user = sql_text(&rows, 1),
        .problem = sql_text(&rows, 2),
        .device = sql_text(&rows, 3),
        .language = sql_text(&rows, 4),
        .mode = sql_text(&rows, 5),
        .submitted_at = sql_text(&rows, 6),
        .started_at = sql_text(&rows, 7),
        .finished_at = sql_text(&rows, 8),
        .report = sql_text(&rows, 9),
        .full_report = sql_text(&rows, 10),
        .status = SUBMISSION_DONE,
    };
    int64_t job_id = sql_int(&rows, 11);
    if (job_id)
        found->status = sql_int(&rows, 12) ? SUBMISSION_RUNNING : SUBMISSION_QUEUED;
    if (found->status == SUBMISSION_QUEUED)
        found->position = sql_run(
            db, "SELECT count(*) FROM jobs WHERE device = ? AND id <= ? AND started_at IS NULL",
            SQL_VALUES(SQL_TEXT(found->device), SQL_INT(job_id)));
    list_files(db, id, &found->file_names);
    return sql_finish(db, error);
}

void submission_free(submission *self)
{
    char *strings[] = {self->user,        self->problem,    self->device,       self->language,
                       self->mode,        self->report,     self->submitted_at, self->started_at,
                       self->finished_at, self->full_report};
    for (size_t i = 0; i < COUNT_OF(strings); i++)
        free(strings[i]);
    text_list_free(&self->file_names);
    *self = (submission){0};
}

bool submissions_read_files(store *db, int64_t id, const char *name, source_list *files,
                            errmsg *error)
{
    AUTO_ROWS sql_rows rows = sql_query(db,
                                        "SELECT name, bytes FROM files WHERE submission_id = ?1"
                                        " AND (?2 IS NULL OR name = ?2) ORDER BY id",
                                        SQL_VALUES(SQL_INT(id), SQL_TEXT(name)));
    while (sql_next(&rows)) {
        AUTO_FREE char *stored_name = sql_text(&rows, 0);
        const void *bytes = sqlite3_column_blob(rows.statement, 1);
        sources_add(files, stored_name, bytes, (size_t)sqlite3_column_bytes(rows.statement, 1));
    }
    return sql_finish(db, error);
}
