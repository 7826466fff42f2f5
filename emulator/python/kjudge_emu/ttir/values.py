"""The operations that only compute: each becomes a function from its operands to its result."""

import operator
import re
from collections.abc import Callable

import numpy as np

from .. import maths, numeric
from ..launches import Unsupported
from ..maths import Function
from ..numeric import Array, Number
from .memory import address_of
from .parse import Operation


def _unsigned(value: Array) -> Array:
    return value.view(numeric.UNSIGNED[8 * value.itemsize].storage)


def _signed(value: Array) -> Array:
    return -value.astype(np.int8) if value.dtype == np.bool_ else value


def on_unsigned(function: Function) -> Function:
    return lambda a, b: function(_unsigned(a), _unsigned(b)).view(a.dtype)


def on_floats(function: Function, kind: Number) -> Function:
    return lambda *operands: kind.encode(function(*map(kind.decode, operands)))


def _high_product(a: Array, b: Array) -> Array:
    bits = 8 * a.itemsize
    wide = np.uint64 if bits < 64 else object
    product = np.asarray(a).astype(wide) * np.asarray(b).astype(wide)
    return np.asarray(product >> np.asarray(bits, wide)).astype(a.dtype)


_ON_INTEGERS: dict[str, Function] = {
    "arith.addi": np.add,
    "arith.subi": np.subtract,
    "arith.muli": np.multiply,
    "arith.divsi": numeric.divide,
    "arith.divui": on_unsigned(np.floor_divide),
    "arith.remsi": np.fmod,
    "arith.remui": on_unsigned(np.fmod),
    "arith.andi": np.bitwise_and,
    "arith.ori": np.bitwise_or,
    "arith.xori": np.bitwise_xor,
    "arith.shli": np.left_shift,
    "arith.shrsi": np.right_shift,
    "arith.shrui": on_unsigned(np.right_shift),
    "arith.maxsi": np.maximum,
    "arith.minsi": np.minimum,
    "arith.maxui": on_unsigned(np.maximum),
    "arith.minui": on_unsigned(np.minimum),
    "math.absi": np.abs,
    "tt.mulhiui": on_unsigned(_high_product),
}
_ON_FLOATS: dict[str, Function] = {
    "arith.addf": np.add,
    "arith.subf": np.subtract,
    "arith.mulf": np.multiply,
    "arith.divf": np.divide,
    "arith.remf": np.fmod,
    "arith.negf": np.negative,
    "arith.maximumf": np.maximum,
    "arith.minimumf": np.minimum,
    "arith.maxnumf": np.fmax,
    "arith.minnumf": np.fmin,
    "tt.precise_divf": np.divide,
    "tt.precise_sqrt": np.sqrt,
}
_ON_ANY: dict[str, Function] = {
    "arith.select": np.where,
    "tt.ptr_to_int": address_of,
    "tt.int_to_ptr": lambda address: address,
    "tt.unsplat": lambda value: value.reshape(()),
    "tt.cat": lambda a, b: np.concatenate([a, b]),
    "tt.join": lambda a, b: np.stack([a, b], axis=-1),
    "tt.split": lambda value: (value[..., 0], value[..., 1]),
    "tensor.extract": lambda value, *indices: value[tuple(map(int, indices))],
}


def _constant(op: Operation) -> Function:
    written = re.sub(r"\{.*\}|dense<|>", "", op.text.rpartition(" : ")[0] or op.text).strip()
    if not op.types:
        return lambda: np.bool_(written == "true")
    kind = op.types[0].number
    if written.startswith(("[", '"')):
        raise Unsupported("it has a table of constants")
    if kind.is_float and not written.startswith("0x"):
        stored = kind.encode(np.float64(written))
    else:
        bits = int({"true": "1", "false": "0"}.get(written, written), 0) % 256**kind.size
        stored = numeric.UNSIGNED[8 * kind.size].storage(bits).view(kind.storage)
    value = np.full(op.types[0].shape, stored)[()]
    return lambda: value


def _compare_integers(op: Operation) -> Function:
    compare = getattr(operator, op.keyword[-2:])
    view = _unsigned if op.keyword[0] == "u" else _signed
    return lambda a, b: compare(view(a), view(b))


def _compare_floats(op: Operation) -> Function:
    decode, predicate = op.types[0].number.decode, op.keyword
    compare = getattr(operator, predicate[1:], lambda a, b: predicate == "ord")

    def apply(a: Array, b: Array) -> Array:
        a, b = decode(a), decode(b)
        return np.where(np.isnan(a) | np.isnan(b), predicate[0] == "u", compare(a, b))

    return apply


def _convert(op: Operation) -> Function:
    source, target = op.types[0].number, op.types[-1].number
    if source.is_float and not target.is_float:
        storage = numeric.UNSIGNED[8 * target.size].storage if "ui" in op.name else target.storage
        return lambda value: numeric.saturate(source.decode(value), storage).view(target.storage)
    if op.attribute("rounding") == "rtz":
        return lambda value: numeric.toward_zero(target, source.decode(value))
    if target is numeric.BOOL:
        return lambda value: (value & 1).astype(np.bool_)
    read = source.decode if source.is_float else _unsigned if "ui" in op.name else _signed
    return lambda value: target.encode(read(value))


