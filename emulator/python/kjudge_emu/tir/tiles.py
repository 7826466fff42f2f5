"""Operations on whole tiles, such as T.copy and T.gemm."""

from collections.abc import Callable, Sequence

import numpy as np

from .. import numeric
from ..launches import Unsupported
from ..maths import Function
from ..numeric import Array, Number
from .buffers import owner_of
from .expressions import COMBINERS, Expressions
from .lanes import OWN, Lanes, Statement
from .nodes import Node, operation, rounded

_KNOWN_ANNOTATIONS = """
    coalesced_width disable_tma eviction_policy prefer_instruction parallel_loop_layout
    memory_order use_tma batch"""
# Where more than one is copied, the side with the higher number gives the extents.
_NEARNESS = {"local": 2, "local.fragment": 2, "shared": 1, "shared.dyn": 1}


class _Tile:
    """A region of a buffer. Its values have its axes of more than one element, then the lanes."""

    def __init__(self, operand: Node, expressions: Expressions) -> None:
        if operation(operand) != "region":
            raise Unsupported("it passes a tile in an unknown form")
        corner, _, *extents = operand.args
        self.buffer = expressions.buffer(corner.buffer)
        self.kind, self.rank = self.buffer.kind, len(extents)
        self._corner = self.buffer.indices(corner.indices)
        self.axes = [axis for axis, n in enumerate(extents) if getattr(n, "value", None) != 1]
        self.extents = [expressions.translate(extents[axis]) for axis in self.axes]

    def place(self, lanes: Lanes, like: "_Tile | None" = None) -> tuple[list[Array], Array]:
        """Its indices, and a mask for lanes whose extents are less than the greatest."""
        extents = [extent(lanes) for extent in (like or self).extents]
        shape = [max(int(extent.max()), 1) for extent in extents]
        indices, within = list(map(lanes.each, self._corner(lanes))), np.True_
        grids = np.indices([*shape, 1], sparse=True)
        for axis, extent, steps in zip(self.axes, extents, grids, strict=False):
            indices[axis] = indices[axis] + steps
            if extent.ndim or extent < 1:
                within = within & (steps < extent)
        return indices, within

    def load(self, lanes: Lanes, like: "_Tile | None" = None) -> Array:
        return self.buffer.load(lanes, *self.place(lanes, like))

    def store(self, lanes: Lanes, values: Array, like: "_Tile | None" = None) -> None:
        indices, within = self.place(lanes, like)
        self.buffer.store(lanes, indices, rounded(self.kind, values), within)

    def shape(self, lanes: Lanes) -> list[int]:
        return [*(int(extent(lanes).max()) for extent in self.extents), lanes.count]


def _nearer(source: _Tile, target: _Tile) -> _Tile:
    if len(source.axes) != len(target.axes):
        raise Unsupported("it copies between tiles of different ranks")
    return max(source, target, key=lambda tile: _NEARNESS.get(tile.buffer.scope, 0))


def _copy(name: str, arguments: Sequence[Node], expressions: Expressions) -> Statement:
    source, target = (_Tile(each, expressions) for each in arguments[:2])
    like = _nearer(source, target)
    return lambda lanes: target.store(lanes, source.load(lanes, like), like)


def _transpose(name: str, arguments: Sequence[Node], expressions: Expressions) -> Statement:
    source, target = (_Tile(each, expressions) for each in arguments[:2])
    if source.axes != [source.rank - 2, source.rank - 1]:
        raise Unsupported("it transposes a tile that is not a matrix")
    return lambda lanes: target.store(lanes, source.load(lanes).swapaxes(0, 1))


def _im2col(name: str, arguments: Sequence[Node], expressions: Expressions) -> Statement:
    """A row of the target is a pixel of the output, and a column is an element of its window."""
    image, target = (_Tile(each, expressions) for each in arguments[:2])
    row_step, column_step = map(expressions.translate, arguments[2:4])
    window, stride, dilation, padding = (each.value for each in arguments[4:8])

    def gather(lanes: Lanes) -> None:
        _, *sides, channels = (extent(lanes) for extent in image.buffer.shape)
        height, width = (
            (n + 2 * padding - dilation * (window - 1) - 1) // stride + 1 for n in sides
        )
        rows, columns, _ = target.shape(lanes)
        row, column, _ = np.indices((rows, columns, 1), sparse=True)
        batch, pixel = np.divmod(row_step(lanes) * rows + row, height * width)
        place, channel = np.divmod(column_step(lanes) * columns + column, channels)
        y = pixel // width * stride + place // window * dilation - padding
        x = pixel % width * stride + place % window * dilation - padding
        target.store(lanes, image.buffer.load(lanes, [batch, y, x, channel], np.True_))

    return gather


def _fill(name: str, arguments: Sequence[Node], expressions: Expressions) -> Statement:
    target, value = _Tile(arguments[0], expressions), expressions.translate(arguments[1])
    return lambda lanes: target.store(lanes, value(lanes))


