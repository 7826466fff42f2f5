/* A record is a key and then the result's line. Only the keys and offsets are held in memory. */
#include "cli/batch/journal.h"

#include <fcntl.h>
#include <search.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>

#include "common/file.h"
#include "common/memory.h"

enum { KEY_DIGITS = sizeof(digest_text) - 1, ABANDONED_AFTER_S = 30 * 86400 };

typedef struct {
    digest_text key; /* first, so that entries compare as strings */
    off_t offset;    /* of the line; 0 once it has been recalled */
} entry;

static int compare(const void *a, const void *b)
{
    return strcmp(a, b);
}

static void remember(void **tree, entry found)
{
    entry *copy = memory_alloc(1, sizeof *copy);
    *copy = found;
    if (*(entry **)memory_require(tsearch(copy, tree, compare)) != copy)
        free(copy);
}

static void remove_abandoned(const char *folder)
{
    CLEANUP(text_list_free) text_list paths = {0};
    file_match(folder, "*", &paths);
    for (size_t i = 0; i < paths.count; i++) {
        struct stat status;
        if (stat(paths.items[i], &status) == 0 && time(NULL) - status.st_mtime > ABANDONED_AFTER_S)
            unlink(paths.items[i]);
    }
}

/* A kill may have cut the last record short. */
static bool read_records(journal *self)
{
    AUTO_FREE char *record = NULL;
    size_t capacity = 0;
    off_t start = 0;
    for (ssize_t size; (size = getline(&record, &capacity, self->file)) > KEY_DIGITS &&
                       record[size - 1] == '\n' && strlen(record) == (size_t)size;
         start += size) {
        entry found = {.offset = start + KEY_DIGITS};
        memcpy(found.key.hex, record, KEY_DIGITS);
        remember(&self->earlier, found);
    }
    return ftruncate(fileno(self->file), start) == 0;
}

static void read_stdout(journal *self)
{
    struct stat status;
    bool is_file = fstat(STDOUT_FILENO, &status) == 0 && S_ISREG(status.st_mode);
    FILE *output = is_file ? fopen("/proc/self/fd/1", "re") : NULL;
    if (!output)
        return;
    AUTO_FREE char *line = NULL;
    size_t capacity = 0;
    bool is_whole = true;
    for (ssize_t size; (size = getline(&line, &capacity, output)) > 0;) {
        is_whole = line[size - 1] == '\n';
        remember(&self->printed, (entry){.key = digest_of(line, (size_t)size - is_whole)});
    }
    fclose(output);
    if (!is_whole)
        putchar('\n');
}

bool journal_open(journal *self, const char *batch, errmsg *error)
{
    AUTO_FREE char *cache = file_cache_folder(error);
    AUTO_FREE char *folder = cache ? text_format("%s/batches", cache) : NULL;
    if (!folder || !file_make_folders(folder, 0700, error))
        return false;
    remove_abandoned(folder);
    AUTO_FREE char *path = text_format("%s/%s", folder, digest_of(batch, strlen(batch)).hex);
    AUTO_CLOSE int fd = open(path, O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    if (fd < 0)
        return FAIL(error, "cannot open %s: %m", path);
    if (flock(fd, LOCK_EX | LOCK_NB) < 0)
        return FAIL(error, "the same batch is running already");
    self->file = memory_require(fdopen(memory_take_fd(&fd), "a+"));
    self->path = TAKE(path);
    if (!read_records(self))
        return FAIL(error, "cannot write to %s: %m", self->path);
    if (self->earlier)
        read_stdout(self);
    return true;
}

char *journal_recall(journal *self, digest_text key)
{
    entry **found = tfind(&key, &self->earlier, compare);
    if (!found || !(*found)->offset)
        return NULL;
    AUTO_FREE char *line = NULL;
    fseeko(self->file, (*found)->offset, SEEK_SET);
    (*found)->offset = 0;
    ssize_t size = getline(&line, &(size_t){0}, self->file);
    if (size <= 0)
        return NULL;
    line[size - 1] = '\0';
    return TAKE(line);
}

bool journal_was_printed(const journal *self, const char *line)
{
    digest_text key = digest_of(line, strlen(line));
    return tfind(&key, &self->printed, compare);
}

/* After a failed write, a later record would be joined to the part of this one. */
void journal_keep(journal *self, digest_text key, const char *line)
{
    if (!self->file || ferror(self->file))
        return;
    fseeko(self->file, 0, SEEK_END);
    if (fprintf(self->file, "%s%s\n", key.hex, line) < 0 || fflush(self->file) != 0)
        fprintf(stderr, "kjudge: cannot write to %s (%m), so later results cannot be resumed\n",
                self->path);
}

void journal_close(journal *self, bool is_finished)
{
    if (self->file && is_finished)
        unlink(self->path);
    if (self->file)
        fclose(self->file);
    free(self->path);
    tdestroy(self->earlier, free);
    tdestroy(self->printed, free);
}
