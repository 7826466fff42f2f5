/* Which server the commands talk to, and as whom: the environment, else what `kjudge login` saved.
 */
#pragma once

#include "common/errmsg.h"

/* Owns its strings. Only `server` is never NULL. */
typedef struct {
    char *server; /* "https://judge.example", with no slash at the end */
    char *token;
    char *ca_file;
} account;

/* `server` takes the place of KJUDGE_SERVER unless it is NULL. A saved token or certificate is used
 * only for the server that it was saved with. Free it even after a failure. */
bool account_load(const char *server, account *self, errmsg *error);
void account_free(account *self);

/* Drops the space around a pasted token, and refuses what no token could be. */
bool account_set_token(account *self, const char *text, errmsg *error);

/* Readable by the user alone. */
bool account_save(const account *self, errmsg *error);
bool account_forget(errmsg *error);
