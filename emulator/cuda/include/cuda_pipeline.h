#pragma once

#include "cuda_runtime.h"

inline void __pipeline_memcpy_async(void *to, const void *from, size_t bytes, size_t zero_bytes = 0)
{
    kjemu_async_copy(to, from, bytes, zero_bytes);
}

inline void __pipeline_commit()
{
    kjemu_async_commit();
}
inline void __pipeline_wait_prior(size_t batches_left)
{
    kjemu_async_wait(batches_left);
}
