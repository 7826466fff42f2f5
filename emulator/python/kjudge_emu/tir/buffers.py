"""Memory, and access to it through a buffer. In an array of indices the lanes are the last axis."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..launches import Fault, Unsupported
from ..maths import Function
from ..numeric import Array
from .lanes import BLOCK, OWN, Expression, Lanes
from .nodes import Node, kind_of, number, rounded


@dataclass
class Storage:
    """An allocation, with a copy for each value of the variable `owner`."""

    copies: Array  # bytes, a row for each
    owner: object = None
    # Not zero where the value depends on how T.Parallel's iterations were dealt to the threads.
    unknown: Array = None


def owner_of(buffer: Node) -> str | None:
    return {"global": None, "local": OWN, "local.var": OWN}.get(buffer.scope(), BLOCK)


@dataclass
class Checks:
    """What TileLang does about an index that is outside a buffer in global memory."""

    guards_global: bool  # a load gives the safe value, and a store is dropped
    safe_values: dict[int, Expression]


class Buffer:
    def __init__(self, node: Node, translate: Callable[[Node], Expression], checks: Checks) -> None:
        if node.dtype.lanes > 1:
            raise Unsupported(f"it has a buffer of {node.dtype}")
        self.name, self.key, self.kind = node.name, hash(node.data), number(node.dtype)
        self.scope = str(node.scope())
        self.shape = list(map(translate, node.shape))
        self._strides = list(map(translate, node.strides))
        self._offset = translate(node.elem_offset)
        self._translate, self._checks = translate, checks
        self._is_guarded = self.scope == "global" and checks.guards_global

    def indices(self, nodes: Sequence[Node]) -> Callable[[Lanes], list[Array]]:
        """As in Python, a negative constant counts from the end."""
        parts = [
            _from_end(extent, node.value)
            if kind_of(node) == "IntImm" and node.value < 0
            else self._translate(node)
            for node, extent in zip(nodes, self.shape, strict=True)
        ]
        return lambda lanes: [part(lanes) for part in parts]

    def _locate(
        self, lanes: Lanes, indices: Sequence[Array], within: Array
    ) -> tuple[Storage, Array, Array, bool]:
        """Returns the storage, the indices of its elements, which of those are inside, and whether
        the others are harmless. `within` is a tile's mask, and None for a single element."""
        storage: Storage = lanes[self.key]
        is_guarded = self._is_guarded or within is not None
        flat, stride, inside = np.int64(self._offset(lanes)), np.int64(1), np.True_
        for axis in reversed(range(len(indices))):
            index, extent = indices[axis], self.shape[axis](lanes)
            stride = self._strides[axis](lanes) if self._strides else stride
            flat, stride = flat + index.astype(np.int64) * stride, stride * extent
            if is_guarded and (index.min() < 0 or index.max() >= extent):
                inside = inside & (index >= 0) & (index < extent)
        size = storage.copies.shape[1] // self.kind.size
        if not is_guarded:
            inside = (flat >= 0) & (flat < size)
        elif within is not None:
            inside = inside & within
        if storage.owner is not None:
            flat = flat + lanes[storage.owner] * size
        return storage, flat, inside, is_guarded

    def _elements(self, copies: Array) -> Array:
        return copies.reshape(-1).view(self.kind.storage)

    def _outside(self, verb: str, indices: Sequence[Array], inside: Array) -> Fault:
        *arrays, inside = np.broadcast_arrays(*indices, inside)
        where = ", ".join(str(index[~inside][0]) for index in arrays)
        return Fault(f"{verb} {self.name}[{where}], which is outside it")

    def load(self, lanes: Lanes, indices: Sequence[Array], within: Array = None) -> Array:
        storage, flat, inside, is_guarded = self._locate(lanes, indices, within)
        elements, is_whole = self._elements(storage.copies), inside.all()
        if (
            storage.unknown is not None
            and self._elements(storage.unknown).take(flat, mode="clip").any()
        ):
            raise Unsupported(f"{self.name} carries a thread's own value into or out of T.Parallel")
        if is_whole:
            return self.kind.decode(elements[flat])
        if is_guarded:
            safe = self._checks.safe_values.get(self.key, lambda _: np.int32(0))(lanes)
        elif self.scope == "global":
            raise self._outside("a load reads", indices, inside)
        else:
            # A card reads whatever lies beside it.
            safe = np.float32(np.nan) if self.kind.is_float else np.int32(-1)
        loaded = self.kind.decode(elements.take(flat, mode="clip")) if elements.size else safe
        return np.where(inside, loaded, rounded(self.kind, safe))

    def _targets(
        self, lanes: Lanes, indices: Sequence[Array], values: Array, within: Array
    ) -> tuple[Storage, Array, Array, Array]:
        """The last three are the indices and values that are inside, flat, and the mask."""
        storage, flat, inside, is_guarded = self._locate(lanes, indices, within)
        is_whole = inside.all()
        if not is_guarded and not is_whole:
            raise self._outside("a store writes", indices, inside)
        flat, values, inside, _ = np.broadcast_arrays(flat, values, inside, lanes.each(0))
        if is_whole:
            return storage, flat.ravel(), values.ravel(), inside
        return storage, flat[inside], values[inside], inside

    def store(
        self, lanes: Lanes, indices: Sequence[Array], values: Array, within: Array = None
    ) -> None:
        storage, flat, stored, _ = self._targets(lanes, indices, self.kind.encode(values), within)
        elements = self._elements(storage.copies)
        elements[flat] = stored
        if storage.unknown is not None:
            self._elements(storage.unknown)[flat] = 0
        is_checked = self.scope == "local.fragment" and within is None
        if is_checked and elements[flat].tobytes() != stored.tobytes():
            raise Unsupported(f"threads put different values in one element of {self.name}")

    def update(
        self,
        lanes: Lanes,
        indices: Sequence[Array],
        combine: Function,
        values: Array,
        within: Array = None,
    ) -> Array:
        """An atomic operation. Returns the values from before it."""
        storage, flat, values, inside = self._targets(lanes, indices, values, within)
        elements, before = self._elements(storage.copies), np.empty(flat.size, self.kind.storage)
        for turn in _turns(flat):
            before[turn] = old = elements[flat[turn]]
            elements[flat[turn]] = self.kind.encode(combine(self.kind.decode(old), values[turn]))
        whole = np.zeros(inside.shape, before.dtype)
        whole[inside] = before
        return self.kind.decode(whole)


def _from_end(extent: Expression, index: int) -> Expression:
    return lambda lanes: extent(lanes) + index


def _turns(flat: Array) -> list[Any]:
    """Splits the positions of `flat` into groups, in none of which an index comes twice."""
    order = np.argsort(flat, kind="stable")
    rank = np.arange(flat.size) - np.searchsorted(flat[order], flat[order])
    return np.split(order[np.argsort(rank, kind="stable")], np.cumsum(np.bincount(rank))[:-1])
