"""Rewrites a TileLang kernel that was written for a card, so that the C target can run it.

A kernel that works on whole tiles, and never asks which thread it is in, means the same when one
thread does all of a block's work. Its shared and fragment buffers become plain arrays, and its
products and reductions become loops."""

import importlib
import json
from collections.abc import Callable, Sequence
from typing import Any

tvm = importlib.import_module("tilelang").tvm
# TVM renamed it between TileLang's releases.
tir = getattr(tvm, "tirx", None) or tvm.tir

_CARD_SCOPES = ("shared", "shared.dyn", "local.fragment")
_UNDERSTOOD = """
    region copy fill tvm_tuple if_then_else likely reinterpret pow_of_int loop_break assume
    shift_left shift_right bitwise_and bitwise_or bitwise_xor bitwise_not isnan rsqrt sigmoid
    gemm reduce infinity tvm_storage_sync"""
# The C target lacks some of these, and has none of them for fp16. T.__exp is a faster T.exp.
_MATHS = """
    exp exp2 log log2 sqrt pow tanh erf sin cos fabs floor ceil trunc
    __exp __log __log2 __sin __cos"""


class NeedsCard(Exception):
    """Says what the kernel does that has no meaning on one thread."""


def _operation(node: Any) -> str:
    return str(node.op.name).rpartition(".")[2] if isinstance(node, tir.Call) else ""


def _require_whole_tiles(body: Any) -> None:
    nodes: list[Any] = []
    tir.stmt_functor.post_order_visit(body, nodes.append)
    threads = [
        node.loop_var
        for node in nodes
        if isinstance(node, tir.For) and node.thread_binding is not None
        if node.thread_binding.thread_tag.startswith("threadIdx")
    ]
    if not threads:
        # Older versions bind threads in another way, which their C target refuses.
        raise NeedsCard("this TileLang is older than the one whose C target can stand in")
    for node in nodes:
        if _operation(node) not in ("", *_UNDERSTOOD.split(), *_MATHS.split()):
            raise NeedsCard(f"it uses {_operation(node)}")
        if isinstance(node, tir.Var) and any(node.same_as(thread) for thread in threads):
            raise NeedsCard("it uses its thread's index")


def _loops(extents: Sequence[Any], body: Callable[..., Any]) -> Any:
    indices = [tir.Var(f"i{depth}", "int32") for depth in range(len(extents))]
    nest = body(*indices)
    for index, extent in reversed(list(zip(indices, extents, strict=True))):
        nest = tir.For(index, 0, tir.Cast("int32", extent), tir.ForKind.SERIAL, nest)
    return nest


class _Tile:
    """An operand of a tile operation. Indices count from its corner, and fill its last axes."""

    def __init__(self, operand: Any) -> None:
        if _operation(operand) != "region":
            raise NeedsCard("it passes a tile in an unknown form")
        corner, _, *self.shape = operand.args
        self._buffer, self._corner = corner.buffer, list(corner.indices)
        self.dtype = self._buffer.dtype

    def _place(self, indices: Sequence[Any]) -> list[Any]:
        padded = [0] * (len(self._corner) - len(indices)) + list(indices)
        return [start + index for start, index in zip(self._corner, padded, strict=True)]

    def load(self, indices: Sequence[Any], dtype: Any) -> Any:
        return tir.Cast(dtype, tir.BufferLoad(self._buffer, self._place(indices)))

    def store(self, indices: Sequence[Any], value: Any) -> Any:
        return tir.BufferStore(self._buffer, tir.Cast(self.dtype, value), self._place(indices))


