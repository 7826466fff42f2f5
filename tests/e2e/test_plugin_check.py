"""A plug-in's verdict does not depend on luck."""

import json

from submit import RMSNORM, run
from support import copy_problem, judge, write


def test_a_kernel_that_rounds_the_sum_first_passes_on_every_seed(tmp_path):
    """In rows this short, some element is always two steps from the rounded reference."""
    case = {"name": "short_rows", "values": {"B": 1 << 16, "H": 64}}
    folder = copy_problem(RMSNORM, tmp_path / "problem", suites={"small": {"cases": [case]}})
    for seed in range(3):
        options = ("--mode", "test", "--seed", seed)
        report = run(tmp_path, "honest/rounds_sum_first", *options, problem=folder)
        assert report["verdict"] == "accepted", report["message"]


COPIES = """
    #include <stdint.h>
    void run_kernel(const int32_t *x, int32_t *y, int64_t N)
    {
        static int calls;
        int64_t rows = N - (++calls %% 5 == 0 && %d);
        for (int64_t i = 0; i < rows; i++)
            y[i] = x[i];
    }"""
REFERENCE = """
    #include "problems/plugin.h"
    static void copy(const kj_call *call, const int64_t *rows, int64_t count)
    {
        int32_t *x = kj_tensor(call, "x"), *y = kj_tensor(call, "y");
        for (int64_t i = 0; i < count; i++)
            y[rows[i]] = x[rows[i]];
    }
    const kj_plugin kjudge_plugin = {KJ_PLUGIN_VERSION, copy};"""


def test_a_row_of_integers_skipped_on_one_call_in_five_fails_a_sampled_check(tmp_path):
    arguments = [
        {"name": "x", "type": "int32", "shape": ["N"], "draw": {"uniform": [0, 99]}},
        {"name": "y", "type": "int32", "shape": ["N"], "output": True},
        {"name": "N", "type": "int64"},
    ]
    case = {"name": "sampled", "values": {"N": 50_000}, "calls": 20}
    data = {"format": 1, "name": "copy", "title": "", "arguments": arguments}
    data |= {"rows": "N", "flops": 1e12, "bytes": 1, "tolerance": {"atol": 0, "rtol": 0}}
    write(tmp_path / "problem.json", json.dumps(data | {"suites": {"small": {"cases": [case]}}}))
    write(tmp_path / "statement.md", "")
    write(tmp_path / "reference.c", REFERENCE)
    write(tmp_path / "baseline.c", COPIES % 0)
    report = judge(tmp_path, write(tmp_path / "k.c", COPIES % 1), "--seed", 1)
    assert report["verdict"] == "wrong_answer"
    assert "y[49999] is" in report["message"]
    assert "never written (on call 5;" in report["message"]
