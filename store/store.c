#include "store/store.h"

#include <errno.h>
#include <fcntl.h>
#include <sodium.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/statvfs.h>
#include <time.h>

#include "common/file.h"
#include "store/files/folder.h"
#include "store/schema.h"
#include "store/sql.h"

enum { LEAST_FREE_BYTES = 1 << 20 };

/* The kernel drops the lock however the server ends, so the file is never stale. */
static bool lock_folder(store *self, const char *folder, errmsg *error)
{
    AUTO_FREE char *path = text_format("%s/server.lock", folder);
    self->lock_fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (self->lock_fd >= 0 && flock(self->lock_fd, LOCK_EX | LOCK_NB) == 0)
        return true;
    if (errno == EWOULDBLOCK)
        return FAIL(error, "another kjudge server is using %s; stop it, or use another folder",
                    folder);
    return FAIL(error, "cannot lock %s: %m", path);
}

static void on_row_changed(void *context, int change, const char *database, const char *table,
                           sqlite3_int64 row)
{
    (void)change, (void)database, (void)row;
    store *self = context;
    self->rankings_version += text_among(
        table, "scores submissions boards users members contests tasks extensions uploads");
}

static void blake2b(sqlite3_context *context, int count, sqlite3_value **values)
{
    (void)count;
    unsigned char hash[crypto_generichash_BYTES];
    const unsigned char *bytes = sqlite3_value_blob(values[0]);
    crypto_generichash(hash, sizeof hash, bytes, (size_t)sqlite3_value_bytes(values[0]), NULL, 0);
    sqlite3_result_blob(context, hash, sizeof hash, SQLITE_TRANSIENT);
}

bool store_connect(store *self, const char *path, errmsg *error)
{
    if (sqlite3_open_v2(path, &self->connection, SQLITE_OPEN_READWRITE, NULL) != SQLITE_OK)
        return FAIL(error, "%s", sqlite3_errmsg(self->connection));
    sqlite3_create_function(self->connection, "blake2b", 1, SQLITE_UTF8 | SQLITE_DETERMINISTIC,
                            NULL, blake2b, NULL, NULL);
    sql_script(self, "PRAGMA busy_timeout = 1000;"
                     "PRAGMA synchronous = FULL;"
                     "PRAGMA temp_store = MEMORY;");
    if (!(self->folder ? folder_check_and_upgrade : schema_migrate)(self, error))
        return false;
    sql_script(self, "PRAGMA foreign_keys = ON;"
                     "PRAGMA journal_mode = WAL;"
                     "PRAGMA journal_size_limit = 16777216;");
    self->damaged = false;
    sqlite3_update_hook(self->connection, on_row_changed, self);
    self->rankings_version++;
    return sql_finish(self, error);
}

store *store_open(const char *folder, errmsg *error)
{
    CLEANUP(store_close_at) store *self = memory_alloc(1, sizeof *self);
    self->lock_fd = -1;
    if (sodium_init() < 0) {
        errmsg_set(error, "cannot start libsodium");
        return NULL;
    }
    if (!file_make_folders(folder, 0700, error) || !lock_folder(self, folder, error))
        return NULL;

    /* SQLite reads a name that starts with "file:" as a URI. */
    self->folder = text_format("%s%s", text_starts_with(folder, "file:") ? "./" : "", folder);
    AUTO_FREE char *scratch = text_format("%s/" SQL_SCRATCH, self->folder);
    file_remove_tree(scratch);
    AUTO_FREE char *path = text_format("%s/" SQL_FILE, self->folder);
    if (folder_provide_database(self->folder, path, error) && store_connect(self, path, error))
        return TAKE(self);
    errmsg_set(error, "%s: %s", path, error->text);
    return NULL;
}

void store_close(store *self)
{
    if (!self)
        return;
    sql_disconnect(self);
    memory_close_at(&self->lock_fd);
    free(self->folder);
    free(self);
}

void store_begin(store *self)
{
    sql_begin(self);
    self->in_batch = true;
}

bool store_end(store *self, bool keep, errmsg *error)
{
    self->in_batch = false;
    if (!keep && !sqlite3_get_autocommit(self->connection))
        sql_script(self, "ROLLBACK");
    if (!sql_finish(self, error))
        return false;
    if (self->log_holds_erased)
        self->log_holds_erased =
            sqlite3_wal_checkpoint_v2(self->connection, NULL, SQLITE_CHECKPOINT_TRUNCATE, NULL,
                                      NULL) == SQLITE_BUSY;
    return true;
}

const char *store_fault(store *self)
{
    struct statvfs disk;
    if (self->damaged)
        return "the database is damaged";
    if (statvfs(self->folder, &disk) == 0 && disk.f_blocks &&
        disk.f_bavail * disk.f_frsize < LEAST_FREE_BYTES)
        return "the disk is full";
    if (self->cannot_write) {
        /* A write that changes nothing. Only a try shows that a disk quota has been lifted. */
        AUTO_FREE char *stamp = text_format("PRAGMA user_version = %d", schema_latest());
        sql_script(self, stamp);
        self->cannot_write = !sql_finish(self, &(errmsg){0});
    }
    return self->cannot_write ? "the database cannot be written" : NULL;
}

uint64_t store_rankings_version(const store *self)
{
    return self->rankings_version;
}

store_time store_time_at(int64_t seconds, int milliseconds)
{
    store_time moment;
    size_t length = strftime(moment.text, sizeof moment.text, "%Y-%m-%dT%H:%M:%S",
                             gmtime_r(&(time_t){seconds}, &(struct tm){0}));
    snprintf(moment.text + length, sizeof moment.text - length, ".%03dZ", milliseconds);
    return moment;
}

store_time store_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return store_time_at(now.tv_sec, (int)(now.tv_nsec / 1000000));
}
