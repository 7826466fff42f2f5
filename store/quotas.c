#include "store/quotas.h"

#include "store/sql.h"

enum { QUEUED_WAIT_S = 10 };

static void check_window(store *db, int64_t user_id, quota_refusal window, quota_refusal *longest)
{
    if (!window.limit)
        return;
    window.wait_s =
        sql_run(db,
                "SELECT CAST(1 + ? - " SQL_SECONDS(
                    "submitted_at", "'now'") " AS INTEGER)"
                                             " FROM submissions WHERE user_id = ? AND charged "
                                             "ORDER BY id DESC LIMIT 1 OFFSET ?",
                SQL_VALUES(SQL_INT(window.wait_s), SQL_INT(user_id), SQL_INT(window.limit - 1)));
    if (window.wait_s > longest->wait_s)
        *longest = window;
}

/* The wait ends when the submission that reached the limit, counting back from now, is a day old.
 */
static void check_bytes(store *db, int64_t user_id, int64_t limit_mb, quota_refusal *longest)
{
    if (!limit_mb)
        return;
    // clang-format off
    AUTO_ROWS sql_rows rows = sql_query(db,
        "SELECT stored_bytes, submitted_at FROM submissions WHERE user_id = ?"
        " AND submitted_at > strftime('%Y-%m-%dT%H:%M:%fZ', 'now', '-1 day') ORDER BY submitted_at DESC",
        SQL_VALUES(SQL_INT(user_id)));
    // clang-format on
    for (int64_t bytes = 0; sql_next(&rows);) {
        if ((bytes += sql_int(&rows, 0)) < limit_mb << 20)
            continue;
        int64_t wait_s = sql_run(db, "SELECT 86401 - " SQL_SECONDS("?", "'now'"),
                                 SQL_VALUES(SQL_TEXT(sql_peek(&rows, 1))));
        if (wait_s > longest->wait_s)
            *longest = (quota_refusal){wait_s, limit_mb, "in a day, in MB,"};
        return;
    }
}

bool quotas_check(store *db, const user_quotas *quotas, int64_t user_id, quota_refusal *refusal,
                  errmsg *error)
{
    *refusal = (quota_refusal){0};
    if (quotas->queued &&
        sql_run(db, "SELECT count(*) FROM submissions WHERE user_id = ? AND result_id IS NULL",
                SQL_VALUES(SQL_INT(user_id))) >= quotas->queued)
        *refusal = (quota_refusal){QUEUED_WAIT_S, quotas->queued, "waiting or running"};
    check_window(db, user_id, (quota_refusal){3600, quotas->per_hour, "in an hour"}, refusal);
    check_window(db, user_id, (quota_refusal){86400, quotas->per_day, "in a day"}, refusal);
    check_bytes(db, user_id, quotas->mb_per_day, refusal);
    return sql_finish(db, error);
}
