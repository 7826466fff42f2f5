/* What proves who a user is. A token is given out once; only its hash is kept. */
#pragma once

#include "store/page.h"
#include "store/store.h"

enum { TOKENS_MAX_PER_USER = 100 };

typedef struct {
    int64_t id;
    char text[72];
} user_token;

typedef struct {
    int64_t id; /* 0 for nobody */
    int64_t token_id;
    bool organiser;
    bool disabled;
    bool assistant; /* in some class */
} user_identity;

/* With `alone`, revokes the user's others. Gives the id 0 if the user has too many. */
bool tokens_issue(store *db, int64_t user_id, const char *label, bool alone, user_token *token,
                  errmsg *error);
bool tokens_revoke(store *db, int64_t user_id, int64_t token_id, bool *found, errmsg *error);
bool tokens_list(store *db, int64_t user_id, int64_t current_id, store_page *page, errmsg *error);

/* Gives nobody for an unknown token. */
bool tokens_identify(store *db, const char *token, user_identity *user, errmsg *error);

/* Makes sure that the user "admin" exists, and that admin.token in the data folder holds an
 * organiser's token. Where the file holds no token at all, the old ones are revoked. */
bool tokens_provide_admin(store *db, errmsg *error);
bool tokens_save_admin(const store *db, const user_token *token, errmsg *error);

/* Makes the token in admin.token, if it is an organiser's in `db`, the admin's in `other` too. */
bool tokens_carry_admin(store *db, store *other, errmsg *error);
