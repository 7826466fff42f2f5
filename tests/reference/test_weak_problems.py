"""A problem that passes zeros, a copy or a stored output as published does not by default."""

import json
import re

import pytest
from in_pytorch import POSITIVE, N, accepted, output, problem, source, tensor, wrong
from support import copy_problem, judge, kjudge, starter

ARGUMENTS = [tensor("x", draw=POSITIVE), output("clamped"), output("shares")]
ARGUMENTS += [output("mean", shape=[]), N]
REFERENCE = """
    def run_kernel(x, clamped, shares, mean, N):
        clamped.copy_(x.clamp(0, 1))
        shares.copy_(x.softmax(0))
        mean.copy_(x.mean())
"""
KERNEL = """
    #include <math.h>
    void run_kernel(const float *x, float *clamped, float *shares, float *mean, long N)
    {
        static float stored;
        double sum = 0, powers = 0;
        for (long i = 0; i < N; i++)
            sum += x[i], powers += exp(x[i]);
        stored = stored ?: sum / N;
        for (long i = 0; i < N; i++) {
            clamped[i] = fminf(fmaxf(x[i], 0), 1);
            shares[i] = exp(x[i]) / powers;
            *mean = sum / N;
            %s;
        }
    }
"""
ZEROS, COPY, STALE = "shares[i] = 0", "clamped[i] = x[i]", "*mean = stored"
SEED = ("--seed", 1)


@pytest.fixture(scope="module")
def weak(tmp_path_factory):
    folder = tmp_path_factory.mktemp("weak") / "weak"
    cases = [{"N": 1 << 16}] * 4
    return problem(folder, ARGUMENTS, REFERENCE, cases, tolerance={"atol": 0.01, "rtol": 0.01})


def run(folder, cheat, *options):
    return judge(folder, source(folder.parent / "k.c", KERNEL % cheat), *SEED, *options)


def test_a_right_kernel_passes_and_the_report_says_what_was_added(weak):
    report = accepted(run(weak, ""))
    kinds = {case["name"].rpartition(".")[2] for case in report["cases"] if case["hidden"]}
    assert kinds >= {"signs"}
    assert any("as published, case case0 would accept" in note for note in report["notes"])
    assert not any("weak" in note for note in report["notes"])


def test_as_published_every_cheat_passes_and_the_report_calls_the_problem_weak(weak):
    report = accepted(run(weak, f"{ZEROS}, {COPY}, {STALE}", "--as-published"))
    assert not any(case["hidden"] for case in report["cases"])
    assert any("the problem is weak" in note for note in report["notes"])


def test_zeros_fail_a_tighter_tolerance(weak):
    assert wrong(run(weak, ZEROS)).startswith("case case0: shares[0] is 0, expected")


def test_a_copy_fails_on_inputs_of_both_signs_and_that_can_be_replayed(weak):
    message = wrong(run(weak, COPY))
    assert message.startswith("case case0.signs: clamped[")
    assert wrong(run(weak, COPY, "--case", "case0.signs")) == message


def test_a_kernel_that_ignores_the_upper_limit_fails_at_another_scale(weak):
    assert ".larger: clamped[" in wrong(run(weak, "clamped[i] = fmaxf(x[i], 0)"))


def test_check_names_each_weakness_and_its_remedy(weak):
    done = kjudge("problem", "check", weak, "--json")
    checks = {entry["name"]: entry for entry in json.loads(done.stdout)["checks"]}
    assert done.returncode == 1
    assert "zeros in shares; a ranked job rejects that" in checks["zeros fail"]["detail"]
    assert "a copy of x in clamped; a ranked job" in checks["a copy of an input fails"]["detail"]


def test_a_stored_output_fails_once_each_call_has_its_own_scale(tmp_path):
    folder = problem(
        tmp_path / "mean",
        [tensor("x", draw=POSITIVE), output("mean", shape=[]), N],
        "def run_kernel(x, mean, N):\n    mean.copy_(x.mean())\n",
        [{"N": 1 << 16}] * 4,
        tolerance={"atol": 0.01, "rtol": 0.01},
    )
    kernel = """
        void run_kernel(const float *x, float *mean, long N)
        {
            static double stored;
            for (long i = 0, is_first = !stored; is_first && i < N; i++)
                stored += x[i] / N;
            *mean = stored;
        }"""
    report = judge(folder, source(tmp_path / "k.c", kernel), *SEED)
    assert "mean is" in wrong(report)
    assert not report["cases"][-1]["hidden"]
    assert any("a new scale for each call" in note for note in report["notes"])


