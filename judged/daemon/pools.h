/* The devices that a server judges on, wherever they are, and the slots that run their jobs.
 *
 * A device is named by its label. Those on which a job would be judged alike form a pool, which has
 * the name of its first. A launched device joins one only when its host has said what it is, so
 * pools may change while the server runs. */
#pragma once

#include "judged/daemon/slot.h"

typedef struct pool_set pool_set;

/* Fails if a device without a launcher is not on this host. The settings must outlive it. */
pool_set *pools_start(uv_loop_t *loop, const settings *config, slot_listener listener,
                      errmsg *error);

/* Cancels every job. The loop then runs dry, after which the pool set may be freed. */
void pools_stop(pool_set *self);
void pools_free(pool_set *self);

/* Both are NULL past the last. Slots go round the devices, so that jobs spread over them. */
node *pools_node(const pool_set *self, size_t index);
job_slot *pools_slot(const pool_set *self, size_t index);

/* By label; or the first with that name on its host; or, for NULL, the very first. The message
 * lists the labels. */
node *pools_find(const pool_set *self, const char *name, errmsg *error);

/* The first of its pool. */
const node *pools_pool(const pool_set *self, const node *member);

/* What `kjudge job` needs to judge on that device: a request that lacks only the submission's
 * sources, language, mode and case. It borrows from the arguments. */
job_request pools_request(const pool_set *self, const node *place, const problem *target);

/* Checks what is `asked` (its sources, language, mode, case and device) and gives the pool to queue
 * it for. With no device, that is the first that runs its language, of accelerators, cpus and
 * emulators in that order. A failure is the sender's mistake. */
const node *pools_plan(const pool_set *self, const problem *target, const job_request *asked,
                       job_plan *plan, errmsg *error);

/* device_describe() under its label, with "device", "pool", "slots", "running", "in_service",
 * "faulty" and "reason". The reason may name hosts, so it is for organisers. The caller frees it.
 */
cJSON *pools_describe(const pool_set *self, const node *place);