def _atomic(name: str, arguments: Sequence[Node], expressions: Expressions) -> Statement:
    target, combine = _Tile(arguments[1], expressions), COMBINERS[name.removeprefix("atomic")]
    source = _Tile(arguments[0], expressions) if operation(arguments[0]) == "region" else None
    like = _nearer(source, target) if source else target
    value = (
        (lambda lanes: source.load(lanes, like)) if source else expressions.translate(arguments[0])
    )

    def update(lanes: Lanes) -> None:
        indices, within = target.place(lanes, like)
        target.buffer.update(lanes, indices, combine, rounded(target.kind, value(lanes)), within)

    return update


def _gemm(name: str, arguments: Sequence[Node], expressions: Expressions) -> Statement:
    a, b, c = (_Tile(each, expressions) for each in arguments[:3])
    a_transposed, b_transposed, rows, columns, depth = (each.value for each in arguments[3:8])
    clears = expressions.translate(arguments[9])
    # fp64 holds a sum of products of int8 exactly.
    wide = np.float32 if c.kind.is_float and c.kind is not numeric.F64 else np.float64

    def matrices(tile: _Tile, lanes: Lanes, shape: tuple[int, int], is_transposed: bool) -> Array:
        stored = tile.load(lanes).reshape(*(shape[::-1] if is_transposed else shape), -1)
        values = stored.transpose((2, 1, 0) if is_transposed else (2, 0, 1)).astype(wide, "C")
        return numeric.as_tf32(values) if tile.kind is numeric.F32 else values

    def multiply(lanes: Lanes) -> None:
        left = matrices(a, lanes, (rows, depth), a_transposed)
        product = left @ matrices(b, lanes, (depth, columns), b_transposed)
        before = np.where(clears(lanes), 0, c.load(lanes))
        c.store(lanes, before + np.moveaxis(product, 0, -1).reshape(before.shape))

    return multiply


def _in_pairs(combine: Function, kind: Number, values: Array) -> Array:
    while (half := len(values) // 2) > 0:
        pairs = rounded(kind, combine(values[:half], values[half : 2 * half]))
        values = np.concatenate([pairs, values[2 * half :]])
    return values[0]


def _along(tile: _Tile, axis: int, lanes: Lanes) -> tuple[Array, int]:
    """The tile's values, with the given axis of its buffer even if that has one element."""
    values, position = tile.load(lanes), sum(each < axis for each in tile.axes)
    return values if axis in tile.axes else np.expand_dims(values, position), position


def _reduce(name: str, arguments: Sequence[Node], expressions: Expressions) -> Statement:
    source, target = (_Tile(each, expressions) for each in arguments[:2])
    how, axis, clears = (each.value for each in arguments[2:5])
    combine = COMBINERS[how.removeprefix("abs")]

    def reduce(lanes: Lanes) -> None:
        values, position = _along(source, axis, lanes)
        values = rounded(target.kind, np.abs(values) if how.startswith("abs") else values)
        total = _in_pairs(combine, target.kind, np.moveaxis(values, position, 0))
        target.store(lanes, total if clears else combine(target.load(lanes), total))

    return reduce


def _scan(name: str, arguments: Sequence[Node], expressions: Expressions) -> Statement:
    source, target = (_Tile(each, expressions) for each in arguments[:2])
    axis, reverses = (each.value for each in arguments[2:4])
    accumulate = (np.add if name == "cumsum" else np.fmax).accumulate

    def scan(lanes: Lanes) -> None:
        values, position = _along(source, axis, lanes)
        flipped = (position,) if reverses else ()
        totals = np.flip(accumulate(np.flip(values, flipped), position), flipped)
        target.store(lanes, totals.reshape(target.shape(lanes)))

    return scan


_MAKERS: dict[str, Callable[[str, Sequence[Node], Expressions], Statement]] = {
    "copy": _copy,
    "transpose": _transpose,
    "im2col": _im2col,
    "fill": _fill,
    "gemm": _gemm,
    "reduce": _reduce,
    **dict.fromkeys(["cumsum", "cummax"], _scan),
    **dict.fromkeys(["atomicadd", "atomicmax", "atomicmin"], _atomic),
}


def translate(call: Node, expressions: Expressions) -> tuple[Statement, bool] | None:
    """Also says whether a block's threads do it once between them. None for another call."""
    name = operation(call)
    if name not in _MAKERS:
        return None
    for note in set(map(str, call.annotations or ())) - set(_KNOWN_ANNOTATIONS.split()):
        raise Unsupported(f"it gives {name} the option {note}")
    regions = [each for each in call.args if operation(each) == "region"]
    buffers = [each.args[0].buffer for each in regions]
    is_shared = all(owner_of(buffer) != OWN for buffer in buffers)
    if not is_shared and any(buffer.scope() == "local.fragment" for buffer in buffers):
        raise Unsupported("a tile operation joins a fragment and a local buffer")
    return _MAKERS[name](name, list(call.args), expressions), is_shared
