#include "sandbox/launch.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "common/file.h"
#include "common/memory.h"
#include "sandbox/bundle.h"
#include "sandbox/init_protocol.h"
#include "sandbox/mounts.h"
#include "sandbox/reach.h"
#include "sandbox/root.h"

enum { INIT_PROGRAM_FD = INIT_SOCKET_FD + 1, USERS_FD, PASSED_FDS };

static const char users[] = "nobody:x:65534:65534:nobody:/tmp:/bin/sh\n";

const char launch_remedy[] =
    "kjudge needs bubblewrap 0.6 or later (deploy/install-deps installs it) and unprivileged user "
    "namespaces. On Ubuntu 24.04, give /usr/bin/bwrap an AppArmor profile with 'userns,'; in "
    "Docker, run with --security-opt seccomp=unconfined --security-opt apparmor=unconfined; "
    "elsewhere, check that the sysctl "
    "user.max_user_namespaces is not 0. For your own code only, 'kjudge run --no-sandbox' does "
    "without";

static void add_number(text_list *command, const char *option, size_t number)
{
    text_list_add(command, "%s", option);
    text_list_add(command, "%zu", number);
}

static bool add_bubblewrap(const sandbox_spec *spec, bool init_mounts, text_list *command,
                           text_list *hidden, errmsg *error)
{
    AUTO_FREE char *program = bundle_bubblewrap(hidden);
    text_list_add(command, "%s", program);
    text_list_add_words(command,
                        /* No network, and no view of other processes or their IPC. */
                        " --unshare-all --unshare-user --hostname sandbox"
                        " --uid 65534 --gid 65534 --cap-drop ALL"
                        /* No way to type into the terminal that kjudge was started from. */
                        " --new-session"
                        /* Nothing outlives a judge that is killed. */
                        " --die-with-parent --as-pid-1");
    /* A copy, because the unprivileged user may not be able to reach kjudge's folder. */
    text_list_add_words(command, "--perms 0500");
    add_number(command, "--file", INIT_PROGRAM_FD);
    text_list_add(command, "/init");
    /* The one writable place. Without a size it could take half of the host's memory. */
    if (init_mounts)
        text_list_add_words(command, "--cap-add CAP_SYS_ADMIN");
    else
        add_number(command, "--size", spec->limits.disk_bytes);
    text_list_add_words(command, "--tmpfs /tmp --chdir /tmp");
    if (spec_has_proc(spec))
        text_list_add_words(command, init_mounts ? "--dir /proc --bind /proc " MOUNTS_HOST_PROC
                                                 : "--proc /proc");
    if (spec_has_libraries(spec)) {
        add_number(command, "--file", USERS_FD);
        text_list_add_words(command, "/etc/passwd --symlink /tmp /dev/shm");
    }
    if (!root_add_mounts(spec->view, command, hidden, error))
        return false;
    text_list_add_words(command, "--remount-ro / -- /init");
    return true;
}

/* Between fork and exec in a threaded process: system calls only. */
__attribute__((noreturn)) static void give_up(const char *step)
{
    const char *cause = strerrordesc_np(errno);
    const char *parts[] = {step, ": ", cause ? cause : "", "\n"};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        file_write_fd(STDERR_FILENO, parts[i], strlen(parts[i]));
    _exit(127);
}

/* bubblewrap passes on whatever it inherits, so everything else must close. */
static void keep_only(int *fds, int count)
{
    for (int i = 0; i < count; i++) {
        if ((fds[i] = fcntl(fds[i], F_DUPFD_CLOEXEC, PASSED_FDS)) < 0)
            give_up("cannot pass a descriptor");
    }
    for (int i = 0; i < count; i++) {
        if (dup2(fds[i], i) < 0)
            give_up("cannot pass a descriptor");
    }
    closefrom(count);
}

/* Ascend's and MetaX's nodes are open to one group alone. */
join_identity launch_identity(const sandbox_spec *spec)
{
    const text_list *nodes = &spec->view->nodes;
    join_identity found = {0};
    for (size_t i = 0; i < nodes->count && found.group_count < JOIN_MAX_GROUPS; i++) {
        struct stat node;
        if (stat(nodes->items[i], &node) == 0 && (node.st_mode & (S_IWGRP | S_IWOTH)) == S_IWGRP)
            found.groups[found.group_count++] = node.st_gid;
    }
    return found;
}

static void shed_inheritance(void)
{
    for (int number = 1; number < NSIG; number++)
        signal(number, SIG_DFL);
    /* If the host runs out of memory between two looks of the watchdog, this dies first. */
    AUTO_CLOSE int priority = open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC);
    file_write_fd(priority, "1000", 4);
}

/* Started by root, bubblewrap would leave the payload root's rights over the host's files, and no
 * limit on processes would hold. */
