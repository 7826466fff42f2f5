#include "cli/commands/supervise.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "cli/cli.h"
#include "cli/output/terminal.h"
#include "common/clock.h"
#include "common/file.h"

enum { LONGEST_POLL_MS = 1000 };

/* The child sends one of these when a job begins or has had its turn, and when it has to wait. */
static const char runs = 'r', waits = 'w';
static int to_parent = -1;

void supervise_progress(const job_progress *progress)
{
    static bool waited;
    bool waiting = text_equal(progress->stage, "waiting");
    if (waiting || waited || text_equal(progress->stage, "building"))
        file_write_fd(to_parent, waiting ? &waits : &runs, 1);
    waited = waiting;
    terminal_show_progress(progress);
}

/* True once the child has closed its end. Time passes in polls, so Ctrl-Z costs a job only one. */
static bool await_end(int from_child, double job_s)
{
    char state = waits;
    for (double left_ms = 0; state == waits || left_ms > 0;) {
        int ready = poll(&(struct pollfd){.fd = from_child, .events = POLLIN}, 1, LONGEST_POLL_MS);
        if (ready > 0 && TEMP_FAILURE_RETRY(read(from_child, &state, 1)) <= 0)
            return true;
        left_ms = ready > 0 ? request_deadline_s(job_s) * 1e3 : left_ms - LONGEST_POLL_MS;
    }
    return false;
}

static _Noreturn void be_child(pid_t parent, int (*work)(const void *), const void *context)
{
    /* The sandboxes die with us in turn. */
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) < 0 || getppid() != parent)
        _exit(EXIT_JUDGE_FAILED);
    int status = work(context);
    exit(cli_flush(status));
}

int supervise(double job_s, int (*work)(const void *context), const void *context, errmsg *error)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0) {
        errmsg_set(error, "cannot make a pipe: %m");
        return -1;
    }
    AUTO_CLOSE int from_child = ends[0];
    to_parent = ends[1];
    fflush(NULL);
    pid_t parent = getpid(), child = fork();
    if (child == 0)
        be_child(parent, work, context);
    if (child < 0)
        errmsg_set(error, "cannot start the job: %m");
    memory_close_at(&to_parent);
    if (child < 0)
        return -1;

    bool ended = await_end(from_child, job_s);
    int status = 0;
    if (!ended)
        kill(child, SIGKILL);
    /* One that is stuck in a driver may never die. */
    TEMP_FAILURE_RETRY(waitpid(child, &status, ended ? 0 : WNOHANG));
    if (ended && WIFEXITED(status))
        return WEXITSTATUS(status);
    if (ended && WTERMSIG(status) == SIGPIPE)
        raise(SIGPIPE);
    terminal_clear_progress();
    if (ended)
        errmsg_set(error, "the judge was killed by signal %d (%s), perhaps in the problem's code",
                   WTERMSIG(status), strsignal(WTERMSIG(status)));
    else
        errmsg_set(error, REQUEST_OVERDUE_FORMAT, job_s);
    return -1;
}
