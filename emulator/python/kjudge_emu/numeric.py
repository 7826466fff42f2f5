"""A card's number types in NumPy. bf16 and fp8, which NumPy lacks, are stored as their bits."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

# An array or a scalar.
Array = Any


@dataclass(frozen=True, eq=False)
class Number:
    storage: Any  # a NumPy scalar type
    is_float: bool = False

    @property
    def size(self) -> int:
        return int(np.dtype(self.storage).itemsize)

    def decode(self, stored: Array) -> Array:
        """The same values, in a type that NumPy computes with."""
        return stored

    def encode(self, values: Array) -> Array:
        """Rounds to the nearest, ties to even."""
        return values.astype(self.storage, copy=False)


class _Half(Number):
    def decode(self, stored: Array) -> Array:
        return stored.astype(np.float32)


class _Bfloat16(Number):
    def decode(self, stored: Array) -> Array:
        return (stored.astype(np.uint32) << np.uint32(16)).view(np.float32)

    def encode(self, values: Array) -> Array:
        bits = values.astype(np.float32, copy=False).view(np.uint32)
        sixteen = np.uint32(16)
        rounded = (bits + np.uint32(0x7FFF) + ((bits >> sixteen) & np.uint32(1))) >> sixteen
        return np.where(np.isnan(values), 0x7FFF, rounded).astype(np.uint16)


class _Float8(Number):
    """What is too large becomes the largest finite number, as with PTX's cvt.satfinite."""

    def __init__(self, fraction_bits: int, bias: int, beyond: list[float]) -> None:
        super().__init__(np.uint8, is_float=True)
        exponent, fraction = np.divmod(np.arange(128 - len(beyond)), 1 << fraction_bits)
        significand = fraction / (1 << fraction_bits) + (exponent > 0)
        finite = np.ldexp(significand, np.maximum(exponent, 1) - bias)
        positive = np.concatenate([finite, beyond])
        self._values = np.concatenate([positive, -positive]).astype(np.float32)
        self._midpoints = (finite[1:] + finite[:-1]) / 2

    def decode(self, stored: Array) -> Array:
        return self._values[stored]

    def encode(self, values: Array) -> Array:
        size = np.abs(values.astype(np.float64))
        below = np.searchsorted(self._midpoints, size, "left")
        above = np.searchsorted(self._midpoints, size, "right")
        code = np.where(np.isnan(size), 0x7F, np.where(below & 1, above, below))
        return (code + 0x80 * np.signbit(values)).astype(np.uint8)


F16, BF16 = _Half(np.float16, True), _Bfloat16(np.uint16, True)
F32, F64 = Number(np.float32, True), Number(np.float64, True)
E4M3 = _Float8(3, 7, [math.nan])
E5M2 = _Float8(2, 15, [math.inf, math.nan, math.nan, math.nan])
BOOL = Number(np.bool_)
INTEGERS = {bits: Number(np.dtype(f"i{bits // 8}").type) for bits in (8, 16, 32, 64)}
UNSIGNED = {bits: Number(np.dtype(f"u{bits // 8}").type) for bits in (8, 16, 32, 64)}


def toward_zero(kind: Number, values: Array) -> Array:
    """Encodes floats, rounding toward zero."""
    nearest = kind.encode(values)
    bits = nearest.view(UNSIGNED[8 * kind.size].storage)
    went_up = np.abs(kind.decode(nearest)) > np.abs(values)
    return (bits - went_up.astype(bits.dtype)).view(kind.storage)


def saturate(values: Array, storage: Any) -> Array:
    """From floats to integers: toward zero, within the type's range, and 0 for NaN."""
    if storage is np.bool_:
        return values != 0
    limits = np.iinfo(storage)
    wide = np.nan_to_num(np.asarray(values, np.float64))
    inside = np.maximum(wide, limits.min).astype(storage)
    return np.where(wide >= limits.max, storage(limits.max), inside)


def as_tf32(values: Array) -> Array:
    """A tensor core reads only the top 19 bits of an fp32 operand."""
    return (values.view(np.int32) & np.int32(-0x2000)).view(np.float32)


def divide(a: Array, b: Array) -> Array:
    """Integer division toward zero."""
    return (a - np.fmod(a, b)) // b
