"""Calls a kernel: checks its arguments as TileLang's host code does, and makes its outputs."""

import ctypes
import functools
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch

from .. import cardless
from ..cards import Card
from ..launches import Fault, Launches
from .buffers import Checks, Storage
from .expressions import Expressions
from .lanes import Lanes, Statement
from .nodes import Node, kind_of, number, rounded
from .statements import Statements


def _storage(tensor: torch.Tensor) -> Storage:
    """From the tensor's first element to the end of its allocation."""
    whole = tensor.untyped_storage()
    size = whole.data_ptr() + whole.nbytes() - tensor.data_ptr() if tensor.numel() else 0
    content: Any = (ctypes.c_char * size).from_address(tensor.data_ptr())
    return Storage(np.frombuffer(content, np.uint8)[None])


class Function:
    def __init__(
        self, function: Node, outputs: Sequence[int], card: Card, folder: Path, launches: Launches
    ) -> None:
        self._function, self._card, self._folder, self._launches = function, card, folder, launches
        self._parameters = [function.buffer_map.get(each, each) for each in function.params]
        self._outputs = [range(len(self._parameters))[index] for index in outputs]
        self.checks = Checks(guards_global=True, safe_values={})
        self._value = Expressions(self.checks, card.warp_size).translate

    @functools.cached_property
    def _body(self) -> Statement:
        body = self._function.body
        return Statements(body, self._card, self.checks, self._folder).translate(body)

    def __call__(self, *inputs: Any) -> Any:
        places = [index for index in range(len(self._parameters)) if index not in self._outputs]
        if len(inputs) != len(places):
            raise ValueError(f"the kernel takes {len(places)} arguments, not {len(inputs)}")
        given, host = dict(zip(places, inputs, strict=True)), Lanes()
        self._bind_sizes(given, host)
        for index in self._outputs:
            buffer = self._parameters[index]
            shape = [int(self._value(extent)(host)) for extent in buffer.shape]
            given[index] = torch.empty(shape, dtype=buffer.dtype.as_torch())
        self._launches.run(lambda: self._launch(given, host))
        outputs = [given[index] for index in self._outputs]
        return outputs[0] if len(outputs) == 1 else outputs

    def _bind_sizes(self, given: dict[int, Any], host: Lanes) -> None:
        """A size that is a variable takes its value from the first argument that has it."""
        for index, value in reversed(given.items()):
            parameter = self._parameters[index]
            if kind_of(parameter) != "Buffer":
                if parameter.dtype != "handle":
                    host[hash(parameter)] = rounded(number(parameter.dtype), np.asarray(value))[()]
            elif isinstance(value, torch.Tensor):
                for nodes, sizes in (
                    (parameter.shape, value.shape),
                    (parameter.strides, value.stride()),
                ):
                    for node, size in zip(nodes, sizes, strict=False):
                        if kind_of(node) in ("Var", "SizeVar"):
                            host[hash(node)] = number(node.dtype).storage(size)

    def _check(self, buffer: Node, tensor: Any, host: Lanes) -> None:
        name = buffer.name
        if not isinstance(tensor, torch.Tensor):
            raise Fault(f"{name} must be a tensor, not a {type(tensor).__name__}")
        cardless.require_on_card(name, tensor)
        number(buffer.dtype)  # The shape of a packed type is not its tensor's.
        wanted = buffer.dtype.as_torch()
        is_byte_for_bool = wanted == torch.bool and tensor.dtype in (torch.int8, torch.uint8)
        if tensor.dtype != wanted and not is_byte_for_bool:
            raise Fault(f"{name} is declared as {buffer.dtype}, but the tensor is {tensor.dtype}")
        shape = [int(self._value(extent)(host)) for extent in buffer.shape]
        if list(tensor.shape) != shape:
            raise Fault(f"{name} is declared as {shape}, but the tensor is {list(tensor.shape)}")
        strides = [int(self._value(stride)(host)) for stride in buffer.strides]
        dense = [int(np.prod(shape[axis + 1 :])) for axis in range(len(shape))]
        pairs = zip(shape, strides or dense, tensor.stride(), strict=True)
        if tensor.numel() and any(extent > 1 and a != b for extent, a, b in pairs):
            declared = f"{name} is declared with the strides {strides or dense}"
            raise Fault(f"{declared}, but the tensor has {list(tensor.stride())}")

    def _launch(self, given: dict[int, Any], host: Lanes) -> None:
        try:
            for index, tensor in given.items():
                if kind_of(buffer := self._parameters[index]) == "Buffer" and tensor is not None:
                    self._check(buffer, tensor, host)
                    host[hash(buffer.data)] = _storage(tensor)
        except Fault as fault:
            fault.place = cardless.calling_line(self._folder)
            raise
        self._body(host)
