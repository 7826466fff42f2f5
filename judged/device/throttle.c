#include "judged/device/throttle.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/memory.h"
#include "judged/device/cards.h"

enum { ANSWER_WITHIN_MS = 10000, END_WITHIN_MS = 1000 };

static bool is_started;
static int watcher = -1;
static pid_t watcher_pid;

/* It ends when its socket closes. */
static int start_watcher(const device *host)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return -1;
    AUTO_CLOSE int theirs = ends[1];
    CLEANUP(text_list_free) text_list command = {0};
    cards_add_runner_command(host->kind, &command);
    text_list_add(&command, "%s", host->card->identity);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        posix_spawn_file_actions_adddup2(&actions, theirs, fd);
    posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
    posix_spawn(&watcher_pid, command.items[0], &actions, NULL, command.items, environ);
    posix_spawn_file_actions_destroy(&actions);
    return ends[0];
}

bool throttle_is_on(const device *host)
{
    if (!is_started)
        watcher = start_watcher(host);
    is_started = true;
    char answer = 0;
    struct pollfd ready = {watcher, POLLIN, 0};
    if (watcher >= 0 && (send(watcher, "?", 1, MSG_NOSIGNAL) != 1 ||
                         TEMP_FAILURE_RETRY(poll(&ready, 1, ANSWER_WITHIN_MS)) != 1 ||
                         read(watcher, &answer, 1) != 1))
        memory_close_at(&watcher);
    return answer == '1';
}

void throttle_end_watch(void)
{
    memory_close_at(&watcher);
    /* One that is stuck in a driver may never die. */
    if (watcher_pid > 0 && kill(watcher_pid, SIGKILL) == 0)
        for (int ms = 0; ms < END_WITHIN_MS && waitpid(watcher_pid, NULL, WNOHANG) == 0; ms++)
            usleep(1000);
    watcher_pid = 0;
    is_started = false;
}
