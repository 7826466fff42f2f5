#include "store/submissions.h"

#include <sodium.h>
#include <string.h>

#include "store/course/rules.h"
#include "store/queue.h"
#include "store/sql.h"

/* A submission's own rows, generously, so that the quota also bounds a flood of identical ones. */
enum { ROW_BYTES = 4096 };

/* A rejudge's job leaves its submission done. */
#define WITH_STATE                                                                                 \
    " FROM submissions s CROSS JOIN users u ON u.id = s.user_id"                                   \
    " LEFT JOIN jobs j ON j.submission_id = s.id AND +j.rejudge_id IS NULL"                        \
    " LEFT JOIN results r ON r.id = s.result_id"
#define STATUS                                                                                     \
    "iif(j.id IS NULL, 'done', iif(j.started_at IS NULL AND j.first_id IS NULL, 'queued',"         \
    " 'running'))"
#define DEVICE "coalesce(j.running_on, s.ran_on, s.device)"
/* A shared result is older than the submission, whose times must still run forwards. */
#define SUMMARY                                                                                    \
    "s.id AS 'id:id', " STATUS " AS status, u.name AS user, s.problem, " DEVICE " AS device,"      \
    " s.language, s.mode, s.only_case AS 'case', s.submitted_at,"                                  \
    " max(s.submitted_at, coalesce((SELECT started_at FROM results WHERE id = j.first_id),"        \
    "   j.started_at, r.started_at)) AS started_at,"                                               \
    " max(s.submitted_at, r.finished_at) AS finished_at, r.verdict,"                               \
    " iif(r.verdict = 'accepted', r.score, NULL) AS score,"                                        \
    " iif(r.verdict = 'accepted', NULL, r.score) AS partial_score, r.held AS 'held:bool',"         \
    " s.disqualified, s.same_as AS 'same_as:id', s.options IS NOT NULL AS 'in_batch:bool'"

typedef struct {
    unsigned char bytes[crypto_generichash_BYTES];
} draft_digest;

static void digest_text(crypto_generichash_state *state, const char *text)
{
    text = text ? text : "";
    crypto_generichash_update(state, (const unsigned char *)text, strlen(text) + 1);
}

/* Of all that decides the result besides the device. No source has a NUL, so one can end each. */
static draft_digest digest_of(const submission_draft *draft)
{
    draft_digest digest;
    crypto_generichash_state state;
    crypto_generichash_init(&state, NULL, 0, sizeof digest.bytes);
    digest_text(&state, draft->problem);
    digest_text(&state, draft->language);
    digest_text(&state, draft->mode);
    digest_text(&state, draft->only_case);
    for (size_t i = 0; i < draft->sources.count; i++) {
        digest_text(&state, draft->sources.files[i].name);
        digest_text(&state, draft->sources.files[i].bytes);
    }
    if (draft->options) {
        digest_text(&state, draft->options);
        digest_text(&state, draft->sent_problem);
    }
    crypto_generichash_final(&state, digest.bytes, sizeof digest.bytes);
    return digest;
}

/* Returns about how many bytes that added to the database. */
static int64_t add_file(store *db, int64_t submission_id, const source_file *file)
{
    const sql_value bytes = SQL_BLOB(file->bytes, file->size);
    int64_t known =
        sql_run(db, "SELECT id FROM contents WHERE hash = blake2b(?)", SQL_VALUES(bytes));
    int64_t content_id =
        known
            ?: sql_run(db,
                       "INSERT INTO contents (hash, bytes) VALUES (blake2b(?1), ?1) RETURNING id",
                       SQL_VALUES(bytes));
    sql_run(db, "INSERT INTO file_names (submission_id, name, content_id) VALUES (?, ?, ?)",
            SQL_VALUES(SQL_INT(submission_id), SQL_TEXT(file->name), SQL_INT(content_id)));
    return (int64_t)(2 * strlen(file->name) + (known ? 0 : file->size));
}

bool submissions_add(store *db, const submission_draft *draft, int64_t *id, errmsg *error)
{
    draft_digest digest = digest_of(draft);
    sql_begin(db);
    *id = sql_run(
        db,
        "INSERT INTO submissions (user_id, problem, device, language, mode, only_case,"
        "  digest, idempotency_key, options, sent_problem, submitted_at)"
        " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, " SQL_NOW ") RETURNING id",
        SQL_VALUES(SQL_INT(draft->user_id), SQL_TEXT(draft->problem), SQL_TEXT(draft->device),
                   SQL_TEXT(draft->language), SQL_TEXT(draft->mode), SQL_TEXT(draft->only_case),
                   SQL_BLOB(digest.bytes, sizeof digest.bytes), SQL_TEXT(draft->idempotency_key),
                   SQL_TEXT(draft->options), SQL_TEXT(draft->sent_problem)));
    int64_t stored_bytes = ROW_BYTES + (int64_t)strlen(draft->options ?: "");
    for (size_t i = 0; i < draft->sources.count; i++)
        stored_bytes += add_file(db, *id, &draft->sources.files[i]);
    sql_run(db, "UPDATE submissions SET stored_bytes = ? WHERE id = ?",
            SQL_VALUES(SQL_INT(stored_bytes), SQL_INT(*id)));
    queue_add(db, *id, draft->user_id, draft->device);
    return sql_finish(db, error);
}

