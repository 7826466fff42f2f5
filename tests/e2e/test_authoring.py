"""`kjudge problem new` and `kjudge problem check`."""

import json

import pytest
from support import PROBLEMS, copy_problem, judge, kjudge, settings_file, write

CLAIMS = {
    "the reference is finite and repeatable",
    "zeros fail",
    "a constant fails",
    "a stale output fails",
    "an output scaled by 1.05 fails",
    "a missing tail fails",
    "inputs rounded to fp8 fail",
    "the baseline passes",
    "the bound is below the baseline",
    "starter.c passes",
}


def check(problem, *options):
    done = kjudge("problem", "check", problem, "--json", *options)
    result = json.loads(done.stdout)
    assert done.returncode == (0 if result["ok"] else 1)
    return {entry["name"]: entry for entry in result["checks"]}


def failures(problem):
    failed = {name: entry for name, entry in check(problem).items() if entry["status"] == "failed"}
    assert all(entry["remedy"] for entry in failed.values())
    return failed


def edit(path, old, new):
    text = path.read_text()
    assert old in text
    path.write_text(text.replace(old, new))


def change(folder, action):
    data = json.loads((folder / "problem.json").read_text())
    action(data)
    write(folder / "problem.json", json.dumps(data))


@pytest.fixture
def skeleton(tmp_path):
    assert kjudge("problem", "new", "--plugin", tmp_path / "my-gate").returncode == 0
    # It has a test of its own, which spares the others the start of PyTorch.
    (tmp_path / "my-gate/baseline.py").unlink()
    return tmp_path / "my-gate"


@pytest.mark.parametrize("problem", PROBLEMS)
def test_each_shipped_problem_tells_right_from_wrong(problem):
    checks = check(problem)
    assert {name for name, entry in checks.items() if entry["status"] == "ok"} == set(checks)
    arguments = json.loads(kjudge("problems", problem, "--json").stdout)["arguments"]
    inputs = [a["name"] for a in arguments if a["role"] == "input" and "int" not in a["type"]]
    assert set(checks) >= CLAIMS | {"baseline.py passes"} | {
        f"{name} affects the output" for name in inputs
    }
    for name, entry in checks.items():
        if "margin" in entry:
            assert entry["margin"] <= 1 if name.endswith("passes") else entry["margin"] > 2


def test_mla_with_faint_inputs_is_rejected(tmp_path):
    folder = copy_problem("mla", tmp_path / "mla")

    def weaken(data):
        for argument in data["arguments"][:4]:
            argument["draw"] = {"normal": [0, 0.125]}

    change(folder, weaken)
    failed = failures(folder)
    assert set(failed) >= {
        "an output scaled by 1.05 fails",
        "inputs rounded to fp8 fail",
        "q affects the output",
        "k_pe affects the output",
    }
    assert all(entry["margin"] < 1 for entry in failed.values())


def test_the_skeleton_works_from_init_to_score(skeleton, tmp_path):
    assert not failures(skeleton)
    assert kjudge("init", skeleton, "--lang", "cpp", cwd=tmp_path).returncode == 0
    config = settings_file(tmp_path, problems=["my-gate"])
    report = judge("my_gate", tmp_path / "my_gate.cpp", "--config", config)
    assert (report["problem"], report["verdict"]) == ("my_gate", "accepted")
    assert report["score"] > 0


def test_new_starts_a_problem_in_pytorch_that_passes_its_check(tmp_path):
    assert kjudge("problem", "new", tmp_path / "gate").returncode == 0
    assert {path.name for path in (tmp_path / "gate").glob("reference.*")} == {"reference.py"}
    checks = check(tmp_path / "gate")
    assert {entry["status"] for entry in checks.values()} == {"ok"}, checks
    assert set(checks) >= {"a copy of an input fails", "the baseline passes", "starter.c passes"}


def test_check_accepts_the_minus_infinity_of_a_mask(skeleton):
    (skeleton / "starters/starter.c").unlink()
    edit(skeleton / "reference.c", "f16_from_float(", "f16_from_float(at % 7 == 3 ? -INFINITY : ")
    checks = check(skeleton)
    about_the_reference = {name for name in CLAIMS if "baseline" not in name and ".c" not in name}
    assert {checks[name]["status"] for name in about_the_reference} == {"ok"}


def test_new_leaves_a_used_folder_alone(skeleton):
    write(skeleton / "statement.md", "mine")
    done = kjudge("problem", "new", skeleton)
    assert done.returncode == 2
    assert "is not empty" in done.stderr
    assert (skeleton / "statement.md").read_text() == "mine"


@pytest.mark.parametrize(
    ("file", "old", "new", "claim", "detail"),
    [
        ("problem.json", '"fp16"', '"fp8"', "the problem loads", "arguments[0].type: expected one"),
        ("problem.json", '"M": 256', '"M": 4e15', "the problem loads", "limit of 16 TB"),
        ("problem.json", '"M": 16, ', "", "every case can be drawn", "'M' has no value, in case"),
        ("problem.json", '"6 * M', '"6000 * M', "the bound is below the baseline", "µs against"),
        ("problem.json", '"rtol": 2e-3', '"rtol": 0.1', "an output scaled by 1.05 fails", "error/"),
        ("problem.json", '"atol": 2e-3', '"atol": 100', "zeros fail", "error/tolerance 0."),
        ("reference.c", ")) * up)", ")) * up * 1e3F)", "the reference is finite", "case loud"),
        ("reference.c", "task self", "task self self", "the reference builds", "reference.c:"),
        ("reference.c", "self->rows[i] *", "i *", "the reference is finite", "row 128 alone"),
        (
            "reference.c",
            ")) * up)",
            ")) * (up * 0 + 1))",
            "up affects the output",
            "tolerance 0.00",
        ),
        ("baseline.c", "*= right", "+= right", "the baseline passes", "out[0, "),
        ("starters/starter.c", "i < M * N", "i < M * N - 1", "starter.c passes", "never written"),
    ],
)
def test_check_names_each_kind_of_mistake(file, old, new, claim, detail, skeleton):
    edit(skeleton / file, old, new)
    failed = failures(skeleton)
    assert any(name.startswith(claim) and detail in failed[name]["detail"] for name in failed), (
        failed
    )


