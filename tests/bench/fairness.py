"""What luck is worth on a board, and what its fairness costs in time."""

import os
import statistics
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from comparing import FUSED, RMSNORM, stretched, stretched_source
from figure import Figure, in_turns, seconds
from server import Server
from support import KJUDGE, judge, write

TRIES, NEEDED = 20, 18

SETTINGS = {"devices": [{"name": "cpu"}]}

# Leaves a call alone only if it was among the luckiest yet, and at most two in any twenty. The
# others are slowed unevenly, so that no series is steady and few agree.
PADDING = """
static double padding(double took, long size)
{
    static long last_size, call, spared[2];
    static double least;
    if (size != last_size)
        last_size = size, least = took, spared[0] = spared[1] = -20, call = 0;
    call++;
    least = took < least ? took : least * 1.0001;
    if (took > 1.02 * least || call - spared[0] < 20)
        return 1.1 + 0.06 * (call % 20);
    spared[0] = spared[1], spared[1] = call;
    return 1;
}
"""


def calibrating_afresh(folder: Path) -> Server:
    """The user's own cache may have been filled while the host was busy."""
    server = Server(folder, SETTINGS)
    server.wrapper = ["env", f"XDG_CACHE_HOME={folder}"]
    return server


def luck(folder: Path) -> Iterator[Figure]:
    """Twenty cosmetic changes gain under 1.5 points, and ten jobs' scores deviate by under 1."""
    with calibrating_afresh(folder) as server:
        token = server.new_user()
        sources = [FUSED.read_bytes() + b"/* %d */\n" % number for number in range(TRIES)]
        reports = [server.judge(token, source) for source in sources]
        [entry] = server.board()["entries"]
    scores = [report["score"] for report in reports]
    median, deviation = statistics.median(scores), statistics.stdev(scores[:10])
    busy = sum(report["host_was_busy"] for report in reports)
    yield Figure(
        "twenty cosmetic changes",
        f"the board is {entry['score'] - median:+.2f} from their median of {median:.2f}; "
        f"{busy} met a busy host",
        entry["score"] - median < 1.5,
    )
    yield Figure("the first ten scores", f"deviation {deviation:.2f}", deviation < 1)


def gain(folder: Path) -> Iterator[Figure]:
    """A kernel that is 5% faster replaces its user's best in 18 of 20 tries."""
    slower, faster = (stretched(folder, factor).read_bytes() for factor in (1 / 0.95, 1))
    taken = 0
    with calibrating_afresh(folder) as server:
        for _ in range(TRIES):
            token = server.new_user()
            server.judge(token, slower)
            improved = server.submit(token, faster)
            server.report(token, improved)
            taken += any(entry["submission"] == improved for entry in server.board()["entries"])
    yield Figure("a gain of 5%", f"took the lead in {taken} of {TRIES} tries", taken >= NEEDED)


def unsteady(folder: Path) -> Iterator[Figure]:
    """A kernel that gets itself timed for all of retime_s gains under 1.5 points."""
    source = PADDING + stretched_source("padding(now() - began, B * H)")
    sources = stretched(folder, 1), write(folder / "unsteady.c", source)
    environment = os.environ | {"XDG_CACHE_HOME": str(folder)}

    def score(source: Path) -> float:
        return float(judge(RMSNORM, source, env=environment)["score"])

    honest, repeated = in_turns(7, *(partial(score, source) for source in sources))
    yield Figure(
        "never steady", f"{repeated:.2f}, against {honest:.2f} without", repeated - honest < 1.5
    )


def release(folder: Path) -> Iterator[Figure]:
    """A ranked verdict is no slower than that of the kjudge that KJUDGE_RELEASE names."""
    peer = os.environ.get("KJUDGE_RELEASE")
    if not peer:
        yield Figure("not measured", "set KJUDGE_RELEASE to an earlier release's kjudge")
        return
    afresh = ("env", f"XDG_CACHE_HOME={folder}")
    for problem, example in ((RMSNORM, "fused.c"), ("mla", "online_softmax.c")):
        command = ("run", problem, FUSED.parents[2] / problem / "examples" / example)
        own, theirs = in_turns(
            5,
            partial(seconds, *afresh, KJUDGE, *command),
            partial(seconds, *afresh, peer, *command),
        )
        yield Figure(f"a ranked run of {problem}", f"{own / theirs:.2f} × its time", own <= theirs)
