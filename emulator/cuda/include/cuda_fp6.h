/* The toolkit's own 6-bit floats, and the helpers that they expect from its cuda_fp8.h. */
#pragma once

#include "cuda_fp8.h"

inline float __internal_halfraw_to_float(__half_raw x)
{
    return __half(x);
}
inline float __internal_bf16raw_to_float(__nv_bfloat16_raw x)
{
    return __nv_bfloat16(x);
}
inline float2 __internal_halfraw2_to_float2(__half2_raw x)
{
    return __half22float2(x);
}
inline unsigned __internal_pack_u16x2_to_u32(unsigned short low, unsigned short high)
{
    return low | unsigned(high) << 16;
}

#if __has_include_next(<cuda_fp6.h>)
#include_next <cuda_fp6.h>
#endif
