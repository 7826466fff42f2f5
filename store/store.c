#include "store/store.h"

#include <errno.h>
#include <fcntl.h>
#include <sodium.h>
#include <sys/file.h>

#include "common/file.h"
#include "store/schema.h"
#include "store/sql.h"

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

/* SQLite would create it readable by all, and gives its journal the same mode. */
static bool create_private(const char *path, errmsg *error)
{
    AUTO_CLOSE int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    return fd >= 0 || FAIL(error, "%m");
}

static bool connect_to(store *self, const char *path, errmsg *error)
{
    if (sqlite3_open_v2(path, &self->connection, SQLITE_OPEN_READWRITE, NULL) != SQLITE_OK)
        return FAIL(error, "%s", sqlite3_errmsg(self->connection));
    sql_script(self, "PRAGMA busy_timeout = 1000;"
                     "PRAGMA synchronous = FULL;"
                     "PRAGMA temp_store = MEMORY;"
                     "PRAGMA foreign_keys = ON;");
    if (!schema_migrate(self, error))
        return false;
    sql_script(self, "PRAGMA journal_mode = WAL");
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
    const char *prefix = text_starts_with(folder, "file:") ? "./" : "";
    AUTO_FREE char *path = text_format("%s%s/kjudge.db", prefix, folder);
    if (create_private(path, error) && connect_to(self, path, error))
        return TAKE(self);
    errmsg_set(error, "%s: %s", path, error->text);
    return NULL;
}

void store_close(store *self)
{
    if (!self)
        return;
    sqlite3_close(self->connection);
    memory_close_at(&self->lock_fd);
    free(self);
}