bool submissions_find_repeat(store *db, const submission_draft *draft, int64_t *id, bool *same,
                             errmsg *error)
{
    *id = 0;
    if (!draft->idempotency_key)
        return true;
    draft_digest digest = digest_of(draft);
    AUTO_ROWS sql_rows rows =
        sql_query(db,
                  "SELECT id, digest = ? AND device = ?"
                  " FROM submissions WHERE user_id = ? AND idempotency_key = ?",
                  SQL_VALUES(SQL_BLOB(digest.bytes, sizeof digest.bytes), SQL_TEXT(draft->device),
                             SQL_INT(draft->user_id), SQL_TEXT(draft->idempotency_key)));
    if (sql_next(&rows)) {
        *id = sql_int(&rows, 0);
        *same = sql_int(&rows, 1);
    }
    return sql_finish(db, error);
}

bool submissions_find(store *db, int64_t id, submission *found, errmsg *error)
{
    *found = (submission){0};
    AUTO_ROWS sql_rows rows =
        sql_query(db,
                  "SELECT s.user_id, j.first_id, s.options, s.sent_problem, " SUMMARY WITH_STATE
                  " WHERE s.id = ?",
                  SQL_VALUES(SQL_INT(id)));
    if (!sql_next(&rows))
        return sql_finish(db, error);

    cJSON *summary = sql_record(&rows, 4);
    const char *options = sql_peek(&rows, 2);
    const char *status = json_get_text(summary, "status");
    *found = (submission){
        .id = id,
        .user_id = sql_int(&rows, 0),
        .status = text_equal(status, "queued") ? SUBMISSION_QUEUED : SUBMISSION_RUNNING,
        .user = json_get_text(summary, "user"),
        .problem = json_get_text(summary, "problem"),
        .device = json_get_text(summary, "device"),
        .language = json_get_text(summary, "language"),
        .mode = json_get_text(summary, "mode"),
        .only_case = json_get_text(summary, "case"),
        .measuring_again = sql_int(&rows, 1) != 0,
        .options = options ? cJSON_Parse(options) : NULL,
        .sent_problem = sql_text(&rows, 3),
        .summary = summary,
    };
    if (text_equal(status, "done"))
        found->status = SUBMISSION_DONE;
    return sql_finish(db, error);
}

void submission_free(submission *self)
{
    cJSON_Delete(self->options);
    free(self->sent_problem);
    cJSON_Delete(self->summary);
    *self = (submission){0};
}

// clang-format off
#define SHOWN_TO_ASSISTANT \
    "(?7 = 0 OR s.user_id = ?7 OR EXISTS (SELECT 1 FROM contests c" \
    " WHERE " CONTEST_HAS_ASSISTANT("?7") " AND " CONTEST_HAS_SUBMISSION "))"
// clang-format on

bool submissions_list(store *db, const submission_filter *filter, store_page *page, errmsg *error)
{
    /* These three stand in the text only when they apply, so that an index can serve them. */
    bool pending = filter->status && !text_equal(filter->status, "done");
    AUTO_FREE char *text = text_format(
        "SELECT s.id, " SUMMARY WITH_STATE " WHERE s.id < ?1 %s %s %s"
        " AND (?3 IS NULL OR s.problem = ?3) AND (?4 IS NULL OR " DEVICE " = ?4)"
        " AND (?5 IS NULL OR " STATUS " = ?5) AND (?6 IS NULL OR r.verdict = ?6)"
        " AND " SHOWN_TO_ASSISTANT " ORDER BY s.id DESC",
        filter->user_id ? "AND s.user_id = ?2" : "",
        pending ? "AND s.id IN (SELECT submission_id FROM jobs WHERE rejudge_id IS NULL)" : "",
        filter->held ? "AND s.disqualified IS NULL AND s.id IN (SELECT t.id FROM results h"
                       " CROSS JOIN submissions t ON t.result_id = h.id WHERE h.held)"
                     : "");
    return sql_list(db, text,
                    SQL_VALUES(SQL_INT(page_ceiling(page)), SQL_INT(filter->user_id),
                               SQL_TEXT(filter->problem), SQL_TEXT(filter->device),
                               SQL_TEXT(filter->status), SQL_TEXT(filter->verdict),
                               SQL_INT(filter->assistant_id)),
                    page, error);
}

bool submissions_read_files(store *db, int64_t id, const char *name, source_list *files,
                            errmsg *error)
{
    AUTO_ROWS sql_rows rows = sql_query(db,
                                        "SELECT name, bytes FROM files WHERE submission_id = ?1"
                                        " AND (?2 IS NULL OR name = ?2) ORDER BY id",
                                        SQL_VALUES(SQL_INT(id), SQL_TEXT(name)));
    while (sql_next(&rows)) {
        const void *bytes = sqlite3_column_blob(rows.statement, 1);
        sources_add(files, sql_peek(&rows, 0), bytes,
                    (size_t)sqlite3_column_bytes(rows.statement, 1));
    }
    return sql_finish(db, error);
}

bool submissions_list_files(store *db, int64_t id, cJSON *names, errmsg *error)
{
    AUTO_ROWS sql_rows rows =
        sql_query(db, "SELECT name FROM file_names WHERE submission_id = ? ORDER BY id",
                  SQL_VALUES(SQL_INT(id)));
    while (sql_next(&rows))
        cJSON_AddItemToArray(names, cJSON_CreateString(sql_peek(&rows, 0)));
    return sql_finish(db, error);
}

bool submissions_disqualify(store *db, int64_t id, const char *reason, errmsg *error)
{
    sql_run(db,
            "WITH first AS (SELECT coalesce(same_as, id) FROM submissions WHERE id = ?)"
            " UPDATE submissions SET disqualified = ? WHERE id IN first OR same_as IN first",
            SQL_VALUES(SQL_INT(id), SQL_TEXT(reason)));
    return sql_finish(db, error);
}
