"""Devices behind a launcher: scripts that fail on cue, and a real sshd."""

import getpass
import json
import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from hosts import (
    devices,
    entry,
    kernel,
    outcome,
    stage,
    submit,
    wait_for_call,
    wait_for_service,
)
from server import RMSNORM, Server, is_alive, wait_for
from support import BUILD, KJUDGE, ROOT, kjudge, settings_file, write

FOREVER = {"limits": {"call_s": 600}}


class Node:
    """A launcher that runs its command here, after whatever shell code a test puts first."""

    def __init__(self, folder, label):
        self.label, self.folder = label, folder / label
        script = f"""#!/bin/bash
            cd '{self.folder}' && echo $$ >> "$2.pids"
            [[ ! -e $2.sh ]] || source "./$2.sh"
            exec "$@"
        """
        self.launcher = write(self.folder / "launch", script)
        self.launcher.chmod(0o755)

    def entry(self, **fields):
        return entry(self.label, [str(self.launcher)], **fields)

    def before(self, command, code):
        write(self.folder / "new", code).rename(self.folder / f"{command}.sh")

    def pids(self, command):
        path = self.folder / f"{command}.pids"
        return [int(pid) for pid in path.read_text().split()] if path.exists() else []

    def pretend(self, name, model):
        described = json.dumps({"devices": [{"name": name, "model": model}]})
        self.before("devices", f"echo '{described}'; exit")


@pytest.fixture
def a(tmp_path):
    return Node(tmp_path, "a")


@pytest.fixture
def b(tmp_path):
    return Node(tmp_path, "b")


def test_hosts_of_one_model_form_a_pool_and_fill_all_its_slots(tmp_path, a, b):
    for node in (a, b):
        node.before("job", "echo 'Welcome!'; until [[ -e ../go ]]; do sleep 0.05; done")
    with Server(tmp_path, {"devices": [a.entry(slots=2), b.entry()]}) as server:
        wait_for_service(server, "a", "b")
        own = json.loads(kjudge("devices", "cpu", "--json").stdout)["devices"][0]["model"]
        assert {(each["model"], each["pool"]) for each in devices(server).values()} == {(own, "a")}

        submissions = [submit(server, kernel(), device="b") for _ in range(3)]
        wait_for(lambda: [each["running"] for each in devices(server).values()] == [2, 1])
        assert {stage(server, each) for each in submissions} == {"launching"}
        write(tmp_path / "go", "")
        outcomes = sorted(outcome(server, each) for each in submissions)
        assert outcomes == [("accepted", "a"), ("accepted", "a"), ("accepted", "b")]


def test_a_file_goes_to_the_best_kind_for_it_though_the_server_has_no_such_device(tmp_path, a):
    a.pretend("cuda:0", "Card 9000")
    a.before("job", "head -n 1 > request.tmp; mv request.tmp request; exec cat")
    listed = [{"name": "emu"}, {"name": "cpu", "suite": "tiny"}, a.entry(name="cuda:0")]
    with Server(tmp_path, {"devices": listed}) as server:
        wait_for_service(server, "a")
        assert server.board()["device"] == "emu"
        assert outcome(server, submit(server, kernel())) == ("accepted", "cpu")
        source = (ROOT / "kernels" / RMSNORM / "starters/starter.cu").read_bytes()
        submit(server, [("k.cu", source)])
        wait_for((a.folder / "request").exists)
        request = json.loads((a.folder / "request").read_text())
        assert (request["device"], request["problem"]) == ("cuda:0", RMSNORM)


def test_another_model_is_another_pool_and_its_board_outlasts_its_node(tmp_path, a, b):
    b.pretend("cpu", "Other CPU")
    with Server(tmp_path, {"devices": [a.entry(), b.entry()]}) as server:
        wait_for_service(server, "a", "b")
        assert [each["pool"] for each in devices(server).values()] == ["a", "b"]
        b.before("devices", "echo 'no route to node-b' >&2; exit 255")
        server.restart()
        wait_for(lambda: "no route to node-b" in server.log.read_text())
        board = server.get(f"/problems/{RMSNORM}/leaderboard?device=b").json()
        assert board["device_model"] == "Other CPU"
        assert not devices(server)["b"]["in_service"]
        assert b"node-b" not in server.get("/devices").body


def test_work_waits_for_a_host_that_is_down_and_is_checked_ever_less_often(tmp_path, a):
    a.before("devices", "[[ $(wc -l < devices.pids) == 3 ]] || exit 255")
    with Server(tmp_path, {"devices": [a.entry()]}) as server:
        assert devices(server)["a"]["model"] is None
        assert outcome(server, submit(server, kernel())) == ("accepted", "a")
        log = server.log.read_text()
        assert log.index("checked in 1 s") < log.index("checked in 2 s") < log.index("has passed")


def test_a_launcher_that_is_missing_is_named(tmp_path):
    with Server(tmp_path, {"devices": [entry("a", "no-such-launcher --quiet")]}) as server:
        wait_for(lambda: "no-such-launcher: no such file" in server.log.read_text())
        assert not devices(server)["a"]["in_service"]


@pytest.mark.parametrize(
    ("trouble", "wait_s", "logged"),
    [("exit 255", 120, "ended with status 255"), ("exec sleep 600", 3, "longer than wait_s")],
    ids=["refused", "left waiting"],
)
def test_a_job_that_never_begins_moves_on(tmp_path, a, b, trouble, wait_s, logged):
    with Server(tmp_path, {"devices": [a.entry(wait_s=wait_s), b.entry()]}) as server:
        wait_for_service(server, "a", "b")
        a.before("job", trouble)
        assert outcome(server, submit(server, kernel())) == ("accepted", "b")
        assert logged in server.log.read_text()
        assert not is_alive(a.pids("job")[0])


