"""Tensors in the CUDA emulator's device memory.

PyTorch keeps them in the host's. When an extension asks for a tensor's address, its storage gets a
mirror that the emulator can check each access to. The mirror is the current copy while the
extension runs, and the storage while Python or PyTorch does."""

import contextlib
import ctypes
import sys
import weakref
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import torch
from kjudge_runner.extension.host import Host, parameters_of

from . import cardless

_address_of = torch._C.TensorBase.data_ptr
_memcmp = ctypes.CDLL(None).memcmp
_memcmp.argtypes = [ctypes.c_void_p, ctypes.c_void_p, ctypes.c_size_t]


def _extent(storage: Any) -> tuple[int, int]:
    return storage.data_ptr(), storage.nbytes()


class _Mirror:
    def __init__(self, runtime: ctypes.CDLL, tensor: torch.Tensor) -> None:
        self._storage = tensor.untyped_storage()
        self._start, self._bytes = _extent(self._storage)
        name = f"a {str(tensor.dtype).removeprefix('torch.')} tensor of shape {list(tensor.shape)}"
        sizes = map(ctypes.c_size_t, (self._bytes, tensor.element_size()))
        self.address: int = runtime.emu_tensor_create(name.encode(), *sizes, False)
        weakref.finalize(self, runtime.emu_tensor_free, ctypes.c_void_p(self.address))
        self.load()

    def _is_resized(self) -> bool:
        return _extent(self._storage) != (self._start, self._bytes)

    def load(self) -> None:
        if not self._is_resized():
            ctypes.memmove(self.address, self._start, self._bytes)

    def store(self) -> None:
        # An input may be read-only.
        if not self._is_resized() and _memcmp(self._start, self.address, self._bytes):
            ctypes.memmove(self._start, self.address, self._bytes)


def _tensors_in(value: object) -> Iterator[torch.Tensor]:
    if isinstance(value, torch.Tensor):
        yield value
    elif isinstance(value, tuple | list):
        for each in value:
            yield from _tensors_in(each)


class MirroringHost(Host):
    def __init__(self, runtime: ctypes.CDLL, folder: Path) -> None:
        runtime.emu_tensor_create.restype = ctypes.c_void_p
        self._runtime = runtime
        self._mirrors = weakref.WeakValueDictionary[tuple[int, int], _Mirror]()
        # As a card's allocator does, a mirror outlasts a temporary until the call ends.
        self._kept: list[_Mirror] = []

        def data_ptr(tensor: torch.Tensor) -> int:
            """The submission may hand the extension an address as a number."""
            is_own = sys._getframe(1).f_code.co_filename.startswith(f"{folder}/")
            if not is_own or cardless.is_on_host(tensor):
                return _address_of(tensor)
            address, vars(tensor)["_kjudge_mirror"] = self.memory_of(tensor)
            return address

        torch.Tensor.data_ptr = data_ptr  # type: ignore[method-assign,assignment]

    @contextlib.contextmanager
    def calling(self) -> Iterator[None]:
        for mirror in self._mirrors.values():
            mirror.load()
        try:
            yield
        finally:
            for mirror in self._mirrors.values():
                mirror.store()
            self._kept.clear()

    def _place(self, tensor: torch.Tensor) -> tuple[int, tuple[int] | None]:
        return (-1, (_address_of(tensor),)) if cardless.is_on_host(tensor) else (0, None)

    def memory_of(self, tensor: torch.Tensor) -> tuple[int, object]:
        """The address, and what keeps it valid."""
        extent = _extent(tensor.untyped_storage())
        if not extent[1]:
            return 0, None
        mirror = self._mirrors.get(extent) or _Mirror(self._runtime, tensor)
        self._mirrors[extent] = mirror
        self._kept.append(mirror)
        return mirror.address + _address_of(tensor) - extent[0], mirror

    def _compute(self, function: Callable[[], Any], arguments: Any, device: str | None) -> Any:
        """The result is on `device`, or else where the arguments are, or else on the host."""
        tensors = list(_tensors_in(arguments))
        extents = {_extent(tensor.untyped_storage()) for tensor in tensors}
        mirrors = [mirror for extent in extents if (mirror := self._mirrors.get(extent))]
        for mirror in mirrors:
            mirror.store()
        result = function()
        for mirror in mirrors:
            mirror.load()
        was_on_host = all(map(cardless.is_on_host, tensors))
        is_on_host = was_on_host if device is None else device.startswith("cpu")
        if is_on_host != was_on_host and any(result is tensor for tensor in tensors):
            result = result.clone()
        for made in _tensors_in(result):
            if is_on_host:
                vars(made)[cardless._ON_HOST] = True
        return result

    def operate(self, name: str, arguments: tuple[Any, ...]) -> Any:
        given = dict(zip(parameters_of(name), arguments, strict=True))
        device = given.get("device")
        if name == "to.other":
            device = "cpu" if cardless.is_on_host(given["other"]) else "cuda"
        given |= {key: "cpu" for key in ["device"] if given.get(key)}
        given |= {key: None for key in ["pin_memory"] if key in given}
        operate = super().operate
        result = self._compute(lambda: operate(name, (*given.values(),)), arguments, device)
        if "empty" in name:
            # NaN in each floating type, where the host's new memory is often zero.
            start, size = _extent(result.untyped_storage())
            ctypes.memset(start, 0xFF, size)
        return result

    def calculate(self, name: str, operands: tuple[Any, ...]) -> Any:
        calculate = super().calculate
        return self._compute(lambda: calculate(name, operands), operands, None)

    def tensor_of(self, values: Any, number: int | None, device: str | None) -> Any:
        tensor_of = super().tensor_of
        return self._compute(lambda: tensor_of(values, number, "cpu"), (), device)

    def current_stream(self) -> int:
        return 0
