#include "store/audit_log.h"

#include "store/sql.h"

bool audit_log_add(store *db, const char *user, const char *action, const char *target,
                   const char *detail, errmsg *error)
{
    sql_run(db,
            "INSERT INTO audit (at, user, action, target, detail) VALUES (" SQL_NOW ", ?, ?, ?, ?)",
            SQL_VALUES(SQL_TEXT(user), SQL_TEXT(action), SQL_TEXT(target), SQL_TEXT(detail)));
    return sql_finish(db, error);
}

bool audit_log_list(store *db, store_page *page, errmsg *error)
{
    return sql_list(db,
                    "SELECT id, id AS 'id:id', at, user, action, target, detail AS 'detail:json'"
                    " FROM audit WHERE id < ? ORDER BY id DESC",
                    SQL_VALUES(SQL_INT(page_ceiling(page))), page, error);
}
