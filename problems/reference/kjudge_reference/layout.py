"""Where a case's arguments lie in the two areas that the runner shares: inputs and outputs."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import torch

from . import dtypes
from .problem import Arguments, ProblemError, Value

# As in sandbox/runner/protocol.h and judged/measure/tensors.h.
MAX_ARGUMENTS = 32
MAX_REALS = 8
GUARD_BYTES = 4096
ALIGNMENT = 256


def extent(tensor: torch.Tensor) -> int:
    """How many elements lie from its first to its last."""
    reach = sum((size - 1) * step for size, step in zip(tensor.shape, tensor.stride(), strict=True))
    return reach + 1 if tensor.numel() else 0


def stored_bytes(tensor: torch.Tensor) -> torch.Tensor:
    """Those elements' bytes. A tensor whose elements overlap can be copied in no other way."""
    return tensor.as_strided((extent(tensor),), (1,)).view(torch.uint8)


def clone(tensor: torch.Tensor) -> torch.Tensor:
    """With the same strides."""
    copied = stored_bytes(tensor).clone().view(tensor.dtype)
    return copied.as_strided(tensor.shape, tensor.stride())


def form(value: Value) -> object:
    """What must be the same in every call of a case."""
    if isinstance(value, torch.Tensor):
        return value.dtype, value.shape, value.stride()
    return value


@dataclass(frozen=True)
class Slot:
    dtype: torch.dtype
    shape: torch.Size
    strides: tuple[int, ...]
    size: int  # in bytes
    is_output: bool
    argument: int  # the index of the runner's argument that holds it
    offset: int  # within that


def _describe(name: str, value: Value, is_output: bool, is_double: bool) -> dict[str, Any]:
    if isinstance(value, torch.Tensor):
        return {
            "name": name,
            "type": dtypes.of(value).name,
            "role": "output" if is_output else "input",
            "shape": list(value.shape),
            "strides": list(value.stride()),
            "bytes": extent(value) * value.element_size(),
        }
    kinds = {bool: "bool", int: "int64", float: "fp64" if is_double else "fp32"}
    if type(value) not in kinds:
        raise ProblemError(f"the argument {name} is a {type(value).__name__}: no tensor or number")
    # As text, since JSON has neither infinities nor integers of 64 bits.
    number = repr(value if isinstance(value, float) else int(value))
    return {"name": name, "type": kinds[type(value)], "role": "scalar", "number": number}


class Layout:
    """More arguments than a C function can be given are packed into two arrays of bytes, which
    the Python runner takes apart again."""

    def __init__(self, given: Arguments, returned: Mapping[str, torch.Tensor]) -> None:
        values = {**given.values, **returned}
        outputs = {*given.outputs, *given.in_place, *returned}
        self.arguments = [
            _describe(n, v, n in outputs, n in given.doubles) for n, v in values.items()
        ]
        self.packed: list[dict[str, Any]] = []
        self.slots: dict[str, Slot] = {}
        reals = sum(isinstance(value, float) for value in values.values())
        packs = len(values) > MAX_ARGUMENTS or reals > MAX_REALS
        ends = [0, 0]
        for index, (name, value) in enumerate(values.items()):
            entry = self.arguments[index]
            if not isinstance(value, torch.Tensor):
                self.packed += [{"name": name, "value": value}] * packs
                continue
            is_output, size = name in outputs, entry["bytes"]
            argument, offset = (int(is_output), ends[is_output]) if packs else (index, 0)
            self.slots[name] = Slot(
                value.dtype, value.shape, value.stride(), size, is_output, argument, offset
            )
            ends[is_output] += -(-(size + 2 * GUARD_BYTES) // ALIGNMENT) * ALIGNMENT
            place = [argument, offset, size, str(value.dtype).removeprefix("torch.")]
            self.packed += [{"name": name, "at": [*place, value.shape, value.stride()]}] * packs
        if packs:
            blocks = [torch.empty(end, dtype=torch.uint8, device="meta") for end in ends]
            self.arguments = [
                _describe("inputs", blocks[0], False, False),
                _describe("outputs", blocks[1], True, False),
            ]


@dataclass(frozen=True)
class Areas:
    """Bytes, on the host or on a card. The submission may have written any of them."""

    inputs: torch.Tensor
    outputs: torch.Tensor
    offsets: list[int]  # of each of the runner's arguments, in its area

    def bytes_at(self, slot: Slot, start: int, size: int) -> torch.Tensor:
        start += self.offsets[slot.argument] + slot.offset
        return (self.outputs if slot.is_output else self.inputs)[start : start + size]

    def stored_bytes(self, slot: Slot) -> torch.Tensor:
        return self.bytes_at(slot, 0, slot.size)

    def tensor(self, slot: Slot) -> torch.Tensor:
        return self.stored_bytes(slot).view(slot.dtype).as_strided(slot.shape, slot.strides)

    def guards(self, slot: Slot) -> tuple[torch.Tensor, torch.Tensor]:
        """The zones before and after it."""
        before = self.bytes_at(slot, -GUARD_BYTES, GUARD_BYTES)
        return before, self.bytes_at(slot, slot.size, GUARD_BYTES)
