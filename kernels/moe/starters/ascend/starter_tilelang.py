"""moe for tilelang-ascend in five launches: the cube cores do the three products, and the vector
cores the activation and the routing weights.

What to try next:
- Do both products and the activation in one kernel, and so read the tokens once.
- Overlap the copies with the products: T.Pipelined in place of T.serial.
- Start one block for each core, and let each take many tiles.
"""

import tilelang
import tilelang.language as T
import torch

TILE = 128  # groups are padded to a multiple of this
VECTOR_CORES = 2  # in each block

# The compiler puts in the barriers between copies and arithmetic.
AUTOMATIC = {
    tilelang.PassConfigKey.TL_ASCEND_AUTO_SYNC: True,
    tilelang.PassConfigKey.TL_ASCEND_AUTO_CV_COMBINE: True,
}


@tilelang.jit(pass_configs=AUTOMATIC)  # compiles once for each set of arguments
def build_product(E: int, P: int, width: int, depth: int) -> object:
    across = width // TILE

    @T.prim_func
    def product(
        rows: T.Tensor((P, depth), "float16"),  # type: ignore[valid-type]
        weights: T.Tensor((E * width, depth), "float16"),  # type: ignore[valid-type]
        expert_of_block: T.Tensor((P // TILE,), "int32"),  # type: ignore[valid-type]
        result: T.Tensor((P, width), "float"),  # type: ignore[valid-type]
    ) -> None:
        with T.Kernel(P // TILE * across, is_npu=True) as (block, _):
            row = block // across * TILE
            column = block % across * TILE
            expert = expert_of_block[block // across]
            left = T.alloc_L1((TILE, TILE), "float16")
            right = T.alloc_L1((TILE, TILE), "float16")
            sums = T.alloc_L0C((TILE, TILE), "float")

            for k in T.serial(depth // TILE):
                T.copy(rows[row, k * TILE], left)
                T.copy(weights[expert * width + column, k * TILE], right)
                T.gemm_v0(left, right, sums, transpose_B=True, init=(k == 0))
            T.copy(sums, result[row, column])

    return product


@tilelang.jit(pass_configs=AUTOMATIC)
def build_activate(P: int, width: int) -> object:
    @T.prim_func
    def activate(
        gate: T.Tensor((P, width), "float"),  # type: ignore[valid-type]
        up: T.Tensor((P, width), "float"),  # type: ignore[valid-type]
        hidden: T.Tensor((P, width), "float16"),  # type: ignore[valid-type]
    ) -> None:
        with T.Kernel(P // VECTOR_CORES, is_npu=True) as (block, core):
            row = block * VECTOR_CORES + core
            given = T.alloc_ub((1, width), "float")
            active = T.alloc_ub((1, width), "float")
            halves = T.alloc_ub((1, width), "float16")

            T.copy(gate[row, 0], given)
            T.tile.silu(active, given)
            T.copy(up[row, 0], given)
            T.tile.mul(active, active, given)
            T.tile.cast(halves, active, "CAST_RINT", width)
            T.copy(halves, hidden[row, 0])

    return activate


@tilelang.jit(pass_configs=AUTOMATIC)
def build_route(E: int, N: int, P: int, width: int) -> object:
    @T.prim_func
    def route(
        down: T.Tensor((P, width), "float"),  # type: ignore[valid-type]
        routing: T.Tensor((N,), "float"),  # type: ignore[valid-type]
        sizes: T.Tensor((E,), "int32"),  # type: ignore[valid-type]
        offsets: T.Tensor((E + 1,), "int32"),  # type: ignore[valid-type]
        padded_offsets: T.Tensor((E + 1,), "int32"),  # type: ignore[valid-type]
        expert_of_block: T.Tensor((P // TILE,), "int32"),  # type: ignore[valid-type]
        out: T.Tensor((P, width), "float16"),  # type: ignore[valid-type]
    ) -> None:
        with T.Kernel(P // VECTOR_CORES, is_npu=True) as (block, core):
            row = block * VECTOR_CORES + core
            expert = expert_of_block[row // TILE]
            place = row - padded_offsets[expert]
            values = T.alloc_ub((1, width), "float")
            halves = T.alloc_ub((1, width), "float16")

            if place < sizes[expert]:
                weight = routing[offsets[expert] + place]
                T.copy(down[row, 0], values)
                T.tile.mul(values, values, weight)
                T.tile.cast(halves, values, "CAST_RINT", width)
                T.copy(halves, out[row, 0])

    return route


def run_kernel(
    stacked_expert_tokens: torch.Tensor,
    gate_w: torch.Tensor,
    up_w: torch.Tensor,
    down_w: torch.Tensor,
    routed_expert_weights: torch.Tensor,
    group_sizes: torch.Tensor,
    group_offsets: torch.Tensor,
    group_padded_offsets: torch.Tensor,
    group_idx_for_bx: torch.Tensor,
    out: torch.Tensor,
) -> None:
    E, d_expert, d_hidden = gate_w.shape
    N, P = routed_expert_weights.shape[0], out.shape[0]
    gate = out.new_empty((P, d_expert), dtype=torch.float32)
    up = out.new_empty((P, d_expert), dtype=torch.float32)
    hidden = out.new_empty((P, d_expert))
    down = out.new_empty((P, d_hidden), dtype=torch.float32)
    groups = (group_sizes, group_offsets, group_padded_offsets, group_idx_for_bx)

    widen = build_product(E, P, d_expert, d_hidden)
    widen(stacked_expert_tokens, gate_w.view(-1, d_hidden), group_idx_for_bx, gate)
    widen(stacked_expert_tokens, up_w.view(-1, d_hidden), group_idx_for_bx, up)
    build_activate(P, d_expert)(gate, up, hidden)
    narrow = build_product(E, P, d_hidden, d_expert)
    narrow(hidden, down_w.view(-1, d_expert), group_idx_for_bx, down)
    build_route(E, N, P, d_hidden)(down, routed_expert_weights, *groups, out)
