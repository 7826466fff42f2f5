#include "sandbox/sandbox.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/wait.h>

#include "common/clock.h"
#include "common/file.h"
#include "common/memory.h"
#include "sandbox/census.h"
#include "sandbox/filter.h"
#include "sandbox/fork_server.h"
#include "sandbox/init_protocol.h"
#include "sandbox/launch.h"
#include "sandbox/message.h"

enum {
    CENSUS_EVERY_MS = 20,
    MAX_FILES = 10000, /* each takes the host's memory, which the folder's size does not count */
    START_WITHIN_S = 30,
    AWAY_AFTER_MS = 500,
    STOP_TRIES = 100,
    STOP_TRY_MS = 50,
};

struct sandbox {
    sandbox_limits limits;
    char *host_folder; /* of an unconfined sandbox */
    bool init_mounts;
    pid_t launcher, init, group;
    int socket, output_pipe, folder;
    int64_t next_census_ns, polled_ns, awake_ns;
    int64_t away_ns; /* how long nobody has polled, since it last resumed */
    sandbox_state state;
    int status;
    errmsg ending;
    buffer output;
};

#define END(self, final, ...)                                                                      \
    ((self)->state == SANDBOX_ALIVE                                                                \
         ? (errmsg_set(&(self)->ending, __VA_ARGS__), (self)->state = (final))                     \
         : (self)->state)

static double megabytes(size_t bytes)
{
    return (double)bytes / (1 << 20);
}

static void signal_all(const sandbox *self, int number)
{
    if (self->group > 0)
        kill(-self->group, number);
}

static void drain_output(sandbox *self)
{
    char piece[16384];
    for (ssize_t got; (got = read(self->output_pipe, piece, sizeof piece)) > 0;) {
        size_t room = self->limits.output_bytes - self->output.size;
        buffer_append(&self->output, piece, (size_t)got < room ? (size_t)got : room);
        if ((size_t)got > room) {
            END(self, SANDBOX_OVER_OUTPUT, "printed more than the limit of %g MB",
                megabytes(self->limits.output_bytes));
            return;
        }
    }
}

static void check_disk(sandbox *self)
{
    struct statfs disk;
    if (self->host_folder || fstatfs(self->folder, &disk) < 0)
        return;
    if (disk.f_bfree == 0)
        END(self, SANDBOX_OVER_DISK, "filled its working folder of %g MB",
            megabytes(self->limits.disk_bytes));
    if (disk.f_files - disk.f_ffree > MAX_FILES)
        END(self, SANDBOX_OVER_DISK, "made more than the limit of %d files", MAX_FILES);
}

static census check_usage(sandbox *self, bool stop_awake)
{
    census count;
    errmsg why;
    if (!census_take(self->init, self->limits.threads, stop_awake, &count, &why))
        END(self, SANDBOX_BROKEN, "%s", why.text);
    if (count.threads > self->limits.threads)
        END(self, SANDBOX_OVER_THREADS, "started more than the limit of %zu processes and threads",
            self->limits.threads);
    if (count.memory_bytes > self->limits.memory_bytes)
        END(self, SANDBOX_OVER_MEMORY, "used more than the limit of %.0f MB of memory",
            megabytes(self->limits.memory_bytes));
    if (count.awake > 0)
        self->awake_ns = count.awake_ns;
    check_disk(self);
    self->next_census_ns = clock_after_s(CENSUS_EVERY_MS / 1e3);
    return count;
}

/* One count can miss a process that moves to a new parent because its own is just then exiting.
 * That changes the roll, so two alike with nobody awake have missed none. */
static bool has_stopped(sandbox *self)
{
    census first = check_usage(self, true);
    if (first.awake > 0)
        return false;
    census second = check_usage(self, true);
    return second.awake == 0 && second.roll == first.roll;
}

static bool has_news(const sandbox *self, int timeout_ms)
{
    return TEMP_FAILURE_RETRY(poll(&(struct pollfd){self->socket, POLLIN, 0}, 1, timeout_ms)) > 0;
}

static void take_failure(sandbox *self, const init_news *news)
{
    END(self, SANDBOX_BROKEN, "the sandbox's init failed at '%.*s': %s", (int)sizeof news->step,
        news->step, strerror(news->number));
}

