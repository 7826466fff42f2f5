import triton
import triton.language as tl


@triton.jit
def place(x, places, C, K, BLOCK: tl.constexpr):
    row, c = tl.program_id(0), tl.arange(0, BLOCK)
    keys = tl.load(x + row * C + c, c < C, -128).to(tl.int32) * BLOCK + c
    rank = tl.sum((keys[None, :] > keys[:, None]).to(tl.int32), 1)
    tl.store(places + row * K + rank, c, rank < K)


def run_kernel(x, places, R, C, K):
    place[(R,)](x, places, C, K, triton.next_power_of_2(C))
