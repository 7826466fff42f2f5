"""`kjudge init` and `kjudge run`, as a contestant uses them."""

import contextlib
import json
import math
import os
import pty
import re
import shutil
import subprocess

import pytest
from support import (
    KJUDGE,
    PROBLEMS,
    ROOT,
    copy_problem,
    judge,
    kjudge,
    settings_file,
    starter,
    write,
    zeros_kernel,
)

RMSNORM = "fused_add_rmsnorm"
GOOD = starter(RMSNORM)
QUICK = ("--mode", "test", "--suite", "tiny")
TIMED = ("--case", "256x1024")
EXAMPLES = sorted(ROOT.glob("kernels/*/examples/*.c"))


def cases_of(problem, suite):
    """The names of the public cases and of the hidden ones, read from problem.json."""
    suites = json.loads((ROOT / "problems" / problem / "problem.json").read_text())["suites"]
    body = suites[suites[suite]] if isinstance(suites[suite], str) else suites[suite]
    return [[case["name"] for case in body.get(kind, [])] for kind in ("cases", "hidden")]


def assert_accepted(report):
    assert (report["verdict"], report["message"]) == ("accepted", "")
    assert {case["verdict"] for case in report["cases"]} == {"accepted"}


def changed(problem, before, after):
    source = starter(problem).read_text()
    assert source.count(before) == 1
    return source.replace(before, after)


def peaks_file(folder, gflops, gb_per_s):
    peaks = {"gflops": gflops, "gb_per_s": gb_per_s}
    return settings_file(folder, devices=[{"name": "cpu", "peaks": peaks}])


def refusal(*arguments, **options):
    done = kjudge(*arguments, **options)
    assert (done.returncode, done.stdout) == (2, "")
    return done.stderr


def shell(command, cwd):
    path = f"{KJUDGE.parent}:{os.environ['PATH']}"
    return subprocess.run(
        command,
        shell=True,
        cwd=cwd,
        env=os.environ | {"PATH": path},
        capture_output=True,
        text=True,
    )


# Right kernels


@pytest.mark.parametrize("problem", PROBLEMS)
def test_the_c_starter_is_ranked_with_the_score_that_its_times_give(problem, tmp_path):
    assert kjudge("init", problem, "--lang", "c", cwd=tmp_path).returncode == 0
    brief = settings_file(tmp_path, limits={"timing_s": 0})
    report = judge(problem, f"{problem}.c", "--config", brief, cwd=tmp_path)
    assert_accepted(report)
    fields = ("problem", "language", "device", "clock", "mode", "suite", "held", "replay")
    expected = [problem, "c", "cpu", "outside", "ranked", "small", False, None]
    assert [report[field] for field in fields] == expected
    public, hidden = cases_of(problem, "small")
    listed = [(name, False) for name in public] + [(name, True) for name in hidden]
    assert [(case["name"], case["hidden"]) for case in report["cases"]] == listed

    scores = []
    for case in report["cases"]:
        if case["time_us"] is None:
            assert {case[key] for key in ("ci_us", "baseline_us", "bound_us", "score")} == {None}
            continue
        assert (case["hidden"], case["calls"]) == (False, 10)
        assert 0 < case["ci_us"][0] <= case["time_us"] <= case["ci_us"][1]
        peaks = report["peaks"]
        bound = max(case["flops"] / peaks["gflops"], case["bytes"] / peaks["gb_per_s"]) / 1000
        assert case["bound_us"] == pytest.approx(bound, abs=0.001)
        scores.append(speed_of_light(case["time_us"], case["baseline_us"], bound))
        assert case["score"] == pytest.approx(scores[-1], abs=0.01)
    assert report["score"] == pytest.approx(sum(scores) / len(scores), abs=0.01)
    assert report["score"] == round(report["score"], 2)


def speed_of_light(kernel, baseline, bound):
    if kernel < bound:
        return min(150, 100 + 10 * math.log2(bound / kernel))
    return 100 * (baseline - bound) / (kernel + baseline - 2 * bound)


