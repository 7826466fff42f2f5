#include "sandbox/mounts.h"

#include <ctype.h>
#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/capability.h>
#include <stdio.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { PLAIN = MS_NOSUID | MS_NODEV, NAMED_THREADS = 1024 };

bool mounts_limit_tmp(uint64_t bytes)
{
    char size[32];
    snprintf(size, sizeof size, "size=%llu", (unsigned long long)bytes);
    return mount(NULL, "/tmp", NULL, MS_REMOUNT | PLAIN, size) == 0;
}

/* By descriptor, so that a link is mounted itself: `self` must stay one that asks who reads it. */
static bool show_entry(const char *name)
{
    char from[PATH_MAX], to[PATH_MAX];
    snprintf(from, sizeof from, MOUNTS_HOST_PROC "/%s", name);
    snprintf(to, sizeof to, "/proc/%s", name);
    struct stat status;
    int entry = open(from, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    snprintf(from, sizeof from, MOUNTS_HOST_PROC "/self/fd/%d", entry);
    return fstat(entry, &status) == 0 &&
           (S_ISDIR(status.st_mode) ? mkdir(to, 0555) : mknod(to, S_IFREG | 0444, 0)) == 0 &&
           mount(from, to, NULL, MS_BIND | MS_REC, NULL) == 0 && close(entry) == 0;
}

static bool show_all_but_processes(void)
{
    DIR *host = opendir(MOUNTS_HOST_PROC);
    if (!host)
        return false;
    bool shown = true;
    for (const struct dirent *entry; shown && (entry = readdir(host));) {
        if (entry->d_name[0] != '.' && !isdigit((unsigned char)entry->d_name[0]))
            shown = show_entry(entry->d_name);
    }
    closedir(host);
    return shown;
}

/* NVIDIA's driver fails with error 304 unless it can name its threads, in /proc/self/task/TID. The
 * host's /proc has them under the host's numbers, so each of the sandbox's leads to the process. */
static bool number_threads(void)
{
    if (mount("tasks", "/proc/self/task", "tmpfs", PLAIN, "mode=755") < 0)
        return false;
    for (int thread = getpid(); thread < NAMED_THREADS; thread++) {
        char path[32];
        snprintf(path, sizeof path, "/proc/self/task/%d", thread);
        if (symlink("..", path) < 0)
            return false;
    }
    return mount(NULL, "/proc/self/task", NULL, MS_REMOUNT | MS_RDONLY | PLAIN, NULL) == 0;
}

static bool copy_hosts_proc(bool for_driver)
{
    char outside[16] = "", inside[32];
    snprintf(inside, sizeof inside, "/proc/%d", getpid());
    return readlink(MOUNTS_HOST_PROC "/self", outside, sizeof outside - 1) > 0 &&
           mount("proc", "/proc", "tmpfs", PLAIN, "mode=755") == 0 && show_all_but_processes() &&
           show_entry(outside) && symlink(outside, inside) == 0 &&
           (!for_driver || number_threads()) &&
           mount(NULL, "/proc", NULL, MS_REMOUNT | MS_RDONLY | PLAIN, NULL) == 0;
}

bool mounts_make_proc(bool for_driver)
{
    return (mount("proc", "/proc", "proc", PLAIN | MS_NOEXEC, NULL) == 0 ||
            copy_hosts_proc(for_driver)) &&
           umount2(MOUNTS_HOST_PROC, MNT_DETACH) == 0;
}

/* The ambient set empties with the others. */
bool mounts_drop_capabilities(void)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct none[2] = {0};
    return syscall(SYS_capset, &header, none) == 0;
}
