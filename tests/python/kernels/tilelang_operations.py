"""A submission that holds each kind of TileLang operation against PyTorch."""

import tilelang
import tilelang.language as T
import torch
from tilelang.carver.arch import driver
from torch.testing import assert_close


@tilelang.jit(out_idx=-1)
def tiles():
    @T.prim_func
    def main(
        a: T.Tensor((16, 40), T.bfloat16),
        b: T.Tensor((16, 16), T.bfloat16),
        out: T.Tensor((6, 16), T.float32),
    ):
        with T.Kernel(1, threads=32):
            left = T.alloc_shared((2, 16, 32), T.bfloat16)
            right, running = T.alloc_shared((16, 16), T.bfloat16), T.alloc_shared(16, T.float32)
            product = T.alloc_fragment((32, 16), T.float32)
            row, kept = T.alloc_fragment((16,), T.float32), T.alloc_fragment((16,), T.float32)
            squares = T.alloc_reducer((16,), T.float32, replication="all")
            T.use_swizzle(4)
            T.copy(a[0:16, 16:48], left[1, :, :])
            T.copy(b, right)
            T.sync_threads()
            T.fill(product, 7)
            T.gemm(left[1, :, :], right, product, transpose_A=True, clear_accum=True)
            T.reduce_absmax(product, row, dim=0)
            T.copy(row, out[0, :])
            T.reduce_sum(product, row, dim=0, clear=False)
            T.copy(row, out[1, :])
            T.fill(row, T.infinity(T.float32))
            T.reduce_min(product, row, dim=0, clear=False)
            T.copy(row, out[2, :])
            T.reduce_max(product, kept, dim=0)
            for i in T.Parallel(16):
                out[3, i] = T.__exp(T.abs(kept[i]) / 16)
            T.copy(row, running)
            T.cumsum(running, reverse=True)
            T.copy(running, out[4, :])
            T.clear(squares)
            for i, j in T.Parallel(32, 16):
                squares[j] += product[i, j] * product[i, j]
            T.finalize_reducer(squares)
            T.copy(squares, out[5, :])

    return main


def whole_tiles():
    a, b = (torch.randn(16, n, device="cuda").bfloat16() for n in (40, 16))
    p = torch.nn.functional.pad(a[:, 16:], (0, 8)).float().T @ b.float()
    peak, least = p.abs().amax(0), p.amin(0)
    expected = [peak, peak + p.sum(0), least, (p.amax(0).abs() / 16).exp()]
    expected += [least.flip(0).cumsum(0).flip(0), p.square().sum(0)]
    assert_close(tiles()(a, b), torch.stack(expected), rtol=1e-5, atol=1e-4)


@tilelang.jit
def threads(blocks):
    rows = T.dynamic("rows")

    @T.prim_func
    def main(x: T.Tensor((rows, 64), T.float32), out: T.Tensor((5, 32), T.float32)):
        with T.Kernel(blocks, threads=32) as block:
            lane = T.get_thread_binding()
            pair, steps = T.alloc_local((2,), T.float32), T.alloc_var(T.int32)
            for row in T.serial(block, rows, blocks):
                pair[0:2] = x[row, 2 * lane : 2 * lane + 2]
                T.atomic_add(out[0, lane], T.warp_reduce_sum(pair[0] + pair[1]))
                T.atomic_add(out[1, lane], T.shfl_down(pair[0], 1))
                T.atomic_add(out[2, lane % 2], pair[1])
            while steps < 20:
                if steps == lane:
                    break
                steps += 1
            out[3, lane] = steps
            for i, j in T.Persistent([4, 8], blocks, block):
                if lane == 0:
                    out[4, 8 * i + j] += i - j

    return main


def single_threads():
    x, out = torch.randn(7, 64, device="cuda"), torch.zeros(5, 32, device="cuda")
    threads(driver.get_num_sms() // 44)(x, out)
    lane, sums = torch.arange(32), x.sum(0)
    expected = [x.sum().expand(32), sums[2 * (lane + 1).clamp(max=31)]]
    expected += [torch.zeros(32).index_add(0, lane % 2, sums[1::2])]
    expected += [lane.clamp(max=20), lane // 8 - lane % 8]
    assert_close(out, torch.stack(expected), rtol=1e-5, atol=1e-4)


@tilelang.jit(out_idx=-1, pass_configs={"tl.disable_tma_lower": True})
def windows():
    @T.prim_func
    def main(image: T.Tensor((2, 7, 5, 16), T.float16), out: T.Tensor((16, 144), T.float16)):
        with T.Kernel(2, 9, threads=32) as (row, column):
            tile = T.alloc_shared((8, 16), T.float16)
            T.im2col(image, tile, row, column, 3, 2, 2, 1)
            T.copy(tile, out[8 * row, 16 * column])

    return main


def convolution_windows():
    image = torch.randn(2, 7, 5, 16, device="cuda").half()
    unfolded = torch.nn.functional.unfold(image.permute(0, 3, 1, 2), 3, 2, 1, 2)
    expected = unfolded.view(2, 16, 9, 6).permute(0, 3, 2, 1).reshape(12, 144)
    assert_close(windows()(image)[:12], expected, rtol=0, atol=0)


def run_kernel(x, y, n):
    torch.manual_seed(0)
    whole_tiles()
    single_threads()
    convolution_windows()
