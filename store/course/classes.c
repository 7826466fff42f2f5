#include "store/course/classes.h"

#include <string.h>
#include <unistr.h>

#include "store/course/rules.h"
#include "store/users.h"

bool classes_check_name(const char *name, errmsg *error)
{
    if (u8_check((const uint8_t *)name, strlen(name)))
        return FAIL(error, "expected UTF-8");
    AUTO_FREE char *key = users_name_key(name);
    return users_check_line(name, CLASSES_MAX_NAME_CHARACTERS, error) &&
           (*key || FAIL(error, "the name is empty"));
}

bool classes_enrol(store *db, const char *name, int64_t user_id, const bool *assistant,
                   errmsg *error)
{
    AUTO_FREE char *key = users_name_key(name);
    sql_run(db,
            "INSERT INTO members VALUES"
            " (?1, coalesce((SELECT class FROM members WHERE class_key = ?1), ?2), ?3, ?4)"
            " ON CONFLICT DO UPDATE SET assistant = ?4 WHERE ?5",
            SQL_VALUES(SQL_TEXT(key), SQL_TEXT(name), SQL_INT(user_id),
                       SQL_INT(assistant && *assistant), SQL_INT(assistant != NULL)));
    return sql_finish(db, error);
}

bool classes_withdraw(store *db, const char *name, int64_t user_id, bool *found, errmsg *error)
{
    AUTO_FREE char *key = users_name_key(name);
    *found = sql_run(db, "DELETE FROM members WHERE class_key = ? AND user_id = ? RETURNING 1",
                     SQL_VALUES(SQL_TEXT(key), SQL_INT(user_id)));
    return sql_finish(db, error);
}

bool classes_find(store *db, const char *name, int64_t user_id, cJSON **record, errmsg *error)
{
    AUTO_FREE char *key = users_name_key(name);
    *record = sql_find(db,
                       "SELECT class AS name, max(user_id = ? AND assistant) AS 'assistant:bool'"
                       " FROM members WHERE class_key = ? GROUP BY class_key",
                       SQL_VALUES(SQL_INT(user_id), SQL_TEXT(key)));
    return sql_finish(db, error);
}

bool classes_list(store *db, int64_t assistant_id, store_page *page, errmsg *error)
{
    return sql_list(db,
                    "SELECT min(m.rowid), class AS name, total(NOT assistant) AS students,"
                    "  json_group_array(u.name) FILTER (WHERE assistant) AS 'assistants:json'"
                    " FROM members m JOIN users u ON u.id = user_id GROUP BY class_key"
                    " HAVING min(m.rowid) > ?1 AND (?2 = 0 OR max(user_id = ?2 AND assistant))"
                    " ORDER BY 1",
                    SQL_VALUES(SQL_INT(page->cursor), SQL_INT(assistant_id)), page, error);
}

bool classes_list_members(store *db, const char *name, store_page *page, errmsg *error)
{
    AUTO_FREE char *key = users_name_key(name);
    return sql_list(db,
                    "SELECT user_id, name AS user, full_name, assistant AS 'assistant:bool'"
                    " FROM members JOIN users u ON u.id = user_id"
                    " WHERE class_key = ? AND user_id > ? ORDER BY user_id",
                    SQL_VALUES(SQL_TEXT(key), SQL_INT(page->cursor)), page, error);
}

bool classes_of_user(store *db, int64_t user_id, char **places, errmsg *error)
{
    AUTO_ROWS sql_rows rows = sql_query(
        db, "SELECT group_concat(assistant || class_key, char(10)) FROM members WHERE user_id = ?",
        SQL_VALUES(SQL_INT(user_id)));
    *places = sql_next(&rows) ? sql_text(&rows, 0) : NULL;
    return sql_finish(db, error);
}

bool classes_assists_user(store *db, int64_t user_id, int64_t student_id, bool *assists,
                          errmsg *error)
{
    *assists = sql_run(db,
                       "SELECT 1 FROM members a JOIN members s USING (class_key)"
                       " WHERE a.user_id = ? AND a.assistant AND s.user_id = ? AND NOT s.assistant",
                       SQL_VALUES(SQL_INT(user_id), SQL_INT(student_id)));
    return sql_finish(db, error);
}

bool classes_assisted_contest(store *db, int64_t user_id, int64_t submission_id,
                              int64_t *contest_id, errmsg *error)
{
    // clang-format off
    *contest_id = sql_run(db,
        "SELECT c.id FROM submissions s, contests c"
        " WHERE s.id = ?2 AND " CONTEST_HAS_ASSISTANT("?1") " AND " CONTEST_HAS_SUBMISSION " LIMIT 1",
        SQL_VALUES(SQL_INT(user_id), SQL_INT(submission_id)));
    // clang-format on
    return sql_finish(db, error);
}
