/* Starts the reference process in its sandbox, and exchanges lines of JSON with it. After its first
 * reply it is stopped whenever no request is under way. In a batch it outlasts its job, and the
 * next job on that problem gets a fork of it. */
#pragma once

#include "common/digest.h"
#include "judged/build/recipe.h"

typedef struct {
    sandbox *box;
    int socket;
    digest_text key;        /* of all that goes into the import */
    sandbox_usage imported; /* just after it */
} reference_sandbox;

typedef struct {
    const confinement *rules;
    const char *only_case;
    reference_sandbox process;
    bool has_problem; /* imported */
    bool forks;       /* for each job, and has not failed */
    bool is_in_job;
} reference_channel;

/* It imports PyTorch meanwhile, and leaves a card alone until the first request. Close the channel
 * even after a failure. */
bool channel_open(reference_channel *self, const recipe_order *order, const char *only_case,
                  errmsg *error);

/* NULL if the problem's code failed or took too long. `in_hidden_case`, unless it is NULL, then
 * says whether that was while a hidden case was planned. The caller frees the reply. */
cJSON *channel_ask(reference_channel *self, cJSON *request, const int *fds, int fd_count,
                   bool *in_hidden_case, outcome *result);

void channel_close(reference_channel *self);
