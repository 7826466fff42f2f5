/* Reads the log of a failed build for the emulator: is it the source's mistake, or does the source
 * use a part of CUDA that the emulator lacks? */
#pragma once

#include "common/errmsg.h"

/* `error` is the log's first error line. Names the construct if it can, and returns whether the
 * failure may be the emulator's. In doubt it is. */
bool emu_gap_find(const char *error, errmsg *construct);

/* Whether this first error of nvcc's is the linker's, about a function of a vendor's library. */
bool emu_gap_is_library_call(const char *error);
