"""Problems that are problem.json and reference.py, in each language and on each kind of device."""

import ast
import json
import os

import pytest
from in_pytorch import HERE, NORMAL, QUICK, N, accepted, output, problem, source, tensor, wrong
from server import Server
from support import judge, kjudge, settings_file, starter, write

ADD = HERE / "add"
ADD_IN_PYTORCH = b"def run_kernel(A, B, N):\n    A.add_(B)\n"


@pytest.mark.parametrize("name", ["add", "quantise", "topk"])
@pytest.mark.parametrize(
    ("file", "language"), [("kernel.c", "c"), ("kernel.cu", "cuda"), ("kernel.py", "triton")]
)
def test_a_problem_of_under_25_lines_is_judged_in_each_language(name, file, language):
    files = [HERE / name / "problem.json", HERE / name / "reference.py"]
    assert sum(len(path.read_text().splitlines()) for path in files) < 25
    device = "cpu" if language == "c" else "emu"
    report = accepted(judge(HERE / name, HERE / name / file, "--device", device, *QUICK))
    assert (report["language"], len(report["cases"])) == (language, 1)
    assert not any("weak" in note for note in report["notes"])


@pytest.mark.parametrize(
    ("name", "old", "new", "words"),
    [
        ("add", "A[i] +=", "A[i] =", "A[0] is"),
        ("quantise", "most / 448;", "most / 447.99F;", "scale[0] is"),
        ("topk", "+ other > x", "+ other < x", "case 6x60: these are not the largest"),
    ],
)
def test_a_wrong_kernel_fails_the_tolerance_or_the_check(name, old, new, words, tmp_path):
    text = (HERE / name / "kernel.c").read_text()
    assert old in text
    kernel = write(tmp_path / "k.c", text.replace(old, new))
    assert words in wrong(judge(HERE / name, kernel, *QUICK))


def test_pytorch_is_scored_on_a_card_against_the_reference(standin, tmp_path):
    config = settings_file(tmp_path, limits={"timing_s": 0})
    kernel = write(tmp_path / "k.py", ADD_IN_PYTORCH)
    report = accepted(judge(ADD, kernel, "--config", config, env=standin("cuda")))
    assert (report["language"], report["device"]) == ("pytorch", "cuda:0")
    [case] = report["cases"]
    assert min(report["score"], case["time_us"], case["baseline_us"]) > 0


def test_a_server_ranks_recalibrates_and_rejudges(tmp_path):
    slow = b"import time\n" + ADD_IN_PYTORCH + b"    time.sleep(0.05)\n"
    devices = [{"name": "cpu", "peaks": {"gflops": 100, "gb_per_s": 50}}]
    settings = {"problems": [str(ADD)], "limits": {"timing_s": 0}, "devices": devices}
    with Server(tmp_path, settings) as server:
        described = server.get("/problems/add").json()
        assert "def run_kernel(A, B, N):" in described["starters"]["pytorch"]["source"]
        ada, bo = server.new_user("ada"), server.new_user("bo")
        first = accepted(server.judge(ada, [("k.py", slow)], problem="add"))
        second = accepted(server.judge(bo, (ADD / "kernel.c").read_bytes(), problem="add"))
        assert (first["language"], first["device"]) == ("pytorch", "cpu")
        assert first["speedup"] < 0.5
        assert first["cases"][0]["baseline_us"] == second["cases"][0]["baseline_us"]

        def ranking():
            return [entry["user"] for entry in server.board("add")["entries"]]

        def organise(*words):
            address = f"http://127.0.0.1:{server.port}"
            own = {"KJUDGE_TOKEN": server.admin, "KJUDGE_SERVER": address, "HOME": str(tmp_path)}
            done = kjudge("admin", *words, env=own)
            assert done.returncode == 0, done.stderr

        assert ranking() == ["bo", "ada"]
        organise("recalibrate", "add")
        [before], [after] = first["cases"], server.report(ada, 1)["cases"]
        assert after["time_us"] == before["time_us"]
        assert after["baseline_us"] == server.report(bo, 2)["cases"][0]["baseline_us"]
        organise("rejudge", "--submission", "2")
        organise("rejudge", "apply", "2")
        [again] = accepted(server.report(bo, 2))["cases"]
        assert again["samples_us"] != second["cases"][0]["samples_us"]
        assert (again["baseline_us"], ranking()) == (after["baseline_us"], ["bo", "ada"])


TYPES = ["fp16", "bf16", "fp32", "fp64", "fp8_e4m3", "fp8_e5m2", "fp4_e2m1x2"]
TYPES += ["int8", "uint8", "int16", "int32", "int64", "bool"]
COPIES = "".join(f"    to_{t}.view(torch.uint8).copy_(from_{t}.view(torch.uint8))\n" for t in TYPES)


