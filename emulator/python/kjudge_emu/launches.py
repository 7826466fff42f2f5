"""What every emulated launch has in common: the grid's limits, and how it ends badly."""

from collections.abc import Callable, Sequence

import numpy as np
from kjudge_runner.failure import Failure

from .cards import Card


class Stop(Exception):
    """Ends a launch. `place` is FILE:LINE, filled in by the innermost step that knows it."""

    place = ""

    def describe(self) -> str:
        return f"{self.place}: {self}" if self.place else str(self)


class Fault(Stop):
    """The kernel did what is an error on a card."""


class Unsupported(Stop):
    """The kernel may be right, but the emulator cannot tell. The text follows "because"."""


def check_grid(card: Card, grid: Sequence[int]) -> None:
    for axis, blocks, limit in zip("xyz", grid, card.max_grid, strict=True):
        if blocks > limit:
            raise Fault(f"the grid has {blocks} blocks along {axis}; {card.arch} allows {limit}")


class Launches:
    """As on a card, a fault stays even if the submission catches its exception."""

    def __init__(self) -> None:
        self._fault: Failure | None = None
        self._obstacle: Unsupported | None = None

    def run(self, launch: Callable[[], None]) -> None:
        """After an obstacle nothing runs, so that the call's other kernels are still compiled."""
        if self._fault:
            raise self._fault
        if self._obstacle:
            return
        try:
            # A card overflows and divides by zero in silence, and masked lanes do both.
            with np.errstate(all="ignore"):
                launch()
        except Fault as fault:
            self._fault = Failure("runtime_error", fault.describe())
            raise self._fault from None
        except Unsupported as obstacle:
            self._obstacle = obstacle
        except MemoryError:
            raise
        except Exception as error:
            # No submitted code runs during a launch, so the fault is the emulator's.
            self._obstacle = Unsupported(f"the emulator failed with {error!r:.200}")

    def verdict(self, checked: str) -> Failure | None:
        """`checked` says how far the compiler went, as in "compiles for sm_90"."""
        if self._fault or not self._obstacle:
            return self._fault
        place = f" ({self._obstacle.place})" if self._obstacle.place else ""
        reason = f"only an accelerator can run it, because {self._obstacle}{place}"
        return Failure("compiled", f"the kernel {checked}, but {reason}")

    def reconsider(self, failure: Failure, checked: str) -> Failure:
        """An error in the host's code may come of outputs that a launch left unwritten."""
        return (failure.verdict == "runtime_error" and self.verdict(checked)) or failure
