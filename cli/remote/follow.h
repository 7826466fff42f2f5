/* Watches a submission through the server's events. */
#pragma once

#include "cli/remote/client.h"

/* Shows its place in the queue and its progress on stderr, across lost connections, and returns it
 * once it is done; or NULL. */
cJSON *follow_submission(client *server, const char *id);
