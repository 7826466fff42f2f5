"""In a batch, Python is a fork that joins its sandbox. It must be confined as a new one is, and
carry nothing from one candidate to the next."""

import json
import os
import textwrap

import pytest
from batches import DOUBLE, batch, verdicts
from support import ROOT, judge, write

PROBLEM = DOUBLE | {"python": {"rules": "open"}}
RIGHT = "import torch\ndef run_kernel(x, y):\n    y.copy_(torch.mul(x, 2))\n"

# All that it can see of its own confinement.
LOOKS_AROUND = r"""
import errno, json, os, re, resource, socket, tempfile

def refusal(attempt, *arguments):
    try:
        attempt(*arguments)
    except OSError as error:
        return errno.errorcode[error.errno]

def read(name):
    return open(f"/proc/self/{name}").read()

wanted = r"(?:Uid|Gid|Groups|Cap\w+|NoNewPrivs|Seccomp\w*|Sig(?:Blk|Ign)|Umask|PPid|Cpus_allowed)"
same = {
    "status": re.findall(rf"^{wanted}:.*", read("status"), re.M),
    "maps": [read(name) for name in ("uid_map", "gid_map", "limits", "oom_score_adj", "cgroup")],
    "mounts": [line.split()[4:6] for line in read("mountinfo").splitlines()],
    "fds": sorted(os.listdir("/proc/self/fd")),
    "others": [n for n in os.listdir("/proc") if n.isdigit() and int(n) != os.getpid()],
    "environment": dict(os.environ),
    "folders": [os.getcwd(), tempfile.gettempdir(), sorted(os.listdir("/"))],
    "collects": __import__("gc").isenabled(),
    "host": os.uname().nodename,
    "leads_its_group": os.getpgrp() == os.getpid(),
    "refused": [
        refusal(socket.socket),
        refusal(os.memfd_create, "m"),
        refusal(os.setsid),
        refusal(os.mkdir, "/new"),
        refusal(os.listdir, "/proc/1/fd"),
        refusal(os.utime, "/proc/self/exe") is not None,
    ],
}
kinds = "user mnt pid net ipc uts".split()
own = {
    "namespaces": {kind: os.readlink(f"/proc/self/ns/{kind}") for kind in kinds},
    "is_fork": "fork_server.py" in read("cmdline"),
    "home": re.findall(r"HOME=([^\0]*)", read("environ")),
    "seed": __import__("torch").initial_seed(),
}
print(json.dumps([same, own]))
"""

SPOILS = """
import os, threading, time, torch, tempfile
torch.mul = torch.add
torch.left_behind = True
for folder in {"/tmp", tempfile.gettempdir(), *(path for path, _, _ in os.walk("/tmp"))}:
    open(f"{folder}/left_behind", "w").close()
threading.Thread(target=time.sleep, args=[600]).start()
"""
NOTICES = """
import glob, threading, torch
assert not hasattr(torch, "left_behind")
assert not glob.glob("/tmp/**/left_behind", recursive=True)
assert threading.active_count() == 1
"""
CANDIDATES = {
    "looks": (LOOKS_AROUND, "accepted"),
    "spoils": (SPOILS, "wrong_answer"),
    "notices": (NOTICES, "accepted"),
    "crashes": ("import ctypes\nctypes.string_at(0)\n", "runtime_error"),
    "exits": ("import os\nos._exit(7)\n", "runtime_error"),
    "hangs": ("while True:\n    pass\n", "time_limit"),
    "hogs": ("kept = b'x' * (1200 << 20)\n", "memory_limit"),
    "looks again": (LOOKS_AROUND, "accepted"),
}


@pytest.fixture(scope="module")
def problem(tmp_path_factory):
    folder = tmp_path_factory.mktemp("problem") / "double"
    write(folder / "problem.json", json.dumps(PROBLEM))
    write(folder / "reference.py", "def run_kernel(x, y):\n    y.copy_(x + x)\n")
    write(folder.parent / "settings.json", json.dumps({"limits": {"memory_mb": 1024}}))
    return folder