static void leave_root(const sandbox_spec *spec)
{
    join_identity kept = launch_identity(spec);
    if (!spec->unconfined && geteuid() == 0 &&
        (setgroups(kept.group_count, kept.groups) < 0 || setgid(JOIN_NOBODY) < 0 ||
         setuid(JOIN_NOBODY) < 0))
        give_up("cannot become the user nobody");
}

/* Of two values for one name, the later stands. */
static void set_environment(const sandbox_view *view, const char *folder, text_list *environment)
{
    CLEANUP(text_list_free) text_list all = {0};
    text_list_add_words(&all, "PATH=/usr/bin:/bin LC_ALL=C");
    text_list_add(&all, "TMPDIR=%s", folder);
    text_list_add(&all, "HOME=%s", folder);
    text_list_add_all(&all, &view->environment);
    for (size_t i = 0; i < all.count; i++) {
        size_t later = i + 1, name_length = strcspn(all.items[i], "=") + 1;
        while (later < all.count && strncmp(all.items[i], all.items[later], name_length) != 0)
            later++;
        if (later == all.count)
            text_list_add(environment, "%s", all.items[i]);
    }
}

pid_t launch_init(const sandbox_spec *spec, bool init_mounts, int socket, int output,
                  const char *host_folder, errmsg *error)
{
    AUTO_FREE char *init_path = text_format("%s/kjudge-init", file_home());
    AUTO_CLOSE int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
    AUTO_CLOSE int init = open(init_path, O_RDONLY | O_CLOEXEC);
    if (init < 0) {
        errmsg_set(error, "cannot open %s: %m; install kjudge again", init_path);
        return -1;
    }
    CLEANUP(text_list_free) text_list command = {0}, environment = {0}, hidden = {0};
    if (spec->unconfined)
        text_list_add(&command, "%s", init_path);
    else if (!add_bubblewrap(spec, init_mounts, &command, &hidden, error))
        return -1;
    text_list_add_all(&command, spec->command);
    set_environment(spec->view, spec->unconfined ? host_folder : "/tmp", &environment);

    AUTO_CLOSE int user_list = file_in_memory(users, strlen(users), error);
    if (user_list < 0)
        return -1;
    lseek(user_list, 0, SEEK_SET);

    reach_plan reach = reach_choose(&hidden, init_mounts && spec_has_proc(spec));
    pid_t child = fork();
    if (child < 0)
        errmsg_set(error, "cannot start a process: %m");
    if (child > 0)
        reach_map_users(&reach, child);
    if (child != 0)
        return child;
    int fds[PASSED_FDS] = {nothing, output, output, socket, init, user_list};
    keep_only(fds, spec->unconfined           ? INIT_PROGRAM_FD
                   : spec_has_libraries(spec) ? PASSED_FDS
                                              : USERS_FD);
    if (!reach_mount(&reach))
        give_up("cannot show the user nobody a folder inside a private one");
    shed_inheritance();
    leave_root(spec);
    /* Unconfined, init must outlive a Ctrl-C to end the payload. */
    if (spec->unconfined ? setsid() < 0 || chdir(host_folder) < 0 : chdir("/") < 0)
        give_up("cannot enter the working folder");
    execvpe(command.items[0], command.items, environment.items);
    give_up(command.items[0]);
}

bool launch_fork_server(const sandbox_spec *spec, int listener, int owner, const char *home)
{
    CLEANUP(text_list_free) text_list environment = {0};
    set_environment(spec->view, home, &environment);
    for (size_t i = 0; i < environment.count; i++) {
        if (text_starts_with(environment.items[i], VIEW_PRELOAD "="))
            text_list_add(&environment, "LD_PRELOAD%s",
                          environment.items[i] + strlen(VIEW_PRELOAD));
    }
    AUTO_CLOSE int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
    AUTO_CLOSE int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
    pid_t child = fork();
    if (child != 0)
        return child > 0;
    int fds[] = {nothing, nowhere, nowhere, [JOIN_LISTENER_FD] = listener, [JOIN_OWNER_FD] = owner};
    keep_only(fds, COUNT_OF(fds));
    shed_inheritance();
    /* The C library sizes threads' stacks by the limit that it starts with. */
    struct rlimit stack;
    getrlimit(RLIMIT_STACK, &stack);
    setrlimit(RLIMIT_STACK, &(struct rlimit){PAYLOAD_STACK_BYTES, stack.rlim_max});
    if (setsid() < 0 || chdir(home) < 0 ||
        sched_setaffinity(0, sizeof *spec->cores, spec->cores) < 0)
        give_up("cannot start a fork server");
    char *const *command = spec->view->fork_server.items;
    execve(command[0], command, environment.items);
    give_up(command[0]);
}