@pytest.mark.parametrize("problem", PROBLEMS)
def test_the_cpp_starter_passes_the_public_cases_untimed_in_test_mode(problem, tmp_path):
    assert kjudge("init", problem, "--lang", "cpp", cwd=tmp_path).returncode == 0
    report = judge(problem, f"{problem}.cpp", "--mode", "test", cwd=tmp_path)
    assert_accepted(report)
    assert (report["language"], report["mode"], report["score"]) == ("cpp", "test", None)
    assert [case["name"] for case in report["cases"]] == cases_of(problem, "small")[0]
    assert {case["time_us"] for case in report["cases"]} == {None}


@pytest.mark.parametrize("problem", PROBLEMS)
def test_the_starter_passes_the_tiny_suite_and_its_hidden_cases(problem):
    report = judge(problem, starter(problem), "--suite", "tiny")
    assert_accepted(report)
    public, hidden = cases_of(problem, "tiny")
    assert [case["name"] for case in report["cases"]] == public + hidden


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.name)
def test_an_example_is_accepted(example):
    assert_accepted(judge(example.parent.parent.name, example, "--mode", "test"))


def test_one_core_is_shared_and_the_report_says_so():
    core = max(os.sched_getaffinity(0))
    report = judge(RMSNORM, GOOD, *TIMED, preexec_fn=lambda: os.sched_setaffinity(0, {core}))
    assert_accepted(report)
    assert report["score"] > 0
    assert any("the clock is coarse" in note for note in report["notes"])


# Scores


def test_the_bound_comes_from_the_peaks_in_the_settings(tmp_path):
    report = judge(RMSNORM, GOOD, *TIMED, "--config", peaks_file(tmp_path, 1e6, 2000))
    (case,) = report["cases"]
    assert report["peaks"] == {"gflops": 1e6, "gb_per_s": 2000}
    assert (case["flops"], case["bytes"]) == (5 * 256 * 1024, 2 * (4 * 256 * 1024 + 1024))
    assert (case["bound_us"], case["calls"]) == (1.05, 100)


def test_a_baseline_under_the_bound_is_a_judge_error_that_names_the_peaks(tmp_path):
    report = judge(RMSNORM, GOOD, *TIMED, "--config", peaks_file(tmp_path, 77, 0.001))
    assert (report["verdict"], report["score"]) == ("judge_error", None)
    assert "77 GFLOP/s, 0.001 GB/s" in report["message"]


@pytest.mark.parametrize(("gb_per_s", "held"), [(1000, False), (0.001, True)])
def test_a_curve_replaces_the_formula_and_a_time_far_under_the_bound_is_held(
    tmp_path, gb_per_s, held
):
    folder = copy_problem(
        RMSNORM, tmp_path / "own", scoring=[{"device": "", "curve": [[1e7, 0], [1, 140]]}]
    )
    report = judge(folder, GOOD, *TIMED, "--config", peaks_file(tmp_path, 1e6, gb_per_s))
    assert_accepted(report)
    expected = 140 - 20 * math.log10(report["cases"][0]["time_us"])
    assert report["score"] == pytest.approx(expected, abs=0.01)
    assert report["held"] == held
    assert any("off the board" in note for note in report["notes"]) == held


def test_the_suite_in_the_settings_is_the_one_that_a_case_is_looked_up_in(tmp_path):
    config = settings_file(tmp_path, devices=[{"name": "cpu", "suite": "tiny"}])
    report = judge(RMSNORM, GOOD, "--case", "5x3037", "--config", config)
    assert_accepted(report)
    assert report["suite"] == "tiny"
    assert "no case '5x3037'" in refusal(
        "run", RMSNORM, GOOD, "--case", "5x3037", "--config", config, "--suite", "small"
    )


def test_a_problem_in_the_settings_is_known_by_its_name(tmp_path):
    copy_problem(RMSNORM, tmp_path / "folder", name="own")
    config = settings_file(tmp_path, problems=["folder"])
    report = judge("own", GOOD, *QUICK, "--config", config)
    assert (report["verdict"], report["problem"]) == ("accepted", "own")
    assert ", own" in refusal("run", "onw", GOOD, "--config", config)
    copy_problem("matmul", tmp_path / "namesake", name="own")
    config = settings_file(tmp_path, problems=["folder", "namesake"])
    assert "both named own" in refusal("run", "own", GOOD, *QUICK, "--config", config)


