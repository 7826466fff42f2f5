"""A driver for Triton's runtime. Triton specialises, compiles and checks a kernel as it does for a
card, and then the launch runs the kernel's TTIR on the CPU."""

import functools
import importlib
import operator
from collections.abc import Iterator
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import torch

from . import cardless
from .cards import Card
from .launches import Fault, Launches, Unsupported, check_grid
from .numeric import Array
from .ttir.accesses import Window
from .ttir.memory import Memory
from .ttir.parse import Type
from .ttir.program import Program

triton = importlib.import_module("triton")
# Before 3.3 a launch has no constexpr arguments, and before 3.4 a binary has no limit on threads.
_VERSION = tuple(map(int, triton.__version__.split(".")[:2]))
# Kernels read it to guess their occupancy.
_REGISTERS = 64


def _flatten(name: str, kind: Any, value: Any, card: Card) -> Iterator[tuple[str, Any]]:
    """An argument as the kernel's parameters take it."""
    if isinstance(kind, tuple):
        for index, (part, item) in enumerate(zip(kind, value, strict=True)):
            yield from _flatten(f"{name}[{index}]", part, item, card)
    elif kind.startswith("tensordesc"):
        layout = [*value.shape, *value.strides]
        flags = [getattr(value, "padding", "") == "nan", getattr(value, "round_f32_to_tf32", False)]
        # Without TMA the compiler takes a descriptor apart. Each release has added a flag.
        known = hasattr(value, "padding") + hasattr(value, "round_f32_to_tf32")
        first = [value] if card.capability >= (9, 0) else [value.base, *layout, *flags[:known]]
        yield from ((name, part) for part in first + layout)
    elif kind != "constexpr":
        yield name, value


def _argument(name: str, kind: Type, value: Any, memory: Memory) -> Array:
    if hasattr(value, "block_shape"):
        base = memory.pointer_to(name, value.base)
        pads_with_nan = getattr(value, "padding", "") == "nan"
        return Window(base, value.shape, value.strides, pads_with_nan=pads_with_nan)
    if kind.is_pointer and hasattr(value, "data_ptr"):
        while isinstance(value, triton.TensorWrapper):
            value = value.base
        cardless.require_on_card(name, value)
        return memory.pointer_to(name, value)
    if kind.number.is_float:
        return kind.number.encode(np.float64(value))
    return kind.number.encode(np.uint64(int(value or 0) % 2**64))


class Driver:
    """Has what Triton, and the kernels that others have written, ask of a driver."""

    def __init__(self, card: Card, target: Any, folder: Path) -> None:
        self._card, self._target, self._folder = card, target, folder
        self.launches = Launches()
        self.skips_launches = False
        self.utils = SimpleNamespace(
            get_device_properties=self._properties,
            load_binary=lambda *_: (1, 1, _REGISTERS, 0, card.max_threads)[
                : 4 + (_VERSION > (3, 3))
            ],
            unload_module=lambda module: None,
            get_arch=lambda: card.name,
            get_aicore_num=lambda: card.multiprocessors,
            get_aivector_core_num=lambda: 2 * card.multiprocessors,
        )

    def _properties(self, device: object = None) -> dict[str, int]:
        return {
            "multiprocessor_count": self._card.multiprocessors,
            "warpSize": self._card.warp_size,
            "max_num_regs": cardless.REGISTERS,
            "max_shared_mem": self._card.shared_bytes,
            "num_aicore": self._card.multiprocessors,
            "num_vectorcore": 2 * self._card.multiprocessors,
        }

    def get_current_target(self) -> Any:
        return self._target

    def get_current_device(self) -> int:
        return 0

    def get_current_stream(self, device: object = None) -> int:
        return 0

    def get_active_torch_device(self) -> object:
        return cardless.Device(self._card)

    def get_device_interface(self) -> object:
        return getattr(torch, self._card.torch_device)

    def get_empty_cache_for_benchmark(self) -> None:
        return None

    def clear_cache(self, cache: None) -> None:
        pass

    def get_benchmarker(self) -> None:
        return None

    def launcher_cls(self, source: Any, metadata: Any) -> Any:
        threads = metadata.num_warps * self._card.warp_size
        if threads > self._card.max_threads and self._card.torch_device == "cuda":
            raise triton.OutOfResources(threads, self._card.max_threads, "threads")
        cache = triton.runtime.cache.get_cache_manager(metadata.hash)
        path = cache.get_file(f"{source.name[:150]}.ttir")

        @functools.cache
        def program() -> Program:
            if not path:
                raise Unsupported("it is written in Gluon, which has no TTIR")
            return Program(Path(path).read_text(), self._folder)

        def launch(*given: Any) -> None:
            grid, arguments = list(map(operator.index, given[:3])), given[9:]
            if size := getattr(metadata, "global_scratch_size", 0):
                # It raises unless the submission has called triton.set_allocator.
                allocator = triton.runtime._allocation._allocator
                allocate = allocator.get() if hasattr(allocator, "get") else allocator
                allocate(size * grid[0] * grid[1] * grid[2], metadata.global_scratch_align, 0)
            if not self.skips_launches:
                self.launches.run(lambda: self._launch(program(), source, grid, arguments))

        return launch

    def _launch(self, program: Program, source: Any, grid: list[int], arguments: Any) -> None:
        constants = source.constants if _VERSION < (3, 3) else {}
        flat = [
            part
            for (name, kind), value in zip(source.signature.items(), arguments, strict=True)
            if name not in constants
            for part in _flatten(name, kind, value, self._card)
        ]
        memory = Memory()
        try:
            check_grid(self._card, grid)
            pairs = zip(flat, program.parameters, strict=True)
            values = [_argument(name, kind, value, memory) for (name, value), kind in pairs]
        except Fault as fault:
            fault.place = cardless.calling_line(self._folder)
            raise
        program.launch(grid, memory, values)
