"""Global memory during one launch. Every access is checked against the tensor that its pointer
came from: a pointer is an int64, with the address in its low bits and the tensor's number above."""

import ctypes
import gc
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch

from ..launches import Fault
from ..numeric import Array

_ADDRESS_BITS = 50


def _number_of(pointers: Array) -> Array:
    """Rounded, so that a pointer below address 0 still belongs to its tensor."""
    return (pointers + (1 << _ADDRESS_BITS - 1)) >> _ADDRESS_BITS


def address_of(pointers: Array) -> Array:
    return pointers - (_number_of(pointers) << _ADDRESS_BITS)


class _Allocation:
    """All of a tensor's storage, since a kernel may rightly step outside a view."""

    def __init__(self, name: str, tensor: torch.Tensor) -> None:
        self.name, self.origin = name, tensor.data_ptr()
        self._storage = tensor.untyped_storage()
        self.start, self.size = self._storage.data_ptr(), self._storage.nbytes()
        self._bytes: Any = (ctypes.c_char * self.size).from_address(self.start)

    def elements(self, storage: np.dtype[Any]) -> Array:
        return np.frombuffer(self._bytes, storage, self.size // storage.itemsize)

    def indices(self, offsets: Array, size: int, verb: str) -> Array:
        # As unsigned, a negative offset is too large.
        if int(offsets.view(np.uint64).max()) + size > self.size:
            offset = int(offsets[(offsets < 0) | (offsets + size > self.size)][0])
            before = (self.origin - self.start) // size
            element, count = offset // size - before, self.size // size - before
            raise Fault(f"{verb} element {element} of {self.name}, which has {count} elements")
        if np.bitwise_or.reduce(offsets) % size:
            raise Fault(f"{verb} {self.name} at an address that is not a multiple of {size}")
        return offsets // size


class Memory:
    def __init__(self) -> None:
        self._arguments: list[_Allocation] = []
        self._others: list[_Allocation] | None = None
        self._undo: list[tuple[Array, Array, Array, Array]] | None = None
        self._postponed: list[tuple[Array, Array, Array]] = []
        self.changes = 0  # how many operations have altered it

    def pointer_to(self, name: str, tensor: torch.Tensor) -> np.int64:
        self._arguments.append(_Allocation(name, tensor))
        return np.int64(tensor.data_ptr() + (len(self._arguments) << _ADDRESS_BITS))

    def _holding(self, address: int, verb: str) -> _Allocation:
        """For a pointer that was made from an integer, such as an entry in a table of tensors."""
        if self._others is None:
            tensors = [each for each in gc.get_objects() if issubclass(type(each), torch.Tensor)]
            dense = [each for each in tensors if each.layout == torch.strided and each.is_cpu]
            self._others = [_Allocation("a tensor", tensor) for tensor in dense]
        for allocation in self._arguments + self._others:
            if 0 <= address - allocation.start < allocation.size:
                return allocation
        raise Fault(f"{verb} address {address:#x}, which is in no tensor")

    def _locate(
        self, pointers: Array, storage: np.dtype[Any], verb: str
    ) -> Iterator[tuple[Array, Array, Array]]:
        """For each tensor that the flat array points into: which of the pointers do, the tensor's
        elements, and the pointers as indices of those."""
        pending: Array = None
        while (left := pointers if pending is None else pointers[pending]).size:
            number = _number_of(int(left[0]))
            if 0 < number <= len(self._arguments):
                allocation = self._arguments[number - 1]
                offsets = left - (allocation.start + (number << _ADDRESS_BITS))
                is_inside = _number_of(offsets) == 0
            else:
                allocation = self._holding(int(left[0]), verb)
                offsets = left - allocation.start
                is_inside = (offsets >= 0) & (offsets < allocation.size)
            elements = allocation.elements(storage)
            if pending is None:
                if is_inside.all():
                    yield slice(None), elements, allocation.indices(offsets, storage.itemsize, verb)
                    return
                pending = np.arange(left.size)
            indices = allocation.indices(offsets[is_inside], storage.itemsize, verb)
            yield pending[is_inside], elements, indices
            pending = pending[~is_inside]

    def load(self, pointers: Array, mask: Array, other: Array, storage: Any) -> Array:
        """`mask` may be None."""
        active = _active(pointers, mask)
        loaded = np.empty(active.size, storage)
        for which, elements, indices in self._locate(active, loaded.dtype, "a load reads"):
            loaded[which] = elements[indices]
        return _spread(loaded, pointers, mask, other)

    def store(self, pointers: Array, values: Array, mask: Array) -> None:
        values = _active(values, mask)
        places = self._locate(_active(pointers, mask), values.dtype, "a store writes")
        for which, elements, indices in places:
            if self._undo is not None:
                self._undo.append((elements, indices, elements[indices], values[which]))
            elements[indices] = values[which]
            self.changes += 1

    def update(
        self, pointers: Array, mask: Array, combine: Callable[..., Array], *operands: Array
    ) -> Array:
        """An atomic operation. Returns the values from before it."""
        flat = [_active(operand, mask) for operand in operands]
        before = np.empty_like(flat[0])
        places = self._locate(_active(pointers, mask), before.dtype, "an atomic updates")
        for which, elements, indices in places:
            given, old = [operand[which] for operand in flat], elements[indices]
            if np.unique(indices).size == indices.size:
                elements[indices] = combine(old, *given)
            else:
                for lane, index in enumerate(indices):
                    old[lane] = elements[index]
                    elements[index] = combine(old[lane], *(operand[lane] for operand in given))
            self.changes += elements[indices].tobytes() != old.tobytes()
            before[which] = old
        return _spread(before, pointers, mask, 0)

    def hide_stores(self) -> None:
        """Until `end_program`, stores are seen only by the program that makes them."""
        self._undo = []

    def end_program(self) -> None:
        undo, self._undo = self._undo or [], None
        for elements, indices, old, _ in reversed(undo):
            elements[indices] = old
        self._postponed += [(elements, indices, new) for elements, indices, _, new in undo]

    def end_launch(self) -> None:
        for elements, indices, new in self._postponed:
            elements[indices] = new


def _active(values: Array, mask: Array) -> Array:
    return np.ravel(values) if mask is None else np.asarray(values)[mask]


def _spread(active: Array, like: Array, mask: Array, other: Array) -> Array:
    if mask is None:
        return active.reshape(like.shape)
    whole = np.full(like.shape, other, active.dtype)
    whole[mask] = active
    return whole
