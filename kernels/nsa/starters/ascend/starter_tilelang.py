"""nsa for tilelang-ascend in three launches: scores on the cube cores, their softmax on the vector
cores, and the weighted sum on the cube cores again. A block takes one token's heads of one KV head.
An unused slot reads the last keys, and gets no weight.

What to try next:
- Join the three in one kernel, so that the scores never reach global memory whole.
- Start one block for each core, and let each take many tokens.
- Build the mask with vector instructions, and skip unused slots.
"""

import tilelang
import tilelang.language as T
import torch

HEADS = 16  # query heads to a KV head
VECTOR_CORES = 2  # in each block

# The compiler puts in the barriers between copies and arithmetic.
AUTOMATIC = {
    tilelang.PassConfigKey.TL_ASCEND_AUTO_SYNC: True,
    tilelang.PassConfigKey.TL_ASCEND_AUTO_CV_COMBINE: True,
}


@tilelang.jit(pass_configs=AUTOMATIC)  # compiles once for each set of arguments
def build_score(B: int, seq_len: int, H: int, D: int, S: int, size: int) -> object:
    groups = B * seq_len * H

    @T.prim_func
    def score(
        q: T.Tensor((groups * HEADS, D), "float16"),  # type: ignore[valid-type]
        k: T.Tensor((B * seq_len, H * D), "float16"),  # type: ignore[valid-type]
        indices: T.Tensor((groups * S,), "int32"),  # type: ignore[valid-type]
        scores: T.Tensor((groups * HEADS, S * size), "float"),  # type: ignore[valid-type]
    ) -> None:
        with T.Kernel(groups, is_npu=True) as (group, _):
            first = group // (seq_len * H) * seq_len
            queries = T.alloc_L1((HEADS, D), "float16")
            keys = T.alloc_L1((size, D), "float16")
            sums = T.alloc_L0C((HEADS, size), "float")

            T.copy(q[group * HEADS, 0], queries)
            for slot in T.serial(S):
                start = T.min(indices[group * S + slot] * size, seq_len - size)
                T.copy(k[first + start, group % H * D], keys)
                T.gemm_v0(queries, keys, sums, transpose_B=True, init=True)
                T.copy(sums, scores[group * HEADS, slot * size])

    return score


@tilelang.jit(pass_configs=AUTOMATIC)
def build_softmax(B: int, seq_len: int, H: int, D: int, S: int, size: int, causal: int) -> object:
    groups, rows, width = B * seq_len * H, HEADS // VECTOR_CORES, S * size

    @T.prim_func
    def softmax(
        scores: T.Tensor((groups * HEADS, width), "float"),  # type: ignore[valid-type]
        indices: T.Tensor((groups * S,), "int32"),  # type: ignore[valid-type]
        weights: T.Tensor((groups * HEADS, width), "float16"),  # type: ignore[valid-type]
    ) -> None:
        with T.Kernel(groups, is_npu=True) as (group, core):
            row = group * HEADS + core * rows
            last = T.min(group // H % seq_len + (1 - causal) * seq_len, seq_len - 1)
            mask = T.alloc_ub((1, width), "float")
            values = T.alloc_ub((rows, width), "float")
            spread = T.alloc_ub((rows, width), "float")
            halves = T.alloc_ub((rows, width), "float16")
            reduced = T.alloc_ub((rows, 1), "float")

            T.tile.fill(mask, 0.0)
            for i in T.serial(width):
                if indices[group * S + i // size] * size + i % size > last:
                    mask[0, i] = -1e30
            T.copy(scores[row, 0], values)
            T.tile.mul(values, values, D**-0.5)
            T.tile.broadcast(spread, mask)
            T.tile.add(values, values, spread)

            T.reduce_max(values, reduced, dim=-1)
            T.tile.broadcast(spread, reduced)
            T.tile.sub(values, values, spread)
            T.tile.exp(values, values)
            T.reduce_sum(values, reduced, dim=-1)
            T.tile.broadcast(spread, reduced)
            T.tile.div(values, values, spread)
            T.tile.cast(halves, values, "CAST_RINT", rows * width)
            T.copy(halves, weights[row, 0])

    return softmax


@tilelang.jit(pass_configs=AUTOMATIC)
def build_mix(B: int, seq_len: int, H: int, D: int, S: int, size: int) -> object:
    groups = B * seq_len * H

    @T.prim_func
    def mix(
        weights: T.Tensor((groups * HEADS, S * size), "float16"),  # type: ignore[valid-type]
        v: T.Tensor((B * seq_len, H * D), "float16"),  # type: ignore[valid-type]
        indices: T.Tensor((groups * S,), "int32"),  # type: ignore[valid-type]
        output: T.Tensor((groups * HEADS, D), "float16"),  # type: ignore[valid-type]
    ) -> None:
        with T.Kernel(groups, is_npu=True) as (group, _):
            first = group // (seq_len * H) * seq_len
            left = T.alloc_L1((HEADS, size), "float16")
            right = T.alloc_L1((size, D), "float16")
            sums = T.alloc_L0C((HEADS, D), "float")

            for slot in T.serial(S):
                start = T.min(indices[group * S + slot] * size, seq_len - size)
                T.copy(weights[group * HEADS, slot * size], left)
                T.copy(v[first + start, group % H * D], right)
                T.gemm_v0(left, right, sums, init=(slot == 0))
            T.copy(sums, output[group * HEADS, 0])

    return mix


def run_kernel(
    q: torch.Tensor,
    k: torch.Tensor,
    v: torch.Tensor,
    block_indices: torch.Tensor,
    output: torch.Tensor,
    B: int,
    seq_len: int,
    H: int,
    HQ: int,
    D: int,
    S: int,
    block_size: int,
    is_causal: int,
) -> None:
    sizes = (B, seq_len, H, D, S, block_size)
    scores = q.new_empty((B * seq_len * HQ, S * block_size), dtype=torch.float32)
    weights = q.new_empty(scores.shape)
    indices = block_indices.view(-1)

    build_score(*sizes)(q.view(-1, D), k.view(-1, H * D), indices, scores)
    build_softmax(*sizes, 1 if is_causal else 0)(scores, indices, weights)
    build_mix(*sizes)(weights, v.view(-1, H * D), indices, output.view(-1, D))
