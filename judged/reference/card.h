/* Has the reference process keep a case's tensors on the card, in an allocation that it shares with
 * the case's runner. */
#pragma once

#include "judged/measure/tensors.h"
#include "judged/reference/channel.h"

/* Whether a runner with no submitted code reads what the process has written to such an allocation.
 * If not, the order's notes say why the job will be slow. */
bool card_can_share(reference_channel *channel, const recipe_order *order);

void card_note_host_copies(const recipe_order *order, const char *why);

/* As `share` in judged/measure/reference.h. */
int card_share(reference_channel *channel, const device *host, const tensor_set *memory, bool evict,
               outcome *result);

/* Asks about the latest call, and frees the request. The caller frees the reply. */
cJSON *card_ask(reference_channel *channel, cJSON *request, const tensor_set *memory,
                const shared_memory *outputs, outcome *result);
