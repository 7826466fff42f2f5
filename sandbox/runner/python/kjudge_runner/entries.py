"""Calls a solution that was written for another judge, in the way that judge does."""

import base64
import functools
import inspect
import pickle
import sys
import tempfile
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch

from . import templates
from .failure import Failure
from .order import Entry

Values = Mapping[str, Any]

# Taken before a submission can replace it.
_zero = torch._C.TensorBase.zero_


@dataclass(frozen=True)
class Call:
    """What the problem's adapter says of a case, in kjudge_reference/formats/nesting.py."""

    arguments: list[object] | None = None  # templates; None for all the values, in order
    init_inputs: list[object] | None = None  # for an entry that is a module's class
    constants: dict[str, float] = field(default_factory=dict)  # the problem's globals
    replaced: list[str] = field(default_factory=list)  # those that --set has given
    seed: int = 0  # under which the reference's module was built
    is_random: bool = False  # the reference draws numbers, starting from `seed` in every call
    converts: bool = False  # an output may be returned in another type
    zeroes_destinations: bool | None = None  # None where no solution takes its outputs


def _leaves(returned: object, names: list[str]) -> list[object]:
    if isinstance(returned, dict):
        is_by_name = all(name in returned for name in names)
        returned = [returned[name] for name in names] if is_by_name else list(returned.values())
    if isinstance(returned, tuple | list):
        return [leaf for each in returned for leaf in _leaves(each, names)]
    return [] if returned is None else [returned]


def _refusal(function: object, count: int) -> str | None:
    """Why it cannot be called with that many arguments."""
    try:
        if inspect.isfunction(function):
            inspect.signature(function).bind(*range(count))
    except TypeError as error:
        return str(error)
    return None


@dataclass
class Solution:
    """Bound to one case."""

    name: str
    function: Callable[..., object]
    arguments: list[object]
    outputs: dict[str, torch.Tensor]  # the judge's, for what the solution returns
    converts: bool = False
    scratch: list[torch.Tensor] = field(default_factory=list)  # zeroed, in place of those
    seed: int | None = None  # for every call

    def results(self, returned: object) -> list[torch.Tensor]:
        """What to copy into the outputs. These judges take any strides, and so does this."""
        if self.scratch or not self.outputs:
            return self.scratch
        leaves = _leaves(returned, list(self.outputs))
        if len(leaves) != len(self.outputs):
            wanted = ", ".join(self.outputs)
            words = f"{self.name} must return ({wanted}), but returned {len(leaves)} values"
            raise Failure("runtime_error", words)
        return [self._checked(name, leaf) for name, leaf in zip(self.outputs, leaves, strict=True)]

    def _checked(self, name: str, leaf: object) -> torch.Tensor:
        wanted = self.outputs[name]
        if isinstance(leaf, int | float) and wanted.dim() == 0:
            return torch.tensor(leaf, dtype=wanted.dtype)
        if not isinstance(leaf, torch.Tensor):
            raise Failure(
                "runtime_error", f"{self.name} returned a {type(leaf).__name__} as {name}"
            )
        if type(leaf) not in (torch.Tensor, torch.nn.Parameter):
            subclass = f"{type(leaf).__name__}, a subclass of torch.Tensor"
            raise Failure("rule_violation", f"{self.name} returned {name} as {subclass}")
        if leaf.shape != wanted.shape:
            got, expected = f"the shape {tuple(leaf.shape)}", str(tuple(wanted.shape))
        elif leaf.dtype != wanted.dtype and not self.converts:
            got, expected = f"the type {leaf.dtype}", str(wanted.dtype)
        elif leaf.device != wanted.device and leaf.dim():
            got, expected = f"the device {leaf.device}", str(wanted.device)
        elif leaf.is_neg() or leaf.layout != torch.strided:
            got, expected = "a sparse or negated layout", "a plain one"
        else:
            return leaf
        words = f"{self.name} returned {name} with {got}, expected {expected}"
        raise Failure("runtime_error", words)

    def after_copy(self) -> None:
        for tensor in self.scratch:
            _zero(tensor)
        if self.seed is not None:
            torch.manual_seed(self.seed)


def bind(entry: Entry, own_names: Values, values: Values, case: Values, device: str) -> Solution:
    """`own_names` are the globals of the solution's file."""
    name, takes_outputs, found = entry.name, entry.takes_outputs, own_names[entry.name]
    call = Call(**pickle.loads(base64.b64decode(case["call"]))) if case["call"] else Call()
    torch.set_grad_enabled(False)
    if call.init_inputs is not None:
        scope = vars(inspect.getmodule(found))
        scope |= {n: v for n, v in call.constants.items() if n in call.replaced or n not in scope}
        torch.manual_seed(call.seed)
        found = found(*call.init_inputs).to(device)
    outputs = {output: values[output] for output in case["returned"]}
    # GPU MODE's `task` has the types of a problem's data.
    classes = {**getattr(sys.modules.get("task"), "__dict__", {}), **own_names}
    fill = functools.partial(templates.fill, call.arguments, values, classes)
    arguments = list(values.values()) if call.arguments is None else fill()
    solution = Solution(name, found, arguments, outputs, call.converts)
    if templates.has_object(call.arguments):
        # A call may change an object's state, as it does a cache's length.
        solution.function = lambda *_: found(*fill())
    if call.is_random:
        solution.seed = call.seed
        torch.manual_seed(call.seed)

    if call.zeroes_destinations is not None:
        if takes_outputs is None:
            takes_outputs = _refusal(found, len(arguments)) is not None
        if takes_outputs and call.zeroes_destinations:
            solution.scratch = [torch.zeros_like(output) for output in outputs.values()]
            arguments += solution.scratch
        elif takes_outputs:
            arguments += list(outputs.values())
            solution.outputs = {}
    if refusal := _refusal(found, len(arguments)):
        shown = "data" if call.converts else ", ".join(list(values)[: len(arguments)])
        raise Failure("compile_error", f"the judge calls {name}({shown}): {refusal}")
    return solution


def build_extension(
    files: Mapping[str, str], cflags: list[str], cuda_cflags: list[str], ld_flags: list[str]
) -> Any:
    """For a solution's JSON with C++ in it. problems/formats/solution.c writes the call."""
    from torch.utils import cpp_extension

    folder = Path(tempfile.mkdtemp())
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    units = [str(folder / name) for name in files if name.endswith((".cu", ".cpp", ".cc", ".cxx"))]
    return cpp_extension.load(
        "benchmark_kernel",  # as SOL-ExecBench names it
        units,
        extra_cflags=cflags,
        extra_cuda_cflags=cuda_cflags,
        extra_ldflags=ld_flags,
        extra_include_paths=[str(folder)],
    )