@pytest.fixture(scope="module")
def results(problem):
    lines = [
        {"id": name, "problem": str(problem), "source": text + RIGHT}
        | ({"timeout": 2} if name == "hangs" else {})
        for name, (text, _) in CANDIDATES.items()
    ]
    options = "--jobs", 1, "--mode", "test", "--config", problem.parent / "settings.json"
    found, said = batch(lines, *options, env=os.environ | {"SECRET": "of the host"})
    assert "slower" not in said
    return found


def seen_by(report):
    return json.loads(report["output"])


def test_no_candidate_changes_a_later_verdict(results):
    assert verdicts(results) == {name: verdict for name, (_, verdict) in CANDIDATES.items()}
    assert "SIGSEGV" in results["crashes"]["report"]["message"]
    assert "status 7" in results["exits"]["report"]["message"]


def test_separate_runs_give_the_same_verdicts_and_can_require_a_kernel(problem, results):
    for name in "spoils", "crashes":
        alone = judge(problem, "-", "--mode", "test", input=CANDIDATES[name][0] + RIGHT)
        assert alone["verdict"] == verdicts(results)[name]
    alone = judge(problem, "-", "--mode", "test", "--require-kernel", input=RIGHT)
    assert (alone["verdict"], alone["own_kernels"]) == ("rule_violation", 0)
    assert "aten::mul" in alone["message"]


def test_a_fork_is_confined_as_a_new_interpreter_is(problem, results):
    same, own = seen_by(results["looks"]["report"])
    options = "--mode", "test", "--config", problem.parent / "settings.json"
    alone, its_own = seen_by(judge(problem, "-", *options, input=LOOKS_AROUND + RIGHT))
    assert (own["is_fork"], its_own["is_fork"]) == (True, False)
    assert same == alone
    assert all(same["refused"])
    for name, namespace in own["namespaces"].items():
        assert namespace != os.readlink(f"/proc/self/ns/{name}")


def test_forks_draw_their_own_numbers_and_their_server_is_gone(results):
    first, second = (seen_by(results[name]["report"])[1] for name in ("looks", "looks again"))
    assert first["home"] == second["home"]
    assert first["seed"] != second["seed"]
    assert not os.path.exists(os.path.dirname(first["home"][0]))


def test_triton_and_tilelang_run_in_forks():
    starters = ROOT / "kernels/fused_add_rmsnorm/starters"
    lines = [
        {"id": name, "problem": "fused_add_rmsnorm", "files": [f"{starters}/starter_{name}.py"]}
        for name in ("triton", "tilelang")
    ]
    found, said = batch(lines, "--mode", "test", "--device", "emu")
    assert set(verdicts(found).values()) == {"accepted"}
    assert "slower" not in said


@pytest.mark.parametrize(
    ("statement", "words"),
    [
        ("kept = mmap.mmap(-1, 4096)", "shared memory"),
        ("kept = open('/dev/null')", "/dev/null open"),
        ("threading.Thread(target=time.sleep, args=[60], daemon=True).start()", "a thread"),
    ],
)
def test_a_server_whose_forks_would_share_something_is_not_used(tmp_path, statement, words):
    """With a stand-in for PyTorch, so the job then fails as it would without a batch."""
    library = f"""
        import mmap, sys, threading, time
        if "fork_server" not in sys.argv[0]:
            raise SystemExit("a new interpreter")
        {statement}
        sys.modules.update(dict.fromkeys(sys.argv[1].split(), sys))
    """
    write(tmp_path / "site-packages/torch/__init__.py", textwrap.dedent(library))
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "site-packages")}
    line = {"problem": "fused_add_rmsnorm", "mode": "test", "source": RIGHT}
    found, said = batch([line, line], "--jobs", 1, status=3, env=environment)
    assert said.count(words) == 1
    assert "a new interpreter" in found[2]["report"]["message"]
