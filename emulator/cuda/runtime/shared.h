/* Shared memory: one copy, which belongs to the running block, and a record of who last touched
 * each word of it, which shows races. */
#pragma once

#include "emulator/cuda/runtime/region.h"

void shared_start(void);

/* `limit_bytes` is for the dynamic bytes and the variables that the kernel uses, together. */
void shared_begin_launch(size_t dynamic_bytes, size_t limit_bytes);

/* Fills it with NaN, for a new block. */
void shared_reset(void);

/* Sets a block's contents aside while another runs. Restoring frees the copy. */
typedef struct shared_copy shared_copy;
shared_copy *shared_save(void);
void shared_restore(shared_copy *copy);

/* An access by the running thread, within bounds. An atomic or volatile one `may_race`. */
void shared_record(const region *place, size_t offset, size_t bytes, bool is_write, bool may_race,
                   const void *return_address);
