"""Gives PyTorch a card in a runner that has a stand-in driver.

A tensor asked for on the card is the processor's, and raw bytes are the stand-in's own memory.
Each operator leaves the record of a launch. A Triton kernel runs in Triton's interpreter."""

import ctypes
import os
import shutil
import sys
import weakref
from pathlib import Path


def look_for(compiler, variable):
    """As the vendors' forks of Triton and TileLang do."""
    if not Path(shutil.which(compiler) or "/").is_relative_to(os.environ.get(variable, "/none")):
        sys.exit(f"there is no {compiler} on PATH below ${variable}")


def install(library):
    if not sys.orig_argv[-1].endswith("order.json"):
        return
    os.environ["TRITON_INTERPRET"] = "1"
    import torch

    card = ctypes.CDLL(library)
    card.standin_allocate.restype = ctypes.c_void_p
    card.standin_now_ns.restype = ctypes.c_uint64
    card.standin_note.argtypes = [ctypes.c_int, ctypes.c_char_p, ctypes.c_uint64, ctypes.c_uint64]
    card.standin_setting.restype = ctypes.c_char_p
    if needs := card.standin_setting(b"needs", None):
        look_for(*needs.decode().split())
    driver = int(card.standin_setting(b"driver_version", b"99000"))
    names = {}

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
            if str(options.get("device")).startswith(("cuda", "npu")):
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
            return result

    OnCard().__enter__()
