#include "store/rejudging/recalibrations.h"

#include <math.h>

#include "store/queue.h"
#include "store/sql.h"

#define ITS_BOARD "(SELECT board_id FROM rejudges WHERE id = ?1)"

bool recalibrations_add(store *db, int64_t board_id, const char *pool, const char *filter_json,
                        bool only_preview, int64_t *id, errmsg *error)
{
    sql_begin(db);
    int64_t borrowed =
        sql_run(db, "SELECT submission_id FROM results WHERE board_id = ? ORDER BY id DESC LIMIT 1",
                SQL_VALUES(SQL_INT(board_id)));
    *id =
        !borrowed
            ? 0
            : sql_run(db,
                      "INSERT INTO rejudges (filter, board_id, only_preview, created_at)"
                      " VALUES (?, ?, ?, " SQL_NOW ") RETURNING id",
                      SQL_VALUES(SQL_TEXT(filter_json), SQL_INT(board_id), SQL_INT(only_preview)));
    if (*id)
        sql_run(db,
                "INSERT INTO jobs (submission_id, device, priority, rejudge_id)"
                " VALUES (?, ?, " QUEUE_PRIORITY_REMEASURE ", ?)",
                SQL_VALUES(SQL_INT(borrowed), SQL_TEXT(pool), SQL_INT(*id)));
    return sql_finish(db, error);
}

bool recalibrations_find(store *db, int64_t id, recalibration *found, errmsg *error)
{
    AUTO_ROWS sql_rows rows =
        sql_query(db,
                  "SELECT json_object('problem', problem, 'calibration', json(calibration),"
                  " 'only_preview', only_preview, 'board', b.id) FROM rejudges g"
                  " JOIN boards b ON b.id = g.board_id WHERE g.id = ? AND outcome IS NULL",
                  SQL_VALUES(SQL_INT(id)));
    cJSON *record = sql_next(&rows) ? cJSON_Parse(sql_peek(&rows, 0)) : NULL;
    *found = (recalibration){.record = record,
                             .problem = json_get_text(record, "problem"),
                             .calibration = json_get(record, "calibration"),
                             .board_id = record ? (int64_t)json_get_number(record, "board") : 0,
                             .only_preview = json_get_number(record, "only_preview") > 0};
    return sql_finish(db, error);
}

typedef struct {
    int64_t id;
    cJSON *report, *full_report;
    result_worth worth;
    bool held;
} rescored;

static void rescored_free(rescored *self)
{
    cJSON_Delete(TAKE(self->report));
    cJSON_Delete(TAKE(self->full_report));
}

/* Moves on to the board's next result. One query for each, since the caller changes them. */
static bool rescore_next(store *db, int64_t rejudge_id, rescorer with, rescored *self)
{
    AUTO_ROWS sql_rows rows = sql_query(db,
                                        "SELECT id, report, full_report, held FROM results"
                                        " WHERE board_id = " ITS_BOARD " AND id > ?2 ORDER BY id",
                                        SQL_VALUES(SQL_INT(rejudge_id), SQL_INT(self->id)));
    rescored_free(self);
    if (!sql_next(&rows))
        return false;
    *self = (rescored){.id = sql_int(&rows, 0),
                       .report = cJSON_Parse(sql_peek(&rows, 1)),
                       .full_report = cJSON_Parse(sql_peek(&rows, 2)),
                       .held = sql_int(&rows, 3)};
    /* Where the two differ, an organiser has ruled. */
    bool ruled = self->held != (bool)cJSON_IsTrue(json_get(self->full_report, "held"));
    self->worth = with.rescore(with.context, self->report, self->full_report);
    if (!ruled)
        self->held = cJSON_IsTrue(json_get(self->full_report, "held"));
    return true;
}

static void end_job(store *db, int64_t id)
{
    sql_run(db, "DELETE FROM jobs WHERE rejudge_id = ?", SQL_VALUES(SQL_INT(id)));
}

bool recalibrations_preview(store *db, int64_t id, const cJSON *calibration, rescorer with,
                            errmsg *error)
{
    sql_begin(db);
    AUTO_FREE char *text = json_print(calibration);
    sql_run(db, "UPDATE rejudges SET calibration = ? WHERE id = ?",
            SQL_VALUES(SQL_TEXT(text), SQL_INT(id)));
    CLEANUP(rescored_free) rescored each = {0};
    while (rescore_next(db, id, with, &each))
        sql_run(db,
                "INSERT INTO rejudged (rejudge_id, submission_id, before_id, after_id, failed,"
                "  verdict_changed, before_score, after_score, after_held)"
                " SELECT ?1, s.id, r.id, r.id, 0, 0, r.score, coalesce(?3, r.score), ?4"
                " FROM results r JOIN submissions s ON s.id = r.submission_id"
                " WHERE r.id = ?2 AND s.result_id = r.id",
                SQL_VALUES(SQL_INT(id), SQL_INT(each.id), SQL_REAL(each.worth.score),
                           SQL_INT(each.held)));
    end_job(db, id);
    return sql_finish(db, error);
}

bool recalibrations_fail(store *db, int64_t id, const char *why, errmsg *error)
{
    sql_begin(db);
    sql_run(db, "UPDATE rejudges SET outcome = 'discarded', failure = ? WHERE id = ?",
            SQL_VALUES(SQL_TEXT(why), SQL_INT(id)));
    end_job(db, id);
    return sql_finish(db, error);
}

bool recalibrations_apply(store *db, int64_t id, rescorer with, errmsg *error)
{
    sql_begin(db);
    sql_run(db,
            "UPDATE boards SET gflops = json_extract(calibration, '$.peaks.gflops'),"
            "  gb_per_s = json_extract(calibration, '$.peaks.gb_per_s'),"
            "  baselines = json_extract(calibration, '$.baselines')"
            " FROM rejudges g WHERE g.id = ? AND boards.id = g.board_id",
            SQL_VALUES(SQL_INT(id)));
    CLEANUP(rescored_free) rescored each = {0};
    while (rescore_next(db, id, with, &each)) {
        if (isnan(each.worth.score))
            continue;
        AUTO_FREE char *report = json_print(each.report), *full = json_print(each.full_report);
        sql_run(db,
                "UPDATE results SET score = ?, low = ?, high = ?, proven = ?, held = ?, report = ?,"
                " full_report = ?7, timing_method = json_extract(?7, '$.timing_method')"
                " WHERE id = ?",
                SQL_VALUES(RESULT_WORTH_VALUES(each.worth), SQL_INT(each.held), SQL_TEXT(report),
                           SQL_TEXT(full), SQL_INT(each.id)));
    }
    sql_run(db, "UPDATE rejudges SET outcome = 'applied' WHERE id = ?", SQL_VALUES(SQL_INT(id)));
    return sql_finish(db, error);
}
