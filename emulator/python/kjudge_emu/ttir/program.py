"""A kernel's control flow, and its launch: one program after another."""

import itertools
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ..launches import Fault, Stop, Unsupported
from ..maths import Function
from ..numeric import Array
from . import accesses, values
from .memory import Memory
from .parse import Block, Operation, parse, types_in, values_in

# The values of one call of a function, by name.
Scope = dict[str, Array]
Step = Callable[[Scope], None]
# Takes the values of a region's parameters, and returns what it yields.
Region = Callable[[Scope, Sequence[Array]], list[Array]]

_WITHOUT_EFFECT = re.compile(r".*\.barrier|llvm\.intr\.assume|annotation\.mark|tt\.annotation")
_ENDS = re.compile(r".*\.(return|yield|condition)|cf\..*")
_SYNCHRONISES = re.compile(r"tt\.atomic_|tt\.descriptor_reduce|isVolatile = true")


def _reduce(combine: Function, operands: list[Array]) -> list[Array]:
    """Along the first axis, in pairs as a card does."""
    while (count := len(operands[0])) > 1:
        pairs = combine(*(x[: count - 1 : 2] for x in operands), *(x[1::2] for x in operands))
        if count % 2:
            pairs = [np.concatenate([a, b[-1:]]) for a, b in zip(pairs, operands, strict=True)]
        operands = pairs
    return [operand[0] for operand in operands]


def _scan(combine: Function, operands: list[Array]) -> list[Array]:
    reach = 1
    while reach < len(operands[0]):
        later = combine(*(x[:-reach] for x in operands), *(x[reach:] for x in operands))
        operands = [np.concatenate([a[:reach], b]) for a, b in zip(operands, later, strict=True)]
        reach *= 2
    return operands


