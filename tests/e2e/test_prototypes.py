"""A kernel that fails because its parameters are not the problem's is told so."""

import pytest
from support import BUILD, judge, write

PROBE = BUILD / "lib/kjudge/probe"  # copies N floats from x to y
COPY = "{ for (int i = 0; i < 16; i++) y[i] = x[i]; }"
MISMATCH = "run_kernel does not match the problem's prototype"


def run(folder, source):
    path = write(folder / "k.c", f"#include <stdint.h>\n{source}\n")
    return judge(PROBE, path, "--suite", "small", "--mode", "test")


@pytest.mark.parametrize(
    ("parameters", "verdict", "difference"),
    [
        (
            "int N, const float *x, /* out, */\n float y[]",
            "runtime_error",
            "y is given the scalar N",
        ),
        ("const float *x, float *bias, float *y", "runtime_error", "y is given the scalar N"),
        ("float *y, const float *x", "runtime_error", "y is given the tensor x (fp32)"),
        ("const _Float16 *x, _Float16 *y", "wrong_answer", "x is given the tensor x (fp32)"),
    ],
)
def test_a_wrong_prototype_is_named_with_the_right_one(tmp_path, parameters, verdict, difference):
    report = run(tmp_path, f"void run_kernel({parameters}) {COPY}")
    assert report["verdict"] == verdict
    assert f"{MISMATCH}: its parameter {difference}" in report["message"]
    assert "void run_kernel(const float *x, float *y, int64_t N" in report["message"]
    assert "null pointer" not in report["message"]


def test_a_prototype_that_is_passed_alike_is_not_blamed(tmp_path):
    source = "void run_kernel(const void *from, uint32_t *restrict to, int n) { __builtin_trap(); }"
    message = run(tmp_path, f"// void run_kernel(int n) {{\n{source}")["message"]
    assert message.startswith("case once")
    assert MISMATCH not in message
