"""GPU MODE: generate_input() makes `data`, and check_implementation() judges what is returned."""

import json
from typing import Any

import torch
from kjudge_runner import templates

from ..problem import Arguments, Case, Problem, ProblemError, Source, Values, Work
from . import code, nesting


class GpuMode(Problem):
    def __init__(self, source: Source) -> None:
        self._source, self._code = source, code.Code(source)
        self._task = json.loads(source.path.read_bytes())  # task.yml's cases, from the loader
        if self._task.get("multi_gpu"):
            raise ProblemError("task.yml: the problem needs several GPUs, and a job has one")
        self._module = self._code.load(source.path.with_name("reference.py"))
        code.require(self._module, "generate_input", "ref_kernel", "check_implementation")
        self._data: dict[str, Any] = {}  # each case's templates
        self._outputs: dict[str, Any] = {}
        self._bytes: dict[str, int] = {}

    def _case(self, name: str, spec: dict[str, Any], calls: int) -> Case:
        own = self._code.sizes
        own.current = {}
        spec = {key: own.bind(None if key == "seed" else key, each) for key, each in spec.items()}
        return Case(name, own.current, calls=calls, data=spec)

    def cases(self, suite: str) -> list[Case]:
        tests, benchmarks = (self._task.get(key) or [] for key in ("tests", "benchmarks"))
        checked = [self._case(f"test-{n}", spec, 0) for n, spec in enumerate(tests, 1)]
        timed = [self._case(f"benchmark-{n}", spec, 20) for n, spec in enumerate(benchmarks, 1)]
        self._code.sizes.require_known()
        cases = checked if suite == "tiny" and checked else checked + timed
        # Cases of the same sizes may still differ, as in a distribution's name.
        kept = {repr((case.data | {"seed": 0}, case.calls)): case for case in reversed(cases)}
        return [case for case in cases if not self._source.sizes or case in kept.values()]

    def generate(self, case: Case, seed: int) -> Arguments:
        """The published seed stays, since a problem may use it as a number too, such as a mean."""
        with self._code.generating(seed):
            data = self._module.generate_input(**case.data)
        values: Values = {}
        self._data[case.name] = nesting.take_apart(data, "data", values)
        return Arguments(values, doubles=nesting.reals(values))

    def _fill(self, template: Any, values: Values) -> Any:
        modules = self._code.modules.values()
        names = {name: each for module in modules for name, each in vars(module).items()}
        return templates.fill(template, values, names)

    def reference(self, case: Case, values: Values) -> dict[str, torch.Tensor]:
        if case.name not in self._data:
            self.generate(case, 0)
        returned = self._module.ref_kernel(self._fill(self._data[case.name], values))
        self._outputs[case.name], outputs = nesting.outputs_of(returned)
        if case.name not in self._bytes:
            # `data` often has the output's buffer in it, which moves once.
            tensors = [t for t in (*values.values(), *outputs.values()) if torch.is_tensor(t)]
            self._bytes[case.name] = sum({t.data_ptr(): t.nbytes for t in tensors}.values())
        return outputs

    def call(self, case: Case, values: Values) -> str:
        return nesting.call_text(arguments=[self._data[case.name]], converts=True)

    def has_check(self, case: Case) -> bool:
        return True

    def check(self, case: Case, before: Values, got: Values, expected: Values) -> None:
        """It runs the reference again, which may write to `data`."""
        copies = {name: v.clone() if torch.is_tensor(v) else v for name, v in before.items()}
        verdict = self._module.check_implementation(
            self._fill(self._data[case.name], copies), self._fill(self._outputs[case.name], got)
        )
        passed, message = verdict if isinstance(verdict, tuple) else (not verdict, verdict)
        if not passed:
            raise AssertionError(message)

    def work(self, case: Case) -> Work:
        return Work(bytes=self._bytes[case.name])


load = GpuMode