def test_a_problems_version_and_draws_follow_what_its_json_says_not_how_it_is_laid_out(tmp_path):
    def identity(problem):
        report = judge(problem, GOOD, "--suite", "tiny", "--case", "any", "--seed", "1")
        return report["problem_version"], report["cases"][0]["values"]

    path = copy_problem(RMSNORM, tmp_path / "own") / "problem.json"
    data = json.loads(path.read_text(), object_pairs_hook=lambda pairs: dict(reversed(pairs)))
    data["title"] = "Another title"
    write(path, "\ufeff" + json.dumps(data, indent="\t").replace("\n", "\r\n"))
    shipped = identity(RMSNORM)
    assert identity(path.parent) == shipped
    data["suites"]["full"]["cases"][1]["calls"] += 1
    write(path, json.dumps(data))
    assert identity(path.parent)[0] != shipped[0]


# Wrong kernels

STORE_Y = "y[start + i] = (f16)(sum * scale * (float)weight[i]);"


@pytest.mark.parametrize("problem", PROBLEMS)
def test_all_zeros_is_a_wrong_answer(problem, tmp_path):
    report = judge(problem, write(tmp_path / "zeros.c", zeros_kernel(problem)))
    assert (report["verdict"], report["score"]) == ("wrong_answer", None)
    assert [case["verdict"] for case in report["cases"]] == ["wrong_answer"]
    assert re.search(r"\] is 0, expected .*they were (set to|left at) zero$", report["message"])


def wrong_answer(tmp_path, problem, before, after):
    source = write(tmp_path / "wrong.c", changed(problem, before, after))
    report = judge(problem, source, *QUICK, "--seed", "1")
    assert report["verdict"] == "wrong_answer"
    return report["message"]


def test_a_wrong_element_is_named_with_its_value_and_the_right_one(tmp_path):
    store = "residual_out[start + i] = (f16)sum;"
    spoil = """if (row == 5 && i == 700) {
        residual_out[start + i] = 9;
        dprintf(1, "%.5g", (double)(f16)sum);
    }"""
    source = "#include <stdio.h>\n" + changed(RMSNORM, store, f"{store} {spoil}")
    report = judge(RMSNORM, write(tmp_path / "wrong.c", source), *QUICK)
    assert report["message"] == (
        f"case 8x1024: residual_out[5, 700] is 9, expected {report['output']}; "
        "1 of 8192 elements is wrong"
    )


@pytest.mark.parametrize(
    ("store", "pattern"),
    [
        (
            f"if (i < H / 8 * 8) {STORE_Y}",
            r"case 5x3037: y\[0, 3032\] is NaN, expected \S+; 25 of 15185 elements are wrong, "
            "all in the last 5 columns of every row: they were never written",
        ),
        (
            f"if (row < B - 1) {STORE_Y}",
            r"case 8x1024: y\[7, 0\] is NaN, expected \S+; 1024 of 8192 elements are wrong, "
            "all in the last row: they were never written",
        ),
        ("", r".*; 8192 of 8192 elements are wrong: they were never written"),
        (
            "y[start + i] = (f16)(1.25f * sum * scale * (float)weight[i]);",
            r".* of 8192 elements are wrong: they are about 1\.25 times the expected values",
        ),
        (
            f"{STORE_Y} if (i == 3) y[start + i] = (f16)sqrtf(-scale);",
            r".*y\[0, 3\] is NaN, .* in column 3 of every row: the kernel computed NaN for 8;.*",
        ),
    ],
    ids=["last columns", "last row", "nothing written", "scaled", "computed NaN"],
)
def test_a_wrong_answer_names_its_pattern(tmp_path, store, pattern):
    assert re.fullmatch(pattern, wrong_answer(tmp_path, RMSNORM, STORE_Y, store))


