"""What a problem format fills in. The judge does the rest: seeds, shared memory, guard zones,
hidden inputs, the comparison and the baseline.

For each case the judge calls `prepare`, then `generate` and `reference` once to learn the types,
shapes and strides. For every call of the kernel it then calls `generate`, `reference` and `check`.
"""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch

Value = torch.Tensor | int | float | bool
Values = dict[str, Value]


class ProblemError(Exception):
    """The problem cannot be judged. The message, one line, becomes the judge_error as it is. Any
    other exception is reported with its type, and the problem's own file and line."""


@dataclass(frozen=True)
class Source:
    path: Path  # the problem's file or folder, among copies of the files that the loader listed
    origin: Path  # where `path` is on the host; only the loader's data folders are visible there
    device: torch.device  # where tensors are made and the reference runs
    sizes: Mapping[str, int | float]  # from --set; raise ProblemError for a name that is unknown


@dataclass(frozen=True)
class Case:
    name: str  # unique in its suite, whatever --set says: up to 64 letters, digits and '_-.'
    values: Mapping[str, int | float] = field(default_factory=dict)  # sizes, for the report
    warmups: int = 3
    calls: int = 20  # 0 for a case that is only checked; otherwise at least 10
    data: Any = None  # the format's own


@dataclass(frozen=True)
class Arguments:
    """One call's arguments, in the order in which a C function takes them. Tensors may have any
    strides. Scalars, types, shapes and strides should be the same for every call of a case."""

    values: Values
    # Tensors that the kernel fills. They arrive marked as unwritten, unless the reference turns out
    # to read them or to leave part of them alone: then they are treated as in place.
    outputs: Collection[str] = ()
    in_place: Collection[str] = ()  # tensors that the kernel reads and writes
    # To a C function an int is int64_t and a float is float, unless it is named here.
    doubles: Collection[str] = ()


@dataclass(frozen=True)
class Tolerance:
    """|got - expected| <= atol + rtol * |expected|"""

    atol: float
    rtol: float
    either: bool = False  # the larger of the two terms, not their sum
    matched_ratio: float = 1.0  # the share of elements that must be within it


@dataclass(frozen=True)
class Work:
    """What is None is counted: FLOPs from the reference's operators, bytes from the tensors."""

    flops: float | None = None
    bytes: float | None = None


class Problem(ABC):
    """Gradients are off. Every tensor that is passed in lies on the source's device."""

    is_own_format = False  # problem.json, which states what another format leaves to be found out

    @abstractmethod
    def cases(self, suite: str) -> list[Case]:
        """`suite` is "full" on a card, "small" on cpu and "tiny" on emu, unless the user chose."""

    def prepare(self, case: Case, seed: int) -> None:  # noqa: B027
        """Builds what stays the same throughout a case, such as a module's weights. torch has just
        been seeded with `seed`, which the submission may learn. It may be called again."""

    @abstractmethod
    def generate(self, case: Case, seed: int) -> Arguments:
        """New inputs. torch, random and NumPy have just been seeded with `seed`, which is secret
        and below 2**31: pass it on wherever the format would use a fixed one."""

    @abstractmethod
    def reference(self, case: Case, values: Values) -> Mapping[str, torch.Tensor]:
        """Writes the outputs among `values`, and returns any others under new names. A C function
        takes those after all of `values`. It may change its inputs.

        This is also what is timed as the baseline, so it should do nothing else."""

    def call(self, case: Case, values: Values) -> str:
        """What the Python runner must know to call a solution, such as how the arguments nest: up
        to 64 KB of text, with nothing secret in it. `values` has the returned outputs too."""
        return ""

    def tolerance(self, case: Case, output: str) -> Tolerance | None:
        """None takes it from the output's type."""
        return None

    def has_check(self, case: Case) -> bool:
        """Whether `check` replaces the tolerance."""
        return False

    def check(self, case: Case, before: Values, got: Values, expected: Values) -> None:
        """Raises AssertionError(message) to reject. `before` is what `generate` made; the others
        have every argument and returned output, after the submission and after the reference. Their
        inputs are the judge's own, and must not be changed."""
        raise NotImplementedError

    def work(self, case: Case) -> Work:
        return Work()
