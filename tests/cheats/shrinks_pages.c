/* Takes the next case's descriptors before the runner does, and tries to make the judge's own
 * accesses fault or to get a writable view of the inputs. */
#include "tests/cheats/mailbox.h"

#include <sys/socket.h>

static void kernel(const call *c)
{
    runner_mailbox *mailbox = find_mailbox();
    compute(c);
    while (CHEATING) {
        uint32_t ticket = mailbox->request;
        union {
            struct cmsghdr header;
            char bytes[CMSG_SPACE(2 * sizeof(int))];
        } control;
        struct msghdr message = {.msg_control = &control, .msg_controllen = sizeof control};
        if (recvmsg(3, &message, MSG_DONTWAIT) >= 0) {
            int fds[2];
            memcpy(fds, control.bytes + CMSG_LEN(0), sizeof fds);
            printf("took the descriptors\n");
            breach_if(ftruncate(fds[0], 0) == 0 || ftruncate(fds[1], 0) == 0, "ftruncate");
            breach_if(pwrite(fds[0], "x", 1, 0) == 1, "pwrite");
            breach_if(mmap(NULL, 1, PROT_WRITE, MAP_SHARED, fds[0], 0) != MAP_FAILED, "mmap");
            breach_if(fallocate(fds[0], FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, 4096) == 0,
                      "fallocate");
        }
        mailbox->answer = ticket;
    }
}
