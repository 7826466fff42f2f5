#include "store/sql.h"

#include <math.h>
#include <string.h>

#include "common/text.h"

static bool has_failed(const store *db)
{
    return errmsg_is_set(&db->failure);
}

static void check(store *db, int status)
{
    if (status == SQLITE_OK || status == SQLITE_ROW || status == SQLITE_DONE || has_failed(db))
        return;
    db->damaged |= status == SQLITE_CORRUPT || status == SQLITE_NOTADB;
    db->cannot_write |=
        status == SQLITE_FULL || status == SQLITE_IOERR || status == SQLITE_READONLY;
    /* SQLite calls an exhausted quota a "disk I/O error", like any other. */
    int cause = status == SQLITE_IOERR ? sqlite3_system_errno(db->connection) : 0;
    errmsg_set(&db->failure, "the database failed: %s%s%s", sqlite3_errmsg(db->connection),
               cause ? ": " : "", cause ? strerror(cause) : "");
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

static sqlite3_stmt *take_idle(store *db, size_t place)
{
    sqlite3_stmt *statement = db->idle[place];
    for (db->idle_count--; place < db->idle_count; place++)
        db->idle[place] = db->idle[place + 1];
    return statement;
}

void sql_disconnect(store *self)
{
    while (self->idle_count)
        sqlite3_finalize(self->idle[--self->idle_count]);
    sqlite3_close(TAKE(self->connection));
}

sql_rows sql_query(store *db, const char *text, const sql_value *values)
{
    sql_rows rows = {.db = db};
    for (size_t i = db->idle_count; i-- > 0 && !rows.statement;) {
        if (text_equal(sqlite3_sql(db->idle[i]), text))
            rows.statement = take_idle(db, i);
    }
    if (!rows.statement && !has_failed(db))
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
    store *db = rows->db;
    if (!rows->statement)
        return;
    sqlite3_reset(rows->statement);
    sqlite3_clear_bindings(rows->statement);
    if (db->idle_count == SQL_KEPT_STATEMENTS)
        sqlite3_finalize(take_idle(db, 0));
    db->idle[db->idle_count++] = TAKE(rows->statement);
}

int64_t sql_int(const sql_rows *rows, int column)
{
    return sqlite3_column_int64(rows->statement, column);
}

double sql_real(const sql_rows *rows, int column)
{
    return sqlite3_column_double(rows->statement, column);
}

const char *sql_peek(const sql_rows *rows, int column)
{
    return (const char *)sqlite3_column_text(rows->statement, column);
}

double sql_real_or_nan(const sql_rows *rows, int column)
{
    return sqlite3_column_type(rows->statement, column) == SQLITE_NULL ? NAN
                                                                       : sql_real(rows, column);
}

char *sql_text(const sql_rows *rows, int column)
{
    const char *text = sql_peek(rows, column);
    return text ? text_copy(text) : NULL;
}

static cJSON *column_to_json(const sql_rows *rows, int column, const char *kind)
{
    int type = sqlite3_column_type(rows->statement, column);
    if (text_equal(kind, ":bool"))
        return cJSON_CreateBool(sql_int(rows, column) != 0);
    if (type == SQLITE_NULL)
        return cJSON_CreateNull();
    if (text_equal(kind, ":json"))
        return cJSON_CreateRaw(sql_peek(rows, column));
    if (type == SQLITE_TEXT || text_equal(kind, ":id"))
        return cJSON_CreateString(sql_peek(rows, column));
    return cJSON_CreateNumber(sql_real(rows, column));
}

cJSON *sql_record(const sql_rows *rows, int first)
{
    cJSON *record = cJSON_CreateObject();
    for (int column = first; column < sqlite3_column_count(rows->statement); column++) {
        const char *name = sqlite3_column_name(rows->statement, column);
        size_t length = strcspn(name, ":");
        cJSON_AddItemToObject(record, strndupa(name, length),
                              column_to_json(rows, column, name + length));
    }
    return record;
}

cJSON *sql_find(store *db, const char *text, const sql_value *values)
{
    AUTO_ROWS sql_rows rows = sql_query(db, text, values);
    return sql_next(&rows) ? sql_record(&rows, 0) : NULL;
}

bool sql_list(store *db, const char *text, const sql_value *values, store_page *page, errmsg *error)
{
    AUTO_ROWS sql_rows rows = sql_query(db, text, values);
    while (sql_next(&rows) && page_add(page, sql_int(&rows, 0), sql_record(&rows, 1)))
        continue;
    return sql_finish(db, error);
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
    if (!db->in_batch)
        sql_script(db, "BEGIN IMMEDIATE");
}

bool sql_finish(store *db, errmsg *error)
{
    if (db->in_batch)
        return !has_failed(db) || FAIL(error, "%s", db->failure.text);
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
