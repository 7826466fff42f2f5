#include "store/boards.h"

#include <math.h>

#include "store/sql.h"

#define KEY_COLUMNS "problem, problem_version, suite, device_model, timing_method"
#define KEY_VALUES(key)                                                                            \
    SQL_TEXT((key)->problem), SQL_TEXT((key)->problem_version), SQL_TEXT((key)->suite),            \
        SQL_TEXT((key)->device_model), SQL_TEXT((key)->timing_method)

#define KIND_OF(method) "rtrim(" method ", '0123456789')"

/* A database from before boards outlasted versions may have several. Once one of those has taken a
 * new result, it is the one. */
static int64_t look_up(store *db, const board_key *key)
{
    // clang-format off
    return sql_run(db,
        "SELECT id FROM boards WHERE (problem, suite, device_model) = (?1, ?3, ?4)"
        " AND " KIND_OF("timing_method") " = " KIND_OF("?5")
        " ORDER BY baselines IS NULL, problem_version != ?2,"
        "  (SELECT max(submission_id) FROM scores WHERE board_id = boards.id) DESC LIMIT 1",
        SQL_VALUES(KEY_VALUES(key)));
    // clang-format on
}

bool boards_find(store *db, const board_key *key, board *found, errmsg *error)
{
    found->id = look_up(db, key);
    return sql_finish(db, error);
}

bool boards_read_calibration(store *db, int64_t id, cJSON **calibration, errmsg *error)
{
    AUTO_ROWS sql_rows rows =
        sql_query(db,
                  "SELECT json_object('peaks', json_object('gflops', gflops, 'gb_per_s', gb_per_s),"
                  " 'baselines', json(coalesce(baselines, '[]'))) FROM boards WHERE id = ?",
                  SQL_VALUES(SQL_INT(id)));
    *calibration = sql_next(&rows) ? cJSON_Parse(sql_peek(&rows, 0)) : NULL;
    return sql_finish(db, error);
}

int64_t boards_provide(store *db, const board_key *key, const cJSON *calibration)
{
    int64_t id = look_up(db, key);
    if (!id)
        id = sql_run(db,
                     "INSERT INTO boards (" KEY_COLUMNS ", gflops, gb_per_s)"
                     " VALUES (?, ?, ?, ?, ?, 0, 0) RETURNING id",
                     SQL_VALUES(KEY_VALUES(key)));
    AUTO_FREE char *text = calibration ? json_print(calibration) : NULL;
    sql_run(db,
            "UPDATE boards SET gflops = coalesce(json_extract(?2, '$.peaks.gflops'), 0),"
            "  gb_per_s = coalesce(json_extract(?2, '$.peaks.gb_per_s'), 0),"
            "  baselines = json_extract(?2, '$.baselines') WHERE id = ?1",
            SQL_VALUES(SQL_INT(id), SQL_TEXT(text)));
    sql_run(db, "UPDATE OR IGNORE boards SET problem_version = ?, timing_method = ? WHERE id = ?",
            SQL_VALUES(SQL_TEXT(key->problem_version), SQL_TEXT(key->timing_method), SQL_INT(id)));
    return id;
}

board_key boards_key_of(const cJSON *object)
{
    return (board_key){
        .problem = json_get_text(object, "problem"),
        .problem_version = json_get_text(object, "problem_version"),
        .suite = json_get_text(object, "suite"),
        .device_model = json_get_text(object, "device_model"),
        .timing_method = json_get_text(object, "timing_method"),
    };
}

#define SHOWN_BOARDS                                                                               \
    " FROM boards WHERE problem = ?1 AND EXISTS (SELECT 1 FROM scores"                             \
    "  WHERE board_id = boards.id AND (?2 IS NULL OR submitted_at < ?2))"

bool boards_describe(store *db, const char *problem, board_view view, cJSON **record, errmsg *error)
{
    *record = sql_find(db, "SELECT " KEY_COLUMNS SHOWN_BOARDS " AND id = ?3",
                       SQL_VALUES(SQL_TEXT(problem), SQL_TEXT(view.before), SQL_INT(view.id)));
    return sql_finish(db, error);
}

bool boards_list(store *db, const char *problem, const char *before, store_page *page,
                 errmsg *error)
{
    return sql_list(
        db, "SELECT id, id AS 'id:id', " KEY_COLUMNS SHOWN_BOARDS " AND id < ?3 ORDER BY id DESC",
        SQL_VALUES(SQL_TEXT(problem), SQL_TEXT(before), SQL_INT(page_ceiling(page))), page, error);
}

