"""A user's program, which test_python_client.py runs where only the client is installed.

uses_client.py PROBLEM [URL TOKEN]; PROBLEM is KernelBench's, and doubles its input."""

import json
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import kjudge
from kjudge.reward import compute_score

PLAIN = """
import torch
class ModelNew(torch.nn.Module):
    def forward(self, x):
        return x + x
"""
TRITON = """
import torch, triton, triton.language as tl
@triton.jit
def double(x, y, n, BLOCK: tl.constexpr):
    i = tl.arange(0, BLOCK)
    tl.store(y + i, 2 * tl.load(x + i, i < n), i < n)
class ModelNew(torch.nn.Module):
    def forward(self, x):
        y = torch.empty_like(x)
        double[(1,)](x, y, x.numel(), 64)
        return y
"""
FALLS_BACK = TRITON.replace(
    "        double[(1,)](x, y, x.numel(), 64)\n",
    "        try:\n            double[(1,)](x)\n        except Exception:\n            y = x * 2\n",
)
# What a model may write.
NONSENSE = ["", "Sorry \0\ud800", '{"answer": 1}', "Use {x}.", "__global__ void k() {}"]

problem, *server = sys.argv[1:]
seen = {"package": kjudge.__file__}
with kjudge.Judge(*server) as judge:
    timed = judge.grade(problem, PLAIN, set={"size": 8, "other": None})
    seen["timed"] = [timed.verdict, timed.speedup, timed.own_kernels, timed.library_operators]
    Path("wrong.py").write_text(PLAIN.replace("x + x", "x"))
    sources = [TRITON, FALLS_BACK, PLAIN, Path("wrong.py"), *NONSENSE]
    own = [(problem, text, {"require_kernel": isinstance(text, str)}) for text in sources]
    reports = judge.grade_many(own, mode="test")
    seen["many"] = [report.verdict for report in reports]
    seen["messages"] = [report.message for report in reports]
    seen["mismatch"] = reports[3]["cases"][-1]["mismatch"]["count"]
    seen["fast_0"] = kjudge.fast_p([*reports, judge.grade("absent", PLAIN)], 0)

    def grade(number):
        return judge.grade("fused_add_rmsnorm", f"#error thread{number}.\n{{", mode="test").message

    with ThreadPoolExecutor(8) as threads:
        seen["threads"] = list(threads.map(grade, range(16)))

if server:
    os.environ["KJUDGE_SERVER"], os.environ["KJUDGE_TOKEN"] = server
seen["rewards"] = [
    compute_score(
        data_source="kernelbench",
        solution_str=f"<think>```a```</think>\n```python\n{source}```\nRun:\n```\nmake\n```",
        ground_truth=problem,
        extra_info={"index": 1, "kjudge": {"mode": "test"}},
    )
    for source in (TRITON, FALLS_BACK)
]
print(json.dumps(seen))
