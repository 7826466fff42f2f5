"""TileLang without a card. A kernel for the C target runs as it is. Any other
is compiled for sm_90, and then runs on the C target too if tiles_on_cpu.py can rewrite it."""

import contextlib
import importlib
import logging
from types import SimpleNamespace
from typing import Any

from kjudge_runner.failure import Failure
from kjudge_runner.order import Order
from kjudge_runner.with_tilelang import TileLang

from . import cardless

# With the "a", since TileLang uses wgmma on this architecture.
_SM_90 = {"kind": "cuda", "arch": "sm_90a"}
_ON_CPU = {
    "target": "c",
    "execution_backend": "cython",
    "compile_flags": ["-O2", "-fno-strict-aliasing"],
    # The C target cannot convert between its vector types.
    "pass_configs": {"tirx.disable_vectorize": True},
}


def _is_c(target: Any) -> bool:
    kind = target.get("kind") if isinstance(target, dict) else getattr(target, "kind", target)
    return str(getattr(kind, "name", kind)).split()[:1] == ["c"]


def _first_that_compiles(tuner: Any, *arguments: object, **options: object) -> Any:
    """In place of AutoTuner.run, which can only time on a card."""
    given, named = tuner._kernel_parameters or ((), ())
    configs = tuner.configs(*given, **dict(named)) if callable(tuner.configs) else tuner.configs
    chosen = {*dict(named), *list(tuner._function_parameters or {})[: len(given)]}
    if not configs or chosen & set(configs[0]):
        configs = [{}]

    def build(config: dict[str, Any]) -> SimpleNamespace:
        values = {name: value for name, value in config.items() if name != "pass_configs"}
        if tuner.jit_compile:
            kernel = tuner.jit_compile(**values)
        else:
            kernel = tuner.compile_args.compile_program(tuner.fn(**values))
        kernel.update_tuner_result(latency=0.0, config=config, ref_latency=None)
        return SimpleNamespace(kernel=kernel, config=config, latency=0.0, ref_latency=None)

    for config in configs[:-1]:
        with contextlib.suppress(Exception):
            return build(config)
    return build(configs[-1])


class EmulatedTileLang(TileLang):
    def __init__(self, order: Order) -> None:
        super().__init__()
        self._default_target = "c" if order.device == "cpu" else _SM_90
        self._has_run = False
        self._obstacle = ""  # why a launch was skipped
        tilelang = importlib.import_module("tilelang")
        # Its advice on finding a kernel in its cache is not for a file that each case runs anew.
        logging.getLogger("tilelang.cache.kernel_cache").setLevel(logging.ERROR)
        self._has_nvcc = bool(tilelang.env.CUDA_HOME)
        if not self._has_nvcc:
            tilelang.tvm.register_global_func(
                "tilelang_callback_cuda_compile", lambda *_: bytearray(b"?"), override=True
            )
        cardless.pretend(order.folder)
        jit: Any = importlib.import_module("tilelang.jit")
        self._compile, jit.cached = jit.cached, self._build
        importlib.import_module("tilelang.autotuner").AutoTuner.run = _first_that_compiles

    def _build(self, **options: Any) -> Any:
        """In place of the function through which TileLang compiles every kernel."""
        target = options.get("target") or "auto"
        if target == "auto":
            target = self._default_target
        if _is_c(target):
            return self._compile(**options | {"target": target})
        # nvcc takes seconds, and one case shows that the source suits it.
        for_card = None if self._has_run else self._for_card(options)
        try:
            return self._for_cpu(options)
        except Exception as obstacle:
            return self._never_launched(for_card or self._for_card(options), obstacle)

    def _for_card(self, options: dict[str, Any]) -> Any:
        return self._compile(**options | {"target": _SM_90, "execution_backend": "tvm_ffi"})

    def _for_cpu(self, options: dict[str, Any]) -> Any:
        from .tiles_on_cpu import for_c_target

        function = for_c_target(options["func"])
        return self._compile(func=function, out_idx=options.get("out_idx"), **_ON_CPU)

    def _never_launched(self, kernel: Any, obstacle: Exception) -> Any:
        from .tiles_on_cpu import NeedsCard

        def skip_launch(*tensors: object) -> None:
            known = isinstance(obstacle, NeedsCard)
            self._obstacle = str(obstacle) if known else "TileLang's C target cannot build it"

        # The adapter still checks the count of arguments and makes the outputs.
        kernel.adapter.executable = skip_launch
        kernel.torch_function = kernel.adapter._convert_torch_func()
        return kernel

    def after_call(self) -> None:
        self._has_run = True
        if self._obstacle:
            reason = f"only an accelerator can run it, because {self._obstacle}"
            done = "compiles" if self._has_nvcc else "lowers to CUDA"
            raise Failure("compiled", f"the kernel {done} for sm_90, but {reason}")
