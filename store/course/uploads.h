/* Uploaded problems. The database has them, so a backup does too; jobs read a copy of each from
 * problems/ in the data folder. */
#pragma once

#include "common/text.h"
#include "store/store.h"

/* Adds or replaces one. Unless it is open, or was so before, only organisers see it until it is in
 * a contest. */
bool uploads_save(store *db, const char *name, const buffer *packed, bool is_open, errmsg *error);

bool uploads_remove(store *db, const char *name, errmsg *error);

/* Makes problems/ hold NAME`suffix` for each, and no other such file. */
bool uploads_write_files(store *db, const char *suffix, errmsg *error);
