#include "store/backup.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>

#include "common/file.h"
#include "store/accounts/revocations.h"
#include "store/queue.h"
#include "store/sql.h"
#include "store/tokens.h"

int backup_scratch_file(const store *db, char **path, errmsg *error)
{
    AUTO_FREE char *folder = text_format("%s/" SQL_SCRATCH, db->folder);
    if (!file_make_folders(folder, 0700, error))
        return -1;
    AUTO_FREE char *name = text_format("%s/XXXXXX", folder);
    int fd = mkostemp(name, O_CLOEXEC);
    if (fd < 0)
        errmsg_set(error, "cannot create a file in %s: %m", folder);
    else
        *path = TAKE(name);
    return fd;
}

bool backup_scratch_folder(const store *db, char **path, errmsg *error)
{
    AUTO_CLOSE int fd = backup_scratch_file(db, path, error);
    if (fd < 0)
        return false;
    unlink(*path);
    return file_make_folders(*path, 0700, error);
}

static bool connect_to_read(store *self, const char *path, errmsg *error)
{
    if (sqlite3_open_v2(path, &self->connection, SQLITE_OPEN_READONLY, NULL) != SQLITE_OK)
        return FAIL(error, "%s", sqlite3_errmsg(self->connection));
    sqlite3_busy_timeout(self->connection, 5000);
    return true;
}

bool backup_write(const store *db, const char *path, errmsg *error)
{
    AUTO_FREE char *source = text_format("%s/" SQL_FILE, db->folder);
    CLEANUP(sql_disconnect) store reader = {0};
    if (!connect_to_read(&reader, source, error))
        return false;
    sql_run(&reader, "VACUUM INTO ?", SQL_VALUES(SQL_TEXT(path)));
    return sql_finish(&reader, error);
}

bool backup_each_source(const store *db, const source_filter *filter, source_visitor *visit,
                        void *context, errmsg *error)
{
    AUTO_FREE char *source = text_format("%s/" SQL_FILE, db->folder);
    CLEANUP(sql_disconnect) store reader = {0};
    if (!connect_to_read(&reader, source, error))
        return false;
    AUTO_ROWS sql_rows rows = sql_query(
        &reader,
        "SELECT u.name, s.problem, s.id, strftime('%s', s.submitted_at), f.name, f.bytes"
        " FROM submissions s CROSS JOIN users u ON u.id = s.user_id"
        " CROSS JOIN files f ON f.submission_id = s.id"
        " WHERE ?1 IN (0, s.user_id) AND (?2 IS NULL OR s.problem = ?2)"
        "  AND (?3 IS NULL OR s.id IN (SELECT value FROM json_each(?3))) ORDER BY s.id",
        SQL_VALUES(SQL_INT(filter->user_id), SQL_TEXT(filter->problem), SQL_TEXT(filter->ids)));
    while (sql_next(&rows)) {
        stored_file file = {.user = sql_peek(&rows, 0),
                            .problem = sql_peek(&rows, 1),
                            .submission_id = sql_int(&rows, 2),
                            .submitted_s = sql_int(&rows, 3),
                            .name = sql_peek(&rows, 4),
                            .bytes = sqlite3_column_blob(rows.statement, 5)};
        file.size = (size_t)sqlite3_column_bytes(rows.statement, 5);
        if (!visit(context, &file, error))
            return false;
    }
    return sql_finish(&reader, error);
}

bool backup_check(const char *path, int *schema, errmsg *error)
{
    CLEANUP(sql_disconnect) store copy = {0};
    if (!store_connect(&copy, path, error))
        return false;
    *schema = copy.schema_found;
    bool sound = sql_run(&copy, "SELECT integrity_check = 'ok' FROM pragma_integrity_check", NULL);
    /* An empty file would pass for a new database. */
    bool used = sql_run(&copy, "SELECT count(*) FROM users", NULL);
    return sql_finish(&copy, error) && (sound || FAIL(error, "the database is damaged")) &&
           (used || FAIL(error, "it is empty")) && queue_recover(&copy, error);
}

static bool carry_over(store *db, const char *path, int schema, errmsg *error)
{
    CLEANUP(sql_disconnect) store copy = {0};
    if (!store_connect(&copy, path, error))
        return false;
    if (!revocations_carry(&copy, schema, sqlite3_db_filename(db->connection, "main"), error))
        return false;
    AUTO_ROWS sql_rows rows = sql_query(db, "SELECT name, seq FROM sqlite_sequence", NULL);
    sql_begin(&copy);
    while (sql_next(&rows)) {
        const sql_value *counter =
            SQL_VALUES(SQL_TEXT(sql_peek(&rows, 0)), SQL_INT(sql_int(&rows, 1)));
        if (!sql_run(&copy,
                     "UPDATE sqlite_sequence SET seq = max(seq, ?2) WHERE name = ?1 RETURNING 1",
                     counter))
            sql_run(&copy, "INSERT INTO sqlite_sequence VALUES (?, ?)", counter);
    }
    if (!sql_finish(db, error) || !tokens_carry_admin(db, &copy, error))
        return false;
    /* Which leaves all of it in the one file. */
    sql_script(&copy, "PRAGMA journal_mode = DELETE");
    return sql_finish(&copy, error);
}

/* At every moment the live name is one whole database or the other. */
static bool swap_files(const char *folder, const char *live, const char *path, const char *kept,
                       errmsg *error)
{
    AUTO_FREE char *log = text_format("%s-wal", live);
    if (file_exists(log))
        return FAIL(error, "another program has %s open, or the disk is full", live);
    if (link(live, kept) < 0 || rename(path, live) < 0)
        return FAIL(error, "cannot replace %s: %m", live);
    AUTO_CLOSE int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    fsync(fd);
    return true;
}

bool backup_restore(store *db, const char *path, int schema, char **previous, errmsg *error)
{
    if (!carry_over(db, path, schema, error))
        return false;
    *previous = text_format("before-restore-%s.db", store_now().text);
    AUTO_FREE char *live = text_format("%s/" SQL_FILE, db->folder);
    AUTO_FREE char *kept = text_format("%s/%s", db->folder, *previous);
    sql_disconnect(db);
    bool swapped = swap_files(db->folder, live, path, kept, error);
    return store_connect(db, live, error) && swapped;
}