static void take_ending(sandbox *self)
{
    init_news news;
    message_extras extras;
    if (!message_receive(self->socket, &news, sizeof news, &extras)) {
        self->group = 0; /* nothing holds the number now */
        END(self, SANDBOX_BROKEN, "the sandbox was ended from outside");
        return;
    }
    /* A limit that it ran into explains an ending better than its status does. */
    drain_output(self);
    check_disk(self);
    self->status = news.number;
    if (news.event == INIT_EXITED) {
        END(self, SANDBOX_EXITED, "exited with status %d", news.number);
    } else if (news.event != INIT_SIGNALLED) {
        take_failure(self, &news);
    } else if (news.number == SIGXFSZ) {
        END(self, SANDBOX_OVER_DISK, "wrote a file over the limit of %g MB",
            megabytes(self->limits.disk_bytes));
    } else {
        const char *name = sigabbrev_np(news.number);
        END(self, SANDBOX_SIGNALLED, "was killed by SIG%s (%s)", name ? name : "RT",
            strsignal(news.number));
    }
}

sandbox_state sandbox_poll(sandbox *self, int64_t deadline_ns)
{
    if (self->state != SANDBOX_ALIVE)
        return self->state;
    int64_t now = clock_now_ns();
    /* The judge was suspended, and the program may have been waiting for it to take its output. */
    if (now - self->polled_ns > AWAY_AFTER_MS * INT64_C(1000000))
        self->away_ns += now - self->polled_ns;
    self->polled_ns = now;
    drain_output(self);
    if (has_news(self, 0))
        take_ending(self);
    else if (now >= self->next_census_ns)
        check_usage(self, false);
    if (now - self->away_ns >= deadline_ns)
        END(self, SANDBOX_OVER_TIME, "ran out of time");
    if (self->state != SANDBOX_ALIVE)
        signal_all(self, SIGKILL);
    return self->state;
}

sandbox_state sandbox_wait(sandbox *self, int64_t deadline_ns)
{
    while (sandbox_poll(self, deadline_ns) == SANDBOX_ALIVE)
        has_news(self, CENSUS_EVERY_MS / 4);
    return self->state;
}

static bool try_to_stop(sandbox *self)
{
    signal_all(self, SIGSTOP);
    for (int64_t until_ns = clock_after_s(STOP_TRY_MS / 1e3); !has_stopped(self); sched_yield()) {
        if (self->state != SANDBOX_ALIVE || clock_now_ns() > until_ns)
            return false;
    }
    return true;
}

sandbox_state sandbox_freeze(sandbox *self)
{
    for (int tries = 1; !try_to_stop(self) && self->state == SANDBOX_ALIVE; tries++) {
        if (tries == STOP_TRIES) {
            END(self, SANDBOX_UNSTOPPABLE, "left a thread that would not stop");
            break;
        }
        /* A parent in vfork cannot stop until its stopped child has gone on. */
        signal_all(self, SIGCONT);
        usleep(1000);
        self->awake_ns = clock_now_ns();
    }
    if (self->state != SANDBOX_ALIVE)
        signal_all(self, SIGKILL);
    return sandbox_poll(self, INT64_MAX);
}

void sandbox_limit_memory(sandbox *self, size_t bytes, bool on_top)
{
    self->limits.memory_bytes = bytes + (on_top ? 2 * check_usage(self, false).memory_bytes : 0);
}

sandbox_usage sandbox_usage_of(sandbox *self)
{
    census count = check_usage(self, false);
    struct statfs disk;
    if (self->state != SANDBOX_ALIVE || fstatfs(self->folder, &disk) < 0)
        return (sandbox_usage){0};
    return (sandbox_usage){count.threads, count.memory_bytes, self->output.size,
                           disk.f_files - disk.f_ffree, disk.f_blocks - disk.f_bfree};
}

int64_t sandbox_last_awake_ns(const sandbox *self)
{
    return self->awake_ns;
}

pid_t sandbox_release(sandbox *self)
{
    self->next_census_ns = clock_after_s(CENSUS_EVERY_MS / 1e3);
    self->polled_ns = clock_now_ns();
    self->away_ns = 0;
    return self->group;
}

void sandbox_resume(sandbox *self)
{
    sandbox_release(self);
    signal_all(self, SIGCONT);
}

static void end_processes(sandbox *self)
{
    signal_all(self, SIGKILL);
    memory_close_at(&self->socket);
    if (self->launcher > 0) {
        /* Without a payload, the launcher may be stuck short of reading the socket. */
        if (self->init == 0)
            kill(self->launcher, SIGKILL);
        TEMP_FAILURE_RETRY(waitpid(self->launcher, NULL, 0));
    }
    self->launcher = self->group = 0;
}

