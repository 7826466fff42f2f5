#include "store/sql.h"

#include "common/text.h"

static bool has_failed(const store *db)
{
    return errmsg_is_set(&db->failure);
}

static void check(store *db, int status)
{
    if (status != SQLITE_OK && status != SQLITE_ROW && status != SQLITE_DONE && !has_failed(db))
        errmsg_set(&db->failure, "the database failed: %s", sqlite3_errmsg(db->connection));
}

static int bind_value(sqlite3_stmt *statement, int place, const sql_value *value)
{
    switch (value->type) {
    case SQLITE_INTEGER:
        return sqlite3_bind_int64(statement, place, value->integer);
    case SQLITE_FLOAT:
        return sqlite3_bind_double(statement, place, value->real);
    case SQLITE_TEXT:
        return sqlite3_bind_text(statement, place, value->bytes, -1, SQLITE_STATIC);
    default:
        return sqlite3_bind_blob64(statement, place, value->bytes, value->size, SQLITE_STATIC);
    }
}

sql_rows sql_query(store *db, const char *text, const sql_value *values)
{
    sql_rows rows = {.db = db};
    if (!has_failed(db))
        check(db, sqlite3_prepare_v2(db->connection, text, -1, &rows.statement, NULL));
    for (int i = 0; values && values[i].type && !has_failed(db); i++)
        check(db, bind_value(rows.statement, i + 1, &values[i]));
    return rows;
}

bool sql_next(sql_rows *rows)
{
    if (has_failed(rows->db))
        return false;
    int status = sqlite3_step(rows->statement);
    check(rows->db, status);
    return status == SQLITE_ROW;
}

void sql_close(sql_rows *rows)
{
    sqlite3_finalize(TAKE(rows->statement));
}

int64_t sql_int(const sql_rows *rows, int column)
{
    return sqlite3_column_int64(rows->statement, column);
}

double sql_real(const sql_rows *rows, int column)
{
    return sqlite3_column_double(rows->statement, column);
}

char *sql_text(const sql_rows *rows, int column)
{
    const char *text = (const char *)sqlite3_column_text(rows->statement, column);
    return text ? text_copy(text) : NULL;
}

int64_t sql_run(store *db, const char *text, const sql_value *values)
{
    AUTO_ROWS sql_rows rows = sql_query(db, text, values);
    if (!sql_next(&rows))
        return 0;
    int64_t first = sql_int(&rows, 0);
    while (sql_next(&rows))
        continue;
    return first;
}

void sql_script(store *db, const char *text)
{
    if (!has_failed(db))
        check(db, sqlite3_exec(db->connection, text, NULL, NULL, NULL));
}

void sql_begin(store *db)
{
    sql_script(db, "BEGIN IMMEDIATE");
}

bool sql_finish(store *db, errmsg *error)
{
    if (!sqlite3_get_autocommit(db->connection))
        sql_script(db, "COMMIT");
    if (!has_failed(db))
        return true;
    if (!sqlite3_get_autocommit(db->connection))
        sqlite3_exec(db->connection, "ROLLBACK", NULL, NULL, NULL);
    *error = db->failure;
    db->failure.text[0] = '\0';
    return false;
}
