"""One case of a problem: its inputs, its expected outputs, and whether other outputs pass."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import Any

import torch

from . import compare, dtypes, inputs, layout
from .compare import Comparison
from .problem import Arguments, Case, Problem, ProblemError, Tolerance, Values

Tensors = dict[str, torch.Tensor]

# Hidden inputs are there to find wrong algorithms. The published tolerance was not made for them.
HIDDEN_RTOL = 0.02


@dataclass(frozen=True)
class Rejection:
    message: str = ""  # empty where `mismatch` says it all
    output: str = ""
    mismatch: dict[str, Any] | None = None


@dataclass
class JudgedCase:
    problem: Problem
    case: Case
    device: torch.device
    key: str  # secret
    as_published: bool
    change: inputs.Change | None = None  # of a hidden case that the judge added

    # What planning finds.
    in_place: Collection[str] = ()  # outputs whose first contents matter, though none said so
    writes_inputs: bool = True
    tightened: dict[str, float] = field(default_factory=dict)  # an rtol for each such output
    rescales: bool = False  # each call's inputs, since the outputs would hardly differ otherwise
    forms: list[object] = field(default_factory=list)
    fingerprint: bytes = b""

    @property
    def public_seed(self) -> int:
        return inputs.derive_seed(self.key, "public")

    @property
    def first_seed(self) -> int:
        return inputs.derive_seed(self.key, "first")

    def prepare(self) -> None:
        inputs.seed_all(self.public_seed)
        self.problem.prepare(self.case, self.public_seed)

    def _generate(self, seed: int) -> Arguments:
        inputs.seed_all(seed)
        given = self.problem.generate(self.case, seed)
        return replace(
            given,
            values={
                name: value.detach().to(self.device) if isinstance(value, torch.Tensor) else value
                for name, value in given.values.items()
            },
            outputs=[name for name in given.outputs if name not in self.in_place],
            in_place=[*given.in_place, *self.in_place],
        )

    def generate(self, seed: int) -> Arguments:
        """Inputs that no other seed gives, in the forms of the first."""
        given = self._generate(seed)
        forms = [layout.form(value) for value in given.values.values()]
        refresh: inputs.Change | None = None
        if not self.forms:
            self.forms, self.fingerprint = forms, inputs.fingerprint(given)
        elif forms != self.forms:
            given, refresh = self._generate(self.first_seed), inputs.rescale_each
            if [layout.form(value) for value in given.values.values()] != self.forms:
                raise ProblemError("the problem's shapes or scalars vary even with the same seed")
        elif seed != self.first_seed and (
            self.rescales or inputs.fingerprint(given) == self.fingerprint
        ):
            # One factor for a whole tensor keeps it symmetric, sorted or definite.
            refresh = inputs.rescale_whole
        for change in filter(None, [None if self.as_published else refresh, self.change]):
            inputs.seed_all(inputs.derive_seed(str(seed), "change"))
            given = inputs.changed(given, change) or given
        return given

    def expect(self, given: Arguments) -> Tensors:
        """The outputs, those that the reference returns last. `given` keeps its inputs."""
        values = dict(given.values)
        outputs: Tensors = {}
        for name, value in given.values.items():
            if not isinstance(value, torch.Tensor):
                continue
            if name in given.outputs:
                values[name] = outputs[name] = value.new_empty_strided(value.shape, value.stride())
                dtypes.bits(outputs[name]).fill_(dtypes.of(value).unwritten)
            elif name in given.in_place:
                values[name] = outputs[name] = layout.clone(value)
            elif self.writes_inputs:
                values[name] = layout.clone(value)
        inputs.seed_all(self.public_seed)
        versions = {n: v._version for n, v in values.items() if isinstance(v, torch.Tensor)}
        returned = self.problem.reference(self.case, values)
        if self.writes_inputs:
            self.writes_inputs = any(
                used._version > versions[name]
                or not torch.equal(layout.stored_bytes(used), layout.stored_bytes(own))
                for name, own in inputs.tensors_read(given).items()
                if name not in outputs and isinstance(used := values[name], torch.Tensor)
            )
        return outputs | {name: value.detach().contiguous() for name, value in returned.items()}

    def _comparison(self, name: str, got: torch.Tensor, expected: torch.Tensor) -> Comparison:
        allowed = self.problem.tolerance(self.case, name)
        if allowed is None:
            allowed = compare.relative_tolerance(expected, dtypes.of(expected).default_rtol)
        return Comparison(got, expected, allowed, self.problem.is_own_format)

    def _run_check(self, given: Arguments, got: Tensors, expected: Tensors) -> str | None:
        """Garbage, such as an index out of range, may make a sound check raise anything."""
        before: Values = given.values
        try:
            self.problem.check(self.case, before, {**before, **got}, {**before, **expected})
        except Exception as error:
            if got is expected:
                raise
            words = " ".join(str(error).split())
            if isinstance(error, AssertionError):
                return words or "the problem's check rejects the output"
            self._run_check(given, expected, expected)
            return f"the problem's check cannot read the output: {type(error).__name__}: {words}"
        return None

    def published_rejection(
        self, given: Arguments, got: Tensors, expected: Tensors
    ) -> Rejection | None:
        """By the problem's own check or tolerance."""
        if self.problem.has_check(self.case):
            message = self._run_check(given, got, expected)
            return None if message is None else Rejection(message)
        for name in expected:
            if not self._comparison(name, got[name], expected[name]).passes():
                if compare.has_nan(expected[name]):
                    raise ProblemError(f"the problem's reference gave NaN in {name}")
                return Rejection(output=name)
        return None

    def _near_enough_for_hidden(self, got: Tensors, expected: Tensors) -> bool:
        def passes(name: str, wanted: torch.Tensor) -> bool:
            rtol = max(HIDDEN_RTOL, dtypes.of(wanted).default_rtol)
            allowed = compare.relative_tolerance(wanted, rtol)
            return Comparison(got[name], wanted, allowed).passes()

        return all(passes(name, wanted) for name, wanted in expected.items())

    def _tightened(self, name: str, got: Tensors, expected: Tensors) -> Comparison:
        allowed = compare.tightened_tolerance(expected[name], self.tightened[name])
        published = self.problem.tolerance(self.case, name) or Tolerance(0, 0)
        allowed = replace(
            allowed, matched_ratio=min(allowed.matched_ratio, published.matched_ratio)
        )
        return Comparison(got[name], expected[name], allowed, is_rounded=True)

    def passes(self, given: Arguments, got: Tensors, expected: Tensors) -> bool:
        return self.rejection(given, got, expected, explains=False) is None

    def rejection(
        self, given: Arguments, got: Tensors, expected: Tensors, explains: bool = True
    ) -> Rejection | None:
        if self.change and (
            not all(map(compare.is_finite, expected.values()))
            or self._near_enough_for_hidden(got, expected)
        ):
            return None
        if found := self.published_rejection(given, got, expected):
            for name in [found.output] if found.output else expected:
                comparison = self._comparison(name, got[name], expected[name])
                if explains and (mismatch := comparison.locate()):
                    return Rejection(found.message, name, mismatch)
            return found
        for name in self.tightened:
            if not (comparison := self._tightened(name, got, expected)).passes():
                return Rejection("", name, comparison.locate() if explains else None)
        return None
