/* kjudge-init PROGRAM [ARGUMENT...]: the trusted first process of a sandbox. It limits the payload
 * and reports how it ended, which bubblewrap's exit status cannot: that is the same for exit(139)
 * and for SIGSEGV. */
#include "sandbox/init.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/sendfile.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "sandbox/message.h"
#include "sandbox/mounts.h"
#include "sandbox/view.h"

static int judge = INIT_SOCKET_FD;

static void tell(init_event event, int number, const char *step, int fd)
{
    init_news news = {.event = event, .number = number};
    snprintf(news.step, sizeof news.step, "%s", step);
    message_send(judge, &news, sizeof news, &fd, fd >= 0);
}

static void require(bool holds, const char *step)
{
    if (holds)
        return;
    /* The filter may forbid sendmsg by now, but it allows write. */
    init_news news = {.event = INIT_FAILED, .number = errno};
    snprintf(news.step, sizeof news.step, "%s", step);
    _exit(write(judge, &news, sizeof news) < 0 ? 2 : 1);
}

static void receive_file(void)
{
    init_file file;
    message_extras extras;
    require(message_receive(judge, &file, sizeof file, &extras), "receive a file");
    for (char *slash = strchr(file.name, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        require(mkdir(file.name, 0700) == 0 || errno == EEXIST, "make a folder");
        *slash = '/';
    }
    int copy = open(file.name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0700);
    require(copy >= 0, "create a file");
    off_t offset = 0;
    for (ssize_t sent; (sent = sendfile(copy, extras.fds[0], &offset, 1 << 30)) != 0;)
        require(sent > 0, "copy a file");
    close(copy);
    close(extras.fds[0]);
}

/* Neither goes above the hard limit that kjudge was started with. */
static void limit_to(int resource, rlim_t soft, rlim_t hard)
{
    struct rlimit current;
    require(getrlimit(resource, &current) == 0, "read a limit");
    hard = hard < current.rlim_max ? hard : current.rlim_max;
    require(setrlimit(resource, &(struct rlimit){soft < hard ? soft : hard, hard}) == 0,
            "set a limit");
}

static void limit(int resource, rlim_t most)
{
    limit_to(resource, most, most);
}

typedef struct {
    init_setup *setup;
    int channel;
    char **command;
} payload_order;

static int become_payload(void *context)
{
    const payload_order *order = context;
    init_setup *setup = order->setup;
    require(!setup->mounts_proc || mounts_make_proc(setup->has_driver), "mount /proc");
    require(!setup->mounts_tmp || mounts_drop_capabilities(), "drop capabilities");
    /* One process group, which the filter lets nothing leave: one signal reaches them all. */
    require(setpgid(0, 0) == 0, "make a process group");
    require(sched_setaffinity(0, sizeof setup->cores, &setup->cores) == 0, "choose cores");
    limit(RLIMIT_CORE, 0);
    limit(RLIMIT_NOFILE, 256);
    limit_to(RLIMIT_STACK, 8 << 20, 64 << 20); /* gcc raises its own to that */
    /* The watchdog limits these, and can say so. A shell's would look like the payload's fault. */
    limit(RLIMIT_AS, RLIM_INFINITY);
    limit(RLIMIT_DATA, RLIM_INFINITY);
    limit(RLIMIT_CPU, RLIM_INFINITY);
    /* Refused only where the limit is lower already, and by gVisor, which has one of its own. */
    setrlimit(RLIMIT_SIGPENDING, &(struct rlimit){1024, 1024});
    limit(RLIMIT_FSIZE, setup->max_file_bytes);
    if (setup->max_threads)
        limit(RLIMIT_NPROC, setup->max_threads);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    tell(INIT_STARTED, 0, "", -1);

    judge = fcntl(judge, F_DUPFD_CLOEXEC, PAYLOAD_CHANNEL_FD + 1);
    require(order->channel < 0 || dup2(order->channel, PAYLOAD_CHANNEL_FD) >= 0,
            "pass the channel on");
    struct sock_fprog filter = {setup->filter.length, setup->filter.instructions};
    require(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
                prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0,
            "filter system calls");
    execv(order->command[0], order->command);
    require(false, order->command[0]);
    return 1;
}

/* Until it has become the payload, the child borrows this process's memory, which is quicker than
 * copying it. */
static pid_t start_payload(payload_order *order)
{
    static _Alignas(16) char stack[64 << 10];
    const char *preload = getenv(VIEW_PRELOAD);
    require(!preload || setenv("LD_PRELOAD", preload, 1) == 0, "set LD_PRELOAD");
    pid_t payload =
        clone(become_payload, stack + sizeof stack, CLONE_VM | CLONE_VFORK | SIGCHLD, order);
    judge = INIT_SOCKET_FD;
    require(payload >= 0, "start the payload");
    return payload;
}

/* Reaps orphans until the payload itself has ended. That one is left a zombie, so that its number,
 * which the judge signals, can never come to mean another process group. */
static bool reap_and_report(pid_t payload)
{
    for (;;) {
        siginfo_t child = {0};
        if (waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT) < 0 || child.si_pid == 0)
            return false;
        if (child.si_pid == payload) {
            tell(child.si_code == CLD_EXITED ? INIT_EXITED : INIT_SIGNALLED, child.si_status, "",
                 -1);
            return true;
        }
        waitpid(child.si_pid, NULL, 0);
    }
}

static void supervise(pid_t payload, int deaths)
{
    struct pollfd watched[] = {{judge, POLLIN, 0}, {deaths, POLLIN, 0}};
    while (TEMP_FAILURE_RETRY(poll(watched, 2, -1)) > 0 && !watched[0].revents) {
        struct signalfd_siginfo death;
        if (read(deaths, &death, sizeof death) < 0 || reap_and_report(payload))
            watched[1].fd = -1;
    }
    kill(-payload, SIGKILL);
    kill(payload, SIGKILL);
    while (wait(NULL) > 0) {
    }
}

int main(int argc, char **argv)
{
    static init_setup setup;
    message_extras extras;
    require(argc > 1 && fcntl(judge, F_SETFD, FD_CLOEXEC) == 0 &&
                message_receive(judge, &setup, sizeof setup, &extras),
            "receive the set-up");
    require(!setup.mounts_tmp || mounts_limit_tmp(setup.max_file_bytes), "limit /tmp");
    for (uint64_t i = 0; i < setup.file_count; i++)
        receive_file();
    int folder = open(".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    require(folder >= 0, "open the working folder");
    tell(INIT_STARTED, 0, "", folder);

    /* The payload has the same user, but must not reach this process's memory or descriptors. */
    require(prctl(PR_SET_DUMPABLE, 0) == 0 && prctl(PR_SET_CHILD_SUBREAPER, 1) == 0,
            "protect init");
    /* Otherwise every stop and resume would wake this process in the middle of a timed call. */
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL, .sa_flags = SA_NOCLDSTOP}, NULL);
    sigset_t child_signal;
    sigemptyset(&child_signal);
    sigaddset(&child_signal, SIGCHLD);
    sigprocmask(SIG_BLOCK, &child_signal, NULL);
    int deaths = signalfd(-1, &child_signal, SFD_CLOEXEC);
    require(deaths >= 0, "watch the payload");

    pid_t payload = start_payload(&(payload_order){&setup, extras.fds[0], argv + 1});
    require(!setup.mounts_tmp || mounts_drop_capabilities(), "drop capabilities");
    close(extras.fds[0]);
    supervise(payload, deaths);
    return 0;
}
