"""Answers the judge, whose end is judged/reference/. Each request and reply is a line of JSON."""

import faulthandler
import json
import mmap
import os
import socket
import sys
import threading
import time
import traceback
from typing import Any

import torch

from . import dtypes, faults, forking, inputs, loading, plan
from .call import Call
from .case import JudgedCase
from .formats import fit
from .layout import Areas
from .problem import Case, ProblemError

CHANNEL_FD = 3
_PRINTED = faults.Discard()
Message = dict[str, Any]


def own_case(fields: Message) -> Case:
    return Case(fields["name"], fields["values"], fields["warmups"], fields["calls"], fields)


def _select(cases: list[Case], only: str | None, suite: str) -> tuple[list[Case], str | None]:
    """Also gives the kind of a hidden case that the judge added, where `only` names one."""
    names = [case.name for case in cases]
    base, _, kind = (only or "").rpartition(".")
    replays = only not in names and base in names and kind in inputs.HIDDEN
    only = base if replays else only
    if only and only not in names:
        raise ProblemError(f"the suite {suite} has no case '{only}'; it has {', '.join(names)}")
    if not cases or len(set(names)) < len(names):
        raise ProblemError(f"the suite {suite} has no case, or two of one name")
    return [case for case in cases if only in (None, case.name)], kind if replays else None


class Reference:
    def __init__(self) -> None:
        self.is_in_hidden_case = False
        self._cases: list[plan.PlannedCase] = []
        self._current: plan.PlannedCase | None = None
        self._call: Call | None = None
        self._mapped: dict[int, torch.Tensor] = {}

    def open(self, request: Message, fds: list[int]) -> Message:
        """All that the jobs on one problem have in common. No secret has come yet."""
        dtypes.learn(request["types"])
        self._problem, self._source, self._suite = problem, source, suite = loading.open_problem()
        self._only_case = request["only_case"]
        if not problem.is_own_format:
            self._selected = cases, _ = _select(problem.cases(suite), self._only_case, suite)
            self._needs = fit.estimate(type(problem), source, suite, cases)
        return {}

    def _free_bytes(self, request: Message) -> int:
        kind = self._source.device.type
        return int(
            request["host_bytes"] if kind == "cpu" else getattr(torch, kind).mem_get_info()[0]
        )

    def plan(self, request: Message, fds: list[int]) -> Message:
        problem, source, only = self._problem, self._source, self._only_case
        free = self._free_bytes(request)
        if problem.is_own_format:
            cases, replayed = _select([*map(own_case, request["cases"])], only, self._suite)
        else:
            cases, replayed = self._selected
            fit.require(type(problem), source, self._suite, self._needs, free)
        purpose = plan.Purpose(request["ranked"], request["timed"], request["audited"])
        for case in cases:
            hidden = self.is_in_hidden_case = problem.is_own_format and case.data["hidden"]
            if problem.is_own_format:
                fit.require_stated(case, free)
            key = f"{request['hidden_key' if hidden else 'key']} {case.name}"
            judged = JudgedCase(problem, case, source.device, key, request["as_published"])
            self._cases.append(plan.plan_case(judged, hidden, purpose))
        self.is_in_hidden_case = False
        public = [planned for planned in self._cases if not planned.is_hidden]
        # Cases that are only checked may be tiny, and so weak, where others are timed.
        if any(planned.judged.case.calls for planned in public):
            for planned in (planned for planned in public if not planned.judged.case.calls):
                planned.weaknesses.clear()
        if replayed:
            self._cases = [plan.vary(public[0], replayed)]
        elif request["ranked"] and not only and public and not request["as_published"]:
            self._cases += plan.add_hidden_cases(public, request["hidden_key"])
        return {"cases": [planned.describe() for planned in self._cases]}

    def _map(self, fd: int) -> torch.Tensor:
        identity = os.fstat(fd).st_ino
        if identity not in self._mapped:
            self._mapped[identity] = torch.frombuffer(mmap.mmap(fd, 0), dtype=torch.uint8)
        return self._mapped[identity]

    def _areas(self, request: Message, fds: list[int]) -> Areas:
        return Areas(self._map(fds[0]), self._map(fds[1]), request["offsets"])

    def prepare(self, request: Message, fds: list[int]) -> Message:
        planned = next(planned for planned in self._cases if planned.name == request["case"])
        if planned is not self._current:
            self._current, self._call, self._mapped = planned, None, {}
            planned.judged.prepare()
        seed = inputs.derive_seed(request["key"])
        if not self._call or self._call.seed != seed:
            self._call = None  # so that two calls' inputs are never held at once
            self._call = Call(planned.judged, planned.layout, seed)
        self._call.prepare(self._areas(request, fds))
        return {}

    def check(self, request: Message, fds: list[int]) -> Message:
        assert self._current
        assert self._call
        areas = self._areas(request, fds)
        found = self._call.check(areas)
        if not found:
            return {"passed": True}
        slot = self._current.layout.slots.get(found.output)
        words = found.message[: faults.MAX_MESSAGE_CHARACTERS]
        rejection: Message = {"message": words, "output": found.output, "mismatch": found.mismatch}
        if slot:
            rejection |= {"shape": slot.shape, "type": dtypes.of(areas.tensor(slot)).name}
        return {"rejection": rejection}


