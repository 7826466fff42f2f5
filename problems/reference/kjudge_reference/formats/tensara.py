"""Tensara: def.py has one class. `solution` takes the inputs, the outputs, then the extras."""

import ast
import zlib
from types import ModuleType
from typing import Any

import torch

from ..problem import Arguments, Case, Problem, ProblemError, Source, Values, Work
from . import code, nesting, sizes

_TORCH_TYPES = {
    "double": "float64",
    "float16": "float16",
    "float8": "float8_e4m3fn",
    "float4": "float4_e2m1fn_x2",
    "uint8_t": "uint8",
    "int": "int32",
    "uint32_t": "int32",
    "size_t": "int64",
    "uint64_t": "int64",
}
_SIZES_KEY = "kjudge_sizes"


class Base:
    """Stands for problem.Problem, which def.py derives from."""

    parameters: list[dict[str, Any]]

    def __init__(self, name: str, time_limit: int = 0) -> None:
        self.name = name

    def param_dtype(self, key: int | str) -> torch.dtype:
        by_name = {parameter["name"]: parameter for parameter in self.parameters}
        parameter = self.parameters[key] if isinstance(key, int) else by_name[key]
        dtype: torch.dtype = getattr(torch, _TORCH_TYPES.get(parameter["type"], "float32"))
        return dtype

    @staticmethod
    def get_seed(label: str) -> int:
        return zlib.crc32(label.encode()) >> 1

    def get_flops(self, case: object) -> None:
        return None

    def get_extra_params(self, case: object) -> list[object]:
        return []


def _is_number(node: ast.expr) -> bool:
    return isinstance(node, ast.Constant) and type(node.value) in (int, float)


class Tensara(Problem):
    def __init__(self, source: Source) -> None:
        self._source, self._code = source, code.Code(source)
        self._code.modules["problem"] = ModuleType("problem")
        vars(self._code.modules["problem"])["Problem"] = Base
        members = vars(self._code.load(source.path, self._watch)).values()
        classes = [m for m in members if isinstance(m, type) and Base in m.__mro__[1:]]
        if not classes:
            raise ProblemError("def.py has no subclass of Problem")
        self._problem: Any = classes[-1]()
        self._names = [parameter["name"] for parameter in self._problem.parameters]
        self._forms: dict[str, tuple[int, list[tuple[torch.Size, torch.dtype]]]] = {}
        self._bytes: dict[str, int] = {}

    def _watch(self, tree: ast.Module) -> None:
        """The sizes are what generate_test_cases() loops over. Each case's dict gets a copy, and
        its keys, such as "rows" in {"rows": m}, become other names for them."""
        for outer in list(ast.walk(tree)):
            is_lister = isinstance(outer, ast.FunctionDef) and outer.name == "generate_test_cases"
            for node in list(ast.walk(outer)) if is_lister else ():
                if isinstance(node, ast.For | ast.comprehension):
                    sizes.watch_loop(node)
                elif isinstance(node, ast.Assign) and _is_number(node.value):
                    sizes.watch_assignment(node)
                elif isinstance(node, ast.Dict):
                    self._watch_case(node)

    def _watch_case(self, node: ast.Dict) -> None:
        keys, wanted = [getattr(key, "value", None) for key in node.keys], self._code.sizes.wanted
        if "create_inputs" not in keys:
            return
        for key, value in zip(keys, node.values, strict=True):
            if key in wanted and isinstance(value, ast.Name):
                wanted[value.id] = wanted.pop(key)
        node.keys.append(ast.Constant(_SIZES_KEY))
        node.values.append(ast.parse(f"{sizes.HOOK}.current.copy()", mode="eval").body)

    def _spec(self, case: Case) -> dict[str, Any]:
        """Made anew, since some problems draw a case's inputs while they list it."""
        is_sample = case.data is None
        specs = (
            self._problem.generate_sample() if is_sample else self._problem.generate_test_cases()
        )
        spec: dict[str, Any] = specs if isinstance(specs, dict) else specs[case.data or 0]
        return spec

    def cases(self, suite: str) -> list[Case]:
        if suite == "tiny" and not self._source.sizes and hasattr(self._problem, "generate_sample"):
            return [Case("sample")]
        cases = [
            Case(str(index + 1), spec.get(_SIZES_KEY, {}), data=index)
            for index, spec in enumerate(self._problem.generate_test_cases())
        ]
        self._code.sizes.require_known()
        return sizes.distinct(cases, self._source.sizes)

    def _solve(self, arguments: list[Any]) -> list[torch.Tensor]:
        return list(nesting.outputs_of(self._problem.reference_solution(*arguments))[1].values())

    def generate(self, case: Case, seed: int) -> Arguments:
        with self._code.generating(seed):
            spec = self._spec(case)
            given = list(spec["create_inputs"]())
            extras = list(self._problem.get_extra_params(spec))
        if case.name not in self._forms:
            solved = self._solve(
                [each.clone() if torch.is_tensor(each) else each for each in given]
            )
            self._forms[case.name] = len(given), [(t.shape, t.dtype) for t in solved]
        outputs = [
            torch.zeros(shape, dtype=dtype, device=self._source.device)
            for shape, dtype in self._forms[case.name][1]
        ]
        arguments = given + outputs + extras
        if len(arguments) != len(self._names):
            counts = f"{len(self._names)} parameters, but {len(arguments)} arguments"
            raise ProblemError(f"def.py has {counts}")
        values: Values = {}
        for parameter, value in zip(self._problem.parameters, arguments, strict=True):
            is_real = parameter["type"] in ("float", "double")
            values[parameter["name"]] = (
                value.contiguous()
                if torch.is_tensor(value) and parameter["pointer"]
                else (float if is_real else int)(value)
            )
        self._bytes[case.name] = sum(getattr(value, "nbytes", 0) for value in values.values())
        doubles = [each["name"] for each in self._problem.parameters if each["type"] == "double"]
        # Outputs arrive as zeros, and solutions add to them.
        return Arguments(values, in_place=self._outputs(case), doubles=doubles)

    def _outputs(self, case: Case) -> list[str]:
        start, forms = self._forms[case.name]
        return self._names[start : start + len(forms)]

    def reference(self, case: Case, values: Values) -> dict[str, torch.Tensor]:
        if case.name not in self._forms:
            self.generate(case, 0)
        arguments: list[Any] = list(values.values())
        count = self._forms[case.name][0]
        for output, result in zip(arguments[count:], self._solve(arguments[:count]), strict=False):
            output.copy_(result)
        return {}

    def has_check(self, case: Case) -> bool:
        return True

    def check(self, case: Case, before: Values, got: Values, expected: Values) -> None:
        def on_host(values: Values) -> object:
            outputs = tuple(torch.as_tensor(values[name]).cpu() for name in self._outputs(case))
            return outputs if len(outputs) > 1 else outputs[0]

        passed, details = self._problem.verify_result(on_host(expected), on_host(got))
        if not passed:
            facts = [f"{k}: {v}" for k, v in details.items() if isinstance(v, str | int | float)]
            raise AssertionError(", ".join(facts))

    def work(self, case: Case) -> Work:
        return Work(self._problem.get_flops(self._spec(case)), self._bytes[case.name])


load = Tensara
