/* A server's data folder and its one database connection. A function of this folder that changes
 * anything does so in one transaction, which is on disk when it returns true. False always means
 * that the database failed, never that a row was absent. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "common/errmsg.h"

typedef struct store store;

/* Creates the folder and the database if they are new, and brings the schema up to date. Refuses a
 * folder that another server holds, and a database that is lost, damaged or from a newer kjudge. */
store *store_open(const char *folder, errmsg *error);
void store_close(store *self);

/* For this folder only: opens the file and brings its schema up to date. Call sql_disconnect() even
 * after a failure. */
bool store_connect(store *self, const char *path, errmsg *error);

/* A batch makes one transaction of all the calls between these two. Unless `keep`, it is undone. */
void store_begin(store *self);
bool store_end(store *self, bool keep, errmsg *error);

/* Why changes cannot be stored now, as static text that anyone may see; or NULL. */
const char *store_fault(store *self);

/* Changes whenever a board or a contest's standings may have. */
uint64_t store_rankings_version(const store *self);

/* A moment in the form that the store keeps and compares: 2025-03-01T09:30:12.481Z. */
typedef struct {
    char text[32]; /* empty for none */
} store_time;

store_time store_time_at(int64_t seconds, int milliseconds);
store_time store_now(void);

static inline const char *store_time_or_null(const store_time *moment)
{
    return moment->text[0] ? moment->text : NULL;
}

static inline void store_close_at(store **self)
{
    store_close(*self);
}
