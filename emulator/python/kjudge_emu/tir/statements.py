"""Each statement becomes a function of the lanes that take it."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ..cards import Card
from ..launches import Stop, Unsupported, check_grid
from ..numeric import Array
from . import tiles
from .buffers import Checks, Storage, owner_of
from .expressions import COMBINERS, OPERATORS, VECTOR_ELEMENT, Expressions
from .lanes import BLOCK, BLOCK_COUNT, BLOCK_SIZE, OWN, THREAD, Lanes, Statement
from .nodes import Node, below, file_and_line, kind_of, number, operation, tir

# So many elements make the arrays large enough for NumPy, and small enough for the cache.
_ELEMENTS_AT_ONCE = 1 << 19
# Threads in step need no barrier, and a reducer has only one copy.
_WITHOUT_EFFECT = """
    tvm_storage_sync sync_warp assume finalize_reducer no_set_max_nreg set_max_nreg
    annotate_producer_reg_dealloc annotate_consumer_reg_alloc pdl_sync pdl_trigger"""
_EXITS = {"continue_loop": 1, "break_loop": 2, "loop_break": 2}
# Each lane's place in the table of exits that the innermost loop keeps.
_EXIT_TABLE, _EXIT_PLACE = "exits", "exit place"


def _is_thread_loop(node: Node) -> bool:
    return kind_of(node) == "For" and node.thread_binding is not None


def _is_parallel(node: Node) -> bool:
    return kind_of(node) == "For" and int(node.kind) == tir.ForKind.PARALLEL


def _may_exit(node: Node) -> bool:
    return any(operation(each) in _EXITS for each in below(node))


def _nothing(lanes: Lanes) -> None:
    pass


class Statements:
    def __init__(self, body: Node, card: Card, checks: Checks, folder: Path) -> None:
        self._card, self._folder = card, folder
        self.expressions = Expressions(checks, card.warp_size)
        self._value = self.expressions.translate
        # TileLang binds the indices of T.Persistent before the loop that they depend on.
        loops = (node for node in below(body) if kind_of(node) == "For")
        self._not_yet_bound = {hash(loop.loop_var) for loop in loops}
        self._reducers: set[int] = set()
        self._threads: dict[int, int] = {}  # the extent of each thread index
        self._combiner: Node = None

    def translate(self, node: Node) -> Statement:
        found, place = file_and_line(node), ""
        if found and Path(found[0]).is_relative_to(self._folder):
            place = f"{Path(found[0]).relative_to(self._folder)}:{found[1]}"
        try:
            statement = self._translate(node)
        except Stop as stop:
            stop.place = stop.place or place
            raise

        def placed(lanes: Lanes) -> None:
            try:
                statement(lanes)
            except Stop as stop:
                stop.place = stop.place or place
                raise

        return placed

    def _translate(self, node: Node) -> Statement:
        if _is_thread_loop(node):
            return self._launch(node)
        makers = {
            "SeqStmt": self._sequence,
            "SBlockRealize": self._block,
            "AttrStmt": self._attribute,
            "Bind": self._bind,
            "BufferStore": self._store,
            "Evaluate": self._evaluate,
            "IfThenElse": self._if,
            "While": self._loop,
            "For": self._parallel if _is_parallel(node) else self._loop,
        }
        if kind_of(node) not in makers:
            raise Unsupported(f"it uses {kind_of(node)}")
        return makers[kind_of(node)](node)

    def _launch(self, node: Node) -> Statement:
        axes = {}
        while _is_thread_loop(node) and node.thread_binding.thread_tag not in axes:
            axes[node.thread_binding.thread_tag] = hash(node.loop_var), self._value(node.extent)
            self._not_yet_bound.discard(hash(node.loop_var))
            node = node.body
        if "blockIdx.x" not in axes:
            raise Unsupported("it binds a loop to threads")
        blocks = [axes.get(f"blockIdx.{axis}", (0, lambda _: 1)) for axis in "xyz"]
        threads = [axes.get(f"threadIdx.{axis}", (0, lambda _: 1)) for axis in "xyz"]
        self._threads = {key: int(extent(Lanes())) for key, extent in threads if key}
        sizes = [int(extent(Lanes())) for _, extent in threads]
        body, size = self.translate(node), math.prod(sizes)
        buffers = [b for each in below(node) for b in getattr(each, "alloc_buffers", ())]
        largest = max(
            [size, *(math.prod(getattr(n, "value", 1) for n in b.shape) for b in buffers)]
        )
        at_once = max(1, _ELEMENTS_AT_ONCE // max(largest, 8 * size))

        def launch(host: Lanes) -> None:
            grid = [int(extent(host)) for _, extent in blocks]
            check_grid(self._card, grid)
            for first in range(0, math.prod(grid), at_once):
                count = min(at_once, math.prod(grid) - first)
                lanes = host.repeated(count, BLOCK).repeated(size, THREAD)
                lanes[BLOCK_COUNT], lanes[BLOCK_SIZE] = count, size
                lanes[OWN] = np.arange(lanes.count)
                _unravel(lanes, first + lanes[BLOCK], [key for key, _ in blocks], grid)
                _unravel(lanes, lanes[THREAD], [key for key, _ in threads], sizes)
                body(lanes)

        return launch

    def _block(self, realized: Node) -> Statement:
        block = realized.block
        if block.iter_vars or block.match_buffers or block.init is not None:
            raise Unsupported("it has a block of TensorIR")
        self._reducers |= set(map(hash, block.annotations.get("reducer_info", ())))
        for variable, value in dict(block.annotations.get("safe_value_map", {})).items():
            safe = self._value(value if hasattr(value, "dtype") else tir.const(value))
            self.expressions.checks.safe_values[hash(variable)] = safe
        buffers = [(self.expressions.buffer(each), owner_of(each)) for each in block.alloc_buffers]
        body = self.translate(block.body)

        def run(lanes: Lanes) -> None:
            for buffer, owner in buffers:
                size = math.prod(int(extent(lanes)) for extent in buffer.shape) * buffer.kind.size
                copies = (
                    lanes[BLOCK_COUNT] * (lanes[BLOCK_SIZE] if owner == OWN else 1) if owner else 1
                )
                # Only a variable starts as zero. All ones are NaN in each floating type.
                start = 0 if buffer.scope == "local.var" else 0xFF
                lanes[buffer.key] = Storage(np.full((copies, size), start, np.uint8), owner)
            body(lanes)

        return run

    def _attribute(self, node: Node) -> Statement:
        if node.attr_key == "thread_extent":
            raise Unsupported("it binds threads as TileLang did before 0.1.13")
        if node.attr_key == "reduce_scope":
            self._combiner = node.node
        return self.translate(node.body)

    def _sequence(self, node: Node) -> Statement:
        steps = [(self.translate(each), _may_exit(each)) for each in node.seq]

        def run(lanes: Lanes) -> None:
            for step, may_exit in steps:
                step(lanes)
                if may_exit:
                    if not (staying := lanes.where(_exits_of(lanes) == 0)):
                        return
                    lanes = staying

        return run

    def _bind(self, node: Node) -> Statement:
        key, value = hash(node.var), self._value(node.value)
        parts = below(node.value)
        is_early = any(hash(each) in self._not_yet_bound for each in parts)
        if is_early or node.var.dtype.lanes > 1:
            self.expressions.deferred[key] = value
            self._not_yet_bound.add(key)
            return _nothing
        return lambda lanes: lanes.__setitem__(key, value(lanes))

    def _store(self, node: Node) -> Statement:
        buffer, width = self.expressions.buffer(node.buffer), node.value.dtype.lanes
        indices = buffer.indices(node.indices)
        if buffer.key in self._reducers and (contribution := _contribution(node)) is not None:
            combine, term = OPERATORS[kind_of(node.value)], self._value(contribution)
            return lambda lanes: buffer.update(lanes, indices(lanes), combine, term(lanes))
        value = self._value(node.value)

        def store(lanes: Lanes) -> None:
            lanes = lanes.repeated(width, VECTOR_ELEMENT) if width > 1 else lanes
            buffer.store(lanes, indices(lanes), value(lanes))

        return store

    def _evaluate(self, node: Node) -> Statement:
        name = operation(node.value)
        if not name or name in _WITHOUT_EFFECT.split():
            return _nothing
        if name in _EXITS:
            return lambda lanes: lanes[_EXIT_TABLE].copies.put(lanes[_EXIT_PLACE], _EXITS[name])
        if name == "tvm_thread_allreduce":
            return self._all_reduce(list(node.value.args))
        if found := tiles.translate(node.value, self.expressions):
            return self._once_a_block(node, found[0]) if found[1] else found[0]
        return self._value(node.value)

    def _all_reduce(self, arguments: list[Node]) -> Statement:
        how = kind_of(self._combiner.result[0]).lower()
        if arguments[0].value != 1 or how not in COMBINERS:
            raise Unsupported("it reduces across threads with a function of its own")
        value, buffer = self._value(arguments[1]), self.expressions.buffer(arguments[3].buffer)
        indices = buffer.indices(arguments[3].indices)
        kept = {k: n for k, n in self._threads.items() if k not in map(hash, arguments[4:])}

        def reduce(lanes: Lanes) -> None:
            group = lanes[BLOCK]
            for key, extent in kept.items():
                group = group * extent + lanes[key]
            order = np.argsort(group, kind="stable")
            groups, first = np.unique(group[order], return_index=True)
            totals = COMBINERS[how].reduceat(lanes.each(value(lanes))[order], first)  # type: ignore[attr-defined]
            buffer.store(lanes, indices(lanes), totals[np.searchsorted(groups, group)])

        return reduce

    def _if(self, node: Node) -> Statement:
        test, then = self._value(node.condition), self.translate(node.then_case)
        otherwise = _nothing if node.else_case is None else self.translate(node.else_case)

        def run(lanes: Lanes) -> None:
            holds = test(lanes).astype(np.bool_)
            for branch, taking in (then, holds), (otherwise, ~holds):
                if branch is not _nothing and (chosen := lanes.where(taking)):
                    branch(chosen)

        return run

    def _loop(self, node: Node) -> Statement:
        is_counted = kind_of(node) == "For"
        if is_counted:
            key, storage = hash(node.loop_var), number(node.loop_var.dtype).storage
            self._not_yet_bound.discard(key)
            start, extent = self._value(node.min), self._value(node.extent)
            step = self._value(tir.const(1) if node.step is None else node.step)
        else:
            test = self._value(node.condition)
        body, may_exit = self.translate(node.body), _may_exit(node.body)

        def run(outer: Lanes) -> None:
            lanes, turn = Lanes(outer), 0
            if may_exit:
                lanes[_EXIT_TABLE] = exits = Storage(np.zeros(lanes.count, np.uint8))
                lanes[_EXIT_PLACE] = np.arange(lanes.count)
            if is_counted:
                lanes["start"], lanes["extent"] = start(outer), extent(outer)
                lanes["step"] = step(outer)
            while True:
                holds = turn * lanes["step"] < lanes["extent"] if is_counted else test(lanes)
                if may_exit:
                    exits.copies &= 2
                    holds = holds & (_exits_of(lanes) == 0)
                if not (staying := lanes.where(holds)):
                    return
                lanes, once = staying, Lanes(staying)
                if is_counted:
                    once[key] = (lanes["start"] + turn * lanes["step"]).astype(storage)
                body(once)
                turn += 1

        return run

    def _parallel(self, node: Node) -> Statement:
        if not any(map(_needs_dealing, below(node))):
            return self._loop(node)
        loops, inner = [], node
        while _is_parallel(inner):
            loops.append((hash(inner.loop_var), self._value(inner.min), self._value(inner.extent)))
            self._not_yet_bound.discard(hash(inner.loop_var))
            inner = inner.body
        if any(map(_is_parallel, below(inner))):
            raise Unsupported("it has statements between two T.Parallel loops")
        body = self.translate(inner)
        written = _local_buffers(node, "BufferStore")

        def run(lanes: Lanes) -> None:
            for key, start, extent in loops:
                lanes["extent"] = extent(lanes)
                lanes = lanes.repeated(max(int(lanes["extent"].max()), 1), key)
                if not (inside := lanes.where(lanes[key] < lanes["extent"])):
                    return
                lanes = inside
                lanes[key] = lanes[key] + start(lanes)
            lanes["iteration"] = np.arange(lanes.count)
            for key in written:
                common, block = lanes[key], lanes[BLOCK]
                lanes[key] = Storage(common.copies[block], "iteration", common.unknown[block])
            body(lanes)

        return self._once_a_block(node, run)

    def _once_a_block(self, node: Node, statement: Statement) -> Statement:
        """Which thread does which part is the compiler's choice. So the statement may read a
        thread's own memory only where all threads agree, and what it writes there is unknown."""
        written = _local_buffers(node, "BufferStore")
        used = written | _local_buffers(node, "BufferLoad")

        def run(lanes: Lanes) -> None:
            leaders = Lanes(lanes.leaders())
            for key in used:
                leaders[key] = _common_part(lanes[key], lanes)
            statement(leaders)
            for key in written:
                lanes[key].unknown = np.full_like(lanes[key].copies, 1)

        return run


