/* Submitted sources as one .tar.gz. */
#pragma once

#include "store/backup.h"

/* Writes each file as USER/PROBLEM/SUBMISSION/NAME. Any thread. */
bool tarball_write(const store *db, const source_filter *filter, int fd, errmsg *error);
