"""Lets a file that was written for a card run unchanged where there is none: "cuda" and "npu"
mean the CPU, and a question about the card gets the answer for the one that is emulated."""

import contextlib
import ctypes
import functools
import importlib.machinery
import os
import sys
import traceback
from collections.abc import Callable
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any, NoReturn

import torch
from kjudge_runner import to_judge
from kjudge_runner.failure import Failure

from .cards import CARDS, Card
from .launches import Fault

REGISTERS = 65536  # of one multiprocessor
_MAX_POISONED_BYTES = 256 << 20
_FROM_NOTHING = """
    empty zeros ones full arange empty_strided tensor rand randn randint randperm eye linspace
    logspace scalar_tensor tril_indices triu_indices hann_window hamming_window"""
_FROM_TENSORS = """
    empty_like zeros_like ones_like full_like rand_like randn_like randint_like as_tensor asarray
    normal"""
_NEW = "new_empty new_zeros new_ones new_full new_tensor new_empty_strided"
_INERT = "device device_of stream current_stream default_stream"
_WITHOUT_EFFECT = "synchronize set_device set_stream empty_cache reset_peak_memory_stats"
# An attribute of a tensor that was made with no device, and so would be in the host's memory.
_ON_HOST = "_kjudge_on_host"


class Device(str):
    """torch takes it for "cpu". To the submission it looks like the card's torch.device."""

    def __new__(cls, card: Card) -> "Device":
        self = super().__new__(cls, "cpu")
        vars(self).update(type=card.torch_device, index=0)
        return self

    def __eq__(self, other: object) -> bool:
        return _is_card(other) or str(other) == "cpu"

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __str__(self) -> str:
        return "{type}:{index}".format_map(vars(self))

    def __hash__(self) -> int:
        return 0

    def __reduce__(self) -> tuple[Any, ...]:
        return torch.device, ("cpu",)


class _Inert(contextlib.nullcontext[object]):
    """A stream, an event or a choice of device. Launches here end before they return."""

    cuda_stream = npu_stream = 0

    def __init__(self, *arguments: object, **options: object) -> None:
        super().__init__(self)

    def synchronize(self, *arguments: object) -> None:
        pass

    wait_stream = wait_event = record = wait = synchronize

    def record_event(self, event: object = None) -> object:
        return event or _Inert()

    def query(self) -> bool:
        return True

    def elapsed_time(self, end: object) -> float:
        """In milliseconds, and so long that code which times a kernel soon stops repeating it."""
        return 1000.0


class _Generator(torch.Generator):
    """The host's, whatever device is named."""

    def __new__(cls, device: object = None) -> "_Generator":
        return super().__new__(cls)

    def __init__(self, device: object = None) -> None:
        pass


def _is_card(value: object) -> bool:
    return isinstance(value, str | torch.device) and str(value).startswith(("cuda", "npu"))


def _redirected(function: Callable[..., Any], prefix: str = "") -> Callable[..., Any]:
    """With `prefix`, it marks what the code under that path makes without naming a device."""

    @functools.wraps(function)
    def redirect(*arguments: Any, **options: Any) -> Any:
        if _is_card(options.get("device")) or isinstance(options.get("device"), int):
            options["device"] = "cpu"
        is_pinned = options.pop("pin_memory", False)
        made = function(*("cpu" if _is_card(each) else each for each in arguments), **options)
        # A default device is a mode on this stack.
        has_device = options.get("device") or is_pinned or torch._C._len_torch_function_stack()
        vars(made).pop(_ON_HOST, None)
        if is_on_host(made):
            made = made.clone()
        if prefix and not has_device and sys._getframe(1).f_code.co_filename.startswith(prefix):
            vars(made)[_ON_HOST] = True
        return made

    return redirect


def is_on_host(tensor: torch.Tensor) -> bool:
    return _ON_HOST in vars(tensor) or _ON_HOST in getattr(tensor._base, "__dict__", ())


def require_on_card(name: str, tensor: torch.Tensor) -> None:
    if is_on_host(tensor) and tensor.numel():
        raise Fault(
            f"{name} is in the host's memory: create it with device=, as in device=x.device"
        )


def calling_line(folder: Path) -> str:
    """FILE:LINE of the submission's innermost frame."""
    for frame, line in traceback.walk_stack(sys._getframe()):
        if (path := Path(frame.f_code.co_filename)).is_relative_to(folder):
            return f"{path.relative_to(folder)}:{line}"
    return ""


def poison_new_tensors() -> None:
    """A card's allocator hands out used memory, where the host's is often zero. All ones are NaN
    in each floating type. Call it before `pretend`, whose functions look at their caller."""

    def poisoning(function: Callable[..., torch.Tensor]) -> Callable[..., torch.Tensor]:
        @functools.wraps(function)
        def make(*arguments: object, **options: object) -> torch.Tensor:
            made = function(*arguments, **options)
            if type(made) is torch.Tensor and made.is_cpu and "out" not in options:
                size = min(made.untyped_storage().nbytes(), _MAX_POISONED_BYTES)
                ctypes.memset(made.data_ptr(), 0xFF, size)
            return made

        return make

    for owner, names in (torch, _FROM_NOTHING + " " + _FROM_TENSORS), (torch.Tensor, _NEW):
        for name in filter(lambda name: "empty" in name, names.split()):
            setattr(owner, name, poisoning(getattr(owner, name)))


