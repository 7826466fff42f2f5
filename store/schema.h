/* The tables, and the steps from each released version of them to the next. */
#pragma once

#include "store/sql.h"

/* Takes every missing step, or none. Leaves a newer database, or another program's, untouched.
 * Foreign keys must be off, since a step may rebuild a table. */
bool schema_migrate(store *db, errmsg *error);
