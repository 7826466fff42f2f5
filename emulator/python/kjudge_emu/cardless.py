"""Lets a file that was written for a card run unchanged where there is none: "cuda" and "npu"
mean the CPU, and a question about the card gets the answer for an H100."""

import contextlib
import functools
import sys
from collections.abc import Callable
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import torch

CAPABILITY = (9, 0)

PROPERTIES = SimpleNamespace(
    name="emu",
    major=CAPABILITY[0],
    minor=CAPABILITY[1],
    multi_processor_count=132,
    warp_size=32,
    total_memory=80 << 30,
)
_FACTORIES = """
    empty zeros ones full arange empty_like zeros_like ones_like full_like empty_strided
    tensor as_tensor rand randn randint"""


class _Selection(contextlib.nullcontext[object]):
    """For `with torch.cuda.device(...)`."""


def _on_host(value: Any) -> Any:
    is_card = isinstance(value, str | torch.device) and str(value).startswith(("cuda", "npu"))
    return "cpu" if is_card else value


def _redirected(function: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(function)
    def redirect(*arguments: Any, **options: Any) -> Any:
        if "device" in options:
            options["device"] = _on_host(options["device"])
        return function(*map(_on_host, arguments), **options)

    return redirect


def pretend(folder: Path) -> None:
    """Only the code in `folder` is told that there is a card. The libraries see none."""

    def asked_by_submission(*_: object) -> bool:
        return Path(sys._getframe(1).f_code.co_filename).is_relative_to(folder)

    for name in _FACTORIES.split():
        setattr(torch, name, _redirected(getattr(torch, name)))
    methods: dict[str, object] = {
        name: _redirected(getattr(torch.Tensor, name))
        for name in ("to", "new_empty", "new_zeros", "new_ones", "new_full")
    }
    methods["cuda"] = methods["npu"] = lambda tensor, *_, **__: tensor
    methods["is_cuda"] = property(asked_by_submission)
    for name, method in methods.items():
        setattr(torch.Tensor, name, method)
    vars(torch.cuda).update(
        is_available=asked_by_submission,
        synchronize=lambda device=None: None,
        current_device=lambda: 0,
        device=_Selection,
        get_device_properties=lambda device=None: PROPERTIES,
    )
