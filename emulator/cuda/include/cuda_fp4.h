/* The toolkit's own 4-bit floats. */
#pragma once

#include <cuda_fp6.h>

#if __has_include_next(<cuda_fp4.h>)
#include_next <cuda_fp4.h>
#endif
