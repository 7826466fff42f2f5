/* A server's data folder and its one database connection. A function of this folder that changes
 * anything does so in one transaction, which is on disk when it returns true. False always means
 * that the database failed, never that a row was absent. */
#pragma once

#include "common/errmsg.h"

typedef struct store store;

/* Creates the folder and the database if they are missing, and brings the schema up to date.
 * Refuses a folder that another server holds, and a database from a newer kjudge. */
store *store_open(const char *folder, errmsg *error);
void store_close(store *self);

static inline void store_close_at(store **self)
{
    store_close(*self);
}