def test_a_node_that_falls_silent_has_its_job_run_elsewhere(tmp_path, a, b):
    with Server(tmp_path, {"devices": [a.entry(silence_s=1), b.entry()]}) as server:
        wait_for_service(server, "a", "b")
        a.before("job", """echo '{"event": "alive"}'; exec sleep 600""")
        assert outcome(server, submit(server, kernel())) == ("accepted", "b")
        assert "fell silent" in server.log.read_text()


def test_a_job_is_not_run_again_after_a_second_node_is_lost(tmp_path, a, b):
    with Server(tmp_path, {"devices": [a.entry(), b.entry()]} | FOREVER) as server:
        wait_for_service(server, "a", "b")
        submission = submit(server, kernel("pause();"))
        for node in (a, b):
            wait_for(lambda node=node: node.pids("job"))
            wait_for_call(server, submission)
            os.kill(node.pids("job")[0], signal.SIGKILL)
        report = server.report(server.admin, submission)
        assert report["verdict"] == "judge_error"
        assert "lost, twice" in report["message"]
        assert outcome(server, submit(server, kernel()))[0] == "accepted"
        assert len(a.pids("job") + b.pids("job")) == 3


def test_a_node_with_another_version_of_the_problem_leaves_the_job_to_its_pool(tmp_path, a, b):
    with Server(tmp_path, {"devices": [a.entry(), b.entry()]}) as server:
        wait_for_service(server, "a", "b")
        a.before("job", """exec < <(sed -u 's/"problem_version":"/&0/')""")
        assert outcome(server, submit(server, kernel())) == ("accepted", "b")
        assert "this host has version" in server.log.read_text()


def test_a_faulty_card_of_the_servers_own_returns_when_it_is_mended(tmp_path, standin, monkeypatch):
    environment = standin("cuda", flips_bits="yes")
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    source = (ROOT / "kernels" / RMSNORM / "starters/starter.cu").read_bytes()
    with Server(tmp_path, {"devices": [{"name": "cuda:0", "suite": "tiny"}]}) as server:
        submission = submit(server, [("k.cu", source)])
        wait_for(
            lambda: "did not give back the bytes" in (devices(server)["cuda:0"]["reason"] or "")
        )
        assert server.show(server.admin, submission)["status"] == "queued"
        [faults] = Path(environment["CUDA_HOME"]).glob("lib/*.conf")
        faults.write_text(faults.read_text().replace("flips_bits yes\n", ""))
        assert outcome(server, submission) == ("accepted", "cuda:0")


@pytest.fixture
def ssh(tmp_path):
    """A launcher through a real sshd, which ssh itself starts: there is no port."""
    for key in ("host", "user"):
        subprocess.run(["ssh-keygen", "-qt", "ed25519", "-N", "", "-f", tmp_path / key], check=True)
    write(tmp_path / "known_hosts", f"node {(tmp_path / 'host.pub').read_text()}")
    settings = f"""
        HostKey {tmp_path}/host
        AuthorizedKeysFile {tmp_path}/user.pub
        StrictModes no
        PermitUserRC no
        SetEnv XDG_CACHE_HOME={tmp_path}/node-cache
    """
    sshd = f"/usr/sbin/sshd -i -e -f {write(tmp_path / 'sshd_config', settings)}"
    if os.getuid() == 0:
        Path("/run/sshd").mkdir(exist_ok=True)
    options = [
        f"ProxyCommand={sshd}",
        f"UserKnownHostsFile={tmp_path}/known_hosts",
        "BatchMode=yes",
    ]
    return [
        *("ssh", "-F", "none", "-T", "-i", str(tmp_path / "user"), "-l", getpass.getuser()),
        *(f"-o{option}" for option in options),
        "node",
    ]


def processes_of(program):
    found = subprocess.run(["pgrep", "-f", f"^{program}-job"], capture_output=True, text=True)
    return found.stdout.split()


def test_a_node_over_ssh_has_its_own_kjudge_and_its_job_ends_with_the_server(tmp_path, ssh):
    program = tmp_path / "node/bin/kjudge"
    shutil.copytree(KJUDGE.parent, program.parent)
    shutil.copytree(BUILD / "lib", tmp_path / "node/lib")
    settings = {"devices": [entry("far", ssh, program=str(program))]} | FOREVER
    with Server(tmp_path, settings) as server:
        large = kernel() + b"/*" + b"x" * 3_000_000 + b"*/"
        assert outcome(server, submit(server, large)) == ("accepted", "far")

        wait_for_call(server, submit(server, kernel("pause();")))
        assert processes_of(program)
        server.stop(signal.SIGKILL)
        wait_for(lambda: not processes_of(program))


@pytest.mark.parametrize(
    ("listed", "message"),
    [
        ([{"name": "cpu", "launcher": "ssh a"}, {"name": "cpu"}], 'a "label" of its own'),
        ([{"name": "cpu", "label": "a b"}], "devices[0].label: a label is a word"),
        ([{"name": "cpu", "launcher": "srun --comment='a b'"}], "give an array of its words"),
        ([{"name": "cpu", "launcher": " "}], "devices[0].launcher: is empty"),
        ([{"name": "cpu", "launcher": ["srun", 1]}], "devices[0].launcher[1]"),
        ([{"name": "cpu", "slots": 0}], "devices[0].slots"),
        ([{"name": "cpu", "wait_s": 5}], "for a device with a launcher"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_wrong_entry_is_named(tmp_path, listed, message):
    config = settings_file(tmp_path, devices=listed)
    done = kjudge(
        "serve", "--data", tmp_path / "data", "--listen", "127.0.0.1:0", "--config", config
    )
    assert done.returncode == 2
    assert message in done.stderr
