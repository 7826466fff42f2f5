"""The requests for tensors that stay on the card, beside those that server.py answers."""

from .card import SharedCard
from .case import JudgedCase
from .formats import fit
from .formats.plugin import PluginProblem
from .layout import Areas, Layout
from .plan import PlannedCase
from .server import Message, Reference, own_case


class CardReference(Reference):
    def __init__(self) -> None:
        super().__init__()
        self._card = SharedCard()
        self._plugin: PluginProblem | None = None

    def share(self, request: Message, fds: list[int]) -> Message:
        # The last case's tensors make room, and its areas on the host are gone.
        self._current, self._call, self._mapped = None, None, {}
        self._card.share(request, fds[0])
        return {}

    def plan_plugin(self, request: Message, fds: list[int]) -> Message:
        """The plug-in has made the cases, so none is run here."""
        problem, source, free = self._problem, self._source, self._free_bytes(request)
        assert isinstance(problem, PluginProblem)
        for case in map(own_case, request["cases"]):
            hidden = self.is_in_hidden_case = case.data["hidden"]
            fit.require_stated(case, free)
            judged = JudgedCase(problem, case, source.device, request["key"], as_published=True)
            judged.writes_inputs = False
            judged.prepare()
            places = Layout(problem.forms(case), {})
            self._cases.append(PlannedCase(judged, case.name, hidden, places, ""))
        self._plugin, self.is_in_hidden_case = problem, False
        return {"adjusts": problem.adjusts}

    def _areas(self, request: Message, fds: list[int]) -> Areas:
        if request["on_card"]:
            return self._card.areas(request["offsets"])
        return super()._areas(request, fds)

    def prepare(self, request: Message, fds: list[int]) -> Message:
        if self._plugin:
            case = next(p.judged.case for p in self._cases if p.name == request["case"])
            self._plugin.take_from_host(case, self._map(fds[0]), request["inputs"])
        super().prepare(request, fds)
        if request["on_card"]:
            self._card.evict()
        return {}

    def copy_to_host(self, request: Message, fds: list[int]) -> Message:
        """The last call's own inputs, and the outputs that were checked."""
        assert self._plugin
        assert self._current
        assert self._call
        case, call = self._current.judged.case, self._call
        self._plugin.copy_to_host(case, call.given.values, self._map(fds[0]), request["inputs"])
        self._plugin.copy_to_host(case, {**call.got}, self._map(fds[1]), request["outputs"])
        return {}
