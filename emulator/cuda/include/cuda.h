/* The toolkit's own driver API, which is declared and not emulated. */
#pragma once

#if __has_include_next(<cuda.h>)
#include_next <cuda.h>
#endif
