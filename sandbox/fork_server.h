/* A fork server is a trusted process that has loaded a program's libraries, and nothing of any job.
 * A fork of it joins a fresh sandbox and becomes the payload, which saves importing PyTorch again.
 *
 * A process that runs many jobs owns a private folder, which it names to its jobs.
 * The first job that needs a server starts it, with a socket in that folder. */
#pragma once

#include "common/errmsg.h"
#include "sandbox/spec.h"

/* In the owner; the first call makes it. If that fails it is NULL, and the jobs do without. */
const char *fork_server_provide_folder(void);

/* Ends the servers and removes the folder. So does the owner's death, if there is a server. */
void fork_server_end_all(void);

/* In a job, which otherwise uses no server. The text must outlive it. */
void fork_server_use_folder(const char *folder);

/* A file in that folder, for what jobs may share. NULL if there is no owner. `is_fresh` says
 * whether it exists, and is younger than a server gets. The caller frees it. */
char *fork_server_file(const char *subject, const char *extension, bool *is_fresh);

/* A connection to a fork that waits for its sandbox; or -1, to start the spec's own command. */
int fork_server_connect(const sandbox_spec *spec);

/* Has later jobs do without that spec's server, and says why on stderr. */
void fork_server_give_up(const sandbox_spec *spec, const char *why);
