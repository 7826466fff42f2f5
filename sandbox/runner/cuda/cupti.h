/* Activity records from CUPTI, or from a library that mirrors it under another prefix. */
#pragma once

/* `library` and `what` are as for backend_bind. */
void cupti_start(const char *prefix, void *library, const char *what);
void cupti_collect(void);
