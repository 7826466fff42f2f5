import builtins
import contextlib
import types

import torch

ROOM = {"ub": 192 << 10, "L1": 512 << 10, "L0C": 128 << 10}
TYPES = {"float16": torch.float16, "float": torch.float32, "int32": torch.int32}
MOST_BLOCKS = 65535
now = types.SimpleNamespace(block=0, core=0, blocks=1, used={})


class Global:
    """Indexing gives a vector's element, or the rest of a matrix from that corner on."""

    def __init__(self, tensor):
        self.tensor = tensor

    def __getitem__(self, corner):
        if self.tensor.ndim == 1:
            assert corner >= 0
            return self.tensor[corner].item()
        assert all(0 <= at < size for at, size in zip(corner, self.tensor.shape, strict=True))
        return self.tensor[tuple(slice(at, None) for at in corner)]


def launch(function, *tensors):
    declared = list(function.__annotations__.values())[:-1]
    assert [(tuple(each.shape), each.dtype) for each in tensors] == declared
    now.block, now.blocks = 0, 1
    while now.block < now.blocks:
        for now.core in range(2):
            function(*map(Global, tensors))
            if not now.used["ub"]:
                break  # a block has one cube core
        now.block += 1


@contextlib.contextmanager
def Kernel(blocks, *, is_npu):
    assert is_npu
    assert 0 < blocks <= MOST_BLOCKS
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


def convert(target, source, mode, count):
    assert count == source.numel() == target.numel()
    assert mode == ("CAST_NONE" if target.itemsize > source.itemsize else "CAST_RINT")
    target.copy_(source)


def gemm_v0(left, right, sums, *, init, transpose_B=False):
    assert all(size % 16 == 0 for size in (*left.shape, *right.shape))
    product = left.float() @ (right.T if transpose_B else right).float()
    sums.copy_(product if init else product + sums)


def elementwise(function):
    def apply(target, *operands):
        assert all(x.shape == target.shape for x in operands if isinstance(x, torch.Tensor))
        target.copy_(function(*operands))

    return apply


def reduction(function):
    return lambda source, target, dim: function(source, dim, keepdim=True, out=target)


def prim_func(function):
    return function


def Tensor(shape, dtype):
    return shape, TYPES[dtype]


def ceildiv(a, b):
    return -(-a // b)


def cast(value, dtype):
    return value


serial, min = range, builtins.min
alloc_ub, alloc_L1, alloc_L0C = map(allocator, ROOM)
reduce_sum, reduce_max = reduction(torch.sum), reduction(torch.amax)
tile = types.SimpleNamespace(
    cast=convert,
    broadcast=lambda target, source: target.copy_(source),
    fill=lambda target, value: target.fill_(value),
    max=elementwise(torch.maximum),
    silu=elementwise(torch.nn.functional.silu),
    **{n: elementwise(getattr(torch, n)) for n in ("add", "sub", "mul", "div", "sqrt", "exp")},
)
