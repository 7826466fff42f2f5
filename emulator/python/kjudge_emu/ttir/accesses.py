"""The operations on global memory: each becomes a function of the memory and its operands."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..launches import Fault, Unsupported
from ..maths import Function
from ..numeric import Array, Number
from .memory import Memory, address_of
from .parse import Operation, Type
from .values import on_floats, on_unsigned

_DESCRIPTOR_ALIGNMENT = 16


@dataclass(frozen=True)
class Window:
    """A block pointer, or a tensor descriptor."""

    base: Array
    shape: Sequence[Array]
    strides: Sequence[Array]
    corner: Sequence[Array] = ()
    pads_with_nan: bool = False

    def lanes(self, block: Type, checked: Sequence[int] | None = None) -> tuple[Array, Array]:
        """A pointer for each element of the block, and a mask for the checked axes."""
        extents = (1,) * (len(self.shape) - len(block.shape)) + block.shape
        pointers, mask = np.full(extents, self.base), np.ones(extents, np.bool_)
        for axis, steps in enumerate(np.indices(extents, np.int64, sparse=True)):
            index = steps + int(self.corner[axis])
            pointers += index * (int(self.strides[axis]) * block.pointee.size)
            if checked is None or axis in checked:
                mask &= (index >= 0) & (index < self.shape[axis])
        return pointers.reshape(block.shape), mask.reshape(block.shape)


def _padding(kind: Number, is_nan: bool) -> Array:
    return kind.encode(np.float32(np.nan if is_nan else 0))


def _load(op: Operation) -> Function:
    block, checked = op.types[0], op.integers("boundaryCheck")
    kind = block.pointee
    padding = _padding(kind, op.attribute("padding") in ("2", "nan"))

    def apply(memory: Memory, pointers: Array, mask: Array = None, other: Array = padding) -> Array:
        if isinstance(pointers, Window):
            pointers, mask = pointers.lanes(block, checked)
        return memory.load(pointers, mask, other, kind.storage)

    return apply


def _store(op: Operation) -> Function:
    block, checked = op.types[0], op.integers("boundaryCheck")

    def apply(memory: Memory, pointers: Array, values: Array, mask: Array = None) -> None:
        if isinstance(pointers, Window):
            pointers, mask = pointers.lanes(block, checked)
        memory.store(pointers, values, mask)

    return apply


def _combiner(name: str, kind: Number) -> Function:
    known: dict[str, Function] = {
        "add": np.add,
        "fadd": np.add,
        "and": np.bitwise_and,
        "or": np.bitwise_or,
        "xor": np.bitwise_xor,
        "max": np.maximum,
        "min": np.minimum,
        "umax": on_unsigned(np.maximum),
        "umin": on_unsigned(np.minimum),
        "exch": lambda old, new: new,
    }
    if name not in known:
        raise Unsupported(f"it uses the atomic {name}")
    return on_floats(known[name], kind) if kind.is_float else known[name]


def _atomic(op: Operation) -> Function:
    combine = _combiner(op.keyword, op.types[-1].number)
    return lambda memory, pointers, values, mask=None: memory.update(
        pointers, mask, combine, values
    )


def _compare_and_swap(op: Operation) -> Function:
    def swap(old: Array, expected: Array, new: Array) -> Array:
        bits = f"u{old.itemsize}"
        return np.where(old.view(bits) == expected.view(bits), new, old)

    return lambda memory, pointers, *operands: memory.update(pointers, None, swap, *operands)


def _block_pointer(op: Operation) -> Function:
    rank = len(op.operands) // 3
    return lambda _, base, *rest: Window(base, rest[:rank], rest[rank:-rank], rest[-rank:])


def _advance(op: Operation) -> Function:
    return lambda _, window, *steps: replace(window, corner=np.add(window.corner, steps))


def _descriptor(op: Operation) -> Function:
    rank, size = len(op.operands) // 2, op.types[-1].pointee.size
    pads_with_nan = op.attribute("padding") in ("2", "nan")

    def apply(_: Memory, base: Array, *rest: Array) -> Window:
        # A stride along an axis of one element is never used.
        steps = [step * size for n, step in zip(rest[:rank], rest[rank:-1], strict=False) if n > 1]
        if any(value % _DESCRIPTOR_ALIGNMENT for value in [address_of(base), *steps]):
            raise Fault("a tensor descriptor's address and strides must be multiples of 16 bytes")
        return Window(base, rest[:rank], rest[rank:], pads_with_nan=pads_with_nan)

    return apply


def _descriptor_load(op: Operation) -> Function:
    block = op.types[-1]

    def apply(memory: Memory, window: Window, *corner: Array) -> Array:
        pointers, mask = replace(window, corner=corner).lanes(block)
        padding = _padding(block.number, window.pads_with_nan)
        return memory.load(pointers, mask, padding, block.number.storage)

    return apply


def _descriptor_store(op: Operation) -> Function:
    block = op.types[-1]
    combine = None
    if op.name == "tt.descriptor_reduce":
        is_unsigned = op.types[0].element[0] == "u" and op.keyword in ("min", "max")
        combine = _combiner("u" * is_unsigned + op.keyword, block.number)

    def apply(memory: Memory, window: Window, *rest: Array) -> None:
        pointers, mask = replace(window, corner=rest[:-1]).lanes(block)
        if combine:
            memory.update(pointers, mask, combine, rest[-1])
        else:
            memory.store(pointers, rest[-1], mask)

    return apply


MAKERS: dict[str, Callable[[Operation], Function]] = {
    "tt.load": _load,
    "tt.store": _store,
    "tt.atomic_rmw": _atomic,
    "tt.atomic_cas": _compare_and_swap,
    "tt.make_tensor_ptr": _block_pointer,
    "tt.advance": _advance,
    "tt.make_tensor_descriptor": _descriptor,
    "tt.descriptor_load": _descriptor_load,
    "tt.descriptor_store": _descriptor_store,
    "tt.descriptor_reduce": _descriptor_store,
}
