/* Rights that were taken away stay so when an older database is restored. */
#pragma once

#include "store/sql.h"

/* Applies to `backup` what the database at `live_path` knows: revoked tokens and invitations, and
 * users who are disabled, demoted or erased. Nobody gains a right by it. `schema` is the
 * version that the backup was made in. */
bool revocations_carry(store *backup, int schema, const char *live_path, errmsg *error);
