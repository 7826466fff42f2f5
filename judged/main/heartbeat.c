#include "judged/main/heartbeat.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>

#include "common/memory.h"
#include "common/verdict.h"

static int interval_ms;

static void say_alive(void)
{
    puts("{\"event\":\"alive\"}");
    fflush(stdout);
}

/* The sandboxes die with us. */
static void *beat(void *unused)
{
    (void)unused;
    struct pollfd ends[] = {{.fd = STDIN_FILENO, .events = POLLRDHUP}, {.fd = STDOUT_FILENO}};
    while (TEMP_FAILURE_RETRY(poll(ends, COUNT_OF(ends), interval_ms)) == 0)
        say_alive();
    _exit(EXIT_JUDGE_FAILED);
}

bool heartbeat_start(const char *seconds, errmsg *error)
{
    char *end;
    double interval_s = strtod(seconds, &end);
    if (*end || !(interval_s >= 0.1 && interval_s <= 86400))
        return FAIL(error, "--heartbeat takes seconds, from 0.1 to 86400");
    interval_ms = (int)(interval_s * 1e3);
    say_alive();
    pthread_t thread;
    if ((errno = pthread_create(&thread, NULL, beat, NULL)) != 0)
        return FAIL(error, "cannot start a thread: %m");
    pthread_detach(thread);
    return true;
}