def _dot(op: Operation) -> Function:
    left, right, total = (each.number for each in op.types)
    rounds = left is numeric.F32 and op.attribute("inputPrecision") == "tf32"
    # fp64 holds a sum of products of int8 exactly, and NumPy multiplies it faster.
    wide = np.float32 if total.is_float and total is not numeric.F64 else np.float64

    def apply(a: Array, b: Array, c: Array) -> Array:
        a, b = left.decode(a).astype(wide, copy=False), right.decode(b).astype(wide, copy=False)
        product = numeric.as_tf32(a) @ numeric.as_tf32(b) if rounds else a @ b
        return total.encode(total.decode(c) + (product if total.is_float else product.astype("i8")))

    return apply


def _from_library(op: Operation, symbol: str) -> Function:
    function, kinds = maths.find(symbol), [each.number for each in op.types]
    return lambda *operands: kinds[-1].encode(
        function(*(kind.decode(value) for kind, value in zip(kinds, operands, strict=False)))
    )


def _inline_assembly(op: Operation) -> Function:
    code = op.text.split('"')[1].replace("\\0A", " ").strip("{} ")
    if code.startswith("griddepcontrol."):
        return lambda: np.int32(0)
    simple = re.fullmatch(r"(\w+)(?:\.(?:approx|full|ftz|rn))*\.f32\s+\$0,\s*\$1(,\s*\$2)?;", code)
    if not simple or any(each.element != "f32" for each in op.types):
        raise Unsupported("it has inline assembly")
    return _from_library(op, simple[1])


def _clamp(op: Operation) -> Function:
    keeps_nan = op.attribute("propagateNan") == "all"
    least, most = (np.minimum, np.maximum) if keeps_nan else (np.fmin, np.fmax)
    return on_floats(lambda x, low, high: least(most(x, low), high), op.types[0].number)


def _histogram(op: Operation) -> Function:
    bins = op.types[-1].shape[0]
    return lambda values, mask=True: np.bincount(
        values[mask & (values >= 0) & (values < bins)], minlength=bins
    ).astype(np.int32)


def _slice(op: Operation) -> Function:
    """Only Huawei's Triton has these."""
    starts, sizes, steps = (part.split(", ") for part in re.findall(r"\[(.*?)\]", op.text)[:3])
    tensors = 2 if op.name == "tensor.insert_slice" else 1

    def apply(*operands: Array) -> Array:
        given = iter(operands[tensors:])
        lists = [
            [int(next(given) if w[0] == "%" else w) for w in x] for x in (starts, sizes, steps)
        ]
        where = tuple(slice(at, at + n * step, step) for at, n, step in zip(*lists, strict=True))
        if tensors == 1:
            return operands[0][where]
        whole = operands[1].copy()
        whole[where] = operands[0]
        return whole

    return apply


def _with(detail: Callable[[Operation], object], function: Function) -> "_Maker":
    """`function` gets a detail of the operation, which is read once, and then the operands."""

    def make(op: Operation) -> Function:
        known = detail(op)
        return lambda *operands: function(known, *operands)

    return make


def _shape(op: Operation) -> tuple[int, ...]:
    return op.types[-1].shape


_Maker = Callable[[Operation], Function]
_CONVERSIONS = "extf truncf extsi extui trunci sitofp uitofp fptosi fptoui index_cast index_castui"
_MAKERS: dict[str, _Maker] = {
    **{f"arith.{name}": _convert for name in _CONVERSIONS.split()},
    **dict.fromkeys(
        ["tt.bitcast", "arith.bitcast"],
        _with(lambda op: op.types[-1].number.storage, lambda storage, value: value.view(storage)),
    ),
    **dict.fromkeys(["tt.splat", "tt.broadcast"], _with(_shape, np.full)),
    **dict.fromkeys(
        ["tt.reshape", "tt.expand_dims"], _with(_shape, lambda shape, value: value.reshape(shape))
    ),
    "arith.constant": _constant,
    "arith.cmpi": _compare_integers,
    "arith.cmpf": _compare_floats,
    "ub.poison": _with(lambda op: op.types[0], lambda it: np.zeros(it.shape, it.number.storage)),
    "tt.fp_to_fp": _convert,
    "tt.clampf": _clamp,
    "tt.dot": _dot,
    "tt.histogram": _histogram,
    "tt.elementwise_inline_asm": _inline_assembly,
    "tt.extern_elementwise": lambda op: _from_library(op, op.attribute("symbol")),
    "tt.make_range": _with(
        lambda op: np.arange(*op.integers("start"), *op.integers("end")).astype(np.int32),
        lambda value: value,
    ),
    "tt.addptr": _with(
        lambda op: np.int64(op.types[0].pointee.size),
        lambda size, pointers, offsets: pointers + offsets.astype(np.int64) * size,
    ),
    "tt.trans": _with(lambda op: op.integers("order"), lambda order, value: value.transpose(order)),
    "tt.gather": _with(
        lambda op: op.integers("axis")[0],
        # A card reads some other lane for an index that is out of range.
        lambda axis, value, at: np.take_along_axis(value, at % value.shape[axis], axis),
    ),
    "tensor.extract_slice": _slice,
    "tensor.insert_slice": _slice,
}


def function_for(op: Operation) -> Function:
    """Raises Unsupported."""
    if op.name in ("arith.addi", "arith.subi") and op.types[0].number is numeric.BOOL:
        return np.bitwise_xor
    if op.name in _MAKERS:
        return _MAKERS[op.name](op)
    if op.name in _ON_FLOATS:
        return on_floats(_ON_FLOATS[op.name], op.types[0].number)
    if found := _ON_INTEGERS.get(op.name) or _ON_ANY.get(op.name):
        return found
    if op.name.startswith("math."):
        return on_floats(maths.find(op.name.removeprefix("math.")), op.types[0].number)
    raise Unsupported(f"it uses {op.name}")
