"""kjudge's own format: problem.json, which the judge has read, and reference.py."""

import importlib
import sys
from collections.abc import Mapping
from typing import Any

import torch

from .. import dtypes, layout
from ..problem import Arguments, Case, Problem, ProblemError, Source, Tolerance, Values, Work


def _draw(stored: torch.Tensor, argument: dict[str, Any]) -> None:
    first, second = argument["parameters"]
    is_float = dtypes.of(stored).is_float
    wide = stored
    if not is_float or stored.element_size() == 1:
        wide = torch.empty_like(stored, dtype=torch.float32 if is_float else torch.int64)
    if not is_float:
        wide.random_(int(first), int(second) + 1)
    elif argument["draw"] == "normal":
        wide.normal_(first, second)
    else:
        wide.uniform_(first, second)
    if argument["at_least"] is not None:
        wide.clamp_(min=argument["at_least"] if is_float else int(argument["at_least"]))
    if wide is not stored:
        (stored.view(torch.uint8) if dtypes.of(stored).is_packed else stored).copy_(wide)


def _take(name: str, made: object, tensor: torch.Tensor) -> None:
    if not isinstance(made, torch.Tensor) or made.shape != tensor.shape:
        got = tuple(made.shape) if isinstance(made, torch.Tensor) else f"a {type(made).__name__}"
        raise ProblemError(
            f"reference.py: generate gave {got} for {name}, whose shape is {tuple(tensor.shape)}"
        )
    if made.dtype != tensor.dtype and dtypes.of(made).is_packed != dtypes.of(tensor).is_packed:
        made = made.view(tensor.dtype)
    repeated = tuple(slice(None) if step else slice(1) for step in tensor.stride())
    tensor[repeated].copy_(made[repeated])


class OwnProblem(Problem):
    """A case's data is what judged/reference/request.c says of it."""

    is_own_format = True

    def __init__(self, source: Source) -> None:
        self._device = source.device
        sys.path.insert(0, str(source.path.parent))
        self._module = importlib.import_module(source.path.stem)
        if not callable(getattr(self._module, "run_kernel", None)):
            raise ProblemError("reference.py does not define run_kernel")

    def cases(self, suite: str) -> list[Case]:
        return []

    def generate(self, case: Case, seed: int) -> Arguments:
        generate = getattr(self._module, "generate", None)
        made = generate(dict(case.values), self._device) if generate else {}
        if not isinstance(made, Mapping):
            raise ProblemError("reference.py: generate must return a dict of tensors, by name")
        values: Values = {}
        outputs: list[str] = []
        in_place: list[str] = []
        doubles: list[str] = []
        for argument in case.data["arguments"]:
            name = argument["name"]
            if argument["role"] == "scalar":
                kind = {"bool": bool, "int64": int}.get(argument["type"], float)
                values[name] = kind(argument["number"])
                doubles += [name] * (argument["type"] == "fp64")
                continue
            values[name] = tensor = torch.empty_strided(
                argument["shape"], argument["strides"],
                dtype=dtypes.named(argument["type"]), device=self._device,
            )  # fmt: skip
            stored = layout.stored_bytes(tensor)
            is_read = name in made or argument["draw"] or argument["arrives_zeroed"]
            if argument["draw"] and name not in made:
                _draw(stored.view(tensor.dtype), argument)
            elif is_read:
                stored.zero_()
            elif argument["role"] == "input":
                raise ProblemError(f"reference.py: {name} has no draw, so generate must return it")
            if name in made:
                _take(name, made[name], tensor)
            if argument["role"] == "output":
                (in_place if is_read else outputs).append(name)
        for name in made:
            if not isinstance(values.get(name), torch.Tensor):
                raise ProblemError(
                    f"reference.py: generate gave {name}, which is no tensor argument"
                )
        return Arguments(values, outputs, in_place, doubles)

    def reference(self, case: Case, values: Values) -> Mapping[str, torch.Tensor]:
        self._module.run_kernel(*values.values())
        return {}

    def tolerance(self, case: Case, output: str) -> Tolerance | None:
        allowed = next(a["tolerance"] for a in case.data["arguments"] if a["name"] == output)
        return Tolerance(**allowed) if allowed else None

    def has_check(self, case: Case) -> bool:
        return hasattr(self._module, "check")

    def check(self, case: Case, before: Values, got: Values, expected: Values) -> None:
        result = self._module.check(got, expected)
        # Neither `return False, "why"` nor `return torch.allclose(...)` may pass everything.
        if isinstance(result, str | tuple | list):
            raise ProblemError("reference.py: check must reject with assert, not return a message")
        if result is not None and not result:
            raise AssertionError

    def work(self, case: Case) -> Work:
        return Work(case.data["flops"], case.data["bytes"])


def load(source: Source) -> Problem:
    return OwnProblem(source)
