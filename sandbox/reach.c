#include "sandbox/reach.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "common/file.h"
#include "common/memory.h"

#define LANDING "/dev/shm"

static bool is_behind_private_folder(const char *path)
{
    AUTO_FREE char *real = realpath(path, NULL);
    AUTO_FREE char *given = text_copy(path);
    char *const routes[] = {given, real};
    for (size_t i = 0; real && i < COUNT_OF(routes); i++) {
        struct stat status;
        for (char *slash; (slash = strrchr(routes[i], '/')) && slash != routes[i];) {
            *slash = '\0';
            if (stat(routes[i], &status) == 0 && !(status.st_mode & S_IXOTH))
                return true;
        }
    }
    return false;
}

/* The list holds each path and then its landing place, since the child may not allocate. */
char *reach_source(const char *path, text_list *hidden)
{
    if (geteuid() != 0 || !is_behind_private_folder(path))
        return text_copy(path);
    text_list_add(hidden, "%s", path);
    text_list_add(hidden, LANDING "/%zu", hidden->count);
    return text_copy(hidden->items[hidden->count - 1]);
}

static bool may_mount(void)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct sets[2];
    return geteuid() == 0 && syscall(SYS_capget, &header, sets) == 0 &&
           (sets[0].effective & CAP_TO_MASK(CAP_SYS_ADMIN));
}

reach_plan reach_choose(const text_list *hidden, bool wants_whole_proc)
{
    return (reach_plan){.hidden = hidden,
                        .renews_proc = wants_whole_proc && may_mount(),
                        .needs_own_users = hidden->count > 0 && !may_mount()};
}

/* Each id that this process knows keeps its number, so root's rights over files stay as they are.
 */
static void map_to_themselves(pid_t child, const char *map)
{
    AUTO_FREE char *own_path = text_format("/proc/self/%s", map);
    AUTO_FREE char *childs_path = text_format("/proc/%d/%s", child, map);
    CLEANUP(buffer_free) buffer own = {0}, same = {0};
    errmsg unused;
    if (!file_read(own_path, 1 << 16, &own, &unused))
        return;
    for (char *rest = own.data, *line; (line = strsep(&rest, "\n")) && *line;) {
        unsigned long first = strtoul(line, &line, 10);
        strtoul(line, &line, 10);
        buffer_printf(&same, "%lu %lu %lu\n", first, first, strtoul(line, NULL, 10));
    }
    AUTO_CLOSE int childs = open(childs_path, O_WRONLY | O_CLOEXEC);
    file_write_fd(childs, same.data, same.size);
}

void reach_map_users(const reach_plan *plan, pid_t child)
{
    if (!plan->needs_own_users)
        return;
    siginfo_t change;
    TEMP_FAILURE_RETRY(waitid(P_PID, (id_t)child, &change, WSTOPPED | WEXITED | WNOWAIT));
    map_to_themselves(child, "uid_map");
    map_to_themselves(child, "gid_map");
    kill(child, SIGCONT);
}

bool reach_mount(const reach_plan *plan)
{
    const text_list *hidden = plan->hidden;
    if (hidden->count == 0 && !plan->renews_proc)
        return true;
    /* Only a process outside the namespace may map more ids than one. */
    if (plan->needs_own_users && (unshare(CLONE_NEWUSER) < 0 || kill(getpid(), SIGSTOP) < 0))
        return false;
    if (unshare(CLONE_NEWNS) < 0 || mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) < 0)
        return false;
    /* Refused in a rootless container, where init does without. */
    if (plan->renews_proc)
        mount("proc", "/proc", "proc", MS_NOSUID | MS_NODEV | MS_NOEXEC, NULL);
    if (hidden->count > 0 && mount("kjudge", LANDING, "tmpfs", 0, "mode=755") < 0)
        return false;
    for (size_t i = 0; i < hidden->count; i += 2) {
        const char *from = hidden->items[i], *to = hidden->items[i + 1];
        struct stat status;
        if (stat(from, &status) < 0 ||
            (S_ISDIR(status.st_mode) ? mkdir(to, 0755) : mknod(to, S_IFREG | 0644, 0)) < 0 ||
            mount(from, to, NULL, MS_BIND | MS_REC, NULL) < 0)
            return false;
    }
    return true;
}
