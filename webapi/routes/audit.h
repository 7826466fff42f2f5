/* Puts an organiser's request in the audit log. */
#pragma once

#include "webapi/http/exchange.h"

bool audit_record(const exchange *call, errmsg *error);

/* For a request whose sender may no longer be in the store. */
bool audit_record_as(const exchange *call, const char *user, errmsg *error);
