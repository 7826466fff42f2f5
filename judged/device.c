#include "judged/device.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "judged/cores.h"
#include "judged/peaks.h"

static const device devices[] = {
    {
        .name = "cpu",
        .clock = "outside",
        .timing_method = "outside-1",
        .default_suite = "small",
        .languages = "c cpp",
        .baseline_file = "baseline.c",
        .model = cores_model,
        .peaks = peaks_of_cpu,
    },
};

const device *device_at(size_t index)
{
    return index < COUNT_OF(devices) ? &devices[index] : NULL;
}

const device *device_find(const char *name, errmsg *error)
{
    CLEANUP(buffer_free) buffer known = {0};
    for (size_t i = 0; i < COUNT_OF(devices); i++) {
        if (text_equal(devices[i].name, name))
            return &devices[i];
        buffer_printf(&known, "%s%s", i ? ", " : "", devices[i].name);
    }
    errmsg_set(error, "unknown device '%.64s'; this host has %s", name, known.data);
    return NULL;
}

/* Plain O_CREAT is refused on another user's file in /tmp. */
static int open_lock_file(const char *path)
{
    const int flags = O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC;
    int fd = open(path, flags | O_CREAT | O_EXCL, 0444);
    if (fd >= 0)
        fchmod(fd, 0444);
    return fd >= 0 || errno != EEXIST ? fd : open(path, flags);
}

int device_lock(const device *self, bool exclusive, void (*on_wait)(void *), void *context,
                errmsg *error)
{
    AUTO_FREE char *path = text_format("/tmp/kjudge-%s.lock", self->name);
    AUTO_CLOSE int fd = open_lock_file(path);
    int kind = exclusive ? LOCK_EX : LOCK_SH;
    if (fd >= 0 && flock(fd, kind | LOCK_NB) < 0 && on_wait)
        on_wait(context);
    if (fd >= 0 && TEMP_FAILURE_RETRY(flock(fd, kind)) == 0)
        return memory_take_fd(&fd);
    errmsg_set(error, "cannot lock %s: %m", path);
    return -1;
}

cJSON *device_describe(const device *self)
{
    CLEANUP(text_list_free) text_list names = {0};
    text_list_add_words(&names, self->languages);
    cJSON *object = cJSON_CreateObject();
    json_add_text(object, "name", self->name);
    json_add_text(object, "model", self->model());
    json_add_text(object, "clock", self->clock);
    cJSON_AddItemToObject(object, "languages",
                          cJSON_CreateStringArray((const char **)names.items, (int)names.count));
    return object;
}
