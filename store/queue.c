#include "store/queue.h"

#include "store/sql.h"

#define PUT_BACK "started_at = NULL, running_on = NULL"

void queue_add(store *db, int64_t submission_id, int64_t user_id, const char *pool)
{
    int64_t turn =
        sql_run(db,
                "INSERT INTO turns VALUES (?1, ?2, coalesce("
                "  (SELECT turn FROM jobs WHERE rejudge_id IS NULL AND device = ?1 ORDER BY turn),"
                "  (SELECT max(turn) + 1 FROM turns WHERE pool = ?1), 1))"
                " ON CONFLICT DO UPDATE SET turn = max(turn + 1, excluded.turn) RETURNING turn",
                SQL_VALUES(SQL_TEXT(pool), SQL_INT(user_id)));
    sql_run(db, "INSERT INTO jobs (device, turn, submission_id) VALUES (?, ?, ?)",
            SQL_VALUES(SQL_TEXT(pool), SQL_INT(turn), SQL_INT(submission_id)));
}

void queue_refund_turns(store *db, int64_t submission_id)
{
    /* The user's later jobs each move up one turn, into the place that this one leaves. */
    AUTO_ROWS sql_rows job = sql_query(db,
                                       "SELECT j.device, s.user_id, j.turn FROM jobs j"
                                       " JOIN submissions s ON s.id = j.submission_id"
                                       " WHERE s.id = ? AND +j.rejudge_id IS NULL",
                                       SQL_VALUES(SQL_INT(submission_id)));
    if (!sql_next(&job))
        return;
    AUTO_FREE char *pool = sql_text(&job, 0);
    int64_t user_id = sql_int(&job, 1), turn = sql_int(&job, 2);
    sql_close(&job);
    sql_run(db,
            "UPDATE jobs SET turn = turn - 1"
            " WHERE rejudge_id IS NULL AND device = ?1 AND turn > ?3"
            "  AND (SELECT user_id FROM submissions WHERE id = submission_id) = ?2",
            SQL_VALUES(SQL_TEXT(pool), SQL_INT(user_id), SQL_INT(turn)));
    sql_run(db, "UPDATE turns SET turn = turn - 1 WHERE pool = ? AND user_id = ?",
            SQL_VALUES(SQL_TEXT(pool), SQL_INT(user_id)));
}

static queued_job next_waiting(store *db, const char *pool)
{
    AUTO_ROWS sql_rows rows =
        sql_query(db,
                  "SELECT id, submission_id, attempts + 1, failures,"
                  " (SELECT id FROM rejudges WHERE id = rejudge_id AND board_id IS NOT NULL)"
                  " FROM jobs WHERE id IN ("
                  "  SELECT (SELECT id FROM jobs WHERE device = peer.value AND started_at IS NULL"
                  "   ORDER BY priority, turn, id LIMIT 1) FROM json_each(?) peer)"
                  " ORDER BY priority, turn, id LIMIT 1",
                  SQL_VALUES(SQL_TEXT(pool)));
    if (!sql_next(&rows))
        return (queued_job){0};
    return (queued_job){sql_int(&rows, 0), sql_int(&rows, 1), sql_int(&rows, 2), sql_int(&rows, 3),
                        sql_int(&rows, 4)};
}

bool queue_claim(store *db, const char *device, const char *pool, queued_job *job, errmsg *error)
{
    *job = next_waiting(db, pool);
    if (job->id)
        sql_run(db,
                "UPDATE jobs SET attempts = ?, running_on = ?, started_at = " SQL_NOW
                " WHERE id = ?",
                SQL_VALUES(SQL_INT(job->attempts), SQL_TEXT(device), SQL_INT(job->id)));
    if (sql_finish(db, error))
        return true;
    *job = (queued_job){0};
    return false;
}

static bool put_back(store *db, int64_t job_id, bool failed, errmsg *error)
{
    sql_run(db,
            "UPDATE jobs SET attempts = attempts - 1, failures = failures + ?, " PUT_BACK
            " WHERE id = ? AND started_at IS NOT NULL",
            SQL_VALUES(SQL_INT(failed), SQL_INT(job_id)));
    return sql_finish(db, error);
}