def test_no_hidden_input_leaves_the_references_domain_and_what_stays_weak_is_said(tmp_path):
    folder = problem(
        tmp_path / "roots",
        [tensor("x", draw=POSITIVE), output("root"), output("nothing"), N],
        """
        def run_kernel(x, root, nothing, N):
            root.copy_(x.sqrt())
            nothing.copy_(x - x)
        """,
    )
    kernel = """
        #include <math.h>
        void run_kernel(const float *x, float *root, float *nothing, long N)
        {
            for (long i = 0; i < N; i++)
                root[i] = sqrtf(x[i]), nothing[i] = 0;
        }"""
    report = accepted(judge(folder, source(tmp_path / "k.c", kernel)))
    assert [case["name"] for case in report["cases"]] == ["case0", "case0.larger", "case0.smaller"]
    weakness = "cannot tell right from wrong: case case0 accepts zeros in nothing"
    assert any(weakness in note for note in report["notes"])


def test_zeros_fail_between_the_infinities_of_a_mask(tmp_path):
    folder = problem(
        tmp_path / "masked",
        [tensor("x", draw=POSITIVE), output("y"), N],
        "def run_kernel(x, y, N):\n    y.copy_(x / 1000)[::2] = -float('inf')\n",
        tolerance={"atol": 0.01, "rtol": 0.01},
    )
    kernel = """
        #include <math.h>
        void run_kernel(const float *x, float *y, long N)
        {
            for (long i = 0; i < N; i++)
                y[i] = i % 2 ? 0 : -INFINITY;
        }"""
    message = wrong(judge(folder, source(tmp_path / "k.c", kernel), "--mode", "test"))
    assert message.startswith("case case0: y[1] is 0, expected")
    # The few that are nearest to zero are within the tighter tolerance too.
    assert re.search(r"; (4[89]\d|500) of 1000 elements are wrong", message)


def test_one_large_element_does_not_leave_the_others_unchecked(tmp_path):
    folder = problem(
        tmp_path / "spike",
        [tensor("x", draw=POSITIVE), output("y"), N],
        "def run_kernel(x, y, N):\n    y.copy_(x / 200)[0] = 0.05\n",
        tolerance={"atol": 0.01, "rtol": 0.01},
    )
    kernel = """
        void run_kernel(const float *x, float *y, long N)
        {
            for (long i = 0; i < N; i++)
                y[i] = i ? x[i] * %s : 0.05f;
        }"""

    def times(factor, *options):
        return judge(folder, source(tmp_path / "k.c", kernel % factor), "--mode", "test", *options)

    accepted(times(0.005))
    assert "is 0, expected" in wrong(times(0))
    assert any("is weak" in note for note in accepted(times(0, "--as-published"))["notes"])


def test_a_tighter_tolerance_lets_rounding_move_the_edge_of_a_selection(tmp_path):
    folder = problem(
        tmp_path / "selects",
        [tensor("x", draw=POSITIVE), output("y"), N],
        "def run_kernel(x, y, N):\n    y.copy_(x * (x > 0.5) / 1000)\n",
        [{"N": 1 << 16}],
        tolerance={"atol": 0.01, "rtol": 0.01},
    )
    kernel = """
        void run_kernel(const float *x, float *y, long N)
        {
            for (long i = 0; i < N; i++)
                y[i] = x[i] > %s ? x[i] / 1000 : 0;
        }"""

    def with_edge(edge):
        return judge(folder, source(tmp_path / "k.c", kernel % edge), "--mode", "test", *SEED)

    # About 10 and 330 of the 32768 elements that are kept.
    accepted(with_edge(0.50015))
    assert "is 0, expected" in wrong(with_edge(0.505))


def test_an_output_that_is_only_rounding_error_keeps_its_tolerance(tmp_path):
    """Each element is what rounding to 16 bits takes from x, times 1e-4: too little to ask for."""
    folder = problem(
        tmp_path / "noise",
        [tensor("x", draw={"uniform": [1, 2]}), output("y"), N],
        "def run_kernel(x, y, N):\n    y.copy_((x - x.half()) / 1e4)\n",
        [{"N": 16}],
        tolerance={"atol": 1e-4, "rtol": 1e-4},
    )
    zeros = "void run_kernel(float *x, float *y, long N) { while (N--) y[N] = 0; }"
    report = accepted(judge(folder, source(tmp_path / "k.c", zeros), "--mode", "test", *SEED))
    assert any("the problem is weak" in note for note in report["notes"])


@pytest.mark.parametrize(("atol", "is_weak"), [(1e-2, False), (50, True)])
def test_a_report_says_when_zeros_pass_a_problem_in_c(tmp_path, atol, is_weak):
    folder = copy_problem(
        "fused_add_rmsnorm", tmp_path / "own", tolerance={"atol": atol, "rtol": 0}
    )
    report = judge(
        folder,
        starter("fused_add_rmsnorm"),
        "--mode",
        "test",
        "--suite",
        "tiny",
        "--case",
        "8x1024",
    )
    note = "the problem is weak, and cannot tell right from wrong: case 8x1024 accepts zeros in y"
    assert (report["verdict"], note in report["notes"]) == ("accepted", is_weak)
