/* Statements with bound values, for this folder only. After a failure every statement does nothing
 * until sql_finish() reports it, so a transaction reads straight through with one test. */
#pragma once

#include <sqlite3.h>
#include <stdint.h>

#include "common/memory.h"
#include "store/store.h"

struct store {
    sqlite3 *connection;
    int lock_fd;
    errmsg failure;
};

/* In RFC 3339, which sorts as text. */
#define SQL_NOW "strftime('%Y-%m-%dT%H:%M:%fZ', 'now')"

typedef struct {
    int type; /* 0 ends a list */
    int64_t integer;
    double real;
    const void *bytes;
    size_t size;
} sql_value;

/* The bytes are borrowed for as long as the statement lives. NULL and NaN are bound as NULL. */
#define SQL_INT(value) ((sql_value){.type = SQLITE_INTEGER, .integer = (value)})
#define SQL_REAL(value) ((sql_value){.type = SQLITE_FLOAT, .real = (value)})
#define SQL_TEXT(value) ((sql_value){.type = SQLITE_TEXT, .bytes = (value)})
#define SQL_BLOB(value, count) ((sql_value){.type = SQLITE_BLOB, .bytes = (value), .size = (count)})
#define SQL_VALUES(...) ((const sql_value[]){__VA_ARGS__, {0}})

typedef struct {
    store *db;
    sqlite3_stmt *statement;
} sql_rows;

/* `values` is NULL or made by SQL_VALUES. */
sql_rows sql_query(store *db, const char *text, const sql_value *values);
bool sql_next(sql_rows *rows);
void sql_close(sql_rows *rows);

#define AUTO_ROWS CLEANUP(sql_close)

/* A column of the current row. NULL reads as 0, or as NULL. The caller frees the text. */
int64_t sql_int(const sql_rows *rows, int column);
double sql_real(const sql_rows *rows, int column);
char *sql_text(const sql_rows *rows, int column);

/* Runs a statement to its end. Returns the first column of its first row, or 0 if it has none. */
int64_t sql_run(store *db, const char *text, const sql_value *values);

/* Runs several statements that take no values. */
void sql_script(store *db, const char *text);

void sql_begin(store *db);

/* Ends every use of the store: commits an open transaction, or rolls it back after a failure. */
bool sql_finish(store *db, errmsg *error);
