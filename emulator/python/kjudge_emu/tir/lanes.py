"""The lanes that take a statement together: threads, or the iterations of a T.Parallel loop."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ..launches import Unsupported
from ..numeric import Array

# A lane's block among those that run together, its thread in that block, and its thread among all.
BLOCK, THREAD, OWN = "block", "thread", "own"
BLOCK_COUNT, BLOCK_SIZE = "blocks", "block size"


class Lanes:
    """Maps each variable to its value: one for all lanes, or an array with one for each. The lanes
    are chosen from those of a parent, whose variables they inherit."""

    def __init__(self, parent: "Lanes | None" = None, chosen: Array = None) -> None:
        self._parent, self._chosen = parent, chosen
        self._values: dict[object, Any] = {}
        self._leaders: Lanes | None = None
        self.count: int = len(chosen) if chosen is not None else parent.count if parent else 1

    def __setitem__(self, key: object, value: Any) -> None:
        self._values[key] = value

    def __getitem__(self, key: object) -> Any:
        if key not in self._values:
            if not self._parent:
                raise Unsupported("it uses a value or a buffer in a way that is not emulated")
            value = self._parent[key]
            is_shared = self._chosen is None or not getattr(value, "ndim", 0)
            self._values[key] = value if is_shared else self._inherit(value)
        return self._values[key]

    def _inherit(self, value: Array) -> Array:
        return value[self._chosen]

    def each(self, value: Array) -> Array:
        return np.broadcast_to(value, self.count)

    def where(self, holds: Array) -> "Lanes | None":
        """None if no lane is left."""
        if holds.all():
            return self
        return Lanes(self, np.flatnonzero(holds)) if holds.any() else None

    def repeated(self, times: int, key: object) -> "Lanes":
        """Each lane becomes `times` lanes, and the variable `key` counts them."""
        lanes = Lanes(self, np.arange(self.count).repeat(times))
        lanes[key] = np.tile(np.arange(times, dtype=np.int32), self.count)
        return lanes

    def leaders(self) -> "Lanes":
        """One lane for each block, for what a block's threads do once between them."""
        if self._leaders is None:
            same_lanes = self._parent if self._parent and self._chosen is None else self
            self._leaders = _Leaders(self, *same_lanes._blocks())
        return self._leaders

    def _blocks(self) -> tuple[Array, Array]:
        """The first lane of each block, and how many it has. Lanes are in the order of blocks."""
        if "runs" not in self._values:
            first = np.flatnonzero(np.diff(self[BLOCK], prepend=-1))
            self._values["runs"] = first, np.diff(first, append=self.count)
        return self._values["runs"]  # type: ignore[no-any-return]


class _Leaders(Lanes):
    def __init__(self, parent: Lanes, first: Array, sizes: Array) -> None:
        super().__init__(parent, first)
        self._sizes = sizes

    def _inherit(self, value: Array) -> Array:
        common = value[self._chosen]
        if common.repeat(self._sizes).tobytes() != value.tobytes():
            raise Unsupported("a tile operation or T.Parallel uses a value of one thread's own")
        return common


Expression = Callable[[Lanes], Array]
Statement = Callable[[Lanes], None]
