/* Campus sign-in. A reverse proxy authenticates the user and names them in a header, which one path
 * exchanges for a token. No other route looks at the header, so the proxy's cookie gives a request
 * from another site no rights. */
#pragma once

#include "common/text.h"

/* Reads the secret by which the proxy is known. Refuses one that is short, or open to all. */
bool sign_in_read_secret(const char *path, buffer *secret, errmsg *error);