def _exits_of(lanes: Lanes) -> Array:
    try:
        return lanes[_EXIT_TABLE].copies[lanes[_EXIT_PLACE]]
    except Unsupported:
        # The exit belongs to a loop further in.
        return np.uint8(0)


def _unravel(lanes: Lanes, flat: Array, keys: Sequence[int], extents: Sequence[int]) -> None:
    for key, extent in zip(keys, extents, strict=True):
        flat, lanes[key] = np.divmod(flat, extent)


def _contribution(store: Node) -> Node:
    """Of `r[i] = r[i] + x`, the x."""
    if kind_of(store.value) in ("Add", "Max", "Min"):
        for own, other in (store.value.a, store.value.b), (store.value.b, store.value.a):
            if kind_of(own) == "BufferLoad" and own.buffer.same_as(store.buffer):
                return other
    return None


def _needs_dealing(node: Node) -> bool:
    """Each thread runs the whole of a T.Parallel loop that only fills its local buffers."""
    if kind_of(node) == "BufferStore":
        return bool(node.buffer.scope() != "local")
    is_fragment = kind_of(node) == "BufferLoad" and node.buffer.scope() == "local.fragment"
    return is_fragment or operation(node).startswith("atomic")


def _local_buffers(node: Node, access: str) -> set[int]:
    buffers = [each.buffer for each in below(node) if kind_of(each) == access]
    return {hash(buffer.data) for buffer in buffers if owner_of(buffer) == OWN}


def _common_part(storage: Storage, lanes: Lanes) -> Storage:
    """A block's view of its threads' copies."""
    first = np.zeros(lanes[BLOCK_COUNT], np.int64)
    first[lanes[BLOCK]] = lanes[OWN]
    common, own = storage.copies[first], storage.copies[lanes[OWN]]
    differs = own != common[lanes[BLOCK]]
    if storage.unknown is not None:
        differs |= storage.unknown[lanes[OWN]] != 0
    unknown = np.zeros_like(common)
    threads, places = np.nonzero(differs)
    unknown[lanes[BLOCK][threads], places] = 1
    return Storage(common, BLOCK, unknown)
