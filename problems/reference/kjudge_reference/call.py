"""One call of a kernel: what goes into the shared areas before it, and the check after it."""

import torch

from . import dtypes, inputs, layout
from .case import JudgedCase, Rejection, Tensors
from .compare import Comparison
from .layout import Areas, Layout
from .problem import Tolerance


class Call:
    def __init__(self, judged: JudgedCase, places: Layout, seed: int) -> None:
        self.seed = seed
        self._judged = judged
        self._slots = places.slots
        self.given = judged.generate(seed)
        self._read = inputs.tensors_read(self.given)
        stream = torch.Generator(judged.device).manual_seed(inputs.derive_seed(str(seed), "guard"))
        self._guard = torch.randint(
            256, (layout.GUARD_BYTES,), generator=stream, dtype=torch.uint8, device=stream.device
        )
        self.got: Tensors = {}  # the outputs that were checked

    def prepare(self, areas: Areas) -> None:
        """Writes the inputs, marks the outputs as unwritten, and sets their guard zones."""
        for name, slot in self._slots.items():
            if name in self._read:
                areas.stored_bytes(slot).copy_(layout.stored_bytes(self._read[name]))
            else:
                output = areas.stored_bytes(slot).view(slot.dtype)
                dtypes.bits(output).fill_(dtypes.of(output).unwritten)
            for zone in areas.guards(slot) if slot.is_output else ():
                zone.copy_(self._guard)

    def _overrun(self, areas: Areas, name: str) -> Rejection | None:
        slot = self._slots[name]
        before, after = (zone.to(self._guard.device) != self._guard for zone in areas.guards(slot))
        for side, spoilt in (("past the end", after), ("before the start", before.flip(0))):
            if spoilt.any():
                count = int(spoilt.nonzero()[-1]) // slot.dtype.itemsize + 1
                return Rejection(
                    f"the kernel wrote {count} element{'s' * (count > 1)} {side} of {name}"
                )
        return None

    def _unwritten(self, name: str, got: torch.Tensor, expected: torch.Tensor) -> Rejection | None:
        """Among small integers, the mark may as well be a result."""
        kind = dtypes.of(got)
        if name in self._read or not (
            kind.is_float or got.element_size() > 2 or kind.name == "bool"
        ):
            return None
        marked = dtypes.bits(got) == kind.unwritten
        if not marked.any():
            return None
        only_those = torch.where(marked, dtypes.bits(got), dtypes.bits(expected)).view(got.dtype)
        mismatch = Comparison(only_those, expected, Tolerance(0, 0)).locate()
        return Rejection("", name, mismatch) if mismatch and mismatch["unwritten"] else None

    def _output(self, areas: Areas, name: str) -> torch.Tensor:
        """Stopping a sandbox does not stop its work on a card, so there this is a copy."""
        tensor = areas.tensor(self._slots[name])
        return tensor.to(self._judged.device) if tensor.is_cpu else layout.clone(tensor)

    def check(self, areas: Areas) -> Rejection | None:
        judged = self._judged
        names = [name for name, slot in self._slots.items() if slot.is_output]
        got = self.got = {name: self._output(areas, name) for name in names}
        for name in names:
            if found := self._overrun(areas, name):
                return found
        expected = judged.expect(self.given)
        # A tolerance never passes the mark, and a problem's own check may.
        for name in names if judged.problem.has_check(judged.case) else ():
            if found := self._unwritten(name, got[name], expected[name]):
                return found
        return judged.rejection(self.given, got, expected)
