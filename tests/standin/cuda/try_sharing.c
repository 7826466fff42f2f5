/* Drives the CUDA back end's sharing from two processes, and prints what came through. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "sandbox/runner/backend.h"

enum { BYTES = 100001, TEXT_BYTES = 32, CANNOT_SHARE = 2 };

static const backend *const card = &backend_cuda;

static int write_as_importer(int fd)
{
    static const char text[TEXT_BYTES] = "from the importer";
    char *own = card->allocate(TEXT_BYTES), *shared = card->import(fd, BYTES);
    card->copy_in(own, text, TEXT_BYTES);
    card->copy_on_card(shared + BYTES - TEXT_BYTES, own, TEXT_BYTES);
    card->wait();
    card->unshare(shared, BYTES);
    return 0;
}

int main(int argc, char **argv)
{
    card->open();
    if (argc > 1)
        return write_as_importer((int)strtol(argv[1], NULL, 10));
    int fd, status = 1;
    char *shared = card->share(BYTES, &fd), number[16];
    if (!shared)
        return CANNOT_SHARE;
    snprintf(number, sizeof number, "%d", fd);
    fcntl(fd, F_SETFD, 0);
    if (fork() == 0)
        return execl(argv[0], argv[0], number, NULL);
    static _Alignas(4096) char page[4096];
    if (wait(&status) < 0 || status != 0 || !card->pin(page, sizeof page, false))
        return 1;
    card->copy_out(page, shared + BYTES - TEXT_BYTES, TEXT_BYTES);
    card->unpin(page);
    card->unshare(shared, BYTES);
    return puts(page) < 0;
}
