"""fused_add_rmsnorm for tilelang-ascend, a vector core for each row, which it holds whole in the
Unified Buffer. Past the end of a row, T.copy reads zeros and leaves out the writes.

What to try next:
- Start one block for each core, let each take many rows, and load the weights once.
- Overlap the next row's copies with this row's arithmetic: T.Pipelined.
- Give a core several short rows at a time.
"""

import tilelang
import tilelang.language as T
import torch

VECTOR_CORES = 2  # in each block
REPEAT = 64  # floats to a vector instruction

# The compiler puts in the barriers between copies and arithmetic.
AUTOMATIC = {
    tilelang.PassConfigKey.TL_ASCEND_AUTO_SYNC: True,
    tilelang.PassConfigKey.TL_ASCEND_AUTO_CV_COMBINE: True,
}


@tilelang.jit(pass_configs=AUTOMATIC)  # compiles once for each set of arguments
def build(B: int, H: int, eps: float) -> object:
    width = (H + REPEAT - 1) // REPEAT * REPEAT

    @T.prim_func
    def add_and_normalise(
        x: T.Tensor((B, H), "float16"),  # type: ignore[valid-type]
        residual: T.Tensor((B, H), "float16"),  # type: ignore[valid-type]
        weight: T.Tensor((1, H), "float16"),  # type: ignore[valid-type]
        y: T.Tensor((B, H), "float16"),  # type: ignore[valid-type]
        residual_out: T.Tensor((B, H), "float16"),  # type: ignore[valid-type]
    ) -> None:
        with T.Kernel(T.ceildiv(B, VECTOR_CORES), is_npu=True) as (block, core):
            halves = T.alloc_ub((1, width), "float16")
            total = T.alloc_ub((1, width), "float")
            other = T.alloc_ub((1, width), "float")
            root = T.alloc_ub((1, 1), "float")

            row = block * VECTOR_CORES + core
            if row < B:
                T.copy(x[row, 0], halves)
                T.tile.cast(total, halves, "CAST_NONE", width)
                T.copy(residual[row, 0], halves)
                T.tile.cast(other, halves, "CAST_NONE", width)
                T.tile.add(total, total, other)
                T.tile.cast(halves, total, "CAST_RINT", width)
                T.copy(halves, residual_out[row, 0])

                T.tile.mul(other, total, total)
                T.reduce_sum(other, root, dim=-1)
                T.tile.mul(root, root, T.cast(1 / H, "float"))
                T.tile.add(root, root, T.cast(eps, "float"))
                T.tile.sqrt(root, root)  # rsqrt is too rough for the tolerance
                T.tile.broadcast(other, root)
                T.tile.div(total, total, other)

                T.copy(weight[0, 0], halves)
                T.tile.cast(other, halves, "CAST_NONE", width)
                T.tile.mul(total, total, other)
                T.tile.cast(halves, total, "CAST_RINT", width)
                T.copy(halves, y[row, 0])

    return add_and_normalise


def run_kernel(
    x: torch.Tensor,
    residual: torch.Tensor,
    weight: torch.Tensor,
    y: torch.Tensor,
    residual_out: torch.Tensor,
    B: int,
    H: int,
    eps: float,
) -> None:
    build(B, H, eps)(x, residual, weight.view(1, H), y, residual_out)
