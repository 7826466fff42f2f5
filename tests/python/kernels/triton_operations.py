"""A submission that holds each kind of Triton operation against PyTorch."""

import torch
import triton
import triton.language as tl
from torch.testing import assert_close
from triton.language.extra import libdevice
from triton.tools.tensor_descriptor import TensorDescriptor


def same(got, expected):
    assert_close(got, expected.to(got.dtype), rtol=0, atol=0, equal_nan=True)


def new(*shape, dtype=torch.float32):
    return torch.empty(shape, dtype=dtype, device="cuda")


@triton.jit
def narrow(x, sums, e4, e5, truncated, widened, N: tl.constexpr):
    i = tl.arange(0, N)
    value = tl.load(x + i)
    short = value.to(tl.bfloat16)
    tl.store(sums + i, tl.where(short > 0, short * 3, tl.abs(short)).to(tl.float32))
    tl.store(e4 + i, value)
    tl.store(e5 + i, value)
    tl.store(truncated + i, value.to(tl.bfloat16, fp_downcast_rounding="rtz"))
    tl.store(widened + i, value.to(tl.float8e4nv).to(tl.float16))


def narrow_types():
    x = torch.randn(512, device="cuda") * 2.0 ** torch.randint(-20, 18, (512,))
    x[:64] = torch.arange(64) / 2  # with ties
    sums, truncated, widened = new(512), new(512, dtype=torch.bfloat16), new(512)
    e4, e5 = new(512, dtype=torch.float8_e4m3fn), new(512, dtype=torch.float8_e5m2)
    narrow[(1,)](x, sums, e4, e5, truncated, widened, 512)
    same(sums, torch.where(x > 0, x.bfloat16() * 3, x.bfloat16().abs()))
    same(e4.float(), x.clamp(-448, 448).to(e4.dtype))
    same(e5.float(), x.clamp(-57344, 57344).to(e5.dtype))
    same(truncated, (x.view(torch.int32) & -65536).view(torch.float32))
    same(widened, e4)


@triton.jit
def scalars(out, n, scale, flag):
    for k in range(n, -8, -5):
        tl.store(out, k.to(tl.int64) // 2)
        tl.store(out + 1, k % 2)
    tl.store(out + 2, n * 1_000_000_000)
    tl.store(out + 3, (scale * 16777217).to(tl.int64))
    tl.store(out + 4, (-n).to(tl.uint32) >> 28)
    tl.store(out + 5, (scale * 1e20).to(tl.int32))
    tl.store(out + 6, tl.umulhi(n.to(tl.uint32) << 30, 8))
    if flag:
        return
    tl.store(out, 0)


def scalars_have_the_compilers_types():
    out = new(7, dtype=torch.int64)
    scalars[(1,)](out, 3, 1.0, True)
    assert out.tolist() == [-3, -1, 3_000_000_000 - 2**32, 16777216, 15, 2**31 - 1, 6], out


@triton.jit
def affine(a, b, c, d):
    return a * c, b * c + d


@triton.jit(noinline=True)
def at_least_three(value):
    if value > 3:
        return value
    return 3


@triton.jit
def across(x, out, counts):
    i = tl.arange(0, 16)
    tile = tl.load(x + i[:, None] * 16 + i[None, :])
    row = tl.sum(tile, 0)
    tl.store(out + i, row)
    tl.store(out + 16 + i, tl.argmax(tl.trans(tile), 0))
    tl.store(out + 32 + i, tl.cumsum(row, 0, reverse=True))
    tl.store(out + 48 + i, tl.associative_scan((row / 4, row), 0, affine)[1])
    tl.store(out + 64 + i, tl.sort(row))
    even, odd = tl.split(tl.reshape(row, (8, 2)))
    tl.store(out + 80 + i, tl.gather(tl.interleave(odd, even), 15 - i, 0))
    tl.store(out + 96 + i, libdevice.tanh(row) + libdevice.pow(tl.abs(row), 1.5) + tl.erf(row))
    tl.store(out + 112 + i, tl.histogram(i // at_least_three(tl.program_id(0)), 16))
    tl.store(out + 128 + i, tl.atomic_add(counts + i % 2, 1))


def operations_across_lanes():
    x, out = torch.randn(16, 16, device="cuda"), new(9, 16)
    across[(1,)](x, out, torch.zeros(2, dtype=torch.int32, device="cuda"))
    row, i, running = x.sum(0), torch.arange(16), [0]
    for value in row:
        running.append(running[-1] * value / 4 + value)
    expected = [row, x.argmax(1), row.flip(0).cumsum(0).flip(0), torch.stack(running[1:])]
    expected += [row.sort()[0], row[(15 - i) ^ 1], row.tanh() + row.abs() ** 1.5 + row.erf()]
    expected += [torch.bincount(i // 3, minlength=16), i // 2]
    assert_close(out, torch.stack(expected), rtol=1e-4, atol=1e-4)


@triton.jit
def products(given, table, out, n):
    b = tl.load(table).to(tl.pointer_type(tl.float32))
    block = tl.make_block_ptr(b, (n, 16), (16, 1), (-4, 0), (16, 16), (1, 0))
    left, right = given.load([0, 0]), tl.load(tl.advance(block, (4, 0)), boundary_check=(0,))
    target = tl.make_tensor_descriptor(out, [32, 16], [16, 1], [16, 16])
    target.store([0, 0], tl.dot(left, right, input_precision="ieee"))
    target.store([16, 0], tl.dot(left, right))


def descriptors_tables_and_tf32():
    triton.set_allocator(lambda size, alignment, stream: new(size, dtype=torch.int8))
    a, b, out = torch.randn(16, 12), torch.randn(12, 16), new(2, 16, 16)
    table = torch.tensor([b.data_ptr()], device="cuda")
    products[(1,)](TensorDescriptor.from_tensor(a, [16, 16]), table, out, 12)
    short = [(each.view(torch.int32) & -8192).view(torch.float32) for each in (a, b)]
    assert_close(out, torch.stack([a @ b, short[0] @ short[1]]), rtol=1e-5, atol=1e-5)


def run_kernel(x, y, n):
    torch.manual_seed(0)
    narrow_types()
    scalars_have_the_compilers_types()
    operations_across_lanes()
    descriptors_tables_and_tf32()
