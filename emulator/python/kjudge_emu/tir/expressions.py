"""Each expression becomes a function of the lanes."""

import re
from collections.abc import Callable, Sequence

import numpy as np

from .. import maths, numeric
from ..launches import Fault, Unsupported
from ..maths import Function
from ..numeric import Array
from .buffers import Buffer, Checks
from .lanes import BLOCK_COUNT, BLOCK_SIZE, OWN, THREAD, Expression, Lanes
from .nodes import Node, kind_of, number, operation, rounded

# Which element of a vector a lane computes.
VECTOR_ELEMENT = "vector element"

OPERATORS: dict[str, Function] = {
    "Add": np.add,
    "Sub": np.subtract,
    "Mul": np.multiply,
    "Div": lambda a, b: a / b if a.dtype.kind == "f" else numeric.divide(a, b),
    "Mod": np.fmod,
    "FloorDiv": np.floor_divide,
    "FloorMod": np.mod,
    "Min": np.fmin,
    "Max": np.fmax,
    "EQ": np.equal,
    "NE": np.not_equal,
    "LT": np.less,
    "LE": np.less_equal,
    "GT": np.greater,
    "GE": np.greater_equal,
    "And": np.logical_and,
    "Or": np.logical_or,
}
_INTRINSICS: dict[str, Function] = {
    "shift_left": np.left_shift,
    "shift_right": np.right_shift,
    "bitwise_and": np.bitwise_and,
    "bitwise_or": np.bitwise_or,
    "bitwise_xor": np.bitwise_xor,
    "bitwise_not": np.invert,
    "likely": lambda holds: holds,
    "ldg": lambda value: value,
    "fast_rcp": np.reciprocal,
    "pow_of_int": np.power,
}
COMBINERS: dict[str, Function] = {
    "sum": np.add,
    "add": np.add,
    "max": np.fmax,
    "min": np.fmin,
    "bitand": np.bitwise_and,
    "bitor": np.bitwise_or,
    "or": np.bitwise_or,
    "bitxor": np.bitwise_xor,
    "store": lambda old, new: new,
}
# The lane of its group that each lane reads.
_SHUFFLES: dict[str, Function] = {
    "": lambda lane, given, width: given % width,
    "xor": lambda lane, given, width: lane ^ given,
    "up": lambda lane, given, width: lane - given,
    "down": lambda lane, given, width: lane + given,
}


def _of_thread(lanes: Lanes, values: Array, thread: Array) -> Array:
    """The value that another thread of the same block has."""
    size = lanes[BLOCK_SIZE]
    table = np.zeros(lanes[BLOCK_COUNT] * size, values.dtype)
    table[lanes[OWN]] = values
    return table[lanes[OWN] - lanes[THREAD] + np.minimum(thread, size - 1)]


