"""As much of tilelang-ascend as its starters use, with the signatures and the treatment of ragged
edges that its source and examples show. It runs a kernel as plain Python, a core at a time, so it
checks the arithmetic, the edges and the room, and nothing of what the real compiler accepts."""

import contextlib
import types

import torch

ROOM = {"ub": 192 << 10, "L1": 512 << 10, "L0C": 128 << 10}
TYPES = {"float16": torch.float16, "float": torch.float32}
now = types.SimpleNamespace(block=0, core=0, blocks=1, used={})


class Global:
    """Indexing gives the rest of the tensor, from that corner on."""

    def __init__(self, tensor):
        self.tensor = tensor

    def __getitem__(self, corner):
        assert all(0 <= at < size for at, size in zip(corner, self.tensor.shape, strict=True))
        return self.tensor[tuple(slice(at, None) for at in corner)]


@contextlib.contextmanager
def kernel(blocks, *, is_npu):
    assert is_npu
    now.blocks, now.used = blocks, dict.fromkeys(ROOM, 0)
    yield now.block, now.core


def allocator(memory):
    def allocate(shape, dtype):
        buffer = torch.full(shape, torch.nan, dtype=TYPES[dtype])
        buffer.is_local = True
        now.used[memory] += buffer.nbytes
        assert now.used[memory] <= ROOM[memory], memory
        return buffer

    return allocate


def copy(source, target):
    both = tuple(slice(min(a, b)) for a, b in zip(source.shape, target.shape, strict=True))
    if hasattr(target, "is_local"):
        assert source.dtype == target.dtype
        target.zero_()
    target[both] = source[both]


def cast(target, source, mode, count):
    assert count == source.numel() == target.numel()
    assert mode == ("CAST_NONE" if target.itemsize > source.itemsize else "CAST_RINT")
    target.copy_(source)


def gemm(left, right, sums, *, init):
    sums.copy_(left.float() @ right.float() + (0 if init else sums))


def elementwise(function):
    def apply(target, *operands):
        assert all(x.shape == target.shape for x in operands if isinstance(x, torch.Tensor))
        function(*operands, out=target)

    return apply


def compile_kernel(function, *, pass_configs):
    def launch(*tensors):
        declared = list(function.__annotations__.values())[:-1]
        assert [(tuple(each.shape), each.dtype) for each in tensors] == declared
        now.block, now.blocks = 0, 1
        while now.block < now.blocks:
            for now.core in range(2):
                function(*map(Global, tensors))
            now.block += 1

    return launch


operators = {name: elementwise(getattr(torch, name)) for name in ("add", "mul", "div", "sqrt")}
language = types.SimpleNamespace(
    prim_func=lambda function: function,
    Tensor=lambda shape, dtype: (shape, TYPES[dtype]),
    Kernel=kernel,
    serial=range,
    ceildiv=lambda a, b: -(-a // b),
    cast=lambda value, dtype: value,
    copy=copy,
    gemm_v0=gemm,
    reduce_sum=lambda source, target, dim: torch.sum(source, dim, keepdim=True, out=target),
    tile=types.SimpleNamespace(cast=cast, broadcast=torch.Tensor.copy_, **operators),
    **{f"alloc_{memory}": allocator(memory) for memory in ROOM},
)
tilelang = types.SimpleNamespace(
    language=language,
    compile=compile_kernel,
    PassConfigKey=types.SimpleNamespace(TL_ASCEND_AUTO_SYNC=0, TL_ASCEND_AUTO_CV_COMBINE=1),
)
