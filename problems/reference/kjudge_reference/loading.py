"""Opens a problem from the file that judged/build/problem_code.c writes."""

import importlib
import json
from pathlib import Path
from typing import Any

import torch

from .problem import Problem, Source

SOURCE_FILE = Path("source.json")
PROBLEM_FOLDER = Path("problem").absolute()


def _number(text: str) -> int | float:
    value = float(text)
    return int(value) if value.is_integer() else value


def open_problem() -> tuple[Problem, Source, str]:
    """Also gives the suite's name."""
    fields: dict[str, Any] = json.loads(SOURCE_FILE.read_bytes())
    if fields["device"] == "npu":
        importlib.import_module("torch_npu").npu.set_device(0)
    # A reference is the formula in true fp32.
    torch.backends.cuda.matmul.allow_tf32 = False
    torch.backends.cudnn.allow_tf32 = False
    torch.set_grad_enabled(False)
    source = Source(
        PROBLEM_FOLDER / fields["path"],
        Path(fields["origin"]),
        torch.device(fields["device"]),
        {name: _number(text) for name, text in fields["sizes"].items()},
    )
    adapter = importlib.import_module(f"{__package__}.formats.{fields['format']}")
    return adapter.load(source), source, fields["suite"]
