"""Drives libkjudge-runner.so, which has the protocol and the device clock. The structures are
those of sandbox/runner/protocol.h and serve.h."""

import ctypes
import json
import sys
from collections.abc import Callable
from ctypes import CFUNCTYPE, POINTER, c_int, c_int64, c_uint64, c_void_p
from pathlib import Path
from typing import Any

import torch

from .card_memory import card_bytes
from .failure import Failure, failure_for
from .kernel import Kernel, Values
from .order import Order

LIBRARY = Path(__file__).parents[2] / "libkjudge-runner.so"
# In the order of runner_failure, from 1.
VERDICTS = ("runtime_error", "memory_limit", "compile_error", "rule_violation", "compiled")
MAX_MESSAGE_BYTES = 850


class Argument(ctypes.Structure):
    _fields_ = (
        ("region", c_int),
        ("is_real", ctypes.c_bool),
        ("integer", c_int64),
        ("real", ctypes.c_double),
        ("name", ctypes.c_char * 72),
        ("type", c_int),
        ("torch_type", ctypes.c_char * 32),
        ("rank", c_int),
        ("shape", c_int64 * 8),
        ("strides", c_int64 * 8),
        ("bytes", c_uint64),
    )


class Case(ctypes.Structure):
    _fields_ = (
        ("input_bytes", c_uint64),
        ("output_bytes", c_uint64),
        ("order_seed", c_uint64),
        ("has_writable_inputs", ctypes.c_bool),
        ("argument_count", c_int),
        ("arguments", Argument * 32),
        ("call", ctypes.c_char * 65536),
    )


class Front(ctypes.Structure):
    _fields_ = (
        ("load", CFUNCTYPE(None)),
        ("bind", CFUNCTYPE(None, POINTER(Case), POINTER(c_void_p))),
        ("call", CFUNCTYPE(None)),
        ("collect", CFUNCTYPE(None)),
        ("unbind", CFUNCTYPE(None)),
        ("allocate", CFUNCTYPE(c_void_p, c_uint64)),
    )


class Memory:
    """The arguments of a case, as tensors that lie where the library copies to and from."""

    def __init__(self, order: Order, kernel: Kernel) -> None:
        self._order = order
        self._kernel = kernel
        self._blocks: list[torch.Tensor] = []

    def allocate(self, size: int) -> int:
        self._blocks.append(torch.empty(size, dtype=torch.uint8, device=self._order.torch_device))
        return self._blocks[-1].data_ptr()

    def _bytes_at(self, address: int, size: int) -> torch.Tensor:
        for block in self._blocks:
            if 0 <= (offset := address - block.data_ptr()) < block.numel():
                return block[offset : offset + size]
        if self._order.torch_device != "cpu":
            return card_bytes(address, size)
        return torch.frombuffer((ctypes.c_char * size).from_address(address), dtype=torch.uint8)

    def _tensor(
        self, address: int, size: int, dtype: str, shape: Any, strides: Any
    ) -> torch.Tensor:
        stored = self._bytes_at(address, size or 1)[:size]
        return stored.view(getattr(torch, dtype)).as_strided(shape, strides)

    def _value(self, argument: Any, address: int | None) -> torch.Tensor | int | float:
        dtype, rank = argument.torch_type.decode(), argument.rank
        if address is not None:
            shape, strides = argument.shape[:rank], argument.strides[:rank]
            return self._tensor(address, argument.bytes, dtype, shape, strides)
        if argument.is_real:
            return float(argument.real)
        return bool(argument.integer) if dtype == "bool" else int(argument.integer)

    def _unpack(self, packed: dict[str, Any], addresses: Any) -> Any:
        if "value" in packed:
            return packed["value"]
        index, offset, *form = packed["at"]
        return self._tensor(addresses[index] + offset, *form)

    def bind(self, case: Any, addresses: Any) -> None:
        call = json.loads(case.contents.call or "{}")
        values: Values
        if packed := call.get("packed"):
            values = {each["name"]: self._unpack(each, addresses) for each in packed}
        else:
            arguments = enumerate(case.contents.arguments[: case.contents.argument_count])
            values = {each.name.decode(): self._value(each, addresses[i]) for i, each in arguments}
        self._kernel.bind(values, call)

    def unbind(self) -> None:
        self._kernel.unbind()
        self._blocks.clear()
        # The reference process needs room for the next case.
        if self._order.torch_device != "cpu":
            getattr(torch, self._order.torch_device).empty_cache()


def _fitted(message: str) -> bytes:
    """What the report's message has no room for goes to the output."""
    whole = message.encode(errors="replace").replace(b"\0", b" ")
    if len(whole) <= MAX_MESSAGE_BYTES:
        return whole
    print(message, file=sys.__stderr__)
    start = whole[:MAX_MESSAGE_BYTES]
    start = start.rpartition(b"\n")[0] or start.decode(errors="ignore").encode()
    return start + b"\n(the output has all of this)"


def serve(order: Order, kernel: Kernel) -> None:
    """Never returns."""
    library = ctypes.CDLL(str(LIBRARY))
    memory = Memory(order, kernel)

    def ending_on_error(step: Callable[..., object]) -> Callable[..., object]:
        """ctypes would print the exception, and go on as if nothing had happened."""

        def run(*arguments: object) -> object:
            try:
                return step(*arguments)
            except Failure as raised:
                failure = raised
            except BaseException as error:
                failure = failure_for(error, order.folder, lambda _: False)
            try:
                words = _fitted(failure.message)
            except Exception:
                words = b"the kernel failed, and had closed its output"
            return library.runner_fail(1 + VERDICTS.index(failure.verdict), words)

        return run

    front = Front()
    for name, callback, *_ in Front._fields_:
        owner = memory if hasattr(memory, name) else kernel
        setattr(front, name, callback(ending_on_error(getattr(owner, name))))
    library.runner_serve(ctypes.byref(front))
