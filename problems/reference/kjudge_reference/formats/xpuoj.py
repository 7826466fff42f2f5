"""XPUOJ: testcase_config.py makes each case's arguments, and `baseline` works on them in place."""

import ast
import contextlib
import inspect
import io
from typing import Any

import torch

from ..problem import Arguments, Case, Problem, ProblemError, Source, Values, Work
from . import code, sizes

# Every call has new inputs and is checked, so the hundreds that a case asks for would take long.
_MOST_CALLS = 50


def _watch(tree: ast.Module) -> None:
    """A row of the table of cases is unpacked as `M, N, warmup, iters = ...`."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Assign):
            target = sizes.target_of(node.targets[0])
            if isinstance(target, tuple) and target[-2:] == ("warmup", "iters"):
                sizes.watch_assignment(node, (*target[:-2], None, None))


class Xpuoj(Problem):
    def __init__(self, source: Source) -> None:
        self._source, self._code = source, code.Code(source)
        self._config = self._code.load(source.path, _watch)
        code.require(
            self._config, "getNumOfTestcases", "getTestCaseSize", "genTestCase", "baseline", "check"
        )
        self._shapes: Any = None
        self._roles: list[str] = list(getattr(self._config, "INPUT_CLASS", []))

    def _select(self, number: int) -> int:
        """Some problems remember the case in a global. Returns its count of timed calls."""
        self._code.builtins["input"] = lambda prompt="": str(number)
        described = self._config.getTestCaseSize()
        has_counts = isinstance(described, tuple) and isinstance(described[0], list)
        self._shapes, (_, calls) = described if has_counts else (described, (0, 0))
        return int(calls)

    def cases(self, suite: str) -> list[Case]:
        cases = []
        for number in range(1, self._config.getNumOfTestcases() + 1):
            calls = min(max(self._select(number), 10), _MOST_CALLS)
            cases.append(Case(str(number), dict(self._code.sizes.current), calls=calls))
        self._code.sizes.require_known()
        return sizes.distinct(cases, self._source.sizes)

    def prepare(self, case: Case, seed: int) -> None:
        self._select(int(case.name))

    def _names(self, count: int) -> list[str]:
        """Those of baseline's parameters, or of the variables that it unpacks them into."""
        function = inspect.unwrap(self._config.baseline).__code__
        names = function.co_varnames[0 if function.co_argcount else 1 :][:count]
        return [*names, *(f"argument{index}" for index in range(len(names), count))]

    def _find_roles(self, arguments: list[Any]) -> list[str]:
        """For a problem that gives none: an output is what the baseline writes to."""
        copies = [each.clone() if torch.is_tensor(each) else each for each in arguments]
        self._config.baseline(*copies)
        return ["OUTPUT" if getattr(each, "_version", 0) else "INPUT" for each in copies]

    def generate(self, case: Case, seed: int) -> Arguments:
        with self._code.generating(seed) as generation:
            arguments = list(self._config.genTestCase(self._shapes))
        self._roles = self._roles or self._find_roles(arguments)
        if len(self._roles) < len(arguments):
            raise ProblemError(
                f"INPUT_CLASS has {len(self._roles)} roles for {len(arguments)} arguments"
            )
        values = dict(zip(self._names(len(arguments)), arguments, strict=True))
        written = [name for name, role in zip(values, self._roles, strict=False) if role != "INPUT"]
        # A solution may count on any other contents, such as zeros to add to.
        empty = [name for name in written if generation.left_empty(values[name])]
        return Arguments(values, empty, [name for name in written if name not in empty])

    def reference(self, case: Case, values: Values) -> dict[str, torch.Tensor]:
        self._config.baseline(*values.values())
        return {}

    def has_check(self, case: Case) -> bool:
        return True

    def check(self, case: Case, before: Values, got: Values, expected: Values) -> None:
        lists = [list(values.values()) for values in (before, got, expected)]
        with (
            contextlib.redirect_stdout(io.StringIO()) as printed,
            contextlib.redirect_stderr(printed),
        ):
            passed = self._config.check(self._shapes, *lists)
        if not passed:
            raise AssertionError(printed.getvalue().partition("\n")[0].removeprefix("[FAIL] "))

    def work(self, case: Case) -> Work:
        if not hasattr(self._config, "getWorkload"):
            return Work()
        stated = self._config.getWorkload(self._shapes)
        return Work(stated.get("flops"), stated.get("memory_bytes"))


load = Xpuoj
