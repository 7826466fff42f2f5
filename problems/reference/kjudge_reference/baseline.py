"""A problem's reference as its baseline. This runs in a runner of its own."""

from collections.abc import Callable
from functools import cache
from typing import Any

import torch

from . import inputs, loading
from .problem import Case, Values

_open_once = cache(loading.open_problem)


def bind_case(values: Values, call: dict[str, Any]) -> Callable[[], list[torch.Tensor]]:
    problem, _, suite = _open_once()
    case = next((c for c in problem.cases(suite) if c.name == call["case"]), Case(""))
    inputs.seed_all(call["seed"])
    problem.prepare(case, call["seed"])
    names = call["returned"]
    arguments = {name: value for name, value in values.items() if name not in names}

    def run() -> list[torch.Tensor]:
        returned = problem.reference(case, arguments)
        return [returned[name] for name in names]

    return run
