/* The tables, and the steps from each released version of them to the next. */
#pragma once

#include "store/sql.h"

int schema_latest(void);

/* Gives 0 for an empty database. Refuses a newer one, and another program's. */
bool schema_read_version(store *db, int *found, errmsg *error);

/* Takes every missing step, or none. Foreign keys must be off, since a step may rebuild a table. */
bool schema_migrate(store *db, errmsg *error);
