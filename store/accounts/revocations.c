#include "store/accounts/revocations.h"

#include "store/accounts/erasure.h"

#define KEY ERASURE_ACCOUNT_KEY

// clang-format off
/* Schema 2 kept no record of revocations, so its tokens hold only while the same account has them. */
static const char unrecorded[] =
    "DELETE FROM main.tokens WHERE hash NOT IN (SELECT hash FROM live.tokens) AND user_id IN"
    "  (SELECT id FROM main.users WHERE " KEY " IN (SELECT " KEY " FROM live.users));"
    "DELETE FROM main.invitations WHERE code NOT IN (SELECT code FROM live.invitations)"
    "  AND EXISTS (SELECT 1 FROM main.users WHERE " KEY " IN (SELECT " KEY " FROM live.users));";

static const char recorded[] =
    "INSERT OR IGNORE INTO main.revoked SELECT what FROM live.revoked;"
    /* This backup may be too old to know of a disabled user, whom the next one would bring back. */
    "INSERT OR IGNORE INTO main.revoked SELECT hash FROM live.tokens WHERE user_id IN (SELECT id"
    "  FROM live.users WHERE disabled AND " KEY " NOT IN (SELECT " KEY " FROM main.users));"
    "DELETE FROM main.tokens WHERE hash IN main.revoked;"
    "DELETE FROM main.invitations WHERE code IN main.revoked;"
    "UPDATE main.invitations AS i SET uses_left = l.uses_left"
    "  FROM live.invitations l WHERE l.code = i.code AND l.uses_left < i.uses_left;"
    "UPDATE main.users SET disabled = 1 WHERE " KEY " IN (SELECT " KEY " FROM live.users WHERE disabled);"
    "UPDATE main.users SET role = 'contestant'"
    "  WHERE " KEY " IN (SELECT " KEY " FROM live.users WHERE role = 'contestant');"
    "DELETE FROM main.members AS m WHERE assistant"
    "  AND user_id IN (SELECT id FROM main.users WHERE " KEY " IN (SELECT " KEY " FROM live.users))"
    "  AND NOT EXISTS (SELECT 1 FROM live.members l"
    "   WHERE l.user_id = m.user_id AND l.class_key = m.class_key AND l.assistant);";
// clang-format on

bool revocations_carry(store *backup, int schema, const char *live_path, errmsg *error)
{
    sql_run(backup, "ATTACH ? AS live", SQL_VALUES(SQL_TEXT(live_path)));
    if (schema < 3)
        sql_script(backup, unrecorded);
    sql_script(backup, recorded);
    sql_script(backup, "DETACH live");
    int64_t id, submissions;
    while ((id = sql_run(backup, "SELECT id FROM users WHERE " KEY " IN revoked LIMIT 1", NULL))) {
        if (!erasure_remove_user(backup, id, &submissions, error))
            return false;
    }
    return sql_finish(backup, error);
}
