#include "store/accounts/erasure.h"

#include "store/sql.h"

#define THEIR_SUBMISSIONS " (SELECT id FROM submissions WHERE user_id = ?1)"

// clang-format off
static const char *const steps[] = {
    "UPDATE audit SET detail = json_remove(detail, '$.full_name', '$.email', '$.display_name')"
    " FROM users u WHERE u.id = ?1 AND action IN ('add_user', 'change_user')"
    " AND (lower(target) = lower('/api/v1/users/' || u.name) OR json_extract(detail, '$.name') = u.name"
    "  OR json_extract(detail, '$.full_name') = u.full_name OR json_extract(detail, '$.email') = u.email)",

    "DELETE FROM contents WHERE id IN"
    " (SELECT content_id FROM file_names WHERE submission_id IN" THEIR_SUBMISSIONS ")"
    " AND NOT EXISTS (SELECT 1 FROM file_names JOIN submissions s ON s.id = submission_id"
    "  WHERE content_id = contents.id AND s.user_id != ?1)",
    "DELETE FROM file_names WHERE submission_id IN" THEIR_SUBMISSIONS,
    "DELETE FROM jobs WHERE submission_id IN" THEIR_SUBMISSIONS,
    "DELETE FROM rejudged WHERE submission_id IN" THEIR_SUBMISSIONS,
    "DELETE FROM scores WHERE submission_id IN" THEIR_SUBMISSIONS,
    "DELETE FROM profiles WHERE result_id IN"
    " (SELECT id FROM results WHERE submission_id IN" THEIR_SUBMISSIONS ")",
    "DELETE FROM results WHERE submission_id IN" THEIR_SUBMISSIONS,
    "DELETE FROM submissions WHERE user_id = ?1",
    "DELETE FROM turns WHERE user_id = ?1",
    "DELETE FROM extensions WHERE user_id = ?1",
    "DELETE FROM tokens WHERE user_id = ?1",
    "INSERT OR IGNORE INTO revoked SELECT " ERASURE_ACCOUNT_KEY " FROM users WHERE id = ?1",
    "DELETE FROM users WHERE id = ?1",
};
// clang-format on

bool erasure_remove_user(store *db, int64_t id, int64_t *submissions, errmsg *error)
{
    sql_begin(db);
    /* Submissions and results refer to each other. */
    sql_script(db, "PRAGMA defer_foreign_keys = ON; PRAGMA secure_delete = ON");
    *submissions = sql_run(db, "SELECT count(*) FROM" THEIR_SUBMISSIONS, SQL_VALUES(SQL_INT(id)));
    for (size_t i = 0; i < COUNT_OF(steps); i++)
        sql_run(db, steps[i], SQL_VALUES(SQL_INT(id)));
    db->log_holds_erased = true;
    return sql_finish(db, error);
}
