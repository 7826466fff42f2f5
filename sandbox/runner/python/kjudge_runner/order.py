"""What the judge asks of the runner. judged/build/recipe_python.c writes it."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Literal


@dataclass(frozen=True)
class Entry:
    name: str
    arguments: list[str]
    returns_outputs: bool
    is_foreign: bool = False  # called as another judge would: see entries.py
    file: str | None = None  # the one that must define it
    takes_outputs: bool | None = None  # after its inputs; None where its signature is to tell


@dataclass(frozen=True)
class Order:
    # "torch" is the language pytorch, a baseline or the empty kernel.
    language: Literal["torch", "triton", "tilelang"]
    device: str  # its kind: cpu, emu, cuda, maca or ascend
    rules: Literal["none", "strict", "open"]
    allowed: list[str]  # more torch names, under the strict rules
    forbidden: list[str]  # patterns for library operators, under the open rules
    arguments: list[str]  # all of the problem's, in order
    outputs: list[str]  # those that the kernel must fill
    entries: list[Entry]  # the preferred one first
    folder: Path  # holds the submitted files, and nothing else
    arch: str = "sm_90"  # the card's, or that of the one that emu stands for
    compile_s: float = 120  # the limit on loading

    @property
    def torch_device(self) -> str:
        return {"cuda": "cuda", "maca": "cuda", "ascend": "npu"}.get(self.device, "cpu")


def read_order(path: Path) -> Order:
    fields = json.loads(path.read_bytes())
    fields["entries"] = [Entry(**entry) for entry in fields["entries"]]
    fields["folder"] = path.parent.resolve() / fields["folder"]
    return Order(**fields)
