/* Removing a user, with all that the database holds about them. */
#pragma once

#include "store/store.h"

/* How the table `revoked` names a row of `users`: neither part changes, and ids alone are reused.
 */
#define ERASURE_ACCOUNT_KEY "(id || ' ' || created_at)"

/* Their bytes are overwritten, but for files that another user also sent. The audit log keeps their
 * name, and loses their details. Gives the count of their submissions. */
bool erasure_remove_user(store *db, int64_t id, int64_t *submissions, errmsg *error);
