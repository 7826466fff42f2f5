"""matmul for tilelang-ascend, a cube core for each tile of c. At a ragged edge, T.copy reads zeros
and leaves out the writes.

What to try next:
- Overlap the copies with the products: T.Pipelined in place of T.serial.
- Start one block for each core, and let each take many tiles.
- Choose the tiles by the shape. The sums must fit L0C, which holds 128 KB.
"""

import tilelang
import tilelang.language as T
import torch

TILE = 128

# The compiler puts in the barriers between copies and products.
AUTOMATIC = {
    tilelang.PassConfigKey.TL_ASCEND_AUTO_SYNC: True,
    tilelang.PassConfigKey.TL_ASCEND_AUTO_CV_COMBINE: True,
}


@tilelang.jit(pass_configs=AUTOMATIC)  # compiles once for each set of arguments
def build(M: int, N: int, K: int) -> object:
    across = (N + TILE - 1) // TILE
    down = (M + TILE - 1) // TILE

    @T.prim_func
    def multiply(
        a: T.Tensor((M, K), "float16"),  # type: ignore[valid-type]
        b: T.Tensor((K, N), "float16"),  # type: ignore[valid-type]
        c: T.Tensor((M, N), "float16"),  # type: ignore[valid-type]
    ) -> None:
        with T.Kernel(down * across, is_npu=True) as (block, _):
            row = block // across * TILE
            column = block % across * TILE
            left = T.alloc_L1((TILE, TILE), "float16")
            right = T.alloc_L1((TILE, TILE), "float16")
            sums = T.alloc_L0C((TILE, TILE), "float")

            for k in T.serial(T.ceildiv(K, TILE)):
                T.copy(a[row, k * TILE], left)
                T.copy(b[k * TILE, column], right)
                T.gemm_v0(left, right, sums, init=(k == 0))
            T.copy(sums, c[row, column])

    return multiply


def run_kernel(a: torch.Tensor, b: torch.Tensor, c: torch.Tensor, M: int, N: int, K: int) -> None:
    build(M, N, K)(a, b, c)