def test_a_wrong_answer_in_one_expert_names_it(tmp_path):
    message = wrong_answer(tmp_path, "moe", "if (rows == 0)", "if (rows == 0 || e == 1)")
    assert "all in rows 128 to 223 (only expert 1): they were left at zero" in message
    message = wrong_answer(tmp_path, "moe", "if (rows == 0)", "if (rows == 0 || e != 1)")
    assert "expert" not in message


@pytest.mark.parametrize(
    ("before", "after", "suite", "case"),
    [
        (STORE_Y, "y[start + i] = (f16)sum;", "tiny", "8x1024"),
        (STORE_Y, f"if (H > 7) {STORE_Y}", "tiny", "(any|short)"),
        (
            "#pragma omp parallel for",
            "static int calls; if (B == 256 && ++calls > 3) eps = 1;",
            "small",
            "256x1024",
        ),
    ],
    ids=["public", "hidden", "on a later call"],
)
def test_the_printed_replay_command_gives_the_same_message(tmp_path, before, after, suite, case):
    source = write(tmp_path / "it's $mine" / "my kernel.c", changed(RMSNORM, before, after))
    first = kjudge("run", RMSNORM, source.relative_to(tmp_path), "--suite", suite, cwd=tmp_path)
    verdict, replay = first.stdout.splitlines()[-2:]
    assert re.match(rf"wrong_answer: case {case}: y\[", verdict)
    again = shell(replay.removeprefix("replay: "), tmp_path)
    assert (first.returncode, again.returncode) == (1, 1)
    assert again.stdout.splitlines()[-2:] == [verdict, replay]


def test_each_run_has_inputs_of_its_own(tmp_path):
    source = write(tmp_path / "wrong.c", changed(RMSNORM, STORE_Y, "y[start + i] = (f16)sum;"))
    reports = [judge(RMSNORM, source, *QUICK) for _ in range(2)]
    assert reports[0]["seed"] != reports[1]["seed"]
    assert reports[0]["message"] != reports[1]["message"]


def test_a_compile_error_gives_the_file_and_line(tmp_path):
    report = judge(RMSNORM, write(tmp_path / "k.c", "\nint x = undeclared;\n"))
    assert (report["verdict"], report["cases"]) == ("compile_error", [])
    assert re.match(r"k\.c:2:9: error: .*undeclared", report["message"])


# Sources


@pytest.fixture
def project(tmp_path):
    """The entry needs a header from another folder, and a function that is C but not C++."""
    entry = '#include "../include/root.h"\n' + changed(RMSNORM, "1 / sqrtf(", "inverse_root(")
    write(tmp_path / "src" / "entry.c", entry)
    helper = "#include <math.h>\nfloat inverse_root(float new) { return 1 / sqrtf(new); }\n"
    write(tmp_path / "src" / "root.c", helper)
    declaration = '#ifdef __cplusplus\nextern "C"\n#endif\nfloat inverse_root(float);\n'
    write(tmp_path / "include" / "root.h", declaration)
    return tmp_path


def test_several_files_are_built_together(project):
    files = ("src/root.c", project / "src" / "entry.c", "./include/root.h")
    assert_accepted(judge(RMSNORM, *files, *QUICK, cwd=project))


def test_a_file_that_is_named_twice_counts_once(project):
    assert_accepted(judge(RMSNORM, ".", "src/entry.c", *QUICK, cwd=project))


def test_of_a_folder_only_sources_and_headers_are_taken(project):
    write(project / "a.out", b"\x7fELF\0")
    write(project / ".git" / "old.c", "not C")
    write(project / "src" / "._entry.c", b"\0\5\x16\7")
    (project / "loop").symlink_to(project)
    assert_accepted(judge(RMSNORM, project, *QUICK))


def test_c_with_cpp_builds_each_file_as_what_it_is(project):
    entry = project / "src" / "entry.c"
    write(
        entry.with_suffix(".cpp"), "#include <vector>\nstd::vector<int> v(9);\n" + entry.read_text()
    )
    entry.unlink()
    report = judge(RMSNORM, project, *QUICK)
    assert_accepted(report)
    assert report["language"] == "cpp"


