#include "sandbox/payload.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "sandbox/message.h"
#include "sandbox/mounts.h"

void payload_tell(int socket, init_event event, int number, const int *fds, int fd_count)
{
    init_news news = {.event = event, .number = number};
    message_send(socket, &news, sizeof news, fds, fd_count);
}

void payload_require(int socket, bool holds, const char *step)
{
    if (holds)
        return;
    /* The filter may forbid sendmsg by now, but it allows write. */
    init_news news = {.event = INIT_FAILED, .number = errno};
    snprintf(news.step, sizeof news.step, "%s", step);
    _exit(write(socket, &news, sizeof news) < 0 ? 2 : 1);
}

/* Neither goes above the hard limit that kjudge was started with. */
static bool limit_to(int resource, rlim_t soft, rlim_t hard)
{
    struct rlimit current;
    if (getrlimit(resource, &current) < 0)
        return false;
    hard = hard < current.rlim_max ? hard : current.rlim_max;
    return setrlimit(resource, &(struct rlimit){soft < hard ? soft : hard, hard}) == 0;
}

static bool limit(int resource, rlim_t most)
{
    return limit_to(resource, most, most);
}

static bool set_limits(const init_setup *setup)
{
    /* Refused only where the limit is lower already, and by gVisor, which has one of its own. */
    setrlimit(RLIMIT_SIGPENDING, &(struct rlimit){1024, 1024});
    return limit(RLIMIT_CORE, 0) && limit(RLIMIT_NOFILE, 256) &&
           limit_to(RLIMIT_STACK, PAYLOAD_STACK_BYTES, 64 << 20) && /* gcc raises its own to that */
           /* The watchdog limits these, and can say so. A shell's would look like the payload's
            * fault. */
           limit(RLIMIT_AS, RLIM_INFINITY) && limit(RLIMIT_DATA, RLIM_INFINITY) &&
           limit(RLIMIT_CPU, RLIM_INFINITY) && limit(RLIMIT_FSIZE, setup->max_file_bytes) &&
           (!setup->max_threads || limit(RLIMIT_NPROC, setup->max_threads));
}

int payload_confine(int socket, init_setup *setup, int channel)
{
    payload_require(socket, !setup->mounts_proc || mounts_make_proc(setup->has_driver),
                    "mount /proc");
    payload_require(socket, !(setup->mounts_tmp || setup->is_joined) || mounts_drop_capabilities(),
                    "drop capabilities");
    payload_require(socket, sched_setaffinity(0, sizeof setup->cores, &setup->cores) == 0,
                    "choose cores");
    payload_require(socket, set_limits(setup), "set a limit");
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    payload_tell(socket, INIT_STARTED, getpid(), NULL, 0);

    socket = fcntl(socket, F_DUPFD_CLOEXEC, PAYLOAD_CHANNEL_FD + 1);
    payload_require(socket, channel < 0 || dup2(channel, PAYLOAD_CHANNEL_FD) >= 0,
                    "pass the channel on");
    struct sock_fprog filter = {setup->filter.length, setup->filter.instructions};
    payload_require(socket,
                    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
                        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0,
                    "filter system calls");
    return socket;
}
