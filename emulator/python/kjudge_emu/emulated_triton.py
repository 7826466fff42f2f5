"""Triton in its interpreter."""

import contextlib
import importlib
import json
import os
import subprocess
import sys
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import torch
from kjudge_runner.failure import Failure, frames_of
from kjudge_runner.kernel import Kernel, Values
from kjudge_runner.order import Order
from kjudge_runner.with_triton import Triton

from . import cardless

_PROPERTIES = {
    "multiprocessor_count": cardless.PROPERTIES.multi_processor_count,
    "warpSize": cardless.PROPERTIES.warp_size,
    "max_num_regs": 65536,
    "max_shared_mem": 227 << 10,
}


def _without_card(order: Order) -> None:
    """A driver that only answers questions, and an autotuner that times nothing and so keeps the
    first configuration."""
    runtime = importlib.import_module("triton.runtime")
    major, minor = cardless.CAPABILITY
    compiler = importlib.import_module("triton.backends.compiler")
    target = compiler.GPUTarget("cuda", 10 * major + minor, 32)
    runtime.driver.set_active(
        SimpleNamespace(
            get_current_target=lambda: target,
            get_current_device=lambda: 0,
            get_current_stream=lambda device: 0,
            get_active_torch_device=lambda: torch.device("cpu"),
            get_benchmarker=lambda: None,
            utils=SimpleNamespace(get_device_properties=lambda device: _PROPERTIES),
        )
    )
    runtime.Autotuner._bench = lambda *arguments, **options: [0.0, 0.0, 0.0]
    cardless.pretend(order.folder)


def _interpret_libdevice() -> None:
    """The interpreter has none of it. These are the functions that tl.math can stand in for."""
    tl = importlib.import_module("triton.language")

    def from_math(name: str) -> Callable[..., Any]:
        # Looked up late, since the interpreter replaces tl.math's functions for each launch.
        return lambda *operands: getattr(tl.math, name)(*operands)

    same = ("exp", "exp2", "log", "log2", "sqrt", "rsqrt", "erf", "floor", "ceil", "fma", "abs")
    functions = {name: from_math(name) for name in same} | {
        "fast_expf": from_math("exp"),
        "fast_logf": from_math("log"),
        "fast_dividef": lambda a, b: a / b,
        "tanh": lambda x: 2 / (1 + tl.math.exp(-2 * x)) - 1,
    }
    for name in ("triton.language.extra.libdevice", "triton.language.extra.cuda.libdevice"):
        # A vendor's fork may lack either.
        with contextlib.suppress(ImportError):
            vars(importlib.import_module(name)).update(functions)


class EmulatedTriton(Triton):
    def __init__(self, order: Order, interpret: bool = True) -> None:
        os.environ["TRITON_INTERPRET"] = "1" if interpret else "0"
        super().__init__(order)
        _without_card(order)
        if interpret:
            _interpret_libdevice()
            # A card overflows and divides by zero in silence, and masked lanes do both.
            importlib.import_module("numpy").seterr(all="ignore")

    def reconsider(self, error: BaseException, failure: Failure, values: Values) -> Failure:
        """The interpreter also fails on sound kernels, such as one with inline assembly. The real
        compiler tells which kind this is."""
        interpreter = os.path.join("triton", "runtime", "interpreter.py")
        frames = [frame for frame in frames_of(error) if frame.filename.endswith(interpreter)]
        if failure.verdict not in ("compile_error", "runtime_error"):
            return failure
        if not frames:
            return super().reconsider(error, failure, values)
        if frames[-1].name in ("create_assert", "create_assume"):
            return Failure("runtime_error", failure.message)
        if not _compiles(values):
            return failure
        reason = "it compiles for sm_90, but Triton's interpreter cannot run it"
        return Failure("compiled", f"{reason}: {failure.message}")


def _compiles(values: Values) -> bool:
    """In another process, because Triton chooses between interpreter and compiler at its import."""
    case = {
        name: [str(value.dtype), value.shape] if isinstance(value, torch.Tensor) else value
        for name, value in values.items()
    }
    command = [sys.executable, *sys.argv, json.dumps(case)]
    return subprocess.run(command, capture_output=True).returncode == 0


def never_launch() -> None:
    """From now on a launch only compiles."""
    runtime = importlib.import_module("triton.runtime")
    run, prune = runtime.JITFunction.run, runtime.Autotuner.prune_configs

    def first_that_compiles(tuner: Any, options: dict[str, Any]) -> Any:
        configs = prune(tuner, options)
        for config in configs:
            try:
                tuner.fn.run(*tuner.nargs.values(), **options, **config.all_kwargs())
            except Exception:
                continue
            return [config]
        return configs

    runtime.JITFunction.run = lambda *given, **named: run(*given, **named | {"warmup": True})
    runtime.Autotuner.prune_configs = first_that_compiles


def report_compilation(order: Order, case: str) -> None:
    """The other end of _compiles: calls the entry, with each launch compiled and not run."""
    kernel = Kernel(order, EmulatedTriton(order, interpret=False))
    never_launch()
    values: Values = json.loads(case)
    for name, value in values.items():
        if isinstance(value, list):
            values[name] = torch.zeros(value[1], dtype=getattr(torch, value[0].partition(".")[2]))
    kernel.load()
    kernel.bind(values)
    kernel.call()