/* The times of a submission's public cases. */
static cJSON *read_cases(store *db, int64_t submission_id)
{
    static const char *const keys[] = {"name",        "time_us",  "ci_us",
                                       "baseline_us", "bound_us", "score"};
    AUTO_ROWS sql_rows rows = sql_query(db,
                                        "SELECT report FROM results WHERE id ="
                                        " (SELECT result_id FROM submissions WHERE id = ?)",
                                        SQL_VALUES(SQL_INT(submission_id)));
    AUTO_JSON cJSON *report = sql_next(&rows) ? cJSON_Parse(sql_peek(&rows, 0)) : NULL;
    cJSON *cases = cJSON_CreateArray(), *each;
    const cJSON *all = json_get(report, "cases");
    cJSON_ArrayForEach (each, all) {
        if (cJSON_IsTrue(json_get(each, "hidden")))
            continue;
        cJSON *shown = cJSON_CreateObject();
        for (size_t i = 0; i < COUNT_OF(keys); i++)
            cJSON_AddItemToObject(shown, keys[i],
                                  cJSON_DetachItemFromObjectCaseSensitive(each, keys[i]));
        cJSON_AddItemToArray(cases, shown);
    }
    return cases;
}

#define IN_VIEW "board_id = ?1 AND accepted AND (?2 IS NULL OR submitted_at < ?2)"

#define ENTRY_OF(user)                                                                             \
    "(SELECT min(+submission_id) FROM scores INDEXED BY scores_best WHERE " IN_VIEW                \
    " AND user_id = " user " AND score >= (SELECT proven FROM scores WHERE " IN_VIEW               \
    "  AND user_id = " user " ORDER BY proven DESC LIMIT 1))"

bool boards_list_entries(store *db, board_view view, bool with_cases, store_page *page,
                         int64_t *total, errmsg *error)
{
    /* One look-up for each user, however many submissions they have made. */
    AUTO_ROWS sql_rows rows = sql_query(
        db,
        "SELECT c.submission_id, low, high, u.id, iif(?3, u.name, u.display_name) AS user,"
        "  u.team, score,"
        "  c.submission_id AS 'submission:id', s.language, c.submitted_at"
        " FROM users u CROSS JOIN scores c ON c.submission_id = " ENTRY_OF(
            "u.id") " CROSS JOIN submissions s ON s.id = c.submission_id"
                    " WHERE u.disqualified IS NULL ORDER BY score DESC, c.submission_id",
        SQL_VALUES(SQL_INT(view.id), SQL_TEXT(view.before), SQL_INT(view.account_names)));
    double low_above = NAN;
    for (*total = 0; sql_next(&rows);) {
        double interval[] = {sql_real_or_nan(&rows, 1), sql_real_or_nan(&rows, 2)};
        bool tied = interval[1] >= low_above;
        low_above = interval[0];
        if (++*total <= page->cursor || page->next ||
            (view.user_id && view.user_id != sql_int(&rows, 3)))
            continue;
        cJSON *entry = sql_record(&rows, 4);
        json_add_number(entry, "rank", (double)*total);
        cJSON_AddItemToObject(entry, "score_ci",
                              isnan(interval[0]) ? cJSON_CreateNull()
                                                 : cJSON_CreateDoubleArray(interval, 2));
        cJSON_AddBoolToObject(entry, "tied", tied);
        if (page_add(page, *total, entry) && with_cases)
            cJSON_AddItemToObject(entry, "cases", read_cases(db, sql_int(&rows, 0)));
    }
    return sql_finish(db, error);
}

bool boards_list_records(store *db, board_view view, store_page *page, errmsg *error)
{
    /* Each step walks the index on to the next higher score. */
    return sql_list(
        db,
        "WITH RECURSIVE out AS (SELECT id FROM users WHERE disqualified IS NOT NULL),"
        " record (id, best) AS (VALUES (0, -1e300) UNION ALL"
        "  SELECT c.submission_id, c.score FROM record JOIN scores c ON c.submission_id = ("
        "   SELECT submission_id FROM scores k INDEXED BY scores_in_order WHERE " IN_VIEW
        "    AND submission_id > record.id AND score > best AND ?3 IN (0, user_id)"
        "    AND user_id NOT IN out AND submission_id <= " ENTRY_OF(
            "k.user_id") "    ORDER BY submission_id LIMIT 1))"
                         " SELECT record.id, iif(?5, u.name, u.display_name) AS user, score,"
                         "   record.id AS 'submission:id', submitted_at"
                         " FROM record JOIN scores ON submission_id = record.id JOIN users u ON "
                         "u.id = user_id"
                         " WHERE record.id > ?4 ORDER BY 1",
        SQL_VALUES(SQL_INT(view.id), SQL_TEXT(view.before), SQL_INT(view.user_id),
                   SQL_INT(page->cursor), SQL_INT(view.account_names)),
        page, error);
}
