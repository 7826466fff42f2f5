#include "store/course/uploads.h"

#include "common/file.h"
#include "store/sql.h"

bool uploads_save(store *db, const char *name, const buffer *packed, bool is_open, errmsg *error)
{
    sql_run(db,
            "INSERT INTO uploads VALUES (?1, ?2, ?3)"
            " ON CONFLICT DO UPDATE SET is_open = is_open OR ?2, packed = ?3",
            SQL_VALUES(SQL_TEXT(name), SQL_INT(is_open), SQL_BLOB(packed->data, packed->size)));
    return sql_finish(db, error);
}

bool uploads_remove(store *db, const char *name, errmsg *error)
{
    sql_run(db, "DELETE FROM uploads WHERE name = ?", SQL_VALUES(SQL_TEXT(name)));
    return sql_finish(db, error);
}

bool uploads_write_files(store *db, const char *suffix, errmsg *error)
{
    AUTO_FREE char *folder = text_format("%s/problems", db->folder);
    AUTO_FREE char *pattern = text_format("*%s", suffix);
    CLEANUP(text_list_free) text_list earlier = {0};
    file_match(folder, pattern, &earlier);
    for (size_t i = 0; i < earlier.count; i++) {
        if (unlink(earlier.items[i]) < 0)
            return FAIL(error, "cannot remove %s: %m", earlier.items[i]);
    }
    /* A backup is a file from a client, so its names may be anything. */
    AUTO_ROWS sql_rows rows =
        sql_query(db, "SELECT name, packed FROM uploads WHERE name NOT GLOB '*/*'", NULL);
    while (sql_next(&rows)) {
        AUTO_FREE char *path = text_format("%s/%s%s", folder, sql_peek(&rows, 0), suffix);
        const void *bytes = sqlite3_column_blob(rows.statement, 1);
        size_t size = (size_t)sqlite3_column_bytes(rows.statement, 1);
        if (!file_make_folders(folder, 0700, error) ||
            !file_replace(path, bytes, size, 0600, error))
            return false;
    }
    return sql_finish(db, error);
}
