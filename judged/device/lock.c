#include "judged/device/lock.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

typedef struct {
    void (*on_wait)(void *);
    void *context;
    errmsg *error;
} waiter;

/* Plain O_CREAT is refused on another user's file in /tmp. */
static int open_lock_file(const char *path)
{
    const int flags = O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC;
    int fd = open(path, flags | O_CREAT | O_EXCL, 0444);
    if (fd >= 0)
        fchmod(fd, 0444);
    return fd >= 0 || errno != EEXIST ? fd : open(path, flags);
}

static int take(waiter *self, const char *name, const char *extension, int kind)
{
    AUTO_FREE char *path = text_format("/tmp/kjudge-%s.%s", name, extension);
    AUTO_CLOSE int fd = open_lock_file(path);
    if (fd >= 0 && flock(fd, kind | LOCK_NB) < 0 && self->on_wait)
        TAKE(self->on_wait)(self->context);
    if (fd >= 0 && TEMP_FAILURE_RETRY(flock(fd, kind)) == 0)
        return memory_take_fd(&fd);
    errmsg_set(self->error, "cannot lock %s: %m", path);
    return -1;
}

/* Without the gate, overlapping jobs that share the lock could keep a timed one out for ever. */
static int take_in_turn(waiter *self, const char *name, bool exclusive)
{
    AUTO_CLOSE int gate = take(self, name, "gate", LOCK_EX);
    return gate < 0 ? -1 : take(self, name, "lock", exclusive ? LOCK_EX : LOCK_SH);
}

bool lock_take(device_lock *self, const device *host, bool exclusive, void (*on_wait)(void *),
               void *context, errmsg *error)
{
    waiter turn = {on_wait, context, error};
    *self = (device_lock){-1, -1};
    if (host->card && (self->card = take_in_turn(&turn, host->card->identity, exclusive)) < 0)
        return false;
    self->cores = take_in_turn(&turn, "cpu", exclusive && host == device_cpu());
    return self->cores >= 0;
}

void lock_release(device_lock *self)
{
    memory_close_at(&self->cores);
    memory_close_at(&self->card);
}
