"""KernelBench: a module, its inputs, and the arguments that it is built with."""

import ast
import inspect
from typing import Any

import torch
from kjudge_runner import templates

from .. import inputs
from ..problem import Arguments, Case, Problem, Source, Tolerance, Values
from . import code, nesting, sizes


def _watch(tree: ast.Module) -> None:
    for node in tree.body:
        if isinstance(node, ast.Assign | ast.AnnAssign):
            sizes.watch_assignment(node)


class KernelBench(Problem):
    def __init__(self, source: Source) -> None:
        self._device, self._code = source.device, code.Code(source)
        self._module = self._code.load(source.path, _watch)
        code.require(self._module, "Model", "get_inputs", "get_init_inputs")
        self._code.sizes.require_known()
        self._model: Any = None
        self._seed = -1
        self._init_inputs: list[object] = []
        self._template: list[object] | None = None
        self._halves: set[str] = set()
        self._is_random: bool | None = None

    def cases(self, suite: str) -> list[Case]:
        return [Case("default", self._code.sizes.current)]

    def prepare(self, case: Case, seed: int) -> None:
        """The weights are drawn on the CPU, as the runner draws those of ModelNew."""
        if seed == self._seed:
            return
        self._seed, self._init_inputs = seed, list(self._module.get_init_inputs())
        torch.default_generator.manual_seed(seed)
        self._model = self._module.Model(*self._init_inputs).to(self._device)

    def generate(self, case: Case, seed: int) -> Arguments:
        with self._code.generating(seed), self._device:
            arguments = self._module.get_inputs()
        names = [*inspect.signature(self._model.forward).parameters]
        names += [f"input{index}" for index in range(len(names), len(arguments))]
        values: Values = {}
        self._template = [
            nesting.take_apart(each, "input" if name == "output" else name, values)
            for name, each in zip(names, arguments, strict=False)
        ]
        return Arguments(values, doubles=nesting.reals(values))

    def reference(self, case: Case, values: Values) -> dict[str, torch.Tensor]:
        if self._template is None:
            self.generate(case, 0)
        if self._is_random is not False:
            inputs.seed_all(self._seed)  # as the runner does for ModelNew
        state = self._random_state() if self._is_random is None else None
        _, outputs = nesting.outputs_of(self._model(*templates.fill(self._template, values, {})))
        if state is not None:
            self._is_random = not torch.equal(state, self._random_state())
            self._halves = {name for name, tensor in outputs.items() if tensor.itemsize == 2}
        return outputs

    def _random_state(self) -> torch.Tensor:
        is_card = self._device.type not in ("cpu", "meta")
        owner = getattr(torch, self._device.type) if is_card else torch
        state: torch.Tensor = owner.get_rng_state()
        return state

    def call(self, case: Case, values: Values) -> str:
        own = self._code.sizes
        constants = {name: v for name, v in own.current.items() if name in vars(self._module)}
        return nesting.call_text(
            arguments=self._template,
            init_inputs=self._init_inputs,
            constants=constants,
            replaced=[name for name in own.wanted if name in constants],
            seed=self._seed,
            is_random=self._is_random,
        )

    def tolerance(self, case: Case, output: str) -> Tolerance:
        return Tolerance(1e-2, 1e-2) if output in self._halves else Tolerance(1e-4, 1e-4)


load = KernelBench
