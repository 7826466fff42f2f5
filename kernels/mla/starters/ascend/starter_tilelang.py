"""mla for tilelang-ascend in three launches: scores on the cube cores, their softmax on the vector
cores, and the weighted sum on the cube cores again. It relies on there being one KV head.

What to try next:
- Read the cache once: one kernel with an online softmax, as in FlashAttention.
- The last launch has only four blocks for each sequence. Split the positions among more.
- Overlap the copies with the products: T.Pipelined in place of T.serial.
"""

import tilelang
import tilelang.language as T
import torch

POSITIONS = 64  # to a product
COLUMNS = 128  # of the output, to a block
CHUNK = 2048  # scores to a vector instruction; kv_ctx is a multiple of this
VECTOR_CORES = 2  # in each block

# The compiler puts in the barriers between copies and arithmetic.
AUTOMATIC = {
    tilelang.PassConfigKey.TL_ASCEND_AUTO_SYNC: True,
    tilelang.PassConfigKey.TL_ASCEND_AUTO_CV_COMBINE: True,
}


@tilelang.jit(pass_configs=AUTOMATIC)  # compiles once for each set of arguments
def build_score(batch: int, heads: int, kv_ctx: int, dim: int, pe_dim: int) -> object:
    tiles = kv_ctx // POSITIONS

    @T.prim_func
    def score(
        q: T.Tensor((batch * heads, dim), "float16"),  # type: ignore[valid-type]
        q_pe: T.Tensor((batch * heads, pe_dim), "float16"),  # type: ignore[valid-type]
        kv: T.Tensor((batch * kv_ctx, dim), "float16"),  # type: ignore[valid-type]
        k_pe: T.Tensor((batch * kv_ctx, pe_dim), "float16"),  # type: ignore[valid-type]
        scores: T.Tensor((batch * heads, kv_ctx), "float"),  # type: ignore[valid-type]
    ) -> None:
        with T.Kernel(batch * tiles, is_npu=True) as (block, _):
            row = block // tiles * heads
            queries = T.alloc_L1((heads, dim), "float16")
            queries_pe = T.alloc_L1((heads, pe_dim), "float16")
            keys = T.alloc_L1((POSITIONS, dim), "float16")
            keys_pe = T.alloc_L1((POSITIONS, pe_dim), "float16")
            sums = T.alloc_L0C((heads, POSITIONS), "float")

            T.copy(q[row, 0], queries)
            T.copy(q_pe[row, 0], queries_pe)
            T.copy(kv[block * POSITIONS, 0], keys)
            T.copy(k_pe[block * POSITIONS, 0], keys_pe)
            T.gemm_v0(queries, keys, sums, transpose_B=True, init=True)
            T.gemm_v0(queries_pe, keys_pe, sums, transpose_B=True, init=False)
            T.copy(sums, scores[row, block % tiles * POSITIONS])

    return score


@tilelang.jit(pass_configs=AUTOMATIC)
def build_softmax(rows: int, kv_ctx: int, scale: float) -> object:
    @T.prim_func
    def softmax(
        scores: T.Tensor((rows, kv_ctx), "float"),  # type: ignore[valid-type]
        weights: T.Tensor((rows, kv_ctx), "float16"),  # type: ignore[valid-type]
    ) -> None:
        with T.Kernel(rows // VECTOR_CORES, is_npu=True) as (block, core):
            row = block * VECTOR_CORES + core
            values = T.alloc_ub((1, CHUNK), "float")
            largest = T.alloc_ub((1, CHUNK), "float")
            total = T.alloc_ub((1, CHUNK), "float")
            halves = T.alloc_ub((1, CHUNK), "float16")
            reduced = T.alloc_ub((1, 1), "float")

            T.tile.fill(largest, -1e30)
            for i in T.serial(kv_ctx // CHUNK):
                T.copy(scores[row, i * CHUNK], values)
                T.tile.max(largest, largest, values)
            T.reduce_max(largest, reduced, dim=-1)
            T.tile.broadcast(largest, reduced)

            T.tile.fill(total, 0.0)
            for i in T.serial(kv_ctx // CHUNK):
                T.copy(scores[row, i * CHUNK], values)
                T.tile.sub(values, values, largest)
                T.tile.mul(values, values, scale)
                T.tile.exp(values, values)
                T.tile.add(total, total, values)
            T.reduce_sum(total, reduced, dim=-1)
            T.tile.broadcast(total, reduced)

            for i in T.serial(kv_ctx // CHUNK):
                T.copy(scores[row, i * CHUNK], values)
                T.tile.sub(values, values, largest)
                T.tile.mul(values, values, scale)
                T.tile.exp(values, values)
                T.tile.div(values, values, total)
                T.tile.cast(halves, values, "CAST_RINT", CHUNK)
                T.copy(halves, weights[row, i * CHUNK])

    return softmax


@tilelang.jit(pass_configs=AUTOMATIC)
def build_mix(batch: int, heads: int, kv_ctx: int, dim: int) -> object:
    across = dim // COLUMNS

    @T.prim_func
    def mix(
        weights: T.Tensor((batch * heads, kv_ctx), "float16"),  # type: ignore[valid-type]
        kv: T.Tensor((batch * kv_ctx, dim), "float16"),  # type: ignore[valid-type]
        output: T.Tensor((batch * heads, dim), "float16"),  # type: ignore[valid-type]
    ) -> None:
        with T.Kernel(batch * across, is_npu=True) as (block, _):
            entry = block // across
            column = block % across * COLUMNS
            left = T.alloc_L1((heads, POSITIONS), "float16")
            right = T.alloc_L1((POSITIONS, COLUMNS), "float16")
            sums = T.alloc_L0C((heads, COLUMNS), "float")

            for k in T.serial(kv_ctx // POSITIONS):
                T.copy(weights[entry * heads, k * POSITIONS], left)
                T.copy(kv[entry * kv_ctx + k * POSITIONS, column], right)
                T.gemm_v0(left, right, sums, init=(k == 0))
            T.copy(sums, output[entry * heads, column])

    return mix


def run_kernel(
    q: torch.Tensor,
    q_pe: torch.Tensor,
    kv: torch.Tensor,
    k_pe: torch.Tensor,
    output: torch.Tensor,
    batch: int,
    heads: int,
    kv_heads: int,
    kv_ctx: int,
    dim: int,
    pe_dim: int,
) -> None:
    scores = q.new_empty((batch * heads, kv_ctx), dtype=torch.float32)
    weights = q.new_empty((batch * heads, kv_ctx))
    cache = kv.view(-1, dim)

    score = build_score(batch, heads, kv_ctx, dim, pe_dim)
    score(q.view(-1, dim), q_pe.view(-1, pe_dim), cache, k_pe.view(-1, pe_dim), scores)
    build_softmax(batch * heads, kv_ctx, (dim + pe_dim) ** -0.5)(scores, weights)
    build_mix(batch, heads, kv_ctx, dim)(weights, cache, output.view(-1, dim))
