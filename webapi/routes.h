/* Which request goes to which handler, and who may send it. */
#pragma once

#include "webapi/exchange.h"

#define API_ROOT "/api/v1"

/* Decides all that the headers allow, so that a refused body is never held. Either replies, or sets
 * the exchange's route, operands, user and limit. */
void routes_admit(exchange *call, const char *method, const char *path);

/* Replies to an admitted request whose body has arrived. */
void routes_answer(exchange *call);

/* The handlers. Each replies. */
void route_list_devices(exchange *call);
void route_list_problems(exchange *call);
void route_show_problem(exchange *call);
void route_show_board(exchange *call);
void route_add_user(exchange *call);
void route_add_submission(exchange *call);
void route_show_submission(exchange *call);
void route_show_file(exchange *call);
