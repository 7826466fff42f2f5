#include "common/process.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>

#include "common/file.h"
#include "common/memory.h"

int process_ask(const text_list *command, size_t max_bytes, buffer *answer, errmsg *error)
{
    const char *name = command->items[0];
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0) {
        errmsg_set(error, "cannot make a pipe: %m");
        return -1;
    }
    CLEANUP(posix_spawn_file_actions_destroy) posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, ends[1], STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&files, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    pid_t child;
    int refusal = posix_spawnp(&child, name, &files, NULL, command->items, environ), status = 0;
    close(ends[1]);
    bool whole = refusal ? FAIL(error, "cannot start %s: %s", name, strerror(refusal))
                         : file_read_fd(ends[0], name, max_bytes, answer, error);
    close(ends[0]);
    if (!refusal)
        TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
    return whole ? status : -1;
}
