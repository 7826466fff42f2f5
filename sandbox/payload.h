/* Turns a process inside a sandbox into its payload: a child of init, or one that has joined. */
#pragma once

#include "sandbox/init_protocol.h"

/* To the judge, on `socket`. */
void payload_tell(int socket, init_event event, int number, const int *fds, int fd_count);

/* Unless it `holds`, tells the judge the step and errno, and exits. */
void payload_require(int socket, bool holds, const char *step);

/* Sets the limits, tells the judge, and installs the filter. The caller leads a process group.
 * Returns where the socket has moved to; it closes on exec. */
int payload_confine(int socket, init_setup *setup, int channel);
