#include "store/files/folder.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <time.h>

#include "common/file.h"
#include "common/log.h"
#include "store/schema.h"

/* Not a copy over kjudge.db, whose write-ahead log would then be applied to the wrong file. */
static bool refuse(const char *folder, const char *state, errmsg *error)
{
    return FAIL(
        error,
        "the database is %s. To restore a backup, move %s aside, start the server again, and "
        "run 'kjudge admin restore FILE' with the new admin.token",
        state, folder);
}

static bool has_bytes(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && status.st_size > 0;
}

/* SQLite would create it readable by all, and gives its journal the same mode. */
static bool create_private(const char *path, errmsg *error)
{
    AUTO_CLOSE int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    return fd >= 0 || FAIL(error, "%m");
}

/* Each of these is written only once a database is whole. */
static bool has_been_used(const char *folder)
{
    CLEANUP(text_list_free) text_list traces = {0};
    file_match(folder, "{admin.token,before-*.db," SQL_FILE "-wal}", &traces);
    return traces.count > 0;
}

bool folder_provide_database(const char *folder, const char *path, errmsg *error)
{
    if (!has_bytes(path) && has_been_used(folder))
        return refuse(folder, file_exists(path) ? "empty" : "missing", error);
    return create_private(path, error);
}

static bool check_pages(store *db, errmsg *error)
{
    bool sound = sql_run(db, "SELECT quick_check = 'ok' FROM pragma_quick_check", NULL);
    if (!sql_finish(db, error) && !db->damaged)
        return false;
    return (sound && !db->damaged) || refuse(db->folder, "damaged", error);
}

static bool keep_copy(store *db, const char *path, errmsg *error)
{
    if (!create_private(path, error))
        return false;
    sql_run(db, "VACUUM INTO ?", SQL_VALUES(SQL_TEXT(path)));
    if (!sql_finish(db, error))
        return false;
    /* VACUUM INTO does not sync before SQLite 3.40. */
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    return (fd >= 0 && fsync(fd) == 0) || FAIL(error, "%m");
}

bool folder_check_and_upgrade(store *db, errmsg *error)
{
    int version, latest = schema_latest();
    if (!check_pages(db, error) || !schema_read_version(db, &version, error))
        return false;
    if (version == 0 && has_been_used(db->folder))
        return refuse(db->folder, "empty", error);
    if (version == 0 || version == latest)
        return schema_migrate(db, error);

    char stamp[32];
    strftime(stamp, sizeof stamp, "%FT%TZ", gmtime_r(&(time_t){time(NULL)}, &(struct tm){0}));
    AUTO_FREE char *copy = text_format("%s/before-upgrade-%s.db", db->folder, stamp);
    unlink(copy);
    log_info("upgrading the database from schema %d to %d; the old one is kept as %s", version,
             latest, copy);
    if (keep_copy(db, copy, error) && schema_migrate(db, error))
        return true;
    unlink(copy);
    return FAIL(error, "cannot upgrade it, and left it as it was: %s", error->text);
}
