"""Element types. The judge sends its table of them, which is in common/dtype.c."""

from dataclasses import dataclass
from typing import Any

import torch

from .problem import ProblemError

_INTEGERS = {1: torch.int8, 2: torch.int16, 4: torch.int32, 8: torch.int64}


@dataclass(frozen=True)
class ElementType:
    name: str
    unwritten: int  # the bits of an output's element before the kernel, as `bits` shows them
    is_float: bool
    is_packed: bool
    fraction_bits: int
    default_rtol: float


_known: dict[torch.dtype, ElementType] = {}


def learn(rows: list[dict[str, Any]]) -> None:
    for row in rows:
        # An older PyTorch lacks the newest types.
        if dtype := getattr(torch, row.pop("torch_name"), None):
            unwritten = int.from_bytes(bytes.fromhex(row.pop("unwritten")), "big", signed=True)
            _known[dtype] = ElementType(unwritten=unwritten, **row)


def of(tensor: torch.Tensor) -> ElementType:
    if tensor.dtype not in _known:
        raise ProblemError(f"the problem has a tensor of {tensor.dtype}, a type that kjudge lacks")
    return _known[tensor.dtype]


def named(name: str) -> torch.dtype:
    for dtype, row in _known.items():
        if row.name == name:
            return dtype
    raise ProblemError(f"PyTorch {torch.__version__} has no type for {name}: upgrade it")


def bits(tensor: torch.Tensor) -> torch.Tensor:
    """The same memory as integers, which PyTorch can copy, fill and compare for every type."""
    return tensor.view(_INTEGERS[tensor.element_size()])


def numbers(tensor: torch.Tensor) -> torch.Tensor:
    """The values, in a type that PyTorch has arithmetic for."""
    if of(tensor).is_float:
        return tensor if tensor.dtype == torch.float64 else tensor.float()
    if of(tensor).is_packed or tensor.dtype == torch.bool:
        return tensor.view(torch.uint8).long()
    return tensor.long()
