/* Ties a job on another host to its server, through nothing but stdin and stdout. A launcher passes
 * on neither the server's death nor the node's, so each side must see the other's for itself. */
#pragma once

#include "common/errmsg.h"

/* Writes {"event": "alive"} now and every `seconds` (given as text), and ends the process when
 * stdin or stdout is closed. */
bool heartbeat_start(const char *seconds, errmsg *error);
