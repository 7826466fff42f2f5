"""Learns what a job's cases are by running each once, and adds hidden ones."""

import json
import random
from dataclasses import dataclass, field, replace
from typing import Any

from . import compare, dtypes, inputs, weakness
from .case import JudgedCase, Tensors
from .layout import Layout
from .problem import Arguments, ProblemError

MAX_CALL_BYTES = 65535  # as in sandbox/runner/protocol.h


@dataclass(frozen=True)
class Purpose:
    is_ranked: bool
    is_timed: bool
    is_audit: bool  # for `kjudge problem check`


@dataclass
class Weakness:
    kind: str
    words: str
    remedy: str = ""  # how the judge rejects it all the same; empty if it cannot


@dataclass
class PlannedCase:
    judged: JudgedCase
    name: str
    is_hidden: bool
    layout: Layout
    call: str  # for the Python runner
    flops: float = 0
    bytes: float = 0
    weaknesses: list[Weakness] = field(default_factory=list)

    def unsolved(self, kind: str | None = None) -> list[Weakness]:
        return [w for w in self.weaknesses if not w.remedy and kind in (None, w.kind)]

    def describe(self) -> dict[str, Any]:
        case, is_timed = self.judged.case, not self.is_hidden
        return {
            "name": self.name,
            "hidden": self.is_hidden,
            "values": dict(case.values),
            "warmups": case.warmups * is_timed,
            "calls": case.calls * is_timed,
            "arguments": self.layout.arguments,
            "call": self.call,
            "writable_inputs": self.judged.writes_inputs or not self.judged.problem.is_own_format,
            "flops": self.flops,
            "bytes": self.bytes,
            "weaknesses": [vars(found) for found in self.weaknesses],
        }


def _first_call(judged: JudgedCase) -> tuple[Arguments, Tensors]:
    """Settles which outputs the kernel must find as the problem made them."""
    given = judged.generate(judged.first_seed)
    expected = judged.expect(given)
    if not any(output.numel() for output in expected.values()):
        raise ProblemError("the problem has no output")
    for name in given.outputs:
        output = expected[name]
        kind = dtypes.of(output)
        unwritten = int((dtypes.bits(output) == kind.unwritten).sum())
        if not judged.problem.is_own_format:
            # An integer gives no sign of having been read.
            if not kind.is_float or compare.has_nan(output):
                judged.in_place = [*judged.in_place, name]
        elif unwritten and (
            kind.is_float or output.element_size() > 2 or unwritten == output.numel() > 2
        ):
            raise ProblemError(
                f"reference.py: run_kernel left {unwritten} of the {output.numel()} elements of "
                f"{name} unwritten: write it in place, as {name}.copy_(...) does"
            )
    if not any(name in judged.in_place for name in given.outputs):
        return given, expected
    judged.forms = []
    given = judged.generate(judged.first_seed)
    return given, judged.expect(given)


def _count_work(planned: PlannedCase, given: Arguments, expected: Tensors) -> None:
    from . import work

    judged = planned.judged
    stated = judged.problem.work(judged.case)
    moved = [*inputs.tensors_read(given).values(), *expected.values()]
    planned.bytes = stated.bytes or max(work.count_bytes(moved), 1)
    if stated.flops is not None:
        planned.flops = stated.flops
        return
    with work.FlopCounter() as counter:  # type: ignore[no-untyped-call]
        judged.expect(given)
    planned.flops = counter.flops


def _find_weaknesses(
    planned: PlannedCase, given: Arguments, expected: Tensors, purpose: Purpose
) -> None:
    judged = planned.judged
    other_seed = inputs.derive_seed(judged.key, "other")
    tries_stale = purpose.is_ranked and not planned.is_hidden
    stale = judged.expect(judged.generate(other_seed)) if tries_stale else None
    passing = weakness.find(judged, given, expected, stale, purpose.is_audit)
    loose = [name for each in passing if each.kind in ("zeros", "offset") for name in each.outputs]
    if loose and not judged.as_published:
        weakness.tighten(judged, given, expected, loose)
    for wrong in passing:
        fails = judged.tightened and not judged.passes(given, expected | wrong.outputs, expected)
        remedy = "a tighter tolerance" if fails else ""
        if wrong.kind == "stale" and not fails and not judged.as_published:
            weakness.rescale(judged, given, wrong.outputs)
            remedy = "a new scale for each call" if judged.rescales else ""
        planned.weaknesses.append(Weakness(wrong.kind, wrong.words, remedy))


def _call_text(judged: JudgedCase, places: Layout, given: Arguments, returned: Tensors) -> str:
    fields = {
        "call": judged.problem.call(judged.case, given.values | returned),
        "returned": list(returned),
        "packed": places.packed,
        "case": "" if judged.problem.is_own_format else judged.case.name,
        "seed": judged.public_seed,
    }
    text = json.dumps(fields, separators=(",", ":"))
    if len(text) > MAX_CALL_BYTES:
        raise ProblemError(f"describing the arguments takes {len(text)} bytes, over 64 KB")
    return text


def plan_case(judged: JudgedCase, is_hidden: bool, purpose: Purpose) -> PlannedCase:
    judged.prepare()
    given, expected = _first_call(judged)
    # A check that rejects the reference's own outputs raises.
    judged.published_rejection(given, expected, expected)
    if purpose.is_audit and not judged.passes(given, judged.expect(given), expected):
        raise ProblemError(f"case {judged.case.name}: the reference fails when it is run again")
    returned = {name: tensor for name, tensor in expected.items() if name not in given.values}
    places = Layout(given, returned)
    call = _call_text(judged, places, given, returned)
    planned = PlannedCase(judged, judged.case.name, is_hidden, places, call)
    if purpose.is_timed and judged.case.calls:
        _count_work(planned, given, expected)
    _find_weaknesses(planned, given, expected, purpose)
    return planned


def vary(base: PlannedCase, kind: str) -> PlannedCase:
    judged = replace(base.judged, change=inputs.HIDDEN[kind])
    return replace(base, judged=judged, name=f"{base.name}.{kind}", is_hidden=True, weaknesses=[])


def _vary_if_sound(base: PlannedCase, kind: str, key: str) -> PlannedCase | None:
    base.judged.prepare()
    given = inputs.changed(base.judged.generate(inputs.derive_seed(key, kind)), inputs.HIDDEN[kind])
    varied = vary(base, kind)
    if not given or not (expected := weakness.expect_if_sound(varied.judged, given)):
        return None
    for wrong in weakness.copies(given, expected):
        for found in base.unsolved("copy"):
            if found.words == wrong.words and not varied.judged.passes(
                given, expected | wrong.outputs, expected
            ):
                found.remedy = "hidden inputs"
    return varied


def add_hidden_cases(public: list[PlannedCase], key: str) -> list[PlannedCase]:
    """Each kind goes to one secret case, and to every case that still passes a copy.

    problem.json says what its inputs may be, and can have hidden cases of its own, so it gets
    these only where it has shown a weakness."""
    is_own_format = public[0].judged.problem.is_own_format
    bases = [planned for planned in public if planned.unsolved() or not is_own_format]
    choose = random.Random(key).choice
    chosen = {kind: choose(bases) for kind in inputs.HIDDEN if bases}
    added = (
        _vary_if_sound(base, kind, key)
        for base in bases
        for kind in inputs.HIDDEN
        if chosen[kind] is base or base.unsolved("copy")
    )
    return [planned for planned in added if planned]
