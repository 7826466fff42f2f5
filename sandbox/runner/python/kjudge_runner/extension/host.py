"""Answers the light headers, which call each public method here through kjudge/python.h."""

import functools
import operator
from collections.abc import Callable
from typing import Any

import torch

# By their numbers in c10::ScalarType.
_TYPES = {
    0: torch.uint8, 1: torch.int8, 2: torch.int16, 3: torch.int32, 4: torch.int64, 5: torch.float16,
    6: torch.float32, 7: torch.float64, 11: torch.bool, 15: torch.bfloat16, 23: torch.float8_e5m2,
    24: torch.float8_e4m3fn, 27: torch.uint16, 28: torch.uint32, 29: torch.uint64,
}  # fmt: skip
_NUMBERS = {dtype: number for number, dtype in _TYPES.items()}


@functools.cache
def _overload(name: str) -> tuple[Callable[..., Any], int, list[str]]:
    """The operator, how many arguments it takes by position, and all of their names."""
    packet, _, overload = name.partition(".")
    found = getattr(getattr(torch.ops.aten, packet), overload or "default")
    arguments = found._schema.arguments
    return found, sum(not each.kwarg_only for each in arguments), [each.name for each in arguments]


def parameters_of(name: str) -> list[str]:
    return _overload(name)[2]


class Host:
    def describe(self, tensor: torch.Tensor) -> tuple[object, ...]:
        """In the order of Described::read."""
        card, memory = self._place(tensor)
        number, shape = _NUMBERS.get(tensor.dtype, -1), tuple(tensor.shape)
        return number, card, tensor.is_contiguous(), tensor.numel(), shape, tensor.stride(), memory

    def _place(self, tensor: torch.Tensor) -> tuple[int, tuple[int] | None]:
        return tensor.get_device(), (tensor.data_ptr(),)

    def operate(self, name: str, arguments: tuple[Any, ...]) -> Any:
        function, count, names = _overload(name)
        options = dict(zip(names[count:], arguments[count:], strict=True))
        result = function(*arguments[:count], **options)
        return tuple(result) if isinstance(result, list) else result

    def calculate(self, name: str, operands: tuple[Any, ...]) -> Any:
        return getattr(operator, name)(*operands)

    def tensor_of(self, values: Any, number: int | None, device: str | None) -> torch.Tensor:
        return torch.tensor(values, dtype=None if number is None else _TYPES[number], device=device)

    def parse_device(self, text: str) -> tuple[bool, int]:
        device = torch.device(text)
        return device.type == "cuda", -1 if device.index is None else device.index

    def is_whole(self, number: float) -> bool:
        return isinstance(number, int)

    def list_of(self, items: tuple[object, ...]) -> list[object]:
        return list(items)

    def current_stream(self) -> int:
        has_card = torch.cuda.is_initialized()  # type: ignore[no-untyped-call]
        return torch._C._cuda_getCurrentRawStream(0) if has_card else 0

    def blas_handle(self) -> int:
        return torch._C._cuda_getCurrentBlasHandle()