class Program:
    def __init__(self, text: str, folder: Path) -> None:
        functions = parse(text, folder)
        self._functions = {self._callee(function): function for function in functions}
        entry = next(function for function in functions if function.keyword == "public")
        written = re.sub(r"\{[^{}]*\}", "", entry.text).split("%")[1:]
        self.parameters = [types_in(each.partition(": ")[2])[0] for each in written]
        self._synchronises = bool(_SYNCHRONISES.search(text))
        self._body = self._region(entry.regions[0], entry.operands)
        self._memory = Memory()
        self._grid: Sequence[int] = ()
        self._id: Sequence[int] = ()

    def launch(self, grid: Sequence[int], memory: Memory, arguments: Sequence[Array]) -> None:
        """Programs that do not synchronise have no order on a card. So that a kernel cannot rely
        on one here, half of them publish their stores at once, and half when the launch ends."""
        self._grid, self._memory = grid, memory
        try:
            for count, reverse in enumerate(itertools.product(*map(range, reversed(grid)))):
                self._id = reverse[::-1]
                if not self._synchronises and count.bit_count() % 2 == 0:
                    memory.hide_stores()
                self._body({}, arguments)
                memory.end_program()
            memory.end_launch()
        except Fault as fault:
            fault.args = (f"{fault}, in program {self._id}",)
            raise
        finally:
            self._memory = Memory()

    @staticmethod
    def _callee(op: Operation) -> str:
        return op.text.partition("@")[2].partition("(%")[0].partition("()")[0]

    def _region(self, blocks: list[Block], parameters: Sequence[str] = ()) -> Region:
        prepared = {block.label: self._block(block) for block in blocks}
        first = blocks[0].label
        prepared[first] = (parameters or blocks[0].parameters, *prepared[first][1:])

        def run(scope: Scope, given: Sequence[Array]) -> list[Array]:
            label = first
            while True:
                names, steps, end, exits = prepared[label]
                scope.update(zip(names, given, strict=True))
                for step in steps:
                    step(scope)
                if not exits:
                    return [scope[name] for name in end]
                if len(exits) > 1 and np.ndim(scope[end[0]]):
                    raise Unsupported("a function that is applied to each element returns early")
                label, passed = exits[len(exits) > 1 and not scope[end[0]]]
                given = [scope[name] for name in passed]

        return run

    def _block(self, block: Block) -> tuple[Any, ...]:
        """Its parameters, its steps, its last operation's operands, and where that may jump."""
        operations = [op for op in block.operations if not _WITHOUT_EFFECT.fullmatch(op.name)]
        has_end = operations and _ENDS.fullmatch(operations[-1].name)
        end = operations.pop() if has_end else Operation("", [], "")
        jumps = re.findall(r"(\^\w+)(\([^)]*\))?", end.text)
        exits = [(label, values_in(passed)) for label, passed in jumps]
        return block.parameters, list(map(self._step, operations)), end.operands, exits

    def _step(self, op: Operation) -> Step:
        results, operands, place = op.results, op.operands, op.place
        if op.name in ("scf.for", "scf.while"):
            # The others are the region's parameters.
            operands = [name for name in operands if f"{name} = " not in op.text]
        try:
            function, is_compound = self._function(op)
        except Unsupported as missing:
            function, is_compound = _raiser(missing), False

        def step(scope: Scope) -> None:
            try:
                given = [scope[name] for name in operands]
                result = function(scope, *given) if is_compound else function(*given)
            except Stop as stop:
                stop.place = stop.place or place
                raise
            if is_compound or len(results) > 1:
                scope.update(zip(results, result, strict=True))
            elif results:
                scope[results[0]] = result

        return step

    def _function(self, op: Operation) -> tuple[Function, bool]:
        """A compound operation's function takes the scope first, and returns a list."""
        compound = {
            "scf.for": self._for,
            "scf.while": self._while,
            "scf.if": self._if,
            "tt.call": self._call,
            "tt.reduce": self._along_axis,
            "tt.scan": self._along_axis,
            "tt.map_elementwise": self._map,
        }
        if op.name in compound:
            return compound[op.name](op), True
        if op.name in accesses.MAKERS:
            access = accesses.MAKERS[op.name](op)
            return lambda *operands: access(self._memory, *operands), False
        if op.name in ("tt.get_program_id", "tt.get_num_programs"):
            axis, is_id = "xyz".index(op.keyword), op.name.endswith("id")
            return lambda: np.int32((self._id if is_id else self._grid)[axis]), False
        if op.name == "tt.print":
            return self._print(op), False
        if op.name == "tt.assert":
            fail = _raiser(Fault("an assertion failed: " + op.text.split('"')[1]))
            return lambda holds: holds.all() or fail(), False
        return values.function_for(op), False

    def _print(self, op: Operation) -> Function:
        prefix, kinds = op.text.split('"')[1], [each.number for each in op.types]
        return lambda *operands: print(
            f"pid {self._id}{prefix}",
            *(kind.decode(value) for kind, value in zip(kinds, operands, strict=False)),
        )

    def _carrying(self, op: Operation) -> Region:
        return self._region(op.regions[0], [x for x in op.operands if f"{x} = " in op.text])

    def _for(self, op: Operation) -> Function:
        body = self._carrying(op)

        def run(scope: Scope, start: Array, stop: Array, step: Array, *given: Array) -> Array:
            carried, index, last, stride = list(given), int(start), int(stop), int(step)
            while index < last:
                carried = body(scope, [np.int64(index).astype(start.dtype), *carried])
                index += stride
            return carried

        return run

    def _while(self, op: Operation) -> Function:
        test, body = self._carrying(op), self._region(op.regions[1])

        def state(carried: Sequence[Array]) -> object:
            return self._memory.changes, [np.asarray(value).tobytes() for value in carried]

        def run(scope: Scope, *given: Array) -> Array:
            carried = list(given)
            while True:
                before = self._synchronises and state(carried)
                holds, *passed = test(scope, carried)
                if np.ndim(holds):
                    raise Unsupported("a function that is applied to each element has a loop")
                if not holds:
                    return passed
                carried = body(scope, passed)
                if before and before == state(carried):
                    raise Unsupported("a program waits for one that runs beside it")

        return run

    def _if(self, op: Operation) -> Function:
        then, otherwise = map(self._region, [*op.regions, [Block()]][:2])

        def run(scope: Scope, holds: Array) -> Array:
            if not np.ndim(holds):
                return (then if holds else otherwise)(scope, ())
            # It is in a function that is being applied to many elements at once.
            both = zip(then(scope, ()), otherwise(scope, ()), strict=True)
            return [np.where(holds, a, b) for a, b in both]

        return run

    def _call(self, op: Operation) -> Function:
        callee = self._functions[self._callee(op)]
        body = self._region(callee.regions[0], callee.operands)
        return lambda scope, *arguments: body({}, arguments)

    def _map(self, op: Operation) -> Function:
        if op.integers("pack") not in ([], [1]):
            raise Unsupported("it maps a function over packed elements")
        body = self._region(op.regions[0])
        return lambda scope, *given: [np.full(given[0].shape, x) for x in body(scope, given)]

    def _along_axis(self, op: Operation) -> Function:
        combine, (axis,) = self._map(op), op.integers("axis")
        order = slice(None, None, -1 if op.attribute("reverse") == "true" else 1)

        def run(scope: Scope, *operands: Array) -> Array:
            rows = [np.moveaxis(operand, axis, 0)[order] for operand in operands]
            if op.name == "tt.reduce":
                return _reduce(lambda *pairs: combine(scope, *pairs), rows)
            scanned = _scan(lambda *pairs: combine(scope, *pairs), rows)
            return [np.moveaxis(result[order], 0, axis) for result in scanned]

        return run


def _raiser(error: Stop) -> Function:
    def fail(*_: object) -> None:
        raise error

    return fail
