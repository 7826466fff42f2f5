"""Finds the wrong answers that a case would pass, and makes them fail where it can."""

import contextlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import torch

from . import compare, dtypes, inputs
from .case import JudgedCase, Tensors
from .compare import Comparison
from .problem import Arguments, ProblemError

# Zeros fail each of these, whatever the output.
_TIGHTER_RTOLS = (0.005, 0.02, 0.1, 0.3)
_NOISE_TRIALS, _NOISE_BITS = 3, 12
_MOST_INPUTS_TRIED = 4
_LEAST_TAIL = 16
_TYPICAL_RESCALE = 0.75  # of inputs.rescale_whole


@dataclass(frozen=True)
class WrongAnswer:
    kind: str  # judged/validate/python.c has a claim for each
    words: str
    outputs: Tensors  # in place of the right ones


def _zeros(expected: Tensors) -> list[WrongAnswer]:
    """The infinities of a mask stay: they take no arithmetic to get right."""
    found = []
    for name, wanted in expected.items():
        zeros = torch.zeros_like(dtypes.bits(wanted))
        if not compare.is_finite(wanted):
            finite = dtypes.numbers(wanted).isfinite()
            if not finite.any():
                continue
            zeros = torch.where(finite, zeros, dtypes.bits(wanted))
        if wanted.numel():
            found.append(WrongAnswer("zeros", f"zeros in {name}", {name: zeros.view(wanted.dtype)}))
    return found


def _offsets(expected: Tensors) -> Iterator[WrongAnswer]:
    """Zeros may fail by a few large elements alone, under an `atol` that hides all the others."""
    for name, wanted in expected.items():
        is_wide = dtypes.of(wanted).is_float and wanted.element_size() > 1
        if is_wide and (typical := compare.rms(wanted)):
            words = f"an error of half a typical element throughout {name}"
            yield WrongAnswer("offset", words, {name: wanted + typical / 2})


def copies(given: Arguments, expected: Tensors) -> list[WrongAnswer]:
    found = [
        WrongAnswer(
            "copy",
            f"{name} left as it was" if source == name else f"a copy of {source} in {name}",
            {name: tensor},
        )
        for name, wanted in expected.items()
        for source, tensor in inputs.tensors_read(given).items()
        if (tensor.shape, tensor.dtype) == (wanted.shape, wanted.dtype) and wanted.numel()
    ]
    return found[: _MOST_INPUTS_TRIED * len(expected)]


def _subtler(name: str, wanted: torch.Tensor) -> list[WrongAnswer]:
    values = dtypes.numbers(wanted).flatten()
    if dtypes.of(wanted).is_packed or values.numel() < 2:
        return []
    finite = values[values.isfinite()].double()
    nonzero = values.nonzero()[:, 0]
    tail = nonzero[-max(len(nonzero) // 100, _LEAST_TAIL) :]
    spoilt = {
        ("constant", f"a constant in {name}"): torch.full_like(
            values, finite.mean().nan_to_num().item()
        ),
        ("tail", f"zeros at the end of {name}"): values.index_fill(0, tail, 0),
    }
    if dtypes.of(wanted).is_float and wanted.element_size() > 1:
        spoilt["scaled", f"{name} scaled by 1.05"] = values * 1.05
    return [
        WrongAnswer(kind, words, {name: tensor.to(wanted.dtype).view(wanted.shape)})
        for (kind, words), tensor in spoilt.items()
    ]


def find(
    judged: JudgedCase, given: Arguments, expected: Tensors, stale: Tensors | None, audits: bool
) -> list[WrongAnswer]:
    """Those that pass the problem as it was published."""

    def passing(tried: Iterable[WrongAnswer]) -> list[WrongAnswer]:
        return [
            wrong
            for wrong in tried
            if not judged.published_rejection(given, expected | wrong.outputs, expected)
        ]

    found = passing(_zeros(expected))
    zeroed = {name for wrong in found for name in wrong.outputs}
    found += passing(_offsets({n: t for n, t in expected.items() if n not in zeroed}))
    tried = copies(given, expected)
    if stale:
        tried.append(WrongAnswer("stale", "the output for other inputs", stale))
    for name, wanted in expected.items() if audits else ():
        tried += _subtler(name, wanted)
    return found + passing(tried)


def _find_noise(
    judged: JudgedCase, given: Arguments, expected: Tensors, names: list[str]
) -> set[str]:
    """Outputs that are zero but for rounding, as the mean of a normalised tensor is. The errors may
    repeat for inputs that are very near, so these are moved further."""
    noisy = set()
    for _ in range(_NOISE_TRIALS):
        moved = judged.expect(inputs.rounded_otherwise(given, _NOISE_BITS))
        for name in (name for name in names if dtypes.of(expected[name]).is_float):
            change = dtypes.numbers(moved[name]) - dtypes.numbers(expected[name])
            if compare.rms(change) >= _TIGHTER_RTOLS[-1] * compare.rms(expected[name]):
                noisy.add(name)
    return noisy


def tighten(judged: JudgedCase, given: Arguments, expected: Tensors, names: list[str]) -> None:
    """Gives each of those outputs the tightest tolerance that leaves rounding twice the room it
    needs. An output that is only rounding noise gets none."""
    moved = judged.expect(inputs.rounded_otherwise(given))
    noisy = _find_noise(judged, given, expected, names)
    for name in names:
        wanted = expected[name]
        if not dtypes.of(wanted).is_float or name in noisy:
            continue
        published = judged.problem.tolerance(judged.case, name)
        least = max(dtypes.of(wanted).default_rtol, published.rtol if published else 0)
        for rtol in (rtol for rtol in _TIGHTER_RTOLS if rtol >= least):
            half = compare.tightened_tolerance(wanted, rtol / 2)
            if Comparison(moved[name], wanted, half, is_rounded=True).passes():
                judged.tightened[name] = rtol
                break


def expect_if_sound(judged: JudgedCase, given: Arguments) -> Tensors | None:
    """For inputs that the judge has changed. None where the problem is not defined for them, or
    rounding alone would fail."""
    # The reference may refuse inputs that it was not written for.
    with contextlib.suppress(AssertionError, RuntimeError, ValueError, ProblemError):
        expected = judged.expect(given)
        if all(map(compare.is_finite, expected.values())) and judged.passes(
            given, judged.expect(inputs.rounded_otherwise(given)), expected
        ):
            return expected
    return None


def rescale(judged: JudgedCase, given: Arguments, stale: Tensors) -> None:
    """A mean of many elements is nearly the same for all inputs of one scale. Gives each call a
    scale of its own, if `stale` then fails."""
    scaled = inputs.changed(given, lambda values: values * _TYPICAL_RESCALE)
    if scaled and (expected := expect_if_sound(judged, scaled)):
        judged.rescales = not judged.passes(scaled, stale, expected)
