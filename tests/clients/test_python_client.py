"""The Python client, installed in a clean environment outside the checkout."""

import json
import os
import shutil
import socket
import subprocess
import sys
import venv
from pathlib import Path

import foreign
import pytest
from course import Course, scripted
from server import Server
from support import KJUDGE, ROOT, kjudge, write

DOUBLE = """
import torch
class Model(torch.nn.Module):
    def forward(self, x):
        return x * 2
size = 50
def get_inputs():
    return [torch.randn(size)]
def get_init_inputs():
    return []
"""


@pytest.fixture(scope="module")
def python(tmp_path_factory):
    """Runs that environment's Python there, and returns the JSON that it prints."""
    folder = tmp_path_factory.mktemp("client")
    source = shutil.copytree(ROOT / "clients/python", folder / "source")
    venv.create(folder / "venv")
    pip = [sys.executable, "-m", "pip", "--quiet", "--no-cache-dir"]
    subprocess.run(
        [*pip, "wheel", "--no-index", "--no-build-isolation", source], cwd=folder, check=True
    )
    (wheel,) = folder.glob("kjudge-*.whl")
    program = folder / "venv/bin/python"
    subprocess.run([*pip, "--python", program, "install", "--no-index", wheel], check=True)
    shutil.rmtree(source)

    def run(*arguments):
        path = f"{KJUDGE.parent}:{os.environ['PATH']}"
        done = subprocess.run(
            [program, "-I", *map(str, arguments)],
            cwd=folder,
            env=os.environ | {"PATH": path, "no_proxy": "127.0.0.1"},
            capture_output=True,
            text=True,
            timeout=900,
        )
        assert (done.returncode, done.stderr) == (0, "")
        return json.loads(done.stdout)

    return run


@pytest.mark.parametrize("is_remote", [False, True], ids=["this host", "a server"])
def test_it_grades_and_rewards(python, tmp_path, is_remote):
    script = shutil.copy(Path(__file__).with_name("uses_client.py"), tmp_path)
    problem = write(tmp_path / "level1/1_Double.py", DOUBLE)
    if is_remote:
        with Server(tmp_path) as server:
            seen = python(script, problem, f"http://127.0.0.1:{server.port}", server.admin)
    else:
        seen = python(script, problem)
    assert "/venv/" in seen["package"]
    assert Path(seen["package"]).with_name("py.typed").exists()
    verdict, speedup, *usage = seen["timed"]
    assert (verdict, speedup > 0, usage) == ("accepted", True, [0, ["aten::add"]])
    rejected = ["rule_violation", "rule_violation", "wrong_answer", *["compile_error"] * 5]
    assert seen["many"] == ["accepted", *rejected], seen["messages"]
    assert "aten::mul" in seen["messages"][1]
    assert (seen["mismatch"], seen["fast_0"]) == (50, 1 / 9)
    assert all(f"thread{number}." in text for number, text in enumerate(seen["threads"]))
    assert seen["rewards"] == [0.3, 0]


def test_a_problem_of_each_format_travels_whole(python, tmp_path):
    paths = [
        *foreign.one_of_each(tmp_path / "sets"),
        foreign.flashinfer(tmp_path),
        ROOT / "tests/reference/add",
    ]
    write(tmp_path / "sets/problem_7/figure.png", b"\x89PNG\0")
    sends = """if True:
        import sys, kjudge
        judge = kjudge.Judge(*sys.argv[1:3])
        judge.grade_many((path, sys.argv[3]) for path in sys.argv[4:])
        print("null")
    """
    with Course(tmp_path) as course:
        source = scripted("compile_error").decode()
        python("-c", sends, f"http://127.0.0.1:{course.port}", course.admin, source, *paths)

    def describe(path):
        return kjudge("problems", path, "--json").stdout

    assert sorted(map(describe, (course.data / "sent").iterdir())) == sorted(map(describe, paths))


def test_it_waits_out_a_quota_and_raises_when_there_is_no_judge(python, tmp_path):
    program = """if True:
        import json, sys, kjudge
        url, token, nowhere, *sources = sys.argv[1:]
        reports = kjudge.Judge(url, token).grade_many(("moe", text) for text in sources)
        seen = [report.score for report in reports]
        absent = kjudge.Judge(program="false")
        for judge in kjudge.Judge(url, "a"), kjudge.Judge(nowhere, "a"), absent:
            try:
                judge.grade("moe", "")
            except kjudge.JudgeError as error:
                seen.append(str(error))
        print(json.dumps(seen))
    """
    with Course(tmp_path, quotas={"queued": 2}) as course, socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        urls = [f"http://127.0.0.1:{port}" for port in (course.port, closed.getsockname()[1])]
        sources = [scripted(score).decode() for score in range(51, 56)]
        *scores, token, address, local = python(
            "-c", program, urls[0], course.token("ada"), urls[1], *sources
        )
    assert scores == [51, 52, 53, 54, 55]
    assert "does not know that token" in token
    assert "refused" in address
    assert "ended with status 1" in local
