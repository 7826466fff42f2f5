/* Statements with bound values, for this folder only. After a failure every statement does nothing
 * until sql_finish() reports it, so a transaction reads straight through with one test. */
#pragma once

#include <sqlite3.h>
#include <stdint.h>

#include "common/memory.h"
#include "store/page.h"

enum { SQL_KEPT_STATEMENTS = 96 };

typedef struct store {
    sqlite3 *connection;
    sqlite3_stmt *idle[SQL_KEPT_STATEMENTS]; /* compiled and not in use, the latest last */
    size_t idle_count;
    char *folder;
    int lock_fd;
    bool in_batch;         /* between store_begin() and store_end() */
    bool log_holds_erased; /* so store_end() empties the write-ahead log */
    uint64_t rankings_version;
    errmsg failure;
    int schema_found;  /* before any upgrade */
    bool damaged;      /* SQLite has said so */
    bool cannot_write; /* until store_fault() finds that it can again */
} store;

/* In the data folder. The second holds files that last for one request. */
#define SQL_FILE "kjudge.db"
#define SQL_SCRATCH "scratch"

void sql_disconnect(store *self);

/* In RFC 3339, which sorts as text. */
#define SQL_NOW "strftime('%Y-%m-%dT%H:%M:%fZ', 'now')"

/* The seconds from one such time to another. */
#define SQL_SECONDS(from, to) "((julianday(" to ") - julianday(" from ")) * 86400)"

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

/* The same without a copy, valid until the next row; and with NULL read as NaN. */
const char *sql_peek(const sql_rows *rows, int column);
double sql_real_or_nan(const sql_rows *rows, int column);

/* The current row from column `first` on, as an object that the caller frees. A column's name may
 * end in ":id" for a number that travels as a string, ":bool", or ":json" for text that is JSON. */
cJSON *sql_record(const sql_rows *rows, int first);

/* The first row as a record, or NULL if there is none. */
cJSON *sql_find(store *db, const char *text, const sql_value *values);

/* Fills the page from rows that start with their key, and finishes. */
bool sql_list(store *db, const char *text, const sql_value *values, store_page *page,
              errmsg *error);

/* Runs a statement to its end. Returns the first column of its first row, or 0 if it has none. */
int64_t sql_run(store *db, const char *text, const sql_value *values);

/* Runs several statements that take no values. */
void sql_script(store *db, const char *text);

void sql_begin(store *db);

/* Ends every use of the store: commits an open transaction, or rolls it back after a failure.
 * Within a batch it only reports the failure, and store_end() does the rest. */
bool sql_finish(store *db, errmsg *error);
