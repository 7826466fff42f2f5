#include "store/rejudging/rejudges.h"

#include "store/course/rules.h"
#include "store/queue.h"
#include "store/sql.h"

#define OVER_ITEMS(value) "(SELECT " value " FROM rejudged WHERE rejudge_id = g.id)"
// clang-format off
#define REJUDGE_RECORD                                                                             \
    "id AS 'id:id', coalesce(outcome, iif(EXISTS (SELECT 1 FROM jobs WHERE rejudge_id = g.id),"    \
    " 'running', 'ready')) AS status, reason, filter AS 'filter:json', created_at, "               \
    "calibration AS 'calibration:json', failure, "                                                 \
    OVER_ITEMS("count(*)") " AS total, "                                                           \
    OVER_ITEMS("count(after_id)") " AS done, "                                                     \
    OVER_ITEMS("total(verdict_changed)") " AS verdicts_changed, "                                  \
    OVER_ITEMS("total(failed)") " AS failed FROM rejudges g"

#define SHOWN_TO_ASSISTANT \
    "(?2 = 0 OR contest_id IN (SELECT id FROM contests c WHERE " CONTEST_HAS_ASSISTANT("?2") "))"
// clang-format on

bool rejudges_add(store *db, const rejudge_filter *filter, const char *reason, int64_t *id,
                  int64_t *count, errmsg *error)
{
    sql_begin(db);
    *id = sql_run(
        db,
        "INSERT INTO rejudges (filter, reason, contest_id, created_at)"
        " VALUES (?, ?, nullif(?, 0), " SQL_NOW ") RETURNING id",
        SQL_VALUES(SQL_TEXT(filter->as_json), SQL_TEXT(reason), SQL_INT(filter->contest_id)));
    sql_run(db,
            "INSERT OR IGNORE INTO rejudged (rejudge_id, submission_id, before_id)"
            " SELECT ?1, coalesce(s.same_as, s.id), r.id"
            " FROM submissions s CROSS JOIN results r ON r.id = s.result_id"
            " WHERE ?2 IN (0, s.id) AND ?3 IN (0, s.user_id) AND (?4 IS NULL OR s.problem = ?4)"
            "  AND (?5 IS NULL OR s.ran_on = ?5)"
            "  AND (?7 = 0 OR (SELECT " CONTEST_HAS_SUBMISSION " FROM contests c WHERE id = ?7))"
            "  AND iif(?6 IS NULL, ?2 OR r.verdict != 'cancelled', r.verdict = ?6)",
            SQL_VALUES(SQL_INT(*id), SQL_INT(filter->submission_id), SQL_INT(filter->user_id),
                       SQL_TEXT(filter->problem), SQL_TEXT(filter->device),
                       SQL_TEXT(filter->verdict), SQL_INT(filter->contest_id)));
    sql_run(db,
            "INSERT INTO jobs (submission_id, device, priority, rejudge_id)"
            " SELECT s.id, s.device, " QUEUE_PRIORITY_REJUDGE ", rejudge_id"
            " FROM rejudged JOIN submissions s ON s.id = submission_id WHERE rejudge_id = ?",
            SQL_VALUES(SQL_INT(*id)));
    *count = sql_run(db, "SELECT changes()", NULL);
    return sql_finish(db, error);
}

bool rejudges_describe(store *db, int64_t id, int64_t assistant_id, cJSON **record, errmsg *error)
{
    *record = sql_find(db, "SELECT " REJUDGE_RECORD " WHERE id = ?1 AND " SHOWN_TO_ASSISTANT,
                       SQL_VALUES(SQL_INT(id), SQL_INT(assistant_id)));
    return sql_finish(db, error);
}

bool rejudges_list(store *db, int64_t assistant_id, store_page *page, errmsg *error)
{
    return sql_list(db,
                    "SELECT id, " REJUDGE_RECORD " WHERE id < ?1 AND " SHOWN_TO_ASSISTANT
                    " ORDER BY id DESC",
                    SQL_VALUES(SQL_INT(page_ceiling(page)), SQL_INT(assistant_id)), page, error);
}

/* Whether the result `fresh` is held once it stands for the submission `s`. An organiser's ruling
 * carries over, and there is one where `held` differs from the report's. */
#define HELD_ONCE_APPLIED                                                                          \
    "coalesce((SELECT ruled.held FROM results ruled WHERE ruled.id = s.result_id"                  \
    " AND fresh.id > ruled.id AND fresh.board_id IS NOT NULL AND ruled.board_id IS NOT NULL"       \
    " AND ruled.held != coalesce(json_extract(ruled.full_report, '$.held'), 0)), fresh.held)"

/* A result that failed, or is older than the one that stands, changes nothing. */
#define HELD_AFTERWARDS                                                                            \
    "iif(g.failed OR fresh.id < s.result_id,"                                                      \
    " (SELECT held FROM results WHERE id = s.result_id), " HELD_ONCE_APPLIED ")"

#define OUTCOME(id, score, held)                                                                   \
    "(SELECT json_object('verdict', verdict, 'score', coalesce(" score ", score),"                 \
    " 'held', json(iif(" held ", 'true', 'false'))) FROM results fresh WHERE id = " id ")"

bool rejudges_list_changes(store *db, int64_t id, store_page *page, errmsg *error)
{
    // clang-format off
    return sql_list(db,
        "SELECT s.id, s.id AS 'submission:id', u.name AS user, s.problem, "
        OUTCOME("g.before_id", "g.before_score", "held") " AS 'before:json', "
        OUTCOME("g.after_id", "g.after_score", "coalesce(g.after_held, " HELD_AFTERWARDS ")")
        " AS 'after:json'"
        " FROM rejudged g JOIN submissions s ON s.id = g.submission_id"
        " JOIN users u ON u.id = s.user_id"
        " WHERE g.rejudge_id = ? AND g.submission_id > ? ORDER BY g.submission_id",
        SQL_VALUES(SQL_INT(id), SQL_INT(page->cursor)), page, error);
    // clang-format on
}

static bool conclude(store *db, int64_t id, const char *outcome, errmsg *error)
{
    sql_run(db, "DELETE FROM jobs WHERE rejudge_id = ?", SQL_VALUES(SQL_INT(id)));
    sql_run(db, "UPDATE rejudges SET outcome = ? WHERE id = ?",
            SQL_VALUES(SQL_TEXT(outcome), SQL_INT(id)));
    return sql_finish(db, error);
}

bool rejudges_apply(store *db, int64_t id, errmsg *error)
{
    sql_begin(db);
    sql_run(db,
            "UPDATE results AS fresh SET held = NOT held"
            " FROM rejudged g CROSS JOIN submissions s ON s.id = g.submission_id"
            " WHERE g.rejudge_id = ? AND fresh.id = g.after_id"
            "  AND fresh.held != " HELD_ONCE_APPLIED,
            SQL_VALUES(SQL_INT(id)));
    sql_run(db,
            "UPDATE submissions AS s SET result_id = g.after_id,"
            "  ran_on = (SELECT device FROM results WHERE id = g.after_id)"
            " FROM rejudged g WHERE g.rejudge_id = ? AND NOT g.failed AND g.after_id > s.result_id"
            "  AND (s.id = g.submission_id OR s.same_as = g.submission_id)",
            SQL_VALUES(SQL_INT(id)));
    return conclude(db, id, "applied", error);
}

bool rejudges_discard(store *db, int64_t id, errmsg *error)
{
    sql_begin(db);
    return conclude(db, id, "discarded", error);
}
