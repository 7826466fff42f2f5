#include "webapi/formats/tarball.h"

#include <archive.h>
#include <archive_entry.h>
#include <inttypes.h>
#include <string.h>

#include "common/memory.h"
#include "common/text.h"

/* A user's name as one folder on any system, and no two names as the same one. */
static void add_folder(buffer *path, const char *name)
{
    for (const char *letter = name; *letter; letter++) {
        bool at_an_end = letter == name || !letter[1];
        if (strchr("/\\:*?\"<>|%", *letter) || (at_an_end && strchr(".-~", *letter)))
            buffer_printf(path, "%%%02X", (unsigned char)*letter);
        else
            buffer_append(path, letter, 1);
    }
}

static bool fail(struct archive *out, errmsg *error)
{
    return FAIL(error, "cannot write the archive: %s", strerror(archive_errno(out)));
}

static bool add_file(void *out, const stored_file *file, errmsg *error)
{
    CLEANUP(buffer_free) buffer path = {0};
    add_folder(&path, file->user);
    buffer_printf(&path, "/%s/%" PRId64 "/%s", file->problem, file->submission_id, file->name);
    struct archive_entry *entry = memory_require(archive_entry_new());
    archive_entry_copy_pathname(entry, path.data);
    archive_entry_set_mode(entry, AE_IFREG | 0644);
    archive_entry_set_size(entry, (la_int64_t)file->size);
    archive_entry_set_mtime(entry, file->submitted_s, 0);
    bool written = archive_write_header(out, entry) == ARCHIVE_OK &&
                   archive_write_data(out, file->bytes, file->size) == (la_ssize_t)file->size;
    archive_entry_free(entry);
    return written || fail(out, error);
}

bool tarball_write(const store *db, const source_filter *filter, int fd, errmsg *error)
{
    struct archive *out = memory_require(archive_write_new());
    /* This format takes names as bytes, where the others convert them by the locale. */
    archive_write_set_format_gnutar(out);
    archive_write_add_filter_gzip(out);
    bool written = (archive_write_open_fd(out, fd) == ARCHIVE_OK || fail(out, error)) &&
                   backup_each_source(db, filter, add_file, out, error) &&
                   (archive_write_close(out) == ARCHIVE_OK || fail(out, error));
    archive_write_free(out);
    return written;
}
