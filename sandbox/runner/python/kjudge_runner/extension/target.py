"""Builds and loads extensions for the CPU or an NVIDIA card. The emulator overrides parts."""

import ctypes
import functools
import importlib.util
import inspect
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import ModuleType
from typing import Any

import torch
from torch.utils import cpp_extension

from .. import launches, to_judge
from ..failure import Failure
from ..order import Order
from . import binding, headers
from .build import PYTHON_HEADERS, Build, Gap, toolkit
from .host import Host
from .request import Request, read_request

# Each takes up to a gigabyte of the submission's memory.
MAX_COMPILERS = 2


class Target:
    def __init__(self, order: Order) -> None:
        self._order = order
        self._host = Host()
        self._loaded: dict[Request, object] = {}

    def install(self) -> None:
        """Both of PyTorch's ways to build end in _jit_compile, with their sources in files."""
        signature = inspect.signature(cpp_extension._jit_compile)

        def jit_compile(*arguments: object, **options: object) -> object:
            request = read_request(signature.bind(*arguments, **options).arguments)
            if request not in self._loaded:
                self._loaded[request] = self._load(request)
            return self._loaded[request]

        vars(cpp_extension)["_jit_compile"] = jit_compile
        vars(sys)["kjudge_extension_host"] = self._host

    def _load(self, request: Request) -> object:
        build = self._plan(request)
        try:
            if not request.is_python_module:
                raise Gap("is_python_module=False", request.units[0])
            for unit in request.units:
                if header := headers.first_lacking(unit.text):
                    raise Gap(f"the header <{header}>", unit)
            return self._load_light(build)
        except Gap as gap:
            lack = gap
        return self._go_beyond_light(build, lack)

    def _plan(self, request: Request) -> Build:
        if any(unit.is_cuda for unit in request.units) and not toolkit():
            words = f"{request.name} is CUDA, and was not built: it needs a card, or --device emu"
            to_judge.fail(Failure("compiled", words))
        return Build(request, self._order.arch, self._order.folder)

    def _load_light(self, build: Build) -> ModuleType:
        with ThreadPoolExecutor(MAX_COMPILERS) as pool:
            objects = build.require(pool.map(build.compile, build.request.units))
        library = self._open(build.link(objects), build)
        entry = self._entry_of(library, build)
        return binding.module_of(build.request.name, functools.partial(self._serve, entry))

    def _open(self, path: Path, build: Build) -> ctypes.PyDLL:
        try:
            library = ctypes.PyDLL(str(path))
        except OSError as error:
            raise ImportError(str(error).replace(f"{build.folder}/", "")) from None
        if hasattr(library, "kjudge_launch_count"):
            counter = ctypes.c_uint64.in_dll(library, "kjudge_launch_count")
            launches.include(lambda: counter.value)
        return library

    def _entry_of(self, library: ctypes.PyDLL, build: Build) -> Any:
        if not hasattr(library, build.entry):
            raise without_module(build.request)
        entry = getattr(library, build.entry)
        entry.argtypes, entry.restype = [ctypes.py_object], ctypes.py_object
        return entry

    def _serve(self, entry: Any, request: object) -> Any:
        value, error, has_used_memory = entry(request)
        if isinstance(error, BaseException):
            raise error
        if error is not None:
            is_of_dispatch = "\" not implemented for '" in error
            raise (NotImplementedError if is_of_dispatch else RuntimeError)(error)
        # On the CPU a kernel is a function that works on a tensor's memory.
        if has_used_memory and self._order.device == "cpu":
            launches.note()
        return value

    def _go_beyond_light(self, build: Build, gap: Gap) -> object:
        """PyTorch's own headers and libraries."""
        request, reason = build.request, str(gap).partition("\n")[0]
        require_python_headers(reason)
        print(
            f"{request.name} is built with PyTorch's whole headers, for {reason}", file=sys.stderr
        )
        objects = build.require((build.compile(unit, False) for unit in request.units), False)
        path = build.link(objects, is_light=False)
        self._open(path, build)
        if not request.is_python_module:
            torch.ops.load_library(str(path))  # type: ignore[no-untyped-call]
            return str(path)
        spec = importlib.util.spec_from_file_location(request.name, path)
        assert spec
        assert spec.loader
        module = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
        texts = "".join(unit.text for unit in request.units)
        if self._order.device == "cpu" and ("data_ptr" in texts or "accessor" in texts):
            for name, function in inspect.getmembers(module, inspect.isbuiltin):
                setattr(module, name, launches.Counted(function))
        return module


def without_module(request: Request) -> ImportError:
    return ImportError(
        f"dynamic module does not define module export function (PyInit_{request.name}): pass "
        "functions=, or write PYBIND11_MODULE(TORCH_EXTENSION_NAME, m)"
    )


def require_python_headers(reason: str) -> None:
    if not (PYTHON_HEADERS / "Python.h").exists():
        lack = "only PyTorch's whole headers can build it, and they need Python.h (python3-dev)"
        to_judge.fail(Failure("compiled", f"the source was not run: {lack}: {reason}"))
