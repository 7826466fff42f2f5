#include "judged/device/lock.h"

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

/* Plain O_CREAT is refused on another user's file in /tmp. */
static int open_lock_file(const char *path)
{
    const int flags = O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC;
    int fd = open(path, flags | O_CREAT | O_EXCL, 0444);
    if (fd >= 0)
        fchmod(fd, 0444);
    return fd >= 0 || errno != EEXIST ? fd : open(path, flags);
}

static int take(const device_lock *self, const char *name, const char *extension, int kind,
                errmsg *error)
{
    AUTO_FREE char *path = text_format("/tmp/kjudge-%s.%s", name, extension);
    AUTO_CLOSE int fd = open_lock_file(path);
    if (fd >= 0 && flock(fd, kind | LOCK_NB) < 0 && self->on_wait)
        self->on_wait(self->context);
    if (fd >= 0 && TEMP_FAILURE_RETRY(flock(fd, kind)) == 0)
        return memory_take_fd(&fd);
    errmsg_set(error, "cannot lock %s: %m", path);
    return -1;
}

/* Without the gate, overlapping jobs that share the lock could keep a timed one out for ever. */
static int take_in_turn(const device_lock *self, const char *name, bool exclusive, errmsg *error)
{
    AUTO_CLOSE int gate = take(self, name, "gate", LOCK_EX, error);
    return gate < 0 ? -1 : take(self, name, "lock", exclusive ? LOCK_EX : LOCK_SH, error);
}

bool lock_take_cores(device_lock *self, const device *host, bool timed, errmsg *error)
{
    return (self->cores = take_in_turn(self, "cpu", timed && host->cores, error)) >= 0;
}

bool lock_take_card(device_lock *self, const device *host, errmsg *error)
{
    assert(self->cores >= 0);
    return !host->card || (self->card = take_in_turn(self, host->card->identity, true, error)) >= 0;
}

bool lock_take(device_lock *self, const device *host, bool timed, errmsg *error)
{
    *self = LOCK_NONE;
    return lock_take_cores(self, host, timed, error) && lock_take_card(self, host, error);
}

void lock_release(device_lock *self)
{
    memory_close_at(&self->cores);
    memory_close_at(&self->card);
}
