import triton
import triton.language as tl


@triton.jit
def add(A, B, N, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(A + i, tl.load(A + i, i < N) + tl.load(B + i, i < N), i < N)


def run_kernel(A, B, N):
    add[(triton.cdiv(N, 256),)](A, B, N, 256)
