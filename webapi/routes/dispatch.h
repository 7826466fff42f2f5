/* Finds a request's route, checks who sent it, and calls the handler. */
#pragma once

#include "webapi/http/exchange.h"

/* Decides all that the headers allow, so that a refused body is never held. Either replies, or sets
 * the exchange's route, operands, user and limit. */
void routes_admit(exchange *call, const char *method);

/* Handles an admitted request whose body has arrived. One that changes anything runs as a batch of
 * the store, which a refusal undoes, and which holds an organiser's entry in the audit trail. */
void routes_answer(exchange *call);
