"""Runs `kjudge batch`, and has small problems for it."""

import json

import support

RMSNORM = "fused_add_rmsnorm"
QUICK = {"problem": RMSNORM, "mode": "test", "suite": "tiny"}
WRONG = "void run_kernel(void) {}\n"
HANGS = "void run_kernel(void) { for (;;) ; }\n"
DOUBLE = {
    "format": 1,
    "name": "double",
    "title": "y = 2x",
    "arguments": [
        {"name": "x", "type": "fp32", "shape": ["N"], "draw": {"normal": [0, 1]}},
        {"name": "y", "type": "fp32", "shape": ["N"], "output": True},
    ],
    "suites": {"small": {"cases": [{"name": "one", "values": {"N": 100}}]}},
}


def right():
    return support.starter(RMSNORM).read_text()


def as_lines(candidates):
    lines = (each if isinstance(each, str) else json.dumps(each) for each in candidates)
    return "".join(f"{line}\n" for line in lines)


def batch(candidates, *options, status=0, **more):
    """The results by id, and stderr."""
    done = support.kjudge("batch", "-", *options, input=as_lines(candidates), **more)
    assert done.returncode == status, done.stderr + done.stdout
    results = [json.loads(line) for line in done.stdout.splitlines()]
    by_id = {result["id"]: result for result in results}
    assert len(by_id) == len(results)
    return by_id, done.stderr


def verdicts(results):
    return {name: result["report"]["verdict"] for name, result in results.items()}
