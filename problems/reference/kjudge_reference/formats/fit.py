"""Refuses a case that the device's memory cannot hold, and finds the --set that would fit.

A case is tried on PyTorch's meta device, where a tensor has a size and no memory."""

import contextlib
import math
import weakref
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from ..problem import Case, Problem, ProblemError, Source
from .sizes import Numbers

Load = Callable[[Source], Problem]

# Trying costs a second of imports, which a case is spared if its sizes multiply to less.
_SURELY_SMALL = 1 << 26
# On a CPU, a case that only just fits would take minutes.
_AIM_ON_A_CPU = 1 << 28
_FLOPS_FOR_A_BYTE = 16
_MOST_OPERATORS = 600


class _Enough(BaseException):
    """A reference that loops in Python has long since reached its peak, and each step is slow."""


class _Meter(TorchDispatchMode):
    def __init__(self) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        from torch.utils.flop_counter import flop_registry  # slow to import

        self._flop_counts = flop_registry
        self.peak = self.flops = self._operators = 0
        self.is_counting = False  # a large module takes thousands to build
        self._live: dict[int, int] = {}

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        return False  # True would import the compiler, which takes seconds

    def __torch_dispatch__(
        self, func: Any, types: Any, args: Any = (), kwargs: dict[str, Any] | None = None
    ) -> Any:
        self._operators += self.is_counting
        if self._operators > _MOST_OPERATORS:
            raise _Enough
        result = func(*args, **kwargs or {})
        if count := self._flop_counts.get(func.overloadpacket):
            self.flops += count(*args, **kwargs or {}, out_val=result)
        for storage in (t.untyped_storage() for t in tree_leaves(result) if torch.is_tensor(t)):
            if id(storage) not in self._live:
                self._live[id(storage)] = storage.nbytes()
                weakref.finalize(storage, self._live.pop, id(storage))
        self.peak = max(self.peak, sum(self._live.values()))
        return result


@dataclass(frozen=True)
class Need:
    bytes: int
    cost: int  # on a CPU, more than `bytes` where the arithmetic would take longer
    is_whole: bool  # not where the code failed, which it may just for want of real values
    case: Case


def _need(problem: Problem, case: Case, is_on_cpu: bool) -> Need:
    tensors: list[object] = []
    meter, is_whole = _Meter(), False
    with contextlib.suppress(Exception), torch.device("meta"), meter:
        with contextlib.suppress(_Enough):
            problem.prepare(case, 0)
            meter.is_counting = True
            values = problem.generate(case, 0).values
            tensors += values.values()
            tensors += problem.reference(case, values).values()
        is_whole = True
    # Beside the reference's own: the judge's copy, and the one that the kernel gets.
    size = meter.peak + 2 * sum(getattr(t, "nbytes", 0) for t in tensors)
    return Need(size, max(size, is_on_cpu * meter.flops // _FLOPS_FOR_A_BYTE), is_whole, case)


def _needs(
    load: Load, source: Source, suite: str, names: Collection[str] = ()
) -> list[Need] | None:
    """Of the cases of those names, or of all. None if the sizes make no problem."""
    with contextlib.suppress(Exception), torch.device("meta"):
        problem = load(replace(source, device=torch.device("meta")))
        cases = [case for case in problem.cases(suite) if not names or case.name in names]
        return [_need(problem, case, source.device.type == "cpu") for case in cases]
    return None


def _next_to_halve(case: Case, stuck: set[str]) -> str | None:
    """A batch first, since it changes no weights; then the largest."""
    sizes = {n: v for n, v in case.values.items() if type(v) is int and v > 2 and n not in stuck}
    return max(sizes, key=lambda name: ("batch" in name, sizes[name]), default=None)


def _is_better(after: list[Need], before: dict[str, Need]) -> bool:
    is_sound = all(need.is_whole >= before[need.case.name].is_whole for need in after)
    return is_sound and sum(n.cost for n in after) < 0.95 * sum(n.cost for n in before.values())


def shrink(load: Load, source: Source, suite: str, aim: int, free: int) -> Numbers | None:
    """Sizes with which every case costs at most `aim`, or as little as can be found."""
    sizes: Numbers = dict(source.sizes)
    stuck: set[str] = set()
    needs = _needs(load, source, suite)
    while needs and (worst := max(needs, key=lambda need: need.cost)).cost > aim:
        if not (name := _next_to_halve(worst.case, stuck)):
            break
        # A power of two is the likeliest to keep other sizes dividing it. No case may grow.
        values = worst.case.values
        half = 1 << ((int(values[name]) - 1).bit_length() - 1)
        smaller = min(half, *(need.case.values.get(name, half) for need in needs))
        large = {need.case.name: need for need in needs if need.cost > aim}
        # Two sizes that are equal may have to stay so.
        equal = [other for other, value in values.items() if value == values[name]]
        for names in dict.fromkeys([(name,), tuple(equal)]):
            tried = sizes | dict.fromkeys(names, smaller)
            after = _needs(load, replace(source, sizes=tried), suite, large)
            if after is not None and _is_better(after, large):
                sizes, needs = tried, after + [need for need in needs if need.cost <= aim]
                break
        else:
            stuck.add(name)
    return sizes if needs and all(need.bytes <= free for need in needs) else None


def estimate(load: Load, source: Source, suite: str, cases: list[Case]) -> list[Need]:
    """Of another format's cases that may be large. It leaves the device alone."""

    def may_be_large(case: Case) -> bool:
        if not case.values:
            return suite != "tiny"
        sizes = [max(value, 1) for value in case.values.values()]
        return math.prod(sizes) * max(sizes) > _SURELY_SMALL  # the largest may be a square's side

    names = [case.name for case in cases if may_be_large(case)]
    return (names and _needs(load, source, suite, names)) or []


def require(load: Load, source: Source, suite: str, needs: list[Need], free: int) -> None:
    for need in (need for need in needs if need.bytes > free):
        aim = min(_AIM_ON_A_CPU, free) if source.device.type == "cpu" else free
        sizes = shrink(load, source, suite, aim, free)
        options = " ".join(f"--set {name}={value}" for name, value in (sizes or {}).items())
        advice = f"it fits with {options}" if sizes else "--set NAME=VALUE replaces a size"
        raise ProblemError(
            f"case {need.case.name} needs about {need.bytes / 1e9:.1f} GB, and the "
            f"{source.device.type} has {free / 1e9:.1f} GB free; {advice}"
        )


def require_stated(case: Case, free: int) -> None:
    """For a case of problem.json. The runner and the judge each have a copy of its tensors."""
    if (needed := 2 * case.data["tensor_bytes"]) > free:
        raise ProblemError(
            f"case {case.name} needs {needed / 2**30:.1f} GB of memory, and the device has "
            f"{free / 2**30:.1f} GB free: choose smaller sizes with --set"
        )
