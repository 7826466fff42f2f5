/* Users and their tokens. A token is given out once; only its hash is kept. */
#pragma once

#include <stdint.h>

#include "store/store.h"

enum { USERS_MAX_NAME_CHARACTERS = 64 };

typedef struct {
    char text[72];
} user_token;

typedef struct {
    int64_t id; /* 0 for nobody */
    bool organiser;
} user_identity;

/* Refuses a name, in valid UTF-8, that is too long, shows nothing, has a space at either end, or
 * has a character that would disturb the text around it. */
bool users_check_name(const char *name, errmsg *error);

/* Adds a contestant whose name has been checked. Gives nobody if the name is taken: two that differ
 * only in case, width, composition or invisible characters are the same. */
bool users_add(store *db, const char *name, user_identity *user, user_token *token, errmsg *error);

/* Gives nobody for an unknown token. */
bool users_identify(store *db, const char *token, user_identity *user, errmsg *error);

/* Makes sure that the organiser, "admin", exists and that the file holds that user's token. If it
 * does not, writes a new one there and revokes the old. */
bool users_provide_admin(store *db, const char *token_path, errmsg *error);