@pytest.mark.parametrize(("name", "language"), [("KERNEL.C", "c"), ("Kernel.CPP", "cpp")])
def test_an_extension_may_be_in_capitals(tmp_path, name, language):
    shutil.copy(GOOD, tmp_path / name)
    report = judge(RMSNORM, tmp_path, *QUICK)
    assert (report["verdict"], report["language"]) == ("accepted", language)


def test_lang_overrules_the_name_of_a_file(tmp_path):
    source = write(tmp_path / "kernel.txt", "namespace cpp_only {}\n" + GOOD.read_text())
    assert_accepted(judge(RMSNORM, source, "--lang", "cpp", *QUICK))


# In GBK the second byte of this character is that of a backslash.
ENDS_LIKE_A_BACKSLASH = "\u8aa0"


@pytest.mark.parametrize(
    ("encoding", "line_end"),
    [("utf-8-sig", "\n"), ("utf-8", "\r\n"), ("gbk", "\n"), ("gbk", "\r\n")],
)
def test_a_source_saved_on_windows_is_judged_like_a_clean_one(tmp_path, encoding, line_end):
    assert ENDS_LIKE_A_BACKSLASH.encode("gbk")[1:] == b"\\"
    comment = f"// \u5f52\u4e00\u5316{ENDS_LIKE_A_BACKSLASH}\n"
    macro = "#define NOTHING /* \u7a7a */\\\n (void)0\n"
    text = macro + changed(RMSNORM, STORE_Y, f"NOTHING; {comment}{STORE_Y}")
    source = write(tmp_path / "\u5185\u6838.c", text.replace("\n", line_end).encode(encoding))
    assert_accepted(judge(RMSNORM, source, *QUICK))


# Bad input


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["rmsnorm", GOOD], f"unknown problem 'rmsnorm'; the problems are {', '.join(PROBLEMS)}"),
        (["./nowhere", GOOD], "cannot open ./nowhere/problem.json: No such file"),
        ([RMSNORM], "usage: kjudge run PROBLEM FILE..."),
        ([RMSNORM, "absent.c"], "cannot open absent.c: No such file"),
        ([RMSNORM, "."], ".: it has no source files"),
        ([RMSNORM, GOOD, "--device", "tpu"], "unknown device 'tpu'; this host has cpu"),
        ([RMSNORM, GOOD, "--lang", "rust"], "unknown language 'rust'; this judge runs c (.c)"),
        ([RMSNORM, GOOD, "--mode", "fast"], "unknown mode 'fast'"),
        ([RMSNORM, GOOD, "--suite", "big"], "has no suite 'big'; it has full, small, tiny"),
        ([RMSNORM, GOOD, "--case", "1x1"], "has no case '1x1'; it has 32x4096, 256x1024"),
        ([RMSNORM, GOOD, "--case", "odd", "--mode", "test"], "odd is a hidden case"),
        ([RMSNORM, GOOD, "--seed", "-1"], "the seed '-1' is not a whole number"),
        ([RMSNORM, GOOD, "--seed", 2**64], "is not a whole number below 2^64"),
        ([RMSNORM, GOOD, "--seed"], "no value after '--seed'"),
        ([RMSNORM, GOOD, "--fast"], "unknown option '--fast'"),
        ([RMSNORM, GOOD, "--config", "absent.json"], "cannot open absent.json"),
        (
            [RMSNORM, GOOD, "--config", GOOD],
            "invalid JSON at line 1, column 1 (JSON has no comments",
        ),
    ],
)
def test_wrong_usage_gets_its_own_message(tmp_path, arguments, message):
    assert message in refusal("run", "--json", *arguments, cwd=tmp_path)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("k.c", b"", "k.c is empty"),
        ("k.c", b"\x7fELF\2\1\0", "k.c is binary"),
        ("k.c", "int x;".encode("utf-16"), "save it as UTF-8"),
        ("k.c", b" " * (4 << 20) + b";", "over the limit of 4194304 bytes"),
        ("k.rs", b"fn main() {}", "k.rs is in no language that this judge runs"),
        ("-k.c", b"int x;", "starts with '-'"),
        ("k\033[2J.c", b"int x;", "'k\ufffd[2J.c' is not UTF-8, or has a control character"),
    ],
    ids=["empty", "binary", "UTF-16", "large", "language", "option", "escape"],
)
def test_a_bad_file_gets_its_own_message(tmp_path, name, content, message):
    assert message in refusal("run", RMSNORM, write(tmp_path / name, content))


