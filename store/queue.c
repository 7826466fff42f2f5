#include "store/queue.h"

#include "store/sql.h"

static queued_job next_waiting(store *db, const char *device)
{
    AUTO_ROWS sql_rows rows = sql_query(db,
                                        "SELECT id, submission_id, attempts + 1 FROM jobs"
                                        " WHERE device = ? AND started_at IS NULL"
                                        " ORDER BY id LIMIT 1",
                                        SQL_VALUES(SQL_TEXT(device)));
    if (!sql_next(&rows))
        return (queued_job){0};
    return (queued_job){sql_int(&rows, 0), sql_int(&rows, 1), sql_int(&rows, 2)};
}

bool queue_claim(store *db, const char *device, queued_job *job, errmsg *error)
{
    *job = next_waiting(db, device);
    if (job->id)
        sql_run(db, "UPDATE jobs SET attempts = ?, started_at = " SQL_NOW " WHERE id = ?",
                SQL_VALUES(SQL_INT(job->attempts), SQL_INT(job->id)));
    if (sql_finish(db, error))
        return true;
    *job = (queued_job){0};
    return false;
}

bool queue_release(store *db, int64_t job_id, errmsg *error)
{
    sql_run(db,
            "UPDATE jobs SET attempts = attempts - 1, started_at = NULL"
            " WHERE id = ? AND started_at IS NOT NULL",
            SQL_VALUES(SQL_INT(job_id)));
    return sql_finish(db, error);
}

bool queue_recover(store *db, errmsg *error)
{
    sql_run(db, "UPDATE jobs SET started_at = NULL WHERE started_at IS NOT NULL", NULL);
    return sql_finish(db, error);
}

bool queue_finish(store *db, int64_t job_id, const job_result *result, errmsg *error)
{
    sql_begin(db);
    int64_t submission_id =
        sql_run(db, "SELECT submission_id FROM jobs WHERE id = ? AND started_at IS NOT NULL",
                SQL_VALUES(SQL_INT(job_id)));
    if (!submission_id)
        return sql_finish(db, error);

    int64_t board_id =
        result->board ? boards_provide(db, result->board, result->gflops, result->gb_per_s) : 0;
    int64_t result_id =
        sql_run(db,
                "INSERT INTO results (submission_id, verdict, score, held, board_id, started_at,"
                "  finished_at, report, full_report)"
                " SELECT submission_id, ?, ?, ?, nullif(?, 0), started_at, " SQL_NOW ", ?, ?"
                " FROM jobs WHERE id = ? RETURNING id",
                SQL_VALUES(SQL_TEXT(verdict_name(result->verdict)), SQL_REAL(result->score),
                           SQL_INT(result->held), SQL_INT(board_id), SQL_TEXT(result->report),
                           SQL_TEXT(result->full_report), SQL_INT(job_id)));
    sql_run(db, "UPDATE submissions SET result_id = ? WHERE id = ?",
            SQL_VALUES(SQL_INT(result_id), SQL_INT(submission_id)));
    sql_run(db, "DELETE FROM jobs WHERE id = ?", SQL_VALUES(SQL_INT(job_id)));
    return sql_finish(db, error);
}
