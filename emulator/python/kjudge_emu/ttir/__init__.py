"""Runs Triton IR (TTIR), which Triton's compiler makes of a kernel, in NumPy. The types, constants
and conversions in it are the compiler's own."""
