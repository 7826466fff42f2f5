#include "sandbox/fork_server.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <time.h>

#include "common/digest.h"
#include "common/file.h"
#include "common/log.h"
#include "common/memory.h"
#include "sandbox/join.h"
#include "sandbox/launch.h"
#include "sandbox/message.h"

enum { READY_WITHIN_MS = 300000 };

static char owned_folder[] = "/tmp/kjudge-XXXXXX";
static int owner_end = -1, held_folder = -1;
static const char *lent_folder;

const char *fork_server_provide_folder(void)
{
    if (held_folder < 0 && mkdtemp(owned_folder)) {
        /* systemd cleans no folder in /tmp that is locked. */
        held_folder = open(owned_folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
        flock(held_folder, LOCK_SH);
        mkfifoat(held_folder, "owner", 0600);
        owner_end = openat(held_folder, "owner", O_RDWR | O_CLOEXEC);
    }
    return owner_end >= 0 ? owned_folder : NULL;
}

void fork_server_end_all(void)
{
    if (held_folder >= 0)
        file_remove_tree(owned_folder);
    memory_close_at(&owner_end);
    memory_close_at(&held_folder);
}

void fork_server_use_folder(const char *folder)
{
    lent_folder = folder;
}

/* Once its owner has removed the folder, anyone could make one of that name. */
static const char *private_folder(void)
{
    struct stat status;
    return lent_folder && strlen(lent_folder) < sizeof owned_folder &&
                   lstat(lent_folder, &status) == 0 && status.st_uid == geteuid() &&
                   status.st_mode == (S_IFDIR | 0700)
               ? lent_folder
               : NULL;
}

char *fork_server_file(const char *subject, const char *extension, bool *is_fresh)
{
    const char *folder = private_folder();
    *is_fresh = false;
    if (!folder)
        return NULL;
    digest_text name = digest_of(subject, strlen(subject));
    char *path = text_format("%s/%s.%s", folder, name.hex, extension);
    struct stat status;
    *is_fresh = stat(path, &status) == 0 && time(NULL) - status.st_mtime < JOIN_LIFETIME_S;
    return path;
}

/* Libraries read the environment and the cores as they load, so a server is for just these. */
static char *file_for(const sandbox_spec *spec, const char *extension, bool *is_fresh)
{
    CLEANUP(buffer_free) buffer subject = {0};
    buffer_add_shell_words(&subject, &spec->view->fork_server);
    buffer_add_shell_words(&subject, &spec->view->environment);
    for (int core = 0; core < CPU_SETSIZE; core++) {
        if (CPU_ISSET(core, spec->cores))
            buffer_printf(&subject, " %d", core);
    }
    return fork_server_file(subject.data, extension, is_fresh);
}

static bool start_server(const sandbox_spec *spec, const struct sockaddr_un *address)
{
    AUTO_FREE char *fifo = text_format("%s/owner", private_folder());
    AUTO_FREE char *home = file_for(spec, "home", &(bool){0});
    AUTO_CLOSE int owner = open(fifo, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    AUTO_CLOSE int listener = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    unlink(address->sun_path);
    return home && owner >= 0 && (mkdir(home, 0700) == 0 || errno == EEXIST) &&
           bind(listener, (const struct sockaddr *)address, sizeof *address) == 0 &&
           listen(listener, SOMAXCONN) == 0 && launch_fork_server(spec, listener, owner, home);
}

static bool connect_or_start(int connection, const sandbox_spec *spec)
{
    AUTO_FREE char *path = file_for(spec, "socket", &(bool){0});
    AUTO_FREE char *lock_path = file_for(spec, "lock", &(bool){0});
    if (!path || !lock_path)
        return false;
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "%s", path);
    const struct sockaddr *to = (const struct sockaddr *)&address;
    AUTO_CLOSE int lock = open(lock_path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    return TEMP_FAILURE_RETRY(flock(lock, LOCK_EX)) == 0 &&
           (connect(connection, to, sizeof address) == 0 ||
            (start_server(spec, &address) && connect(connection, to, sizeof address) == 0));
}

int fork_server_connect(const sandbox_spec *spec)
{
    /* A profiler must start its program itself. */
    if (spec->view->fork_server.count == 0 || spec->unconfined || spec->view->has_profiler ||
        spec->channel < 0 || !spec->cores)
        return -1;
    bool is_given_up;
    AUTO_FREE char *mark = file_for(spec, "unfit", &is_given_up);
    if (!mark || is_given_up)
        return -1;
    AUTO_CLOSE int connection = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    if (!connect_or_start(connection, spec))
        return -1;
    join_greeting greeting;
    if (TEMP_FAILURE_RETRY(poll(&(struct pollfd){connection, POLLIN, 0}, 1, READY_WITHIN_MS)) <= 0)
        fork_server_give_up(spec, "the fork server did not become ready");
    else if (!message_receive(connection, &greeting, sizeof greeting, &(message_extras){0}))
        return -1; /* it has just ended, and the next job starts another */
    else if (*greeting.refusal)
        fork_server_give_up(spec, greeting.refusal);
    else
        return memory_take_fd(&connection);
    return -1;
}

void fork_server_give_up(const sandbox_spec *spec, const char *why)
{
    bool is_known;
    AUTO_FREE char *mark = file_for(spec, "unfit", &is_known);
    if (mark && !is_known && file_replace(mark, "", 0, 0600, &(errmsg){0}))
        log_info("each job will import its own libraries, which is slower: %.300s", why);
}
