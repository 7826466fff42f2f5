#include "sandbox/message.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

typedef union {
    struct cmsghdr alignment;
    char bytes[CMSG_SPACE(MESSAGE_MAX_FDS * sizeof(int)) + CMSG_SPACE(sizeof(struct ucred))];
} control_space;

bool message_send(int socket, const void *bytes, size_t size, const int *fds, int fd_count)
{
    control_space control = {0};
    struct iovec body = {(void *)bytes, size};
    struct msghdr message = {.msg_iov = &body, .msg_iovlen = 1};
    if (fd_count > 0) {
        size_t length = (size_t)fd_count * sizeof *fds;
        message.msg_control = &control;
        message.msg_controllen = CMSG_SPACE(length);
        control.alignment = (struct cmsghdr){
            .cmsg_len = CMSG_LEN(length), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
        memcpy(control.bytes + CMSG_LEN(0), fds, length);
    }
    return TEMP_FAILURE_RETRY(sendmsg(socket, &message, MSG_NOSIGNAL)) == (ssize_t)size;
}

bool message_receive(int socket, void *bytes, size_t size, message_extras *extras)
{
    control_space control;
    struct iovec body = {bytes, size};
    struct msghdr message = {.msg_iov = &body,
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = sizeof control};
    *extras = (message_extras){.fds = {-1, -1, -1, -1}};
    ssize_t got = TEMP_FAILURE_RETRY(recvmsg(socket, &message, MSG_CMSG_CLOEXEC));
    if (got <= 0)
        return false;
    for (struct cmsghdr *part = CMSG_FIRSTHDR(&message); part; part = CMSG_NXTHDR(&message, part)) {
        size_t length = part->cmsg_len - CMSG_LEN(0);
        if (part->cmsg_type == SCM_RIGHTS && length <= sizeof extras->fds)
            memcpy(extras->fds, CMSG_DATA(part), length);
        else if (part->cmsg_type == SCM_CREDENTIALS)
            memcpy(&extras->sender, CMSG_DATA(part), sizeof extras->sender);
    }
    return got == (ssize_t)size;
}