def forgo_the_hosts_ways(folder: Path) -> None:
    """For emu, where what works only because the tensors are really the host's must not."""

    def to_host(tensor: torch.Tensor, **options: Any) -> torch.Tensor:
        if not sys._getframe(1).f_code.co_filename.startswith(f"{folder}/"):
            return tensor
        copy = tensor.clone(**options)
        vars(copy)[_ON_HOST] = True
        return copy

    def no_graph(*arguments: object, **options: object) -> NoReturn:
        to_judge.fail(Failure("compiled", "only an accelerator can run torch.cuda.CUDAGraph"))

    library: Any = torch
    library.Tensor.cpu, library.cuda.CUDAGraph.__new__ = to_host, no_graph
    library.Generator = _Generator


def properties_of(card: Card) -> SimpleNamespace:
    return SimpleNamespace(
        name=card.name,
        major=card.capability[0],
        minor=card.capability[1],
        multi_processor_count=card.multiprocessors,
        cube_core_num=card.multiprocessors,
        vector_core_num=2 * card.multiprocessors,
        warp_size=card.warp_size,
        total_memory=card.memory_bytes,
        L2_cache_size=card.cache_bytes,
        max_threads_per_block=card.max_threads,
        max_threads_per_multi_processor=2 * card.max_threads,
        regs_per_multiprocessor=REGISTERS,
        shared_memory_per_block=48 << 10,
        shared_memory_per_block_optin=card.shared_bytes,
        shared_memory_per_multiprocessor=card.shared_bytes + 1024 * card.is_nvidia,
    )


def _new_module(name: str, **attributes: object) -> ModuleType:
    module = sys.modules[name] = ModuleType(name)
    vars(module).update(attributes, __spec__=importlib.machinery.ModuleSpec(name, None))
    return module


def pretend(folder: Path, card: Card = CARDS["sm_90"]) -> None:
    """Only the code in `folder` is told that there is a card. The libraries see none."""
    prefix, device, properties = f"{folder}/", Device(card), properties_of(card)

    def for_submission(answer: object, otherwise: object) -> Callable[..., object]:
        return lambda *_: (
            answer if sys._getframe(1).f_code.co_filename.startswith(prefix) else otherwise
        )

    def device_of(tensor: torch.Tensor) -> object:
        real = torch._C.TensorBase.device.__get__(tensor)
        is_own = sys._getframe(1).f_code.co_filename.startswith(prefix)
        return device if is_own and real.type == "cpu" else real

    for name in _FROM_NOTHING.split():
        setattr(torch, name, _redirected(getattr(torch, name), prefix))
    for name in _FROM_TENSORS.split():
        setattr(torch, name, _redirected(getattr(torch, name)))
    methods: dict[str, object] = {
        name: _redirected(getattr(torch.Tensor, name)) for name in ["to", "type_as", *_NEW.split()]
    }
    for name in "cuda", "npu", "pin_memory":
        methods[name] = _redirected(lambda tensor, *_, **__: tensor)
    methods["get_device"] = for_submission(0, -1)
    methods[f"is_{card.torch_device}"] = property(for_submission(True, False))
    methods["device"] = property(device_of)
    for name, method in methods.items():
        setattr(torch.Tensor, name, method)
    # torch.compile cannot trace these stand-ins, so it leaves a function as it is.
    os.environ["TORCHDYNAMO_DISABLE"] = "1"
    # Importing torch._dynamo, as much of PyTorch does, fails if two names have one object.
    answers = dict(
        **{name: type(name, (_Inert,), {}) for name in _INERT.split()},
        **{name: lambda device=None: None for name in _WITHOUT_EFFECT.split()},
        mem_get_info=lambda device=None: (card.memory_bytes, card.memory_bytes),
        is_available=for_submission(True, False),
        device_count=for_submission(1, 0),
        is_bf16_supported=for_submission(True, False),
        current_device=lambda: 0,
        get_device_name=lambda device=None: card.name,
        get_device_capability=lambda device=None: card.capability,
        get_device_properties=lambda device=None: properties,
    )
    vars(torch.cuda).update(answers)
    # The libraries need these to stay the classes that they are.
    kinds: list[Any] = [torch.cuda.Stream, torch.cuda.Event]
    for kind in kinds:
        kind.__new__ = _Inert
    if card.torch_device == "npu":
        vars(torch)["npu"] = npu = _new_module("torch.npu", **answers, Stream=_Inert, Event=_Inert)
        _new_module("torch_npu", npu=npu)
        if torch._C._get_privateuse1_backend_name() != "npu":
            # So that torch.device("npu") is a device.
            torch._C._rename_privateuse1_backend("npu")