def _gemm(arguments: Sequence[Any]) -> Any:
    """The C target's own rounds every product to fp16, which a tensor core does not."""
    a, b, c = map(_Tile, arguments[:3])
    a_transposed, b_transposed, rows, columns, depth, _, clears = arguments[3:10]
    if c.dtype != "float32":
        raise NeedsCard(f"it accumulates a product in {c.dtype}")

    def accumulate(i: Any, j: Any, k: Any) -> Any:
        left = a.load((k, i) if a_transposed.value else (i, k), c.dtype)
        right = b.load((j, k) if b_transposed.value else (k, j), c.dtype)
        return c.store((i, j), c.load((i, j), c.dtype) + left * right)

    clear = _loops((rows, columns), lambda i, j: c.store((i, j), tir.const(0, c.dtype)))
    product = _loops((rows, columns, depth), accumulate)
    return tir.SeqStmt([tir.IfThenElse(tir.Cast("bool", clears), clear, None), product])


def _reduce(arguments: Sequence[Any]) -> Any:
    source, result = map(_Tile, arguments[:2])
    kind, axis, clears = (argument.value for argument in arguments[2:5])
    combine = {"sum": tir.Add, "max": tir.Max, "min": tir.Min}.get(kind.removeprefix("abs"))
    if combine is None or (combine is tir.Add and result.dtype == "float16"):
        # The rounding of a long fp16 sum depends on its order.
        raise NeedsCard(f"it reduces by {kind} in {result.dtype}")
    keeps_axis = len(result.shape) == len(source.shape)

    def take(*at: Any) -> Any:
        place = [*at[:axis], *[0] * keeps_axis, *at[axis + 1 :]]
        value = source.load(at, result.dtype)
        value = tir.Max(value, -value) if kind.startswith("abs") else value
        both = combine(result.load(place, result.dtype), value)
        return result.store(place, tir.Select(at[axis] == 0, value, both) if clears else both)

    return _loops(source.shape, take)


def _from_libm(name: str, dtype: Any, *operands: Any) -> Any:
    widened = (tir.Cast("float32", operand) for operand in operands)
    return tir.Cast(dtype, tir.call_pure_extern("float32", f"__builtin_{name}f", *widened))


def _rewrite(node: Any) -> Any:
    """None leaves a node as it is."""
    name = _operation(node)
    if name == "infinity":
        return _from_libm("inf", node.dtype)
    if name in _MATHS.split() and node.dtype in ("float16", "float32"):
        return _from_libm(name.removeprefix("__"), node.dtype, *node.args)
    if isinstance(node, tir.Evaluate):
        name = _operation(node.value)
        if name == "tvm_storage_sync":
            return tir.Evaluate(0)
        rewrite = {"gemm": _gemm, "reduce": _reduce}
        return rewrite[name](list(node.value.args)) if name in rewrite else None
    if isinstance(node, tir.AttrStmt) and node.attr_key == "threadblock_swizzle_pattern":
        return node.body
    if isinstance(node, tir.For) and node.thread_binding is None:
        return tir.For(node.loop_var, node.min, node.extent, tir.ForKind.SERIAL, node.body,
                       step=node.step)  # fmt: skip
    if isinstance(node, tir.SBlock) and "layout_map" in node.annotations:
        notes = {key: value for key, value in node.annotations.items() if key != "layout_map"}
        return tir.SBlock(node.iter_vars, node.reads, node.writes, node.name_hint, node.body,
                          node.init, node.alloc_buffers, node.match_buffers, notes)  # fmt: skip
    return None


def _with_local_buffers(function: Any) -> Any:
    """A buffer's scope is in the type of its address. Editing the saved graph changes that in
    every place at once."""
    graph = json.loads(tvm.ir.save_json(function))
    for node in graph["nodes"]:
        if node["type"] == "ir.PointerType":
            scope = graph["nodes"][node["data"]["storage_scope"]]
            if scope["data"] in _CARD_SCOPES:
                scope["data"] = "local"
    return tvm.ir.load_json(json.dumps(graph))


def for_c_target(function: Any) -> Any:
    """Takes and returns a PrimFunc. Raises NeedsCard."""
    _require_whole_tiles(function.body)
    body = tir.stmt_functor.ir_transform(function.body, None, _rewrite)
    return _with_local_buffers(function.with_body(body))
