#include "judged/measure/shared_memory.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "common/memory.h"
#include "common/parallel.h"
#include "common/text.h"

enum { BYTES_PER_TASK = 2 << 20 };

/* gVisor takes F_SEAL_FUTURE_WRITE and ignores it, so the descriptor gives no right to write
 * either, and the mode keeps another user from opening it again. */
static bool reopen_read_only(shared_memory *self, errmsg *error)
{
    AUTO_CLOSE int writable = self->fd;
    AUTO_FREE char *path = text_format("/proc/self/fd/%d", writable);
    self->fd = open(path, O_RDONLY | O_CLOEXEC);
    return (self->fd >= 0 && fchmod(writable, 0400) == 0) ||
           FAIL(error, "cannot make shared memory read-only: %m");
}

static bool share(shared_memory *self, size_t room, bool read_only_for_others, errmsg *error)
{
    AUTO_CLOSE int fd = memfd_create("kjudge", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    void *start = fd < 0 || ftruncate(fd, (off_t)room) < 0
                      ? MAP_FAILED
                      : mmap(NULL, room, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (start == MAP_FAILED)
        return FAIL(error, "cannot make %zu bytes of shared memory: %m", room);
    *self = (shared_memory){.start = start, .fd = memory_take_fd(&fd), .room = room};
    int seals = F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL;
    if (fcntl(self->fd, F_ADD_SEALS, seals | (read_only_for_others ? F_SEAL_FUTURE_WRITE : 0)) < 0)
        return FAIL(error, "cannot seal shared memory (kjudge needs Linux 5.14 or later): %m");
    return !read_only_for_others || reopen_read_only(self, error);
}

static bool keep_private(shared_memory *self, size_t room, errmsg *error)
{
    void *start = mmap(NULL, room, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED)
        return FAIL(error, "cannot allocate %zu bytes: %m", room);
    madvise(start, room, MADV_HUGEPAGE);
    madvise(start, room, MADV_DONTFORK);
    *self = (shared_memory){.start = start, .fd = -1, .room = room};
    return true;
}

bool shared_memory_make(shared_memory *self, size_t room, shared_memory_access access,
                        errmsg *error)
{
    return access == MEMORY_PRIVATE ? keep_private(self, room, error)
                                    : share(self, room, access == MEMORY_READ_BY_OTHERS, error);
}

void shared_memory_release(shared_memory *self)
{
    if (!self->start)
        return;
    munmap(self->start, self->room);
    memory_close_at(&self->fd);
    *self = (shared_memory){0};
}

/* One call for many pages costs less than a fault for each. */
static void fill_part(void *start, int64_t begin, int64_t end)
{
    madvise((char *)start + begin, (size_t)(end - begin), MADV_POPULATE_WRITE);
}

void shared_memory_fill(shared_memory *self, size_t end)
{
    end = end < self->room ? end : self->room;
    if (end <= self->filled)
        return;
    size_t begin = self->filled - self->filled % (size_t)getpagesize();
    parallel_for((int64_t)(end - begin), BYTES_PER_TASK, fill_part, self->start + begin);
    self->filled = end;
}

static void clear_part(void *start, int64_t begin, int64_t end)
{
    memset((char *)start + begin, 0, (size_t)(end - begin));
}

void shared_memory_clear(const shared_memory *self, size_t begin, size_t end)
{
    end = end < self->filled ? end : self->filled;
    if (begin < end)
        parallel_for((int64_t)(end - begin), BYTES_PER_TASK, clear_part, self->start + begin);
}

bool shared_memory_is_touched(const shared_memory *self, size_t begin, size_t size)
{
    off_t data = lseek(self->fd, (off_t)begin, SEEK_DATA);
    return data >= 0 && (size_t)data < begin + size;
}

void shared_memory_discard(const shared_memory *self, size_t begin, size_t size)
{
    size_t page = (size_t)getpagesize(), first = begin - begin % page;
    madvise(self->start + first, begin + size - first, MADV_REMOVE);
}
