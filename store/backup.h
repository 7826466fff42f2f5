/* Whole-store copies, in and out. Functions marked "any thread" use a connection of their own and
 * read nothing of `db` that changes, so the server goes on meanwhile. */
#pragma once

#include "common/sources.h"
#include "store/store.h"

/* Creates an empty private file beside the database, and returns its descriptor or -1. The caller
 * removes the file and frees its path; the next start removes what a crash left. */
int backup_scratch_file(const store *db, char **path, errmsg *error);

/* The same for an empty folder. */
bool backup_scratch_folder(const store *db, char **path, errmsg *error);

/* Writes a consistent copy of the database to an empty file. Any thread. */
bool backup_write(const store *db, const char *path, errmsg *error);

/* NULL and 0 match everything. */
typedef struct {
    int64_t user_id;
    const char *problem;
    const char *ids; /* a JSON array of submissions' ids */
} source_filter;

/* Lasts for the call. */
typedef struct {
    const char *user, *problem;
    int64_t submission_id, submitted_s;
    const char *name;
    const void *bytes;
    size_t size;
} stored_file;

typedef bool source_visitor(void *context, const stored_file *file, errmsg *error);

/* Visits the files of the submissions that match, until a visit fails. Any thread. */
bool backup_each_source(const store *db, const source_filter *filter, source_visitor *visit,
                        void *context, errmsg *error);

/* Checks that the file is a sound kjudge database, and brings it up from `*schema`. Any thread. */
bool backup_check(const char *path, int *schema, errmsg *error);

/* Puts a checked file in the database's place. The old one stays in the data folder as `*previous`,
 * which the caller frees. Ids that it gave out are not given again, what it revoked stays so, and
 * admin.token still works. Requires that no other function of this file is running. */
bool backup_restore(store *db, const char *path, int schema, char **previous, errmsg *error);
