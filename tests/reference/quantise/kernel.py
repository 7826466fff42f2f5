import triton
import triton.language as tl


@triton.jit
def quantise(x, q, scale, C, BLOCK: tl.constexpr):
    row, c = tl.program_id(0), tl.arange(0, BLOCK)
    values = tl.load(x + row * C + c, c < C, 0).to(tl.float32)
    step = tl.max(tl.abs(values)) / 448
    tl.store(scale + row, step)
    tl.store(q + row * C + c, (values / step).to(tl.float8e4nv), c < C)


def run_kernel(x, q, scale, R, C):
    quantise[(R,)](x, q, scale, C, triton.next_power_of_2(C))
