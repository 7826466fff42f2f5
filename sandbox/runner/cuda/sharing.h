/* Memory that the card shares with another process, or with the host. backend.h has the contracts.
 */
#pragma once

#include "sandbox/runner/cuda/driver.h"

void cuda_open_sharing(CUdevice card);

void *cuda_share(uint64_t bytes, int *fd);
void *cuda_import(int fd, uint64_t bytes);
void cuda_unshare(void *block, uint64_t bytes);

bool cuda_pin(void *pages, size_t bytes, bool is_read_only);
void cuda_unpin(void *pages);
