/* What the data folder must hold before its database is opened, and the copy made for an upgrade.
 */
#pragma once

#include "store/sql.h"

/* Creates the database's file in a new folder. Refuses a folder that has been used, but whose
 * database is missing or empty. */
bool folder_provide_database(const char *folder, const char *path, errmsg *error);

/* Reads every page, and refuses a damaged database. Then brings its schema up to date, leaving a
 * copy of the old one beside it. */
bool folder_check_and_upgrade(store *db, errmsg *error);
