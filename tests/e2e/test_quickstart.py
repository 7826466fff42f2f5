"""deploy/quickstart, on a free port and with the build that is under test."""

import contextlib
import json
import os
import re
import signal
import socket
import subprocess

import pytest
from server import PATIENCE_S, Client, is_alive, wait_for
from support import BUILD, PROBLEMS, ROOT, with_programs


def command(data, port=0):
    options = ["--listen", f"127.0.0.1:{port}", "--data", data, "--build", BUILD]
    return [ROOT / "deploy/quickstart", *options]


def client_for(output):
    return Client(int(re.search(r"serving on http://127\.0\.0\.1:(\d+)", output)[1]))


def entries(client):
    return {problem: client.board(problem)["entries"] for problem in PROBLEMS}


@contextlib.contextmanager
def in_foreground(data):
    """Gives what it has printed by the time it waits, and then presses Ctrl-C."""
    with subprocess.Popen(
        command(data),
        stdout=subprocess.PIPE,
        text=True,
        start_new_session=True,
        # A shell cannot trap a signal that was ignored when it started.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            output = ""
            while "Ctrl-C" not in output:
                line = process.stdout.readline()
                assert line, output
                output += line
            yield output
        finally:
            os.killpg(process.pid, signal.SIGINT)
        assert process.wait(PATIENCE_S) == 0


@contextlib.contextmanager
def in_background(data):
    output = subprocess.check_output([*command(data), "--background"], text=True)
    server = int(re.search(r"kill (\d+)", output)[1])
    try:
        yield output
    finally:
        os.kill(server, signal.SIGTERM)
        wait_for(lambda: not is_alive(server))


def test_it_fills_every_board_and_a_second_run_adds_nothing(tmp_path):
    data = tmp_path / "my data"
    with in_foreground(data) as output:
        client = client_for(output)
        for problem, board in entries(client).items():
            examples = ROOT.glob(f"kernels/{problem}/examples/*.c")
            users = {"starter", *(f"example-{path.stem}" for path in examples)}
            assert {entry["user"] for entry in board} == users
            assert f"{board[0]['score']:.2f}  {board[0]['user']}" in output

        printed = re.search(r"TOKEN=.*\n.*/submissions\n", output)[0]
        receipt = subprocess.check_output(
            ["bash", "-c", printed], env={**os.environ, "no_proxy": "*"}
        )
        client.report((data / "admin.token").read_text().strip(), json.loads(receipt)["id"])
        filled = entries(client)
        assert "admin" in [entry["user"] for entry in filled[PROBLEMS[0]]]
    with pytest.raises(ConnectionRefusedError):
        client.connect()

    with in_background(data) as output:
        assert entries(client_for(output)) == filled
        assert "accepted" not in output


def test_it_sends_nothing_to_whatever_holds_its_port(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as other:
        port = other.getsockname()[1]
        ended = subprocess.run(command(tmp_path, port), capture_output=True, text=True, check=False)
        assert ended.returncode == 3
        assert f"port {port} of 127.0.0.1 is taken" in ended.stderr
        other.setblocking(False)
        with pytest.raises(BlockingIOError):
            other.accept()


def test_where_apparmor_denies_namespaces_it_loads_a_profile_only_when_asked(tmp_path):
    profile = tmp_path / "profile"
    commands = {
        "sysctl": "echo 1",
        "bwrap": "echo 'bwrap: setting up uid map: Permission denied' >&2; exit 1",
        "sudo": 'exec "$@"',
        "apparmor_parser": f"cat >{profile}; exit 1",
    }
    scripts = {name: f"#!/bin/sh\n{line}\n" for name, line in commands.items()}

    def said(*options):
        words = [*command(tmp_path / "data"), *options]
        with with_programs(**scripts) as environment:
            return subprocess.run(
                words, env=environment, capture_output=True, text=True, timeout=PATIENCE_S
            ).stderr

    assert "Add --apparmor" in said()
    assert not profile.exists()
    assert "the profile did not load" in said("--apparmor")
    granted = f'\nprofile kjudge-quickstart "{BUILD}/bin/kjudge{{,-job}}" flags=(unconfined) {{\n'
    assert granted in profile.read_text()
