"""Gives PyTorch a card in a runner or a reference process that has a stand-in driver.

A tensor asked for on the card is the processor's, and raw bytes are the stand-in's own memory.
Each operator leaves the record of a launch. A Triton kernel runs in Triton's interpreter."""

import ctypes
import functools
import mmap
import os
import shutil
import sys
import weakref
from pathlib import Path
from types import SimpleNamespace


def look_for(compiler, variable):
    """As the vendors' forks of Triton and TileLang do."""
    if not Path(shutil.which(compiler) or "/").is_relative_to(os.environ.get(variable, "/none")):
        sys.exit(f"there is no {compiler} on PATH below ${variable}")


def watch_host_areas(torch):
    """Returns a test of whether a tensor lies in pages that the judge has shared."""
    from_buffer, areas = torch.frombuffer, []

    def record(buffer, **options):
        tensor = from_buffer(buffer, **options)
        if isinstance(buffer, mmap.mmap):
            areas.append((weakref.ref(buffer), tensor.data_ptr(), len(buffer)))
        return tensor

    torch.frombuffer = record
    return lambda tensor: any(
        area() is not None and 0 <= tensor.data_ptr() - start < size for area, start, size in areas
    )


# A virtual environment reads its .pth files twice.
@functools.cache
def install(library):
    is_reference = sys.orig_argv[-1].endswith("serve_reference.py")
    if not (is_reference or sys.orig_argv[-1].endswith("order.json")):
        return
    os.environ["TRITON_INTERPRET"] = "1"
    import torch

    card = ctypes.CDLL(library)
    card.standin_allocate.restype = ctypes.c_void_p
    card.standin_now_ns.restype = ctypes.c_uint64
    card.standin_note.argtypes = [ctypes.c_int, ctypes.c_char_p, ctypes.c_uint64, ctypes.c_uint64]
    card.standin_adopt.restype = card.standin_owns.restype = ctypes.c_bool
    card.standin_setting.restype = ctypes.c_char_p
    if needs := card.standin_setting(b"needs", None):
        look_for(*needs.decode().split())
    driver = int(card.standin_setting(b"driver_version", b"99000"))
    names = {}
    is_on_host = watch_host_areas(torch)
    torch.cuda.synchronize = lambda device=None: None

    def log_traffic(name, arguments):
        if name == "copy_" and is_on_host(arguments[0]) != is_on_host(arguments[1]):
            event = b"to host" if is_on_host(arguments[0]) else b"to card"
        elif name == "to" and is_on_host(arguments[0]) or name in ("cpu", "tolist", "item"):
            event = b"to card" if name == "to" else b"to host"
        else:
            return
        card.standin_log(event, ctypes.c_size_t(arguments[0].nbytes))

    def require_room(result):
        """The reference process's tensors take none, but there must be some for each."""
        if isinstance(result, torch.Tensor) and result._base is None and not result.is_meta:
            if not card.standin_adopt(ctypes.c_void_p(1), ctypes.c_size_t(result.nbytes), True):
                raise torch.OutOfMemoryError("the stand-in card is out of memory")
            card.standin_disown(ctypes.c_void_p(1))

    def wrap(layout):
        (address, _), (size,) = layout["data"], layout["shape"]
        assert card.standin_owns(ctypes.c_void_p(address), ctypes.c_size_t(size))
        return torch.frombuffer((ctypes.c_char * size).from_address(address), dtype=torch.uint8)

    def is_card(place):
        return isinstance(place, str | torch.device) and str(place).startswith(("cuda", "npu"))

    def allocate(size):
        address = card.standin_allocate(ctypes.c_size_t(size))
        if not address:
            raise torch.OutOfMemoryError("the stand-in card is out of memory")
        block = (ctypes.c_char * size).from_address(address)
        weakref.finalize(block, card.standin_release, ctypes.c_void_p(address))
        return torch.frombuffer(block, dtype=torch.uint8)

    class OnCard(torch.overrides.TorchFunctionMode):
        def __torch_function__(self, function, types, arguments=(), options=None):
            options = dict(options or {})
            if function is torch.as_tensor and type(arguments[0]) is SimpleNamespace:
                return wrap(arguments[0].__cuda_array_interface__)
            if function.__name__ in ("device", "to"):
                arguments = ["cpu" if is_card(each) else each for each in arguments]
            if is_card(options.get("device")):
                if driver // 1000 < int((torch.version.cuda or "0").partition(".")[0]):
                    raise RuntimeError(
                        f"The NVIDIA driver on your system is too old (found version {driver})."
                    )
                if function.__name__ == "empty" and options.get("dtype") == torch.uint8:
                    return allocate(*arguments)
                options["device"] = "cpu"
            start = card.standin_now_ns()
            result = function(*arguments, **options)
            name = names.setdefault(function.__name__, function.__name__.encode())
            card.standin_note(0, name, start, card.standin_now_ns())
            log_traffic(function.__name__, arguments)
            if is_reference and function.__name__ in ("empty_strided", "clone", "float"):
                require_room(result)
            return result

    OnCard().__enter__()