static init_setup make_setup(const sandbox *self, const sandbox_spec *spec,
                             const init_filter *filter)
{
    /* The watchdog names a storm; this is its backstop, far enough out that it sees one first.
     * Outside a user namespace the limit would count all the user's processes. */
    init_setup setup = {.file_count = spec->file_count,
                        .max_threads = spec->unconfined ? 0 : 2 * spec->limits.threads,
                        .max_file_bytes = spec->limits.disk_bytes,
                        .mounts_tmp = self->init_mounts,
                        .mounts_proc = self->init_mounts && spec_has_proc(spec),
                        .has_driver = spec->view->has_driver,
                        .filter = *filter};
    if (spec->cores)
        setup.cores = *spec->cores;
    else
        sched_getaffinity(0, sizeof setup.cores, &setup.cores);
    return setup;
}

static bool send_setup(const sandbox *self, const sandbox_spec *spec, const init_setup *setup)
{
    if (!message_send(self->socket, setup, sizeof *setup, &spec->channel, spec->channel >= 0))
        return false;
    for (size_t i = 0; i < spec->file_count; i++) {
        init_file file = {0};
        snprintf(file.name, sizeof file.name, "%s", spec->files[i].name);
        if (!message_send(self->socket, &file, sizeof file, &spec->files[i].fd, 1))
            return false;
    }
    return true;
}

static bool await_start(sandbox *self, pid_t *sender, init_news *news, message_extras *extras)
{
    *extras = (message_extras){.fds = {-1, -1, -1, -1}};
    if (!has_news(self, START_WITHIN_S * 1000) ||
        !message_receive(self->socket, news, sizeof *news, extras))
        return false;
    if (news->event != INIT_STARTED) {
        take_failure(self, news);
        return false;
    }
    *sender = extras->sender;
    return *sender > 0;
}

/* `joiner` is a connection to the fork that will join. */
static bool start_payload(sandbox *self, const sandbox_spec *spec, const init_setup *setup,
                          int joiner)
{
    init_news news;
    message_extras extras;
    send_setup(self, spec, setup); /* if this fails, what init says or does not say tells why */
    bool has_init = await_start(self, &self->init, &news, &extras);
    self->folder = extras.fds[0];
    if (!has_init)
        return false;
    if (setup->is_joined) {
        join_identity identity = launch_identity(spec);
        bool is_sent = message_send(joiner, &identity, sizeof identity, extras.fds + 1, 3) &&
                       message_send(joiner, setup, sizeof *setup, &spec->channel, 1);
        for (int i = 1; i < MESSAGE_MAX_FDS; i++)
            memory_close_at(&extras.fds[i]);
        if (!is_sent)
            return false;
    }
    return await_start(self, &self->group, &news, &extras) &&
           (!setup->is_joined || message_send(self->socket, &news, sizeof news, NULL, 0));
}

static void explain_failed_start(sandbox *self, errmsg *error)
{
    if (self->state == SANDBOX_BROKEN) {
        *error = self->ending;
        return;
    }
    end_processes(self);
    drain_output(self);
    const char *said = buffer_text(&self->output);
    errmsg_set(error, "cannot start the sandbox (%.*s). %s", (int)strcspn(said, "\n"),
               *said ? said : "no reason given", launch_remedy);
}

static bool launch(sandbox *self, const sandbox_spec *spec, errmsg *error)
{
    int sockets[2], pipe_ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets) < 0)
        return FAIL(error, "cannot make a socket pair: %m");
    self->socket = sockets[0];
    AUTO_CLOSE int their_socket = sockets[1];
    if (pipe2(pipe_ends, O_CLOEXEC) < 0)
        return FAIL(error, "cannot make a pipe: %m");
    self->output_pipe = pipe_ends[0];
    AUTO_CLOSE int their_pipe = pipe_ends[1];
    fcntl(self->output_pipe, F_SETFL, O_NONBLOCK);
    /* The kernel then tells us each sender's number in our own namespace. */
    setsockopt(self->socket, SOL_SOCKET, SO_PASSCRED, &(int){1}, sizeof(int));
    if (spec->unconfined) {
        AUTO_FREE char *folder = text_copy("/tmp/kjudge-XXXXXX");
        if (!mkdtemp(folder))
            return FAIL(error, "cannot make a folder in /tmp: %m");
        self->host_folder = TAKE(folder);
    }
    self->launcher =
        launch_init(spec, self->init_mounts, their_socket, their_pipe, self->host_folder, error);
    return self->launcher > 0;
}

