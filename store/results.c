#include "store/results.h"

#include "common/text.h"
#include "store/contests.h"
#include "store/queue.h"
#include "store/sql.h"

typedef struct {
    int64_t id, submission_id, user_id, first_id, rejudge_id;
    bool started, is_in_batch;
} job_row;

static job_row read_job(store *db, const char *condition, int64_t id)
{
    AUTO_FREE char *text =
        text_format("SELECT j.id, s.id, s.user_id, j.first_id, j.rejudge_id,"
                    "  j.started_at IS NOT NULL OR j.first_id, s.options IS NOT NULL"
                    " FROM jobs j JOIN submissions s ON s.id = j.submission_id WHERE %s",
                    condition);
    AUTO_ROWS sql_rows rows = sql_query(db, text, SQL_VALUES(SQL_INT(id)));
    if (!sql_next(&rows))
        return (job_row){0};
    return (job_row){sql_int(&rows, 0), sql_int(&rows, 1), sql_int(&rows, 2), sql_int(&rows, 3),
                     sql_int(&rows, 4), sql_int(&rows, 5), sql_int(&rows, 6)};
}

static int64_t insert_result(store *db, const job_row *job, const job_result *result,
                             int64_t board_id)
{
    int64_t id = sql_run(
        db,
        "INSERT INTO results (verdict, score, low, high, proven, held, board_id, report,"
        "  full_report, conditions, problem_version, timing_method, cut_short, submission_id,"
        "  device, cause, rejudge_id, started_at, finished_at)"
        " SELECT ?, ?, ?, ?, ?, ?, nullif(?, 0), ?, ?, ?, ?, ?, ?, submission_id,"
        "  coalesce(running_on, device),"
        "  " QUEUE_CAUSE ", rejudge_id, coalesce(started_at, " SQL_NOW "), " SQL_NOW
        " FROM jobs j WHERE id = ? RETURNING id",
        SQL_VALUES(SQL_TEXT(verdict_name(result->verdict)), RESULT_WORTH_VALUES(result->worth),
                   SQL_INT(result->held), SQL_INT(board_id), SQL_TEXT(result->report),
                   SQL_TEXT(result->full_report), SQL_TEXT(result->conditions),
                   SQL_TEXT(result->board ? result->board->problem_version : NULL),
                   SQL_TEXT(result->board ? result->board->timing_method : NULL),
                   SQL_INT(result->cut_short), SQL_INT(job->id)));
    const source_file *profile = result->profile;
    if (profile)
        sql_run(db, "INSERT INTO profiles VALUES (?, ?, ?)",
                SQL_VALUES(SQL_INT(id), SQL_TEXT(profile->name),
                           SQL_BLOB(profile->bytes, profile->size)));
    return id;
}

static void let_stand(store *db, const job_row *job, int64_t result_id, bool charged)
{
    sql_run(db,
            "UPDATE submissions SET result_id = ?1, charged = ?2,"
            " ran_on = (SELECT device FROM results WHERE id = ?1) WHERE id = ?3",
            SQL_VALUES(SQL_INT(result_id), SQL_INT(charged), SQL_INT(job->submission_id)));
}

static void end_job(store *db, const job_row *job)
{
    sql_run(db, "DELETE FROM jobs WHERE id = ?", SQL_VALUES(SQL_INT(job->id)));
}

/* Judged by what the user can see, since being measured again would otherwise show through a
 * freeze. The first result of an empty board was not picked for being high. */
static bool takes_the_lead(store *db, const job_row *job, const job_result *result,
                           int64_t board_id)
{
    if (!board_id || result->held || result->verdict != VERDICT_ACCEPTED)
        return false;
    store_time frozen_at = contests_freeze_of(db, result->board->problem);
    return sql_run(db,
                   "SELECT coalesce(?4 > max(score), ?2 IS NOT NULL) FROM scores"
                   " WHERE board_id = ?1 AND accepted"
                   " AND (?2 IS NULL OR submitted_at < ?2 OR user_id = ?3)"
                   " AND user_id NOT IN (SELECT id FROM users WHERE disqualified IS NOT NULL)",
                   SQL_VALUES(SQL_INT(board_id), SQL_TEXT(store_time_or_null(&frozen_at)),
                              SQL_INT(job->user_id), SQL_REAL(result->worth.score)));
}

static result_fate settle(store *db, const job_row *job, const job_result *result,
                          bool confirm_leaders)
{
    int64_t board_id = result->board ? boards_provide(db, result->board, result->calibration) : 0;
    int64_t id = insert_result(db, job, result, board_id);
    bool failed = result->verdict == VERDICT_JUDGE_ERROR;
    if (job->rejudge_id) {
        sql_run(db,
                "UPDATE rejudged SET after_id = ?1, failed = ?2, verdict_changed = NOT ?2"
                "  AND ?3 != (SELECT verdict FROM results WHERE id = before_id)"
                " WHERE rejudge_id = ?4 AND submission_id = ?5",
                SQL_VALUES(SQL_INT(id), SQL_INT(failed), SQL_TEXT(verdict_name(result->verdict)),
                           SQL_INT(job->rejudge_id), SQL_INT(job->submission_id)));
        return RESULT_KEPT;
    }
    if (job->first_id && failed) {
        let_stand(db, job, job->first_id, true);
        return RESULT_KEPT;
    }
    if (!job->first_id && confirm_leaders && takes_the_lead(db, job, result, board_id)) {
        sql_run(db,
                "UPDATE jobs SET first_id = ?, priority = " QUEUE_PRIORITY_REMEASURE ","
                " started_at = NULL, running_on = NULL, attempts = 0, failures = 0 WHERE id = ?",
                SQL_VALUES(SQL_INT(id), SQL_INT(job->id)));
        return RESULT_UNCONFIRMED;
    }
    /* A batch's candidate can ask for sizes that no host has room for. */
    let_stand(db, job, id, !failed || job->is_in_batch);
    return RESULT_STANDS;
}