def _receive(channel: socket.socket) -> tuple[Message, list[int]]:
    line = b""
    fds: list[int] = []
    while not line.endswith(b"\n"):
        part, more, _, _ = socket.recv_fds(channel, 1 << 20, 2)
        if not part:
            os._exit(0)
        line, fds = line + part, fds + more
    return json.loads(line), fds


def _send(reply: Message) -> None:
    line = json.dumps(reply, ensure_ascii=False).replace("\\u0000", " ")
    with open(CHANNEL_FD, "wb", closefd=False) as stream:
        stream.write(line.encode(errors="replace") + b"\n")


def _give_up() -> None:
    """From a thread, since a signal's handler would wait for a long operator to return."""
    frame = sys._current_frames()[threading.main_thread().ident or 0]
    _send({"stuck_at": faults.place(traceback.walk_stack(frame), loading.PROBLEM_FOLDER)})


def _answer(reference: Reference, request: Message, fds: list[int]) -> Message:
    _PRINTED.count = 0
    alarm = threading.Timer(request["deadline"] - time.monotonic(), _give_up)
    alarm.start()
    try:
        reply: Message = getattr(reference, request["do"])(request, fds)
        # Nothing of this process may still run on the card when a kernel is timed.
        for kind in ("cuda", "npu"):
            if (card := getattr(torch, kind, None)) and card.is_initialized():
                card.synchronize()
    except BaseException as error:
        words = faults.describe(error, loading.PROBLEM_FOLDER, isinstance(error, ProblemError))
        reply = {"error": words, "hidden": reference.is_in_hidden_case}
    alarm.cancel()
    for fd in fds:
        os.close(fd)
    return reply


def serve(reference: Reference) -> None:
    """The first request is to open the problem, and a job's last may be to end its fork."""
    channel = socket.socket(socket.AF_UNIX, socket.SOCK_STREAM, 0, CHANNEL_FD)
    faulthandler.enable(2, all_threads=False)
    sys.stdout = sys.stderr = _PRINTED

    def serve_job() -> None:
        while (received := _receive(channel))[0]["do"] != "end":
            _send(_answer(reference, *received))

    request, fds = _receive(channel)
    reply = _answer(reference, request, fds)
    forks = request["may_fork"] and not reply and forking.is_possible(CHANNEL_FD)
    _send(reply | {"forks": forks})
    while forks:
        forking.run_next_job(CHANNEL_FD, serve_job)
        _send({"ended": True})
    serve_job()
