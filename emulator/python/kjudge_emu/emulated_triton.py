"""Triton without a card."""

import contextlib
import importlib
import os
from collections.abc import Iterator
from typing import Any

from kjudge_runner.failure import Failure, is_a
from kjudge_runner.kernel import Values
from kjudge_runner.order import Order
from kjudge_runner.with_triton import Triton

from . import cardless, triton_compilers
from .cards import CARDS

# A card's autotuner passes over a configuration that raises one of these.
_UNFIT = {"OutOfResources", "CompileTimeAssertionFailure", "PTXASError", "MLIRCompilationError"}


class _FrontEndPassed(Exception):
    pass


@contextlib.contextmanager
def _front_end_only(source: Any) -> Iterator[None]:
    make_ir = source.make_ir

    def make_and_stop(*arguments: object) -> None:
        make_ir(*arguments)
        raise _FrontEndPassed

    source.make_ir = make_and_stop
    try:
        with contextlib.suppress(_FrontEndPassed):
            yield
    finally:
        source.make_ir = make_ir


class EmulatedTriton(Triton):
    def __init__(self, order: Order) -> None:
        card = CARDS[order.arch]
        cardless.poison_new_tensors()
        cardless.pretend(order.folder, card)
        target, self._checked = triton_compilers.choose(card)
        super().__init__(order)
        from .triton_driver import Driver

        self._triton = triton = importlib.import_module("triton")
        self._driver = Driver(card, target, order.folder)
        triton.runtime.driver.set_active(self._driver)
        # Files that were tested without a card often ask for Triton's own interpreter.
        if hasattr(triton, "knobs"):
            triton.knobs.runtime.interpret = False
        # The cache starts empty, so its key need not hash all of Triton's library.
        for module in triton.runtime.cache, triton.compiler.compiler:
            module.triton_key = os.getcwd
        self._seen: set[object] = set()
        tuner = triton.runtime.Autotuner
        prune = tuner.prune_configs
        tuner.prune_configs = lambda it, options: self._first_fit(it, prune(it, options), options)
        tuner._bench = lambda *arguments, **options: [0.0, 0.0, 0.0]

    def _is_launch(self, arguments: tuple[Any, ...]) -> bool:
        return super()._is_launch(arguments) and not self._driver.skips_launches

    def _fits(self, tuner: Any, config: Any, options: dict[str, Any]) -> bool:
        options = options | config.all_kwargs()
        if config.pre_hook:
            config.pre_hook(tuner.nargs | options)
        self._driver.skips_launches = True
        try:
            tuner.fn.run(*tuner.nargs.values(), **options)
        except Exception as error:
            if not is_a(error, _UNFIT):
                raise
            return False
        finally:
            self._driver.skips_launches = False
        return True

    def _first_fit(self, tuner: Any, configs: list[Any], options: dict[str, Any]) -> list[Any]:
        """Nothing is timed. An error in any configuration would end the tuning on a card, so each
        of the later ones goes through the compiler's front end, once."""
        rest = iter(configs)
        chosen = next((each for each in rest if self._fits(tuner, each, options)), configs[0])
        for config in rest:
            key = tuner.base_fn.__code__, str(config.kwargs)
            if key not in self._seen:
                self._seen.add(key)
                with _front_end_only(self._triton.compiler.ASTSource):
                    self._fits(tuner, config, options)
        return [chosen]

    def reconsider(self, error: BaseException, failure: Failure, values: Values) -> Failure:
        failure = super().reconsider(error, failure, values)
        return self._driver.launches.reconsider(failure, self._checked)

    def after_call(self) -> None:
        if failure := self._driver.launches.verdict(self._checked):
            raise failure