bool queue_release(store *db, int64_t job_id, errmsg *error)
{
    return put_back(db, job_id, false, error);
}

bool queue_retry(store *db, int64_t job_id, errmsg *error)
{
    return put_back(db, job_id, true, error);
}

bool queue_recover(store *db, errmsg *error)
{
    sql_run(db,
            "UPDATE jobs SET priority = iif(attempts >= ?, " QUEUE_PRIORITY_SUSPECT
            ", priority), " PUT_BACK " WHERE started_at IS NOT NULL",
            SQL_VALUES(SQL_INT(QUEUE_CRASHES_OF_SUSPECT)));
    return sql_finish(db, error);
}

bool queue_holds(store *db, int64_t job_id, bool *held, errmsg *error)
{
    *held = sql_run(db, "SELECT 1 FROM jobs WHERE id = ?", SQL_VALUES(SQL_INT(job_id)));
    return sql_finish(db, error);
}

bool queue_locate(store *db, int64_t submission_id, const char *pool, queue_place *place,
                  errmsg *error)
{
    // clang-format off
    AUTO_ROWS sql_rows rows = sql_query(db,
        "WITH peers AS (SELECT value FROM json_each(?2))"
        " SELECT (SELECT count(*) FROM jobs j WHERE j.device IN peers"
        "   AND j.started_at IS NULL AND j.priority <= mine.priority"
        "   AND (j.priority, j.turn, j.id) <= (mine.priority, mine.turn, mine.id)),"
        "  (SELECT count(*) FROM jobs WHERE running_on IN peers),"
        "  (SELECT avg((SELECT avg(" SQL_SECONDS("started_at", "finished_at") ") FROM"
        "    (SELECT started_at, finished_at FROM results WHERE device = peers.value"
        "     AND verdict != 'cancelled' ORDER BY finished_at DESC LIMIT 20))) FROM peers)"
        " FROM jobs mine WHERE submission_id = ?1 AND +rejudge_id IS NULL",
        SQL_VALUES(SQL_INT(submission_id), SQL_TEXT(pool)));
    // clang-format on
    *place = (queue_place){0};
    if (sql_next(&rows))
        *place = (queue_place){sql_int(&rows, 0), sql_int(&rows, 1), sql_real_or_nan(&rows, 2)};
    return sql_finish(db, error);
}

bool queue_count_waiting(store *db, const char *device, int64_t *count, errmsg *error)
{
    *count = sql_run(db, "SELECT count(*) FROM jobs WHERE device = ? AND started_at IS NULL",
                     SQL_VALUES(SQL_TEXT(device)));
    return sql_finish(db, error);
}

bool queue_find_stranded(store *db, const cJSON *devices, cJSON **record, errmsg *error)
{
    AUTO_FREE char *text = json_print(devices);
    *record = sql_find(db,
                       "SELECT device FROM jobs WHERE started_at IS NULL AND device NOT IN"
                       " (SELECT json_extract(value, '$.name') FROM json_each(?)) LIMIT 1",
                       SQL_VALUES(SQL_TEXT(text)));
    return sql_finish(db, error);
}

bool queue_list(store *db, store_page *page, errmsg *error)
{
    return sql_list(
        db,
        "WITH line AS (SELECT id FROM jobs ORDER BY started_at IS NULL, priority, turn, id"
        "  LIMIT ?2 + 1 OFFSET ?1)"
        " SELECT ?1 + row_number() OVER (ORDER BY j.started_at IS NULL, priority, turn, j.id),"
        "  s.id AS 'submission:id', u.name AS user, s.problem,"
        "  coalesce(j.running_on, j.device) AS device,"
        "  iif(j.started_at IS NULL, 'queued', 'running') AS status, " QUEUE_CAUSE " AS cause,"
        "  j.rejudge_id AS 'rejudge:id', s.submitted_at, j.started_at"
        " FROM jobs j JOIN submissions s ON s.id = j.submission_id"
        " JOIN users u ON u.id = s.user_id WHERE j.id IN line ORDER BY 1",
        SQL_VALUES(SQL_INT(page->cursor), SQL_INT(page->limit)), page, error);
}
