/* The socket that a server listens on. */
#pragma once

#include <netdb.h>

#include "common/errmsg.h"

typedef struct {
    char host[NI_MAXHOST];
    char port[NI_MAXSERV];
} listener_address;

/* Reads HOST:PORT, with an IPv6 host in brackets. */
bool listener_parse(const char *text, listener_address *address, errmsg *error);

/* The socket, or -1. Port 0 takes any that is free. */
int listener_open(const listener_address *address, errmsg *error);

/* "http://127.0.0.1:8080", from what the socket is bound to. The caller frees it. */
char *listener_url(int socket_fd);
