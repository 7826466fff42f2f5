/* Users, and the teams that they form. */
#pragma once

#include "store/page.h"
#include "store/store.h"

/* The first organiser, who can be neither demoted nor disabled. */
#define USERS_ADMIN "admin"

/* Who made an account. Anyone may be behind one that its user registered. */
#define USER_FROM_ORGANISER "organiser"
#define USER_FROM_ROSTER "roster"
#define USER_FROM_SELF "self"

enum { USERS_MAX_NAME_CHARACTERS = 64, USERS_MAX_DETAIL_CHARACTERS = 200 };

/* Refuses a name, in valid UTF-8, that is too long, shows nothing, has a space at either end, or
 * has a character that would disturb the text around it. A team's name obeys the same rules. */
bool users_check_name(const char *name, errmsg *error);

/* Refuses a line that is too long or has a control character. */
bool users_check_line(const char *text, size_t max_characters, errmsg *error);

/* What a reader would take a name in valid UTF-8 for. The caller frees it. */
char *users_name_key(const char *name);
bool users_is_admin(const char *name);

/* Adds a contestant whose name has been checked. Gives 0 if the name is taken: two that differ only
 * in case, width, composition or invisible characters are the same. */
bool users_add(store *db, const char *name, const char *origin, int64_t *id, errmsg *error);
bool users_rename(store *db, int64_t id, const char *name, bool *taken, errmsg *error);

/* The display name is all that other contestants see of a user. It starts as the user's name,
 * unless that came from a roster or looks like a student number or an email; then, as for "", it is
 * random. */
bool users_set_display_name(store *db, int64_t id, const char *name, bool *taken, errmsg *error);

/* Each gives 0 if there is none. The name may be any bytes. */
bool users_find(store *db, const char *name, int64_t *id, errmsg *error);
bool users_find_displayed(store *db, const char *name, int64_t *id, errmsg *error);

/* Whom a campus login, in valid UTF-8, stands for: the user to whom a roster gave it, or else the
 * one of that name who has no other. Never one who registered themselves, and never the admin. */
bool users_find_login(store *db, const char *login, int64_t *id, errmsg *error);

/* NULL leaves a field as it is, and "" clears it. */
typedef struct {
    const char *role; /* "contestant" or "organiser" */
    const char *full_name, *email, *team;
    const char *login, *student_number, *canvas_id; /* as a gradebook knows the user */
    const char *origin;
    const char *disqualified; /* the reason */
    const bool *disabled;
} user_change;

bool users_change(store *db, int64_t id, const user_change *change, errmsg *error);

/* Finds a roster's user who has been renamed, or whom another export names by another column: one
 * with this full name, and this student number, login or email, whichever both have first. */
bool users_find_person(store *db, const user_change *facts, int64_t *id, errmsg *error);

/* The caller frees the record, even after a failure. */
bool users_describe(store *db, int64_t id, cJSON **record, errmsg *error);

/* Either filter may be NULL, and is otherwise valid UTF-8. */
bool users_list(store *db, const char *search, const char *team, store_page *page, errmsg *error);
bool users_list_teams(store *db, store_page *page, errmsg *error);
