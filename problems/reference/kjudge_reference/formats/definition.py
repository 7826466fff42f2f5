"""SOL-ExecBench and FlashInfer-Bench: a definition, whose `run` returns the outputs, and a
workload for each case. A line of FlashInfer-Bench's has the workload inside a trace."""

import json
from typing import Any

import torch

from ..compare import Comparison
from ..problem import Arguments, Case, Problem, ProblemError, Source, Tolerance, Values
from . import code, draws, nesting, sizes


def _dtype(spec: dict[str, Any]) -> torch.dtype:
    name = {"float4_e2m1": "float4_e2m1fn_x2"}.get(spec["dtype"], spec["dtype"])
    if not isinstance(dtype := getattr(torch, name, None), torch.dtype):
        raise ProblemError(f"the definition has the type {name}, which PyTorch lacks")
    return dtype


class Definition(Problem):
    def __init__(self, source: Source) -> None:
        self._source, self._code = source, code.Code(source)
        self._fields: dict[str, Any] = json.loads(source.path.read_bytes())
        if self._fields.get("op_type") == "sampling":
            raise ProblemError("the reference samples at random, so no one output is right")
        self._lines = self._read_workloads()
        self._is_sol = any("workload" not in line for line in self._lines)
        self._module = self._code.load(
            source.path.with_name("reference.py"), text=self._fields["reference"]
        )
        code.require(self._module, "run")

    def _read_workloads(self) -> list[dict[str, Any]]:
        path, lines = self._source.path.with_name("workload.jsonl"), []
        for number, line in enumerate(path.read_bytes().splitlines() if path.exists() else [], 1):
            try:
                lines += [json.loads(line)] if line.strip() else []
            except ValueError as error:
                raise ProblemError(f"line {number} of the workloads is not JSON") from error
        return lines

    def _axes(self, given: dict[str, int]) -> dict[str, int]:
        own, axes = self._code.sizes, self._fields["axes"]
        stated = {name: axis["value"] for name, axis in axes.items() if axis["type"] == "const"}
        varying = [name for name, axis in axes.items() if axis["type"] == "var"]
        if missing := [name for name in varying if name not in given and name not in own.wanted]:
            options = " ".join(f"--set {name}=N" for name in missing)
            raise ProblemError(f"no workload gives the definition's sizes: use {options}")
        own.current = {}
        values: dict[str, int] = own.bind("axes", {n: given.get(n, 0) for n in varying} | stated)
        for name, axis in axes.items():
            if axis["type"] == "expr":
                values[name] = int(eval(axis["expression"], {}, values))
        return values

    def cases(self, suite: str) -> list[Case]:
        cases = []
        for number, line in enumerate(self._lines or [{}], 1):
            workload = line.get("workload", line)
            axes = self._axes(workload.get("axes", {}))
            cases.append(
                Case(str(number), self._code.sizes.current, data=workload | {"axes": axes})
            )
        self._code.sizes.require_known()
        return sizes.distinct(cases, self._source.sizes)

    def _blob(self, name: str, entry: dict[str, Any], shape: list[int] | None) -> torch.Tensor:
        origin = self._source.origin
        paths = (folder / entry["path"] for folder in (origin, *origin.parents))
        if not (path := next((path for path in paths if path.is_file()), None)):
            raise ProblemError(f"the input {name} is in {entry['path']}, which the checkout lacks")
        from safetensors import safe_open

        with safe_open(path, "pt") as blob:
            tensor: torch.Tensor = blob.get_tensor(entry["tensor_key"])
        if list(tensor.shape) != (shape or []):
            raise ProblemError(f"{entry['path']} has {name} as {list(tensor.shape)}, not {shape}")
        return tensor.to(self._source.device, copy=True)

    def _custom_inputs(self, case: Case) -> dict[str, Any]:
        if not (name := self._fields.get("custom_inputs_entrypoint")):
            return {}
        entries = case.data.get("inputs", {}).items()
        scalars = {key: entry["value"] for key, entry in entries if entry["type"] == "scalar"}
        return dict(getattr(self._module, name)(case.data["axes"] | scalars, self._source.device))

    def _input(self, case: Case, name: str, custom: dict[str, Any]) -> Any:
        spec, axes = self._fields["inputs"][name], case.data["axes"]
        entry = case.data.get("inputs", {}).get(name, {"type": "random"})
        shape = spec.get("shape") and [int(axes.get(axis, axis)) for axis in spec["shape"]]
        if entry["type"] == "scalar":
            return entry["value"]
        if entry["type"] == "safetensors":
            return self._blob(name, entry, shape)
        if entry["type"] == "custom":
            return custom[name]
        if not self._lines and shape and _dtype(spec) in (torch.int32, torch.int64):
            raise ProblemError(f"the definition has no workloads, and {name} cannot be random")
        device = torch.device("cpu") if shape is None else self._source.device
        drawn = draws.draw(name if self._is_sol else "", shape or [], _dtype(spec), device)
        return drawn.item() if shape is None else drawn

    def generate(self, case: Case, seed: int) -> Arguments:
        with self._code.generating(seed):
            custom = self._custom_inputs(case)
        values = {name: self._input(case, name, custom) for name in self._fields["inputs"]}
        return Arguments(values, doubles=nesting.reals(values))

    def reference(self, case: Case, values: Values) -> dict[str, torch.Tensor]:
        specs, returned = self._fields["outputs"], self._module.run(*values.values())
        if isinstance(returned, dict):
            returned = [returned[name] for name in specs]
        results = returned if isinstance(returned, tuple | list) else [returned]
        if len(results) != len(specs):
            raise ProblemError(f"the reference returns {len(results)} of {len(specs)} outputs")
        return {
            f"{name}_out" if name in values else name: (
                value if torch.is_tensor(value) else torch.tensor(value, dtype=_dtype(spec))
            )
            for (name, spec), value in zip(specs.items(), results, strict=True)
        }

    def call(self, case: Case, values: Values) -> str:
        arguments = [name.encode() for name in self._fields["inputs"]]
        return nesting.call_text(arguments=arguments, zeroes_destinations=self._is_sol)

    def tolerance(self, case: Case, output: str) -> Tolerance:
        if not self._is_sol:
            is_moe = self._fields.get("op_type") == "moe"
            return Tolerance(1e-2, 1e-2, either=True, matched_ratio=0.95 if is_moe else 1)
        stated = case.data.get("tolerance") or {}
        return Tolerance(
            stated.get("max_atol", 1e-2),
            stated.get("max_rtol", 1e-2),
            matched_ratio=stated.get("required_matched_ratio", 0.99),
        )

    def has_check(self, case: Case) -> bool:
        return (case.data.get("tolerance") or {}).get("max_error_cap") is not None

    def check(self, case: Case, before: Values, got: Values, expected: Values) -> None:
        cap = Tolerance(case.data["tolerance"]["max_error_cap"], 0)
        for name in expected.keys() - before.keys():
            pair = torch.as_tensor(got[name]), torch.as_tensor(expected[name])
            if not Comparison(*pair, self.tolerance(case, name)).passes():
                raise AssertionError(f"too much of {name} is outside the tolerance")
            if not Comparison(*pair, cap).passes():
                raise AssertionError(f"an element of {name} is off by more than {cap.atol}")


load = Definition
