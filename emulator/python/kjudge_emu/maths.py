"""The functions of a card's maths library, by their names in C."""

import math
import re
from collections.abc import Callable

import numpy as np

from .launches import Unsupported
from .numeric import Array

Function = Callable[..., Array]


def _each(function: Callable[[float], float]) -> Function:
    return np.vectorize(function, otypes=[np.float64])


def _bits(function: Callable[[int, int], int]) -> Function:
    """`function` takes an integer as unsigned, and its width."""

    def apply(values: Array) -> Array:
        width = 8 * values.itemsize
        each = np.vectorize(lambda value: function(int(value) % 2**width, width), otypes=[np.int64])
        return each(values)

    return apply


def _wide(value: Array) -> Array:
    return np.asarray(value, np.float64)


_erf, _erfc = _each(math.erf), _each(math.erfc)
_SAME_IN_NUMPY = """
    exp exp2 expm1 log log2 log10 log1p sqrt cbrt hypot sin cos tan sinh cosh tanh floor ceil trunc
    rint fabs abs fmax fmin fmod copysign isnan isinf isfinite signbit ldexp nextafter"""
_FUNCTIONS: dict[str, Function] = {
    **{name: getattr(np, name) for name in _SAME_IN_NUMPY.split()},
    **{f"a{name}": getattr(np, f"arc{name}") for name in ("sin", "cos", "tan", "tan2")},
    **{f"a{name}": getattr(np, f"arc{name}") for name in ("sinh", "cosh", "tanh")},
    **dict.fromkeys(["nearbyint", "llrint", "float2int", "float2ll", "roundeven"], np.rint),
    **dict.fromkeys(["round", "llround"], lambda x: np.trunc(_wide(x) + np.copysign(0.5, x))),
    **dict.fromkeys(["pow", "powi"], lambda x, y: np.power(_wide(x), y)),
    **dict.fromkeys(["rcp", "recip"], lambda x: 1 / x),
    **dict.fromkeys(["div", "divide"], np.divide),
    "add": np.add,
    "sub": np.subtract,
    "mul": np.multiply,
    "max": np.fmax,
    "min": np.fmin,
    "finite": np.isfinite,
    "ex2": np.exp2,
    "lg2": np.log2,
    "erf": _erf,
    "erfc": _erfc,
    "normcdf": lambda x: _erfc(-_wide(x) / math.sqrt(2)) / 2,
    "exp10": lambda x: np.power(10, _wide(x)),
    "rsqrt": lambda x: 1 / np.sqrt(_wide(x)),
    "sigmoid": lambda x: 1 / (1 + np.exp(-x)),
    "relu": lambda x: np.fmax(x, 0),
    "saturate": lambda x: np.fmin(np.fmax(x, 0), 1),
    "sinpi": lambda x: np.sin(np.pi * _wide(x)),
    "cospi": lambda x: np.cos(np.pi * _wide(x)),
    "fma": lambda x, y, z: _wide(x) * y + z,
    "popc": _bits(lambda value, width: value.bit_count()),
    "popcount": _bits(lambda value, width: value.bit_count()),
    "clz": _bits(lambda value, width: width - value.bit_length()),
    "ffs": _bits(lambda value, width: (value & -value).bit_length()),
    "float_as_int": lambda x: x.view(np.int32),
    "float_as_uint": lambda x: x.view(np.int32),
    "int_as_float": lambda x: x.view(np.float32),
    "uint_as_float": lambda x: x.view(np.float32),
}


def find(symbol: str) -> Function:
    """Knows the spellings for each type, such as __nv_fast_expf, __fdiv_rn and hexp. An
    approximate function is computed exactly."""
    name = re.sub(r"^(__nv_|__hmf_|__|ieee_)(fast_)?|_rn$", "", symbol)
    stem = re.sub(r"(f|d|ll|Dh)$", "", name)
    for spelling in name, stem, re.sub("^[fdh]", "", name), re.sub("^[fdh]", "", stem):
        if spelling in _FUNCTIONS:
            return _FUNCTIONS[spelling]
    raise Unsupported(f"it uses {symbol}")
