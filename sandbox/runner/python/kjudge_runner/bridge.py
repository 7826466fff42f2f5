"""Drives libkjudge-runner.so, which has the protocol and the device clock. The structures are
those of sandbox/runner/protocol.h and serve.h."""

import ctypes
import json
from collections.abc import Callable
from ctypes import CFUNCTYPE, POINTER, c_int, c_int64, c_uint64, c_void_p
from typing import Any

import torch

from . import launches, operators, to_judge
from .card_memory import card_bytes
from .failure import Failure, failure_for
from .kernel import Kernel, Values
from .order import Order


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
        ("card_outputs_at", c_uint64),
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


class Usage(ctypes.Structure):
    _fields_ = (
        ("lists_operators", ctypes.c_bool),
        ("own_kernels", ctypes.c_uint32),
        ("operators", ctypes.c_char * 4096),
    )


class Calls:
    """Tells the judge what each call of the kernel ran."""

    def __init__(self, kernel: Kernel) -> None:
        self._kernel = kernel
        self._usage = Usage()

    def load(self) -> None:
        page = to_judge.library().runner_usage_page
        page.restype = POINTER(Usage)
        self._usage = page().contents
        operators.prepare()
        self._kernel.load()

    def call(self) -> None:
        usage, before = self._usage, launches.total()
        if usage.lists_operators:
            listed = " ".join(operators.used_by(self._kernel.call))
            usage.operators = listed.encode()[: Usage.operators.size - 1]
        else:
            self._kernel.call()
        usage.own_kernels = launches.total() - before


def serve(order: Order, kernel: Kernel) -> None:
    """Never returns."""
    owners = Calls(kernel), Memory(order, kernel), kernel

    def ending_on_error(step: Callable[..., object]) -> Callable[..., object]:
        """ctypes would print the exception, and go on as if nothing had happened."""

        def run(*arguments: object) -> object:
            try:
                return step(*arguments)
            except Failure as raised:
                failure = raised
            except BaseException as error:
                failure = failure_for(error, order.folder, lambda _: False)
            to_judge.fail(failure)

        return run

    front = Front()
    for name, callback, *_ in Front._fields_:
        owner = next(each for each in owners if hasattr(each, name))
        setattr(front, name, callback(ending_on_error(getattr(owner, name))))
    to_judge.library().runner_serve(ctypes.byref(front))