@pytest.fixture
def every_type(tmp_path):
    """Copies a tensor of each type. With `adds`, adds the sum of a strided one to one of rank 0."""
    arguments = []
    for kind in TYPES:
        draw = {"uniform": [0, 1 if kind == "bool" else 80]}
        arguments += [tensor(f"from_{kind}", kind, draw=draw), output(f"to_{kind}", kind)]
    arguments += [
        tensor("strided", "fp64", ["N"], strides=[3], draw=NORMAL),
        output("total", "fp64", [], draw=NORMAL),
        {"name": "adds", "type": "bool"},
        {"name": "third", "type": "fp64"},
        N,
    ]
    names = ", ".join(argument["name"] for argument in arguments)
    reference = f"import torch\ndef run_kernel({names}):\n{COPIES}"
    reference += "    total += strided.sum() * third * adds\n"
    cases = [{"N": 99, "adds": True, "third": 1 / 3}]
    return problem(tmp_path / "types", arguments, reference, cases)


def generated(folder, language):
    return json.loads(kjudge("problems", folder, "--json").stdout)["starters"][language]["source"]


@pytest.mark.parametrize(("language", "name"), [("c", "k.c"), ("cuda", "k.cu")])
def test_every_type_reaches_a_generated_starter(language, name, every_type, tmp_path):
    copies = "".join(f"to_{t}[i] = from_{t}[i];" for t in TYPES)
    body = f"for (int i = 0; i < N; i++) {{ {copies} *total += strided[3 * i] * third * adds; }}"
    text = generated(every_type, language)
    if language == "cuda":
        parameters = text.rpartition("run_kernel(")[2].partition(")")[0]
        names = ", ".join(each.split()[-1].lstrip("*") for each in parameters.split(","))
        text = text.replace("kernel()\n{", f"kernel({parameters})\n{{")
        text = text.replace(">>>()", f">>>({names})")
    kernel = write(tmp_path / name, text.replace("{\n}", f"{{{body}}}"))
    accepted(judge(every_type, kernel, *QUICK))


def test_every_type_reaches_python(every_type, tmp_path):
    for language in ("pytorch", "triton", "tilelang"):
        assert len(ast.parse(generated(every_type, language)).body[-1].args.args) == 31
    body = COPIES + "    assert adds is True and strided.stride() == (3,) and total.dim() == 0\n"
    body += "    total += strided.sum() * third\n"
    kernel = write(tmp_path / "k.py", generated(every_type, "pytorch").replace("    pass\n", body))
    assert accepted(judge(every_type, kernel, *QUICK))["language"] == "pytorch"


def test_generate_makes_inputs_and_an_integer_output_may_be_off_by_its_steps(tmp_path):
    folder = problem(
        tmp_path / "ranks",
        [tensor("order", "int32"), output("twice", "int32", tolerance=1), N],
        """
        import torch
        def generate(values, device):
            return {"order": torch.randperm(values["N"], device=device)}
        def run_kernel(order, twice, N):
            twice.copy_(2 * order)
        """,
        [{"N": 1}, {"N": 100}, {"N": 200}],
    )
    kernel = """
        void run_kernel(const int *order, int *twice, long N)
        {
            for (long i = 0; i < N; i++)
                twice[i] = 2 * order[i] + (i == 77) * (N / 100);
        }"""
    report = judge(folder, source(tmp_path / "k.c", kernel), *QUICK)
    assert wrong(report).startswith("case case2: twice[77] is")
    mismatch = report["cases"][2]["mismatch"]
    assert (mismatch["count"], mismatch["total"], mismatch["max_abs_error"]) == (1, 200, 2)


def test_set_replaces_sizes_and_the_replay_keeps_them(tmp_path):
    text = (HERE / "topk/kernel.c").read_text().replace("r < R;", "r < 3;")
    kernel = write(tmp_path / "k.c", text)
    report = judge(HERE / "topk", kernel, "--set", "R=4", "--set", "K=2", *QUICK)
    assert "2 of 8 elements are wrong" in wrong(report)
    assert report["cases"][0]["values"] == {"R": 4, "C": 60, "K": 2}
    assert "--set 'R=4 K=2'" in report["replay"]
    assert any("no board" in note for note in report["notes"])


@pytest.mark.parametrize(
    ("size", "words"),
    [
        ("M=2", "has no size M; it has N"),
        ("N", "takes NAME=VALUE"),
        ("N=big", "--set N:"),
        ("N=0", "not a whole number of at least 1"),
        ("N=1.5", "not a whole number of at least 1"),
    ],
)
def test_a_size_that_cannot_be_is_a_mistake_in_the_command(size, words):
    for command in (("run", ADD, ADD / "kernel.c"), ("problem", "check", ADD)):
        done = kjudge(*command, "--set", size)
        assert (done.returncode, words in done.stderr) == (2, True), done.stderr


def test_a_shipped_problem_needs_no_python_on_a_cpu_and_takes_set(tmp_path):
    without = os.environ | {"KJUDGE_PYTHON": str(tmp_path / "absent")}
    name = "fused_add_rmsnorm"
    report = accepted(judge(name, starter(name), "--set", "B=2", env=without))
    assert report["score"] > 0
    assert {case["values"]["B"] for case in report["cases"] if not case["hidden"]} == {2}
    report = judge(ADD, ADD / "kernel.c", env=without)
    assert (report["verdict"], "install-deps" in report["message"]) == ("judge_error", True)
