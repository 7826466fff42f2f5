/* Reference processes that have imported their problem, and wait, stopped, for this process's next
 * job on it. */
#pragma once

#include "common/digest.h"
#include "sandbox/sandbox.h"

typedef struct {
    digest_text key; /* of all that went into the import */
    sandbox *box;
    int socket;
} reference_sandbox;

/* Gives up the one with `wanted->key`, if there is one. */
bool idle_take(reference_sandbox *wanted);

/* Takes it over, and ends the one that has waited longest if there are too many. */
void idle_keep(reference_sandbox kept);
