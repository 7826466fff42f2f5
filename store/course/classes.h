/* Classes and sections: their students, and their teaching assistants. A class exists while it has
 * a member, and a user may be in several. Names compare as users' do. */
#pragma once

#include "store/page.h"
#include "store/store.h"

enum { CLASSES_MAX_NAME_CHARACTERS = 200 };

/* The name may be any bytes. */
bool classes_check_name(const char *name, errmsg *error);

/* Adds the user to a class whose name has been checked. With NULL for `assistant`, a member stays
 * what they are, and anyone else becomes a student. */
bool classes_enrol(store *db, const char *name, int64_t user_id, const bool *assistant,
                   errmsg *error);

/* The names given to the functions below are valid UTF-8. */
bool classes_withdraw(store *db, const char *name, int64_t user_id, bool *found, errmsg *error);

/* {"name", "assistant"}, or NULL if there is no such class. The second field says whether the user
 * is one of its assistants. The caller frees it. */
bool classes_find(store *db, const char *name, int64_t user_id, cJSON **record, errmsg *error);

/* The classes in which the user is an assistant, or all of them for 0. */
bool classes_list(store *db, int64_t assistant_id, store_page *page, errmsg *error);
bool classes_list_members(store *db, const char *name, store_page *page, errmsg *error);

/* A text that is the same for users with the same places in the same classes, and NULL for a user
 * in none. The caller frees it. */
bool classes_of_user(store *db, int64_t user_id, char **places, errmsg *error);

/* Whether the second user is a student in a class where the first is an assistant. */
bool classes_assists_user(store *db, int64_t user_id, int64_t student_id, bool *assists,
                          errmsg *error);

/* A contest that has the submission, and the user as an assistant; or 0. */
bool classes_assisted_contest(store *db, int64_t user_id, int64_t submission_id,
                              int64_t *contest_id, errmsg *error);
