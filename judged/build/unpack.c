#include "judged/build/unpack.h"

#include <archive.h>
#include <archive_entry.h>
#include <locale.h>
#include <string.h>

#include "common/memory.h"
#include "common/text.h"
#include "judged/build/selection.h"

enum { MAX_PATH_BYTES = 1024 };

static bool has_at(const void *bytes, size_t size, size_t offset, const char *mark)
{
    return size >= offset + strlen(mark) &&
           memcmp((const char *)bytes + offset, mark, strlen(mark)) == 0;
}

static bool is_archive(const void *bytes, size_t size)
{
    /* zip, an empty zip, gzip; and rar, 7z, xz, bzip2 and zstd, to say what to send instead. */
    static const char *const marks[] = {"PK\3\4",     "PK\5\6",   "\x1f\x8b", "Rar!\x1a",
                                        "7z\xbc\xaf", "\3757zXZ", "BZh",      "\x28\xb5\x2f\xfd"};
    if (!memchr(bytes, '\0', size))
        return false;
    for (size_t i = 0; i < COUNT_OF(marks); i++) {
        if (has_at(bytes, size, 0, marks[i]))
            return true;
    }
    return has_at(bytes, size, 257, "ustar");
}

typedef struct {
    struct archive *in;
    source_list files;
    text_list links; /* each is among the files too, empty */
    size_t taken_bytes;
} unpacking;

static bool fail_to_read(struct archive *in, errmsg *error)
{
    const char *cause = archive_error_string(in) ?: "it is damaged";
    AUTO_FREE char *shown = text_printable(cause, strlen(cause));
    return FAIL(error, "it cannot be unpacked (%.100s); send a whole .zip or .tar.gz", shown);
}

static bool read_entry(struct archive *in, size_t max_bytes, buffer *content, errmsg *error)
{
    char block[16384];
    for (la_ssize_t size; (size = archive_read_data(in, block, sizeof block));) {
        if (size < 0)
            return fail_to_read(in, error);
        if (content->size + (size_t)size > max_bytes)
            return FAIL(error, "it unpacks to over %d MB, the limit; leave out build products",
                        SELECTION_MAX_BYTES >> 20);
        buffer_append(content, block, (size_t)size);
    }
    return true;
}

/* A step of its own, so that the limit holds for a tar archive's headers too. */
static bool gunzip(const source_file *packed, buffer *content, errmsg *error)
{
    struct archive *in = memory_require(archive_read_new());
    struct archive_entry *entry;
    archive_read_support_format_raw(in);
    archive_read_append_filter(in, ARCHIVE_FILTER_GZIP);
    bool done = archive_read_open_memory(in, packed->bytes, packed->size) == ARCHIVE_OK &&
                        archive_read_next_header(in, &entry) == ARCHIVE_OK
                    ? read_entry(in, SELECTION_MAX_BYTES, content, error)
                    : fail_to_read(in, error);
    archive_read_free(in);
    return done;
}

static bool take_entry(unpacking *self, struct archive_entry *entry, errmsg *error)
{
    const char *path = archive_entry_pathname(entry);
    if (!path || strlen(path) > MAX_PATH_BYTES)
        return FAIL(error, "a name in it is damaged, or over %d bytes", MAX_PATH_BYTES);
    AUTO_FREE char *shown = text_printable(path, strlen(path));
    if (*path == '/' || text_starts_with(path, "../") || strstr(path, "/../"))
        return FAIL(error, "the name '%.200s' leads out of its folder", shown);
    while (text_starts_with(path, "./"))
        path += 2;
    if (archive_entry_filetype(entry) == AE_IFDIR || !selection_may_want(path))
        return true;
    if (archive_entry_filetype(entry) != AE_IFREG || archive_entry_hardlink(entry)) {
        text_list_add(&self->links, "%s", path);
        sources_add(&self->files, path, "", 0);
        return true;
    }
    if (archive_entry_is_encrypted(entry))
        return FAIL(error, "it has a password; pack it without one");
    /* The other methods let the archive say how much memory and time they take. */
    const char *method = archive_format_name(self->in);
    if (text_starts_with(method, "ZIP") && !strstr(method, "(deflation)") &&
        !strstr(method, "(uncompressed)"))
        return FAIL(error, "it is a %s; pack it with the usual method, deflate", method);
    CLEANUP(buffer_free) buffer content = {0};
    if (!read_entry(self->in, SELECTION_MAX_BYTES - self->taken_bytes, &content, error))
        return false;
    self->taken_bytes += content.size;
    sources_add(&self->files, path, buffer_text(&content), content.size);
    return true;
}

static bool take_all(unpacking *self, const void *bytes, size_t size, errmsg *error)
{
    archive_read_support_format_tar(self->in);
    archive_read_support_format_zip_seekable(self->in);
    if (archive_read_open_memory(self->in, bytes, size) != ARCHIVE_OK)
        return fail_to_read(self->in, error);
    for (size_t count = 0; count <= SELECTION_MAX_ENTRIES; count++) {
        struct archive_entry *entry;
        int status = archive_read_next_header(self->in, &entry);
        if (status == ARCHIVE_EOF)
            return true;
        if (status != ARCHIVE_OK && status != ARCHIVE_WARN)
            return fail_to_read(self->in, error);
        if (!take_entry(self, entry, error))
            return false;
    }
    return FAIL(error, "it has over %d entries, the limit", SELECTION_MAX_ENTRIES);
}

static bool read_archive(unpacking *self, const source_file *packed, errmsg *error)
{
    CLEANUP(buffer_free) buffer tar = {0};
    bool is_gzip = has_at(packed->bytes, packed->size, 0, "\x1f\x8b");
    if (is_gzip && !gunzip(packed, &tar, error))
        return false;
    /* libarchive converts names to the thread's locale, and loses those that do not fit. */
    locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL), before = uselocale(utf8);
    self->in = memory_require(archive_read_new());
    bool taken = is_gzip ? take_all(self, buffer_text(&tar), tar.size, error)
                         : take_all(self, packed->bytes, packed->size, error);
    archive_read_free(self->in);
    uselocale(before);
    if (utf8)
        freelocale(utf8);
    return taken;
}

static bool refuse_links(const unpacking *self, errmsg *error)
{
    /* More files than any settings allow are refused later, for that. */
    for (size_t i = 0; i < self->files.count && i < SOURCES_MAX_FILES; i++) {
        for (size_t j = 0; j < self->links.count; j++) {
            const char *link = self->links.items[j];
            if (!text_equal(link, self->files.files[i].name))
                continue;
            AUTO_FREE char *shown = text_printable(link, strlen(link));
            return FAIL(error, "%.200s is a link; pack the file itself", shown);
        }
    }
    return true;
}

bool unpack_sources(source_list *sources, const char *asked, errmsg *error)
{
    const source_file *packed = NULL;
    for (size_t i = 0; i < sources->count && !packed; i++) {
        if (is_archive(sources->files[i].bytes, sources->files[i].size))
            packed = &sources->files[i];
    }
    if (!packed)
        return true;
    AUTO_FREE char *name = text_printable(packed->name, strlen(packed->name));
    if (sources->count > 1)
        return FAIL(error, "%.200s is an archive, so send it alone", name);
    unpacking self = {0};
    bool unpacked = read_archive(&self, packed, error) &&
                    selection_apply(&self.files, asked, error) && refuse_links(&self, error);
    text_list_free(&self.links);
    sources_free(sources);
    *sources = self.files;
    sources_drop_common_folder(sources);
    return unpacked || FAIL(error, "%.200s: %s", name, error->text);
}