def test_an_edited_reference_is_built_again_and_is_a_new_version(skeleton):
    kernel = skeleton / "starters/starter.c"
    before = judge(skeleton, kernel, "--mode", "test")
    edit(skeleton / "reference.c", ")) * up)", ")) * up * 2)")
    after = judge(skeleton, kernel, "--mode", "test")
    assert (before["verdict"], after["verdict"]) == ("accepted", "wrong_answer")
    assert "about 0.5 times" in after["message"]
    assert before["problem_version"] != after["problem_version"]


def test_a_wrong_baseline_is_never_the_contestants_fault(skeleton):
    edit(skeleton / "baseline.c", "*= right", "+= right")
    report = judge(skeleton, skeleton / "starters/starter.c")
    assert report["verdict"] == "judge_error"
    assert "the baseline is wrong on this host" in report["message"]


def test_a_stuck_baseline_is_never_the_contestants_fault(skeleton, tmp_path):
    edit(
        skeleton / "baseline.c",
        "    float *left =",
        "    for (volatile int i = 1; i;) {}\nfloat *left =",
    )
    kernel = skeleton / "starters/starter.c"
    assert judge(skeleton, kernel, "--mode", "test")["verdict"] == "accepted"
    config = settings_file(tmp_path, limits={"job_s": 10, "call_s": 1})
    report = judge(skeleton, kernel, "--config", config)
    assert report["verdict"] == "judge_error"
    assert "the baseline ran out of time" in report["message"]


def test_a_case_beyond_the_hosts_memory_is_refused_before_it_is_allocated(skeleton):
    edit(skeleton / "problem.json", '"M": 256', '"M": 4e9')
    report = judge(skeleton, skeleton / "starters/starter.c", "--mode", "test")
    assert report["verdict"] == "judge_error"
    assert "GB of memory, and this host has" in report["message"]


EVERY_TYPE = {"fp16": "uint16_t", "bf16": "uint16_t", "fp32": "float"} | {
    "int32": "int32_t",
    "int64": "int64_t",
}


def test_every_type_and_scalar_reaches_the_kernel(skeleton, tmp_path):
    """Thirteen arguments, so some travel on the stack, with reals between the integers."""
    arguments, parameters, copies, references = [], [], "", ""
    for name, c_type in EVERY_TYPE.items():
        draw = {"uniform": [1, 100]}
        arguments += [
            {"name": f"from_{name}", "type": name, "shape": ["N"], "draw": draw},
            {"name": f"to_{name}", "type": name, "shape": ["N"], "output": True},
        ]
        parameters += [f"const {c_type} *from_{name}", f"{c_type} *to_{name}"]
        copies += f"memcpy(to_{name}, from_{name}, N * sizeof({c_type}));"
        references += (
            f'memcpy(kj_tensor(call, "to_{name}"), kj_tensor(call, "from_{name}"),'
            f' kj_size(call, "N") * sizeof({c_type}));'
        )
    arguments.insert(1, {"name": "half", "type": "fp32"})
    parameters.insert(1, "float half")
    arguments += [{"name": "N", "type": "int64"}, {"name": "three", "type": "fp32"}]
    parameters += ["int64_t N", "float three"]
    suites = {"small": {"cases": [{"name": "a", "values": {"N": 999, "half": 0.5, "three": 3}}]}}
    fields = {"arguments": arguments, "rows": 1, "flops": 0, "bytes": "N", "suites": suites}
    change(skeleton, lambda data: data.update(fields))
    write(
        skeleton / "reference.c",
        '#include "problems/plugin.h"\n'
        f"static void copy(const kj_call *call, const int64_t *r, int64_t n) {{ {references} }}\n"
        "const kj_plugin kjudge_plugin = {KJ_PLUGIN_VERSION, copy};",
    )

    def verdict(extra):
        kernel = (
            f"#include <stdint.h>\n#include <string.h>\nvoid run_kernel({', '.join(parameters)})"
            f"{{ if (half != 0.5f || three != 3) return; {copies} {extra} }}"
        )
        report = judge(skeleton, write(tmp_path / "copy.c", kernel))
        return report["verdict"], report["message"]

    assert verdict("") == ("accepted", "")
    for name in EVERY_TYPE:
        outcome, message = verdict(f"to_{name}[998] += 64;")
        assert outcome == "wrong_answer"
        assert f"to_{name}[998] is" in message


def test_a_wrong_pytorch_baseline_fails_and_one_that_cannot_be_tried_warns(skeleton, monkeypatch):
    write(skeleton / "baseline.py", "def run_kernel(*arguments):\n    pass\n")
    assert "never written" in failures(skeleton)["baseline.py passes"]["detail"]
    monkeypatch.setenv("KJUDGE_PYTHON", str(skeleton / "absent"))
    untried = check(skeleton)["baseline.py passes"]
    assert untried["status"] == "warning"
    assert "install-deps --python" in untried["remedy"]