class Expressions:
    def __init__(self, checks: Checks, warp_size: int) -> None:
        self.checks, self._warp_size = checks, warp_size
        # Variables that are computed where they are used.
        self.deferred: dict[int, Expression] = {}

    def buffer(self, node: Node) -> Buffer:
        return Buffer(node, self.translate, self.checks)

    def translate(self, node: Node) -> Expression:
        name = kind_of(node)
        if name in ("Var", "SizeVar"):
            key = hash(node)
            return self.deferred.get(key) or (lambda lanes: lanes[key])
        if name in ("IntImm", "FloatImm"):
            kind = number(node.dtype)
            value = rounded(kind, (np.float64 if name == "FloatImm" else np.int64)(node.value))[()]
            return lambda _: value
        if name == "BufferLoad":
            buffer = self.buffer(node.buffer)
            indices = buffer.indices(node.indices)
            return lambda lanes: buffer.load(lanes, indices(lanes))
        if name == "And":
            return self._choice(node.a, self.translate(node.b), lambda _: np.False_)
        if name in OPERATORS:
            return self._apply(node, OPERATORS[name], [node.a, node.b])
        if name in ("Cast", "Broadcast"):
            return self._apply(node, lambda value: value, [node.value])
        if name == "Not":
            return self._apply(node, np.logical_not, [node.a])
        if name == "Select":
            return self._apply(node, np.where, [node.condition, node.true_value, node.false_value])
        if name == "Ramp":
            base, stride = self.translate(node.base), self.translate(node.stride)
            return lambda lanes: base(lanes) + stride(lanes) * lanes[VECTOR_ELEMENT]
        if name == "Call":
            return self._call(node, operation(node), list(node.args))
        raise Unsupported(f"it uses {name}")

    def _apply(self, node: Node, function: Function, operands: Sequence[Node]) -> Expression:
        kind, parts = number(node.dtype), list(map(self.translate, operands))
        return lambda lanes: rounded(kind, function(*[part(lanes) for part in parts]))

    def _choice(self, condition: Node, then: Expression, otherwise: Expression) -> Expression:
        """Each lane computes only the side that it takes."""
        test = self.translate(condition)

        def choose(lanes: Lanes) -> Array:
            holds = test(lanes).astype(np.bool_)
            if holds.all() or not holds.any():
                return (then if holds.any() else otherwise)(lanes)
            chosen = then(Lanes(lanes, np.flatnonzero(holds)))
            result = np.empty(lanes.count, chosen.dtype)
            result[holds], result[~holds] = chosen, otherwise(Lanes(lanes, np.flatnonzero(~holds)))
            return result

        return choose

    def _call(self, node: Node, name: str, arguments: list[Node]) -> Expression:
        if name == "if_then_else":
            return self._choice(arguments[0], *map(self.translate, arguments[1:]))
        if name == "infinity":
            return self._apply(node, lambda: np.float32(np.inf), [])
        if name == "reinterpret" and node.dtype.lanes == arguments[0].dtype.lanes:
            source, target = number(arguments[0].dtype), number(node.dtype)
            return self._apply(
                node, lambda x: target.decode(source.encode(x).view(target.storage)), arguments
            )
        if name in ("any_of", "all_of"):
            buffer, indices = self._pointee(arguments[0], arguments[1].value)
            return lambda lanes: getattr(np, name[:3])(buffer.load(lanes, indices(lanes)), axis=0)
        if name.startswith("device_assert"):
            return self._assertion(arguments[0])
        if found := re.fullmatch(r"atomic_(add|max|min|or|store)(?:x(\d)|_ret)?_elem_op", name):
            return self._atomic(COMBINERS[found[1]], int(found[2] or 0), arguments)
        if found := re.fullmatch(r"shfl_(?:(\w+)_)?sync|tvm_warp_shuffle_?(up|down|)", name):
            return self._shuffle(_SHUFFLES[found[1] or found[2] or ""], arguments[1:4])
        if name.startswith("warp_reduce_"):
            return self._warp_reduce(node, COMBINERS[name.rpartition("_")[2]])
        if name in ("call_extern", "call_pure_extern"):
            name = str(arguments.pop(0).value)
        function = _INTRINSICS.get(name.lstrip("_")) or maths.find(name)
        return self._apply(node, function, arguments)

    def _assertion(self, condition: Node) -> Expression:
        test = self.translate(condition)

        def check(lanes: Lanes) -> None:
            if not test(lanes).all():
                raise Fault("an assertion failed")

        return check

    def _pointee(self, pointer: Node, count: int) -> tuple[Buffer, Callable[[Lanes], list[Array]]]:
        """With a count, the indices are those of that many elements in a row."""
        if operation(pointer) not in ("access_ptr", "address_of"):
            raise Unsupported("it computes an address")
        buffer = self.buffer(pointer.args[0].buffer)
        first, steps = buffer.indices(pointer.args[0].indices), np.arange(count)[:, None]

        def in_a_row(lanes: Lanes) -> list[Array]:
            *outer, last = first(lanes)
            return [*outer, last + steps]

        return buffer, in_a_row if count else first

    def _atomic(self, combine: Function, count: int, arguments: list[Node]) -> Expression:
        target, indices = self._pointee(arguments[0], count)
        if count:
            source, places = self._pointee(arguments[1], count)
            value: Expression = lambda lanes: source.load(lanes, places(lanes))  # noqa: E731
        else:
            value = self.translate(arguments[1])
        return lambda lanes: target.update(
            lanes, indices(lanes), combine, rounded(target.kind, value(lanes))
        )

    def _shuffle(self, source: Function, arguments: list[Node]) -> Expression:
        parts = list(map(self.translate, arguments))

        def shuffle(lanes: Lanes) -> Array:
            value, given, width = (part(lanes) for part in parts)
            lane = lanes[THREAD] % width
            other = source(lane, given, width)
            other = np.where((other >= 0) & (other < width), other, lane)
            return _of_thread(lanes, value, lanes[THREAD] - lane + other)

        return shuffle

    def _warp_reduce(self, node: Node, combine: Function) -> Expression:
        kind, operand = number(node.dtype), self.translate(node.args[0])

        def reduce(lanes: Lanes) -> Array:
            value, distance = operand(lanes), self._warp_size
            while distance := distance // 2:
                other = _of_thread(lanes, value, lanes[THREAD] ^ distance)
                value = rounded(kind, combine(value, other))
            return value

        return reduce
