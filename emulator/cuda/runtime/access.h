/* Checks every load and store of the submission. GCC's -fsanitize=thread puts a call before each,
 * and -fsanitize=alignment one before a misaligned access; the emulator defines what they call. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "emulator/cuda/include/kjudge/abi.h"

/* Threads may use the static data of the library that holds this address: __device__ and
 * __constant__ variables are there. */
void access_allow_library(const void *address);

/* For a copy that the CUDA runtime makes, which may touch host and device memory. */
void access_check_transfer(const void *address, size_t bytes, bool is_write);

/* For accesses that the emulator makes on behalf of the running code. Other threads may run before
 * a volatile one. */
void access_check(const void *address, size_t bytes, bool is_write, const void *return_address);
void access_check_volatile(const void *address, size_t bytes, bool is_write,
                           const void *return_address);
void access_check_alignment(const void *address, size_t alignment);
