#include "webapi/http/listener.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>

#include "common/memory.h"
#include "common/text.h"

bool listener_parse(const char *text, listener_address *address, errmsg *error)
{
    const char *colon = strrchr(text, ':');
    const char *host = text, *port = colon ? colon + 1 : "";
    size_t host_length = colon ? (size_t)(colon - text) : 0, digits = strspn(port, "0123456789");
    if (host_length > 2 && host[0] == '[' && host[host_length - 1] == ']') {
        host++;
        host_length -= 2;
    }
    if (host_length == 0 || host_length >= sizeof address->host || digits == 0 || digits > 5 ||
        port[digits] || strtol(port, NULL, 10) > 65535)
        return FAIL(error, "'%s' is not HOST:PORT, such as 127.0.0.1:8080 or [::]:8080", text);
    snprintf(address->host, sizeof address->host, "%.*s", (int)host_length, host);
    snprintf(address->port, sizeof address->port, "%s", port);
    return true;
}

int listener_open(const listener_address *address, errmsg *error)
{
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV}, *found;
    int status = getaddrinfo(address->host, address->port, &hints, &found);
    if (status != 0) {
        errmsg_set(error, "cannot listen on %s: %s", address->host, gai_strerror(status));
        return -1;
    }
    AUTO_CLOSE int fd = socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    /* So that a restart need not wait for the last server's connections to expire. */
    bool listening = fd >= 0 &&
                     setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0 &&
                     bind(fd, found->ai_addr, found->ai_addrlen) == 0 && listen(fd, SOMAXCONN) == 0;
    if (!listening && errno == EADDRINUSE)
        errmsg_set(error,
                   "port %s of %s is taken; stop what uses it, or pick another with --listen",
                   address->port, address->host);
    else if (!listening)
        errmsg_set(error, "cannot listen on port %s of %s: %m", address->port, address->host);
    freeaddrinfo(found);
    return listening ? memory_take_fd(&fd) : -1;
}

char *listener_url(int socket_fd)
{
    struct sockaddr_storage bound = {0};
    socklen_t size = sizeof bound;
    listener_address address = {0};
    getsockname(socket_fd, (struct sockaddr *)&bound, &size);
    getnameinfo((struct sockaddr *)&bound, size, address.host, sizeof address.host, address.port,
                sizeof address.port, NI_NUMERICHOST | NI_NUMERICSERV);
    if (bound.ss_family == AF_INET6)
        return text_format("http://[%s]:%s", address.host, address.port);
    return text_format("http://%s:%s", address.host, address.port);
}
