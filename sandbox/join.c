#include "sandbox/join.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/clock.h"
#include "sandbox/message.h"
#include "sandbox/payload.h"

#define NAMESPACES                                                                                 \
    (CLONE_NEWUSER | CLONE_NEWNS | CLONE_NEWPID | CLONE_NEWNET | CLONE_NEWIPC | CLONE_NEWUTS |     \
     CLONE_NEWCGROUP)

static bool become_nobody(void)
{
    return setresgid(JOIN_NOBODY, JOIN_NOBODY, JOIN_NOBODY) == 0 &&
           setresuid(JOIN_NOBODY, JOIN_NOBODY, JOIN_NOBODY) == 0;
}

/* Only a namespace's owner may enter it. Under root that is nobody, or root itself where reach.h
 * has needed a user namespace. Inside, nobody is the one user there is. */
static bool enter(int init, const join_identity *identity)
{
    bool is_root = geteuid() == 0;
    return (!is_root || setgroups(identity->group_count, identity->groups) == 0) &&
           (setns(init, NAMESPACES) == 0 ||
            (is_root && become_nobody() && setns(init, NAMESPACES) == 0)) &&
           become_nobody() && chdir("/tmp") == 0;
}

static bool empty_bounding_set(void)
{
    int capability = 0;
    while (prctl(PR_CAPBSET_DROP, capability) == 0)
        capability++;
    return errno == EINVAL;
}

/* A PID namespace takes in only children, and its init adopts only the orphans of a process that is
 * inside. So this returns in a grandchild. The child copies no memory, and does nothing but fork.
 */
static void become_child_of_init(int judge)
{
    pid_t child = vfork(); // NOLINT(*vfork*)
    if (child == 0) {
        pid_t grandchild = fork(); // NOLINT(*Vfork*)
        if (grandchild == 0)
            return;
        payload_require(judge, grandchild > 0, "start the payload");
        _exit(0);
    }
    payload_require(judge, child > 0, "start the payload");
    TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
    _exit(0);
}

static void join(int connection)
{
    static init_setup setup;
    join_identity identity;
    message_extras first, second;
    if (!message_receive(connection, &identity, sizeof identity, &first) ||
        !message_receive(connection, &setup, sizeof setup, &second))
        _exit(0);
    int judge = first.fds[1], output = first.fds[2];
    payload_require(judge, enter(first.fds[0], &identity), "enter the namespaces");
    payload_require(judge, empty_bounding_set(), "drop capabilities");
    become_child_of_init(judge);
    while (getppid() != 1)
        usleep(100);
    /* Changing the user has made its own files in /proc unreadable, as exec would undo. */
    payload_require(judge,
                    setsid() > 0 && prctl(PR_SET_DUMPABLE, 1) == 0 &&
                        dup2(output, STDOUT_FILENO) >= 0 && dup2(output, STDERR_FILENO) >= 0,
                    "leave the fork server");
    payload_confine(judge, &setup, second.fds[0]);
    closefrom(PAYLOAD_CHANNEL_FD + 1);
}

join_result join_serve(const char *refusal)
{
    join_greeting greeting = {0};
    snprintf(greeting.refusal, sizeof greeting.refusal, "%s", refusal);
    signal(SIGCHLD, SIG_IGN);
    struct pollfd watched[] = {{JOIN_LISTENER_FD, POLLIN, 0}, {JOIN_OWNER_FD, 0, 0}};
    for (int64_t end_ns = clock_after_s(JOIN_LIFETIME_S), left_ms;
         (left_ms = (end_ns - clock_now_ns()) / 1000000) > 0;) {
        if (poll(watched, 2, (int)left_ms) <= 0)
            continue;
        if (watched[1].revents)
            return JOIN_ABANDONED;
        int connection = accept(JOIN_LISTENER_FD, NULL, NULL);
        if (connection < 0)
            break;
        if (*refusal) {
            message_send(connection, &greeting, sizeof greeting, NULL, 0);
            break;
        }
        if (fork() == 0) {
            signal(SIGCHLD, SIG_DFL);
            /* They stay open, so that no descriptor that comes takes the channel's number. */
            dup2(STDIN_FILENO, JOIN_LISTENER_FD);
            dup2(STDIN_FILENO, JOIN_OWNER_FD);
            message_send(connection, &greeting, sizeof greeting, NULL, 0);
            join(connection);
            return JOIN_JOINED;
        }
        close(connection);
    }
    return JOIN_EXPIRED;
}