bool results_add(store *db, int64_t job_id, const job_result *result, bool confirm_leaders,
                 result_fate *fate, errmsg *error)
{
    sql_begin(db);
    job_row job = read_job(db, "j.id = ? AND j.started_at IS NOT NULL", job_id);
    *fate = job.id ? settle(db, &job, result, confirm_leaders) : RESULT_DROPPED;
    if (*fate != RESULT_UNCONFIRMED)
        end_job(db, &job);
    return sql_finish(db, error);
}

#define OWN_JOB "j.submission_id = ? AND +j.rejudge_id IS NULL"

bool results_share(store *db, int64_t submission_id, const char *conditions, errmsg *error)
{
    job_row job = read_job(db, OWN_JOB " AND j.first_id IS NULL", submission_id);
    int64_t first =
        sql_run(db,
                "SELECT o.id FROM submissions s"
                " JOIN submissions o ON o.user_id = s.user_id AND o.digest = s.digest"
                " JOIN results r ON r.id = o.result_id"
                " WHERE s.id = ? AND o.same_as IS NULL AND r.conditions = ? ORDER BY o.id LIMIT 1",
                SQL_VALUES(SQL_INT(job.submission_id), SQL_TEXT(conditions)));
    if (!first)
        return sql_finish(db, error);
    sql_begin(db);
    sql_run(db,
            "UPDATE submissions AS s SET same_as = o.id, result_id = o.result_id, charged = 0,"
            "  ran_on = o.ran_on, disqualified = coalesce(s.disqualified, o.disqualified)"
            " FROM submissions o WHERE o.id = ? AND s.id = ?",
            SQL_VALUES(SQL_INT(first), SQL_INT(submission_id)));
    queue_refund_turns(db, submission_id);
    end_job(db, &job);
    return sql_finish(db, error);
}

cJSON *results_empty_report(const submission *subject, verdict outcome, const char *message,
                            const char *clock)
{
    cJSON *report = cJSON_CreateObject();
    json_add_text(report, "verdict", verdict_name(outcome));
    cJSON_AddNullToObject(report, "score");
    json_add_text(report, "message", message);
    json_add_text(report, "problem", subject->problem);
    json_add_text(report, "language", subject->language);
    json_add_text(report, "device", subject->device);
    json_add_text(report, "clock", clock);
    json_add_text(report, "mode", subject->mode);
    cJSON_AddArrayToObject(report, "cases");
    return report;
}

bool results_cancel(store *db, int64_t submission_id, const char *report, errmsg *error)
{
    sql_begin(db);
    job_row job = read_job(db, OWN_JOB, submission_id);
    if (!job.id)
        return sql_finish(db, error);
    job_result result = {.verdict = VERDICT_CANCELLED,
                         .worth = RESULT_WORTH_NOTHING,
                         .report = report,
                         .full_report = report};
    let_stand(db, &job, insert_result(db, &job, &result, 0), job.started);
    if (!job.started)
        queue_refund_turns(db, submission_id);
    end_job(db, &job);
    return sql_finish(db, error);
}

#define STANDING "(SELECT result_id FROM submissions WHERE id = ?1)"

bool results_set_held(store *db, int64_t submission_id, bool held, errmsg *error)
{
    sql_run(db, "UPDATE results SET held = ?2 WHERE id = " STANDING,
            SQL_VALUES(SQL_INT(submission_id), SQL_INT(held)));
    return sql_finish(db, error);
}

bool results_read_profile(store *db, int64_t submission_id, source_list *files, errmsg *error)
{
    AUTO_ROWS sql_rows rows =
        sql_query(db, "SELECT name, bytes FROM profiles WHERE result_id = " STANDING,
                  SQL_VALUES(SQL_INT(submission_id)));
    if (sql_next(&rows)) {
        const void *bytes = sqlite3_column_blob(rows.statement, 1);
        sources_add(files, sql_peek(&rows, 0), bytes,
                    (size_t)sqlite3_column_bytes(rows.statement, 1));
    }
    return sql_finish(db, error);
}

bool results_read_report(store *db, int64_t submission_id, bool in_full, cJSON **record,
                         errmsg *error)
{
    *record = sql_find(db,
                       "SELECT id IN (SELECT result_id FROM profiles) AS 'has_profile:bool',"
                       "  iif(?2, full_report, report) AS 'report:json'"
                       " FROM results WHERE id = " STANDING,
                       SQL_VALUES(SQL_INT(submission_id), SQL_INT(in_full)));
    return sql_finish(db, error);
}

bool results_list(store *db, int64_t submission_id, store_page *page, errmsg *error)
{
    return sql_list(db,
                    "SELECT r.id, r.id AS 'id:id', cause, rejudge_id AS 'rejudge:id',"
                    "  r.id = s.result_id AS 'stands:bool', verdict, score,"
                    "  coalesce(r.device, s.device) AS device, started_at, finished_at,"
                    "  full_report AS 'report:json'"
                    " FROM submissions s JOIN results r"
                    "  ON r.submission_id = coalesce(s.same_as, s.id)"
                    " WHERE s.id = ? AND r.id > ? ORDER BY r.id",
                    SQL_VALUES(SQL_INT(submission_id), SQL_INT(page->cursor)), page, error);
}
