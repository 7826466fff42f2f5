"""TileLang without a card. A kernel for the C target runs as it is. Any other is checked by the
compiler, and then run by tir/."""

import contextlib
import importlib
import logging
import sys
from types import SimpleNamespace
from typing import Any

from kjudge_runner.failure import Failure
from kjudge_runner.kernel import Values
from kjudge_runner.order import Order
from kjudge_runner.with_tilelang import TileLang

from . import cardless
from .cards import CARDS, Card
from .launches import Launches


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


def _answer_for(card: Card, target: dict[str, str]) -> None:
    """TileLang's own questions about the card."""
    driver: Any = importlib.import_module("tilelang.carver.arch.driver.cuda_driver")
    properties = cardless.properties_of(card)
    # By their numbers in cudaDeviceAttr.
    attributes = {
        1: card.max_threads,
        8: properties.shared_memory_per_block,
        10: card.warp_size,
        12: cardless.REGISTERS,
        16: card.multiprocessors,
        81: properties.shared_memory_per_multiprocessor,
        97: card.shared_bytes,
        108: card.cache_bytes * 3 // 4,
    }
    driver.get_cuda_device_properties = lambda device_id=0: properties
    driver.get_device_attribute = lambda attr, device_id=0: attributes.get(attr)
    nvcc: Any = importlib.import_module("tilelang.contrib.nvcc")
    nvcc.get_target_compute_version = lambda target=None: "{}.{}".format(*card.capability)
    with contextlib.suppress(ImportError):
        detection: Any = importlib.import_module("tilelang.cuda.target")
        detection.check_cuda_availability = lambda: True
        detection._detect_torch_cuda_arch = lambda: target["arch"]


class EmulatedTileLang(TileLang):
    def __init__(self, order: Order) -> None:
        self._order, self._card = order, CARDS[order.arch]
        # TVM does without it, and its import takes half a second.
        sys.modules["ml_dtypes"] = None  # type: ignore[assignment]
        super().__init__()
        del sys.modules["ml_dtypes"]
        from .tilelang_compilers import Compiler

        # Its advice on finding a kernel in its cache is not for a file that each case runs anew.
        logging.getLogger("tilelang.cache.kernel_cache").setLevel(logging.ERROR)
        self._compiler, self._launches = Compiler(self._card), Launches()
        if order.device == "emu":
            cardless.poison_new_tensors()
        cardless.pretend(order.folder, self._card)
        _answer_for(self._card, self._compiler.target)
        jit: Any = importlib.import_module("tilelang.jit")
        self._kernel_class, self._compile, jit.cached = jit.JITKernel, jit.cached, self._build
        importlib.import_module("tilelang.autotuner").AutoTuner.run = _first_that_compiles

    def _build(self, **options: Any) -> Any:
        """In place of the function through which TileLang compiles every kernel."""
        from .tir.function import Function

        target = options.get("target") or "auto"
        if target == "auto" and self._order.device == "cpu":
            target = "c"
        if _is_c(target):
            return self._compile(**options | {"target": target})
        function, outputs = options["func"], options.get("out_idx")
        outputs = [outputs] if isinstance(outputs, int) else list(map(int, outputs or []))
        kernel = self._kernel_class(
            function,
            target=self._compiler.target,
            pass_configs=options.get("pass_configs"),
            compile_flags=options.get("compile_flags"),
            from_database=True,
        )
        configuration = dict(kernel.pass_configs or {})
        if kernel.compile_flags:
            flags = "tl.device_compile_flags"
            configuration[flags] = [*configuration.get(flags, []), *kernel.compile_flags]
        source = self._compiler.check(function, configuration)
        emulated = Function(function, outputs, self._card, self._order.folder, self._launches)
        emulated.checks.guards_global = not configuration.get("tl.disable_safe_memory_legalize")
        kernel.torch_function = emulated
        kernel.adapter = SimpleNamespace(
            func=emulated, result_idx=outputs, get_kernel_source=lambda kernel_only=True: source
        )
        return kernel

    def reconsider(self, error: BaseException, failure: Failure, values: Values) -> Failure:
        return self._launches.reconsider(failure, self._compiler.checked)

    def after_call(self) -> None:
        # nvcc takes seconds, and one case shows that the source suits it.
        self._compiler.uses_nvcc = False
        if failure := self._launches.verdict(self._compiler.checked):
            raise failure