def test_64_files_are_judged_and_65_refused(tmp_path):
    shutil.copy(GOOD, tmp_path)
    for number in range(63):
        write(tmp_path / f"{number}.h", "\n")
    assert_accepted(judge(RMSNORM, tmp_path, *QUICK))
    write(tmp_path / "last.h", "\n")
    assert "1 to 64 files" in refusal("run", RMSNORM, tmp_path)


def test_init_overwrites_nothing(tmp_path):
    mine = write(tmp_path / "moe.c", "my work")
    assert "moe.c exists already" in refusal("init", "moe", cwd=tmp_path)
    assert mine.read_text() == "my work"


def test_init_does_not_write_c_under_another_languages_name(tmp_path):
    assert "moe.rs is in no language" in refusal("init", "moe", "moe.rs", cwd=tmp_path)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("arguments", "language"),
    [([], "c"), (["my kernel.cc"], "cpp"), (["k.txt", "--lang", "cpp"], "cpp")],
)
def test_the_command_that_init_suggests_judges_the_starter(tmp_path, arguments, language):
    command = kjudge("init", RMSNORM, *arguments, cwd=tmp_path).stdout.split("with: ")[1].strip()
    report = json.loads(shell(f"{command} {' '.join(QUICK)} --json", tmp_path).stdout)
    assert (report["verdict"], report["language"]) == ("accepted", language)


# The terminal


def on_a_terminal(*arguments, **environment):
    master, slave = pty.openpty()
    environment = os.environ | {"TERM": "xterm", "NO_COLOR": ""} | environment
    command = [KJUDGE, "run", RMSNORM, GOOD, *arguments]
    with subprocess.Popen(command, stdout=slave, stderr=slave, env=environment) as process:
        os.close(slave)
        # Reading fails, where a pipe would end, once the program has closed its side.
        shown = b""
        with contextlib.suppress(OSError):
            while piece := os.read(master, 65536):
                shown += piece
    os.close(master)
    assert process.returncode == 0, shown
    return shown.decode()


def test_a_terminal_gets_one_live_line_and_then_a_table_in_colour():
    *progress, report = on_a_terminal(*TIMED).split("\r\033[K")
    assert {"building", "timing 256x1024: call 1 of 110"} <= set(progress)
    assert "\n" not in "".join(progress)
    assert report.startswith(f"{RMSNORM} in c on cpu")
    assert "\033[1;32maccepted" in report


def test_no_color_keeps_the_live_line_and_drops_the_colour():
    *progress, report = on_a_terminal(*QUICK, NO_COLOR="1").split("\r\033[K")
    assert "building" in progress
    assert "accepted" in report
    assert "\033" not in report


def test_a_pipe_gets_the_plain_table_and_no_progress():
    done = kjudge("run", RMSNORM, GOOD, *TIMED, env=os.environ | {"TERM": "xterm"})
    assert done.stderr == "" or re.fullmatch("waiting for another job .*\n", done.stderr)
    assert "\033" not in done.stdout
    row = r"^256x1024 +accepted +(\S+) +(\S+)-(\S+) +(\S+) +(\S+) +(\S+)% +memory +(\S+) +\S+$"
    found = re.search(row, done.stdout, re.MULTILINE)
    time, low, high, baseline, bound, share, score = map(float, found.groups())
    rate = float(re.search(r"(\S+) GB/s and", done.stdout)[1])
    assert share == pytest.approx(min(100, 100 * bound / time), abs=0.3)
    assert low <= time <= high
    assert rate == pytest.approx(2 * (4 * 256 * 1024 + 1024) / time / 1000, abs=0.1)
    assert score == pytest.approx(speed_of_light(time, baseline, bound), abs=0.3)
    assert done.stdout.endswith(f"accepted, score {score:.2f}\n")
