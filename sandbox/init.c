/* kjudge-init PROGRAM [ARGUMENT...]: the trusted first process of a sandbox. It limits the payload
 * and reports how it ended, which bubblewrap's exit status cannot: that is the same for exit(139)
 * and for SIGSEGV. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/sendfile.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "sandbox/init_protocol.h"
#include "sandbox/message.h"
#include "sandbox/mounts.h"
#include "sandbox/payload.h"
#include "sandbox/view.h"

static const int judge = INIT_SOCKET_FD;

static void require(bool holds, const char *step)
{
    payload_require(INIT_SOCKET_FD, holds, step);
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

typedef struct {
    init_setup *setup;
    int channel;
    char **command;
} payload_order;

static int become_payload(void *context)
{
    const payload_order *order = context;
    /* One process group, which the filter lets nothing leave: one signal reaches them all. */
    require(setpgid(0, 0) == 0, "make a process group");
    int socket = payload_confine(judge, order->setup, order->channel);
    execv(order->command[0], order->command);
    payload_require(socket, false, order->command[0]);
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
    require(payload >= 0, "start the payload");
    return payload;
}

static pid_t adopt_payload(void)
{
    init_news news;
    require(message_receive(judge, &news, sizeof news, &(message_extras){0}) && news.number > 1,
            "adopt the payload");
    return news.number;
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
            payload_tell(judge, child.si_code == CLD_EXITED ? INIT_EXITED : INIT_SIGNALLED,
                         child.si_status, NULL, 0);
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
    message_extras extras = {0};
    require(argc > 1 && fcntl(judge, F_SETFD, FD_CLOEXEC) == 0 &&
                message_receive(judge, &setup, sizeof setup, &extras),
            "receive the set-up");
    require(!setup.mounts_tmp || mounts_limit_tmp(setup.max_file_bytes), "limit /tmp");
    for (uint64_t i = 0; i < setup.file_count; i++)
        receive_file();
    const int handles[] = {open(".", O_RDONLY | O_DIRECTORY | O_CLOEXEC),
                           setup.is_joined ? (int)syscall(SYS_pidfd_open, getpid(), 0) : 0, judge,
                           STDOUT_FILENO};
    require(handles[0] >= 0, "open the working folder");
    require(handles[1] >= 0, "open a pidfd");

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

    payload_tell(judge, INIT_STARTED, 0, handles, setup.is_joined ? 4 : 1);
    pid_t payload = setup.is_joined
                        ? adopt_payload()
                        : start_payload(&(payload_order){&setup, extras.fds[0], argv + 1});
    require(!setup.mounts_tmp || mounts_drop_capabilities(), "drop capabilities");
    close(extras.fds[0]);
    supervise(payload, deaths);
    return 0;
}
