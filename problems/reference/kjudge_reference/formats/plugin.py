"""A problem with a C plug-in, on a card: baseline.py computes the expected outputs there. The
judge's end is judged/reference/plugin_on_card.c."""

from collections.abc import Mapping
from types import SimpleNamespace
from typing import Any

import torch

from .. import dtypes, layout
from ..problem import Arguments, Case, Problem, Source, Values
from .kjudge import OwnProblem

MAX_DEVIATIONS = 4.33  # as in problems/draw.h: the problem's types may hold no more


def _empty(argument: dict[str, Any]) -> torch.Tensor:
    dtype = dtypes.named(argument["type"])
    return torch.empty_strided(argument["shape"], argument["strides"], dtype=dtype, device="meta")


def _in_host_area(area: torch.Tensor, offset: int, like: torch.Tensor) -> torch.Tensor:
    stored = area[offset : offset + layout.extent(like) * like.element_size()]
    return stored.view(like.dtype).as_strided(like.shape, like.stride())


class PluginProblem(OwnProblem):
    def __init__(self, source: Source) -> None:
        super().__init__(source)
        self._baseline = self._module
        self._from_host: dict[str, torch.Tensor] = {}
        self._module = SimpleNamespace(generate=lambda *_: self._from_host)  # type: ignore[assignment]

    @property
    def adjusts(self) -> bool:
        return hasattr(self._baseline, "adjust")

    def forms(self, case: Case) -> Arguments:
        """The arguments' types, shapes and roles, with no memory."""
        arguments = case.data["arguments"]
        return Arguments(
            {a["name"]: 0 if a["role"] == "scalar" else _empty(a) for a in arguments},
            [a["name"] for a in arguments if a["role"] == "output"],
        )

    def _on_host(self, case: Case, area: torch.Tensor, offsets: Mapping[str, int]) -> Any:
        return {
            a["name"]: _in_host_area(area, offsets[a["name"]], _empty(a))
            for a in case.data["arguments"]
            if a["name"] in offsets
        }

    def take_from_host(self, case: Case, area: torch.Tensor, offsets: Mapping[str, int]) -> None:
        """For the next `generate`: the inputs that the plug-in has written."""
        self._from_host = self._on_host(case, area, offsets)

    def copy_to_host(
        self, case: Case, values: Values, area: torch.Tensor, offsets: Mapping[str, int]
    ) -> None:
        for name, place in self._on_host(case, area, offsets).items():
            value = values[name]
            assert isinstance(value, torch.Tensor)
            layout.stored_bytes(place).copy_(layout.stored_bytes(value))

    def generate(self, case: Case, seed: int) -> Arguments:
        given = super().generate(case, seed)
        for argument in case.data["arguments"]:
            tensor = given.values[argument["name"]]
            is_drawn = argument["draw"] == "normal" and argument["name"] not in self._from_host
            if is_drawn and isinstance(tensor, torch.Tensor) and tensor.element_size() > 1:
                mean, deviation = argument["parameters"]
                reach = MAX_DEVIATIONS * deviation
                stored = layout.stored_bytes(tensor).view(tensor.dtype)
                stored.clamp_(mean - reach, mean + reach)
        if self.adjusts:
            self._baseline.adjust(given.values)
        return given

    def reference(self, case: Case, values: Values) -> Mapping[str, torch.Tensor]:
        self._baseline.run_kernel(*(values[name] for name in case.data["python_arguments"]))
        return {}


def load(source: Source) -> Problem:
    return PluginProblem(source)