/* `is_refused` is set if bubblewrap ended before init began. */
static sandbox *try_start(const sandbox_spec *spec, int joiner, bool init_mounts, bool *is_refused,
                          errmsg *error)
{
    CLEANUP(sandbox_free_at) sandbox *self = memory_alloc(1, sizeof *self);
    *self = (sandbox){.limits = spec->limits,
                      .init_mounts = init_mounts && !spec->unconfined,
                      .socket = -1,
                      .output_pipe = -1,
                      .folder = -1};
    const init_filter *filter = filter_program(spec, error);
    if (!filter || !launch(self, spec, error))
        return NULL;
    init_setup setup = make_setup(self, spec, filter);
    setup.is_joined = joiner >= 0;
    if (!start_payload(self, spec, &setup, joiner)) {
        *is_refused = !spec->unconfined && self->state != SANDBOX_BROKEN && has_news(self, 0);
        explain_failed_start(self, error);
        return NULL;
    }
    self->polled_ns = clock_now_ns();
    return TAKE(self);
}

/* bubblewrap's own way comes first, since an AppArmor profile may deny its children the capability
 * that init would need. */
static sandbox *start_either_way(const sandbox_spec *spec, int joiner, errmsg *error)
{
    static atomic_bool needs_init_to_mount;
    bool init_mounts = needs_init_to_mount, is_refused = false;
    sandbox *self = try_start(spec, joiner, init_mounts, &is_refused, error);
    if (is_refused && !init_mounts && (self = try_start(spec, joiner, true, &is_refused, error)))
        needs_init_to_mount = true;
    return self;
}

sandbox *sandbox_start(const sandbox_spec *asked, errmsg *error)
{
    sandbox_spec whole = *asked, *spec = &whole;
    whole.limits.disk_bytes += asked->view->library_disk_bytes;
    AUTO_CLOSE int joiner = fork_server_connect(spec);
    errmsg why_not;
    sandbox *self = joiner >= 0 ? start_either_way(spec, joiner, &why_not) : NULL;
    if (!self && (self = start_either_way(spec, -1, error)) && joiner >= 0)
        fork_server_give_up(spec, why_not.text);
    return self;
}

bool sandbox_probe(errmsg *error)
{
    CLEANUP(text_list_free) text_list command = {0};
    text_list_add(&command, "/bin/true");
    sandbox_spec spec = {
        .command = &command,
        .channel = -1,
        .view = &(sandbox_view){.root = ROOT_COMPILER},
        .limits = {
            .memory_bytes = 1 << 30, .threads = 256, .disk_bytes = 1 << 20, .output_bytes = 4096}};
    CLEANUP(sandbox_free_at) sandbox *box = sandbox_start(&spec, error);
    if (!box)
        return false;
    check_usage(box, false);
    return (sandbox_wait(box, clock_after_s(START_WITHIN_S)) == SANDBOX_EXITED &&
            box->status == 0) ||
           FAIL(error, "a trial of the sandbox failed: %s", box->ending.text);
}

int sandbox_status(const sandbox *self)
{
    return self->status;
}

const char *sandbox_ending(const sandbox *self)
{
    return self->ending.text;
}

const buffer *sandbox_output(const sandbox *self)
{
    return &self->output;
}

bool sandbox_take_file(sandbox *self, const char *name, size_t max_bytes, buffer *content,
                       errmsg *error)
{
    end_processes(self);
    /* Never through a link, which would be followed in the host's root; never waiting on a FIFO. */
    AUTO_CLOSE int fd = openat(self->folder, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) < 0 || !S_ISREG(status.st_mode))
        return FAIL(error, "%s is missing, or is not a regular file", name);
    return file_read_fd(fd, name, max_bytes, content, error);
}

void sandbox_free(sandbox *self)
{
    if (!self)
        return;
    end_processes(self);
    memory_close_at(&self->output_pipe);
    memory_close_at(&self->folder);
    if (self->host_folder)
        file_remove_tree(self->host_folder);
    free(self->host_folder);
    buffer_free(&self->output);
    free(self);
}
