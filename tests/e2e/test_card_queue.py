"""A server's queue on a card."""

import os
from pathlib import Path

from cards import RMSNORM
from server import Server, wait_for
from support import BUILD, ROOT

STARTER = (ROOT / "kernels" / RMSNORM / "starters/starter.cu").read_text()
NEVER_RETURNS = '#include <unistd.h>\nextern "C" void run_kernel() { for (;;) pause(); }'


def with_own_locks(*kept):
    """A wrapper that gives a server its own /tmp, so that its jobs hold up no other test's."""
    script = """set -e; exec 7<"$1" 8<"$2"; mount -t tmpfs none /tmp; mkdir -p "$1" "$2"
        mount --no-canonicalize --rbind /proc/self/fd/7 "$1"
        mount --no-canonicalize --rbind /proc/self/fd/8 "$2"
        shift 2; exec 7<&- 8<&- setpriv --inh-caps=-all --ambient-caps=-all "$@" """
    as_user = ["--map-current-user", "--keep-caps"] if os.geteuid() else []
    return ["unshare", *as_user, "--mount", "sh", "-c", script, "sh", *kept]


def test_the_next_jobs_are_built_while_one_has_the_card(standin, tmp_path, monkeypatch):
    for name, value in standin("cuda").items():
        monkeypatch.setenv(name, value)
    settings = {"devices": [{"name": "cuda:0", "suite": "tiny"}], "limits": {"call_s": 600}}
    server = Server(tmp_path, settings)
    server.wrapper = with_own_locks(tmp_path.parent, BUILD)
    with server:

        def submit(source):
            return server.submit(server.admin, [("kernel.cu", source)], mode="test")

        def stage(job):
            return (server.show(server.admin, job)["progress"] or {}).get("stage")

        first = submit(NEVER_RETURNS)
        wait_for(lambda: stage(first) == "checking")
        right, broken = submit(STARTER), submit("not CUDA")
        assert server.report(server.admin, broken)["verdict"] == "compile_error"
        wait_for(lambda: stage(right) == "waiting")
        assert stage(first) == "checking"

        # With the compiler gone, only a kernel that has been built already can pass.
        (Path(os.environ["CUDA_HOME"]) / "bin/compile").unlink()
        server.request("POST", f"/submissions/{first}/cancel", server.admin).json()
        assert server.report(server.admin, right)["verdict"] == "accepted"
