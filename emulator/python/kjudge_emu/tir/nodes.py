"""Reading TIR's nodes."""

import importlib
from typing import Any

from .. import numeric
from ..launches import Unsupported
from ..numeric import Array, Number

tvm = importlib.import_module("tilelang").tvm
# TVM renamed it between TileLang's releases.
tir = getattr(tvm, "tirx", None) or tvm.tir

Node = Any

_NUMBERS = {
    "float16": numeric.F16,
    "bfloat16": numeric.BF16,
    "float32": numeric.F32,
    "float64": numeric.F64,
    "float8_e4m3": numeric.E4M3,
    "float8_e4m3fn": numeric.E4M3,
    "float8_e5m2": numeric.E5M2,
    "bool": numeric.BOOL,
    **{f"int{bits}": kind for bits, kind in numeric.INTEGERS.items()},
    **{f"uint{bits}": kind for bits, kind in numeric.UNSIGNED.items()},
}


def kind_of(node: Node) -> str:
    return type(node).__name__


def operation(node: Node) -> str:
    """The name of what a call calls. Empty for any other node."""
    return str(node.op.name).rpartition(".")[2] if kind_of(node) == "Call" else ""


def below(node: Node) -> list[Node]:
    """The node and all that it is made of."""
    found: list[Node] = []
    tir.stmt_functor.post_order_visit(node, found.append)
    return found


def number(dtype: Any) -> Number:
    """Of a vector: that of its elements."""
    name = str.__str__(dtype).partition("x")[0]
    if name not in _NUMBERS:
        raise Unsupported(f"it uses the type {name}")
    return _NUMBERS[name]


def rounded(kind: Number, values: Array) -> Array:
    """Values are held decoded, and rounded to their type after each operation."""
    if not kind.is_float and values.dtype.kind == "f":
        return numeric.saturate(values, kind.storage)
    return kind.decode(kind.encode(values))


def file_and_line(statement: Node) -> tuple[str, int] | None:
    """Older releases keep none."""
    span_of = getattr(importlib.import_module("tilelang.ir"), "get_stmt_span", None)
    span = span_of and span_of(statement)
    return (str(span.source_name.name), span.line) if span else None
