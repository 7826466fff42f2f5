"""Compares two tensors by the rule of scoring/compare_outputs.c, on whichever device they lie."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import torch

from . import dtypes
from .problem import Tolerance

# Elements at a time: the temporaries stay small, and on a CPU in its cache.
_PIECE = {"cpu": 1 << 18}
_PIECE_ON_A_CARD = 1 << 24
_MOST_RMS_SHARE = 0.02
_SHARE_AT_AN_EDGE = 0.001  # of the elements that are not zero


def _pieces(tensor: torch.Tensor) -> Iterator[torch.Tensor]:
    length = _PIECE.get(tensor.device.type, _PIECE_ON_A_CARD)
    flat = dtypes.bits(tensor).reshape(-1)
    return (piece.view(tensor.dtype) for piece in torch.split(flat, length) if piece.numel())


def is_finite(tensor: torch.Tensor) -> bool:
    return all(dtypes.numbers(piece).isfinite().all() for piece in _pieces(tensor))


def has_nan(tensor: torch.Tensor) -> bool:
    return any(dtypes.numbers(piece).isnan().any() for piece in _pieces(tensor))


def rms(tensor: torch.Tensor) -> float:
    """The root mean square, with zero for each element that is not finite."""
    norms = []
    for piece in map(dtypes.numbers, _pieces(tensor)):
        norm = float(piece.norm())
        # Squares may have overflowed or underflowed.
        if not 1e-15 < norm < 1e15:
            norm = float(piece.nan_to_num(0, 0, 0).cpu().double().norm())
        norms.append(norm)
    return math.hypot(*norms) / math.sqrt(max(tensor.numel(), 1))


def relative_tolerance(expected: torch.Tensor, rtol: float) -> Tolerance:
    """One that scales with the output. Sums that cancel err by a share of a typical element, and
    not of their own size. Integers must be equal."""
    if not dtypes.of(expected).is_float:
        return Tolerance(0, 0)
    if expected.element_size() == 1:
        return Tolerance(min(rtol, _MOST_RMS_SHARE) * rms(expected), rtol)
    return Tolerance(rtol * rms(expected), rtol)


def tightened_tolerance(expected: torch.Tensor, rtol: float) -> Tolerance:
    """Exact zeros are the sign of a selection, such as top-p. Rounding decides on which side of its
    edge an element falls, so a few may differ by their whole size."""
    kept = sum(int(dtypes.numbers(piece).count_nonzero()) for piece in _pieces(expected))
    spare = _SHARE_AT_AN_EDGE * kept / expected.numel() if kept < expected.numel() else 0
    return replace(relative_tolerance(expected, rtol), matched_ratio=1 - spare)


@dataclass(frozen=True)
class Comparison:
    got: torch.Tensor
    expected: torch.Tensor
    allowed: Tolerance
    is_rounded: bool = False  # allow for half a step of rounding in `expected`

    def _errors(self) -> Iterator[tuple[torch.Tensor, torch.Tensor, torch.Tensor]]:
        """For each piece: the bits that were got, the expected values, and which of them fail."""
        kind, allowed = dtypes.of(self.expected), self.allowed
        for raw, wanted in zip(_pieces(self.got), _pieces(self.expected), strict=True):
            got, expected = dtypes.numbers(raw), dtypes.numbers(wanted)
            # The difference of two integers may wrap around, but never to zero.
            error = (got - expected if kind.is_float else (got - expected).float()).abs_()
            most = expected.abs().to(error.dtype).mul_(allowed.rtol)
            most = most.clamp_(min=allowed.atol) if allowed.either else most.add_(allowed.atol)
            if (error - most).max() <= 0:
                yield raw, expected, error.new_zeros((), dtype=torch.bool)
                continue
            if self.is_rounded and kind.is_float and raw.element_size() < 4:
                smaller = torch.minimum(got.abs(), expected.abs())
                power = (smaller.view(torch.int32) & 0x7F800000).view(torch.float32)
                most += power * 2.0 ** (-1 - kind.fraction_bits)
            yield raw, expected, ~((got == expected) | ((error <= most) & error.isfinite()))

    def passes(self) -> bool:
        spare = math.floor((1 - self.allowed.matched_ratio) * self.expected.numel() + 1e-9)
        for raw, _, failed in self._errors():
            spare -= int(failed.sum())
            if spare < 0 or (failed.any() and not is_finite(dtypes.numbers(raw)[failed])):
                return False
        return True

    def locate(self) -> dict[str, Any] | None:
        """The fields of `mismatch` in scoring/compare_outputs.h; None if all elements pass."""
        columns = self.expected.shape[-1] if self.expected.dim() else 1
        found: dict[str, Any] = dict.fromkeys(_SUMS + _MAXIMA, 0) | {"first_column": columns}
        start = 0
        for raw, expected, failed in self._errors():
            if failed.any():
                where = failed.nonzero()[:, 0]
                wrong = dtypes.bits(raw)[where].view(raw.dtype)
                _add_failures(
                    found, where.cpu() + start, columns, wrong.cpu(), expected[where].cpu()
                )
            start += raw.numel()
        return found if found["failed"] else None


_SUMS = ["failed", "unwritten", "nans", "zeros", "scaled"]
_MAXIMA = ["last", "last_column", "max_abs_error", "max_rel_error"]


def _add_failures(
    found: dict[str, Any],
    where: torch.Tensor,
    columns: int,
    raw: torch.Tensor,
    wanted: torch.Tensor,
) -> None:
    got, expected = dtypes.numbers(raw).double(), wanted.double()
    if not found["failed"]:
        found["first"] = int(where[0])
        found["scale"] = float((got[0] / expected[0]).nan_to_num(0, 0, 0))
        found["got"], found["expected"] = (
            repr(dtypes.numbers(raw)[0].item()),
            repr(wanted[0].item()),
        )
    scale, error = found["scale"], (got - expected).abs()
    written = dtypes.bits(raw) != dtypes.of(raw).unwritten
    scaled = (got / (expected * scale) - 1).abs() < min(0.01, abs(scale - 1) / 4)
    kinds = (where >= 0, ~written, written & got.isnan(), written & (got == 0), written & scaled)
    for name, marks in zip(_SUMS, kinds, strict=True):
        found[name] += int(marks.sum())
    sizes = (where, where % columns, error, error / expected.abs())
    for name, size in zip(_MAXIMA, sizes, strict=True):
        found[name] = max(found[name], size.nan_to_num(0, 0, 0).max().item())
    found["first_column"] = min(found["first_column"], int((where % columns).min()))
