"""Small problems in other judges' formats. Each function writes one and returns its path."""

import json
import textwrap

from support import write


def put(path, text):
    return write(path, textwrap.dedent(text).lstrip("\n"))


def xpuoj(root, rows=3, roles='INPUT_CLASS = ["INPUT", "OUTPUT", "INPUT", "INPUT"]'):
    """y = the running sums of x's rows, times alpha."""
    folder = root / "problem_7"
    put(folder / "zh_CN/_title.txt", "行前缀和")
    put(
        folder / "zh_CN/00_题目描述.md",
        """
        ---
        sectionTitle: "题目描述"
        ---
        计算 $y_{ij} = \\alpha \\sum_{k \\le j} x_{ik}$。
        """,
    )
    put(
        folder / "zh_CN/01_接口约定.cuda.md",
        """
        ---
        sectionTitle: "接口约定"
        lang: "cuda"
        ---
        ```cpp
        extern "C" void run_kernel(const float* x, float* y, float alpha, int64_t N);
        ```
        """,
    )
    put(
        folder / "testcase_config.py",
        f"""
        import torch
        {roles}

        def getNumOfTestcases():
            return 2

        def getTestCaseSize():
            M, N, warmup, iters = [({rows}, 5, 1, 10), ({rows}, 33, 1, 10)][int(input()) - 1]
            return [(M, N), (M, N), (), ()], (warmup, iters)

        def genTestCase(sizes):
            x = torch.randn(sizes[0], device="cuda")
            return [x, torch.empty(sizes[1], device=torch.device("cuda:0")), 0.5, sizes[0][1]]

        def baseline(x, y, alpha, N):
            assert x.is_cuda
            y.copy_(alpha * x.cumsum(1))
            torch.cuda.synchronize()

        def check(sizes, original, target, baseline):
            if not torch.allclose(target[1], baseline[1], atol=1e-4):
                print("[FAIL] the sums differ")
                return False
            return True

        def getWorkload(sizes):
            M, N = sizes[0]
            return {{"flops": 2 * M * N, "memory_bytes": 8 * M * N, "dtype": "fp32"}}
        """,
    )
    return folder


def kernelbench(root, name="12_Linear_Gate_", batch_size=4, forward="torch.tanh(self.linear(x))"):
    return put(
        root / "level2" / f"{name}.py",
        f"""
        import torch
        import torch.nn as nn

        class Model(nn.Module):
            def __init__(self, features, width):
                super(Model, self).__init__()
                self.linear = nn.Linear(features, width)

            def forward(self, x, scale):
                return {forward} * scale

        batch_size = {batch_size}
        features, width = 16, 8
        shape = (batch_size, features)

        def get_inputs():
            return [torch.rand(*shape), 2.0]

        def get_init_inputs():
            return [features, width]
        """,
    )


DEFINITION = {
    "name": "split-halves.v1",
    "description": "The sum and the difference of a row's halves.",
    "axes": {
        "rows": {"type": "var", "description": "a | b"},
        "half": {"type": "const", "value": 8},
        "width": {"type": "expr", "expression": "2 * half"},
    },
    "inputs": {
        "x": {"shape": ["rows", "width"], "dtype": "float32"},
        "scale": {"shape": None, "dtype": "float32"},
    },
    "outputs": {
        "total": {"shape": ["rows", "half"], "dtype": "float32"},
        "difference": {"shape": ["rows", "half"], "dtype": "float32"},
    },
    "reference": "def run(x, scale):\n    a, b = x.chunk(2, 1)\n    return scale * (a + b), a - b",
}


def workload(rows, **fields):
    inputs = {"x": {"type": "random"}, "scale": {"type": "scalar", "value": 3}}
    return {"uuid": f"w{rows}", "axes": {"rows": rows}, "inputs": inputs} | fields


def lines(documents):
    return "".join(json.dumps(document) + "\n" for document in documents)


def sol(root, workloads=None, **fields):
    write(root / "halves/definition.json", json.dumps(DEFINITION | fields))
    write(root / "halves/workload.jsonl", lines(workloads or [workload(2), workload(5)]))
    return root / "halves"


def flashinfer(root, workloads=None, **fields):
    traces = [{"workload": each, "solution": None} for each in workloads or [workload(3)]]
    write(root / "workloads/split/halves.jsonl", lines(traces))
    return write(root / "definitions/split/halves.json", json.dumps(DEFINITION | fields))


def solution_json(path, files, **spec):
    sources = [{"path": name, "content": textwrap.dedent(text)} for name, text in files.items()]
    return write(path, json.dumps({"name": "mine", "spec": spec, "sources": sources}))


def gpumode(root):
    """The data nests, and one tensor in it is transposed."""
    folder = root / "practice/affine_py"
    put(root / "practice/utils.py", "def close(a, b):\n    return (a - b).abs().max() < 1e-4\n")
    put(root / "practice/eval.py", "raise SystemExit('the harness ran')\n")
    put(folder / "task.py", "input_t = output_t = tuple\n")
    put(folder / "template.py", "def custom_kernel(data):\n    pass\n")
    put(
        folder / "task.yml",
        """
        files:
          - {"name": "submission.py", "source": "@SUBMISSION@"}
          - {"name": "task.py", "source": "task.py"}
          - {"name": "utils.py", "source": "../utils.py"}
          - {"name": "reference.py", "source": "reference.py"}
          - {"name": "eval.py", "source": "../eval.py"}
        description: |
          Return `x @ w * gain`, and its row sums.
        config:
          main: "eval.py"
        templates:
          Python: "template.py"
        tests:
          - {"size": 3, "positive": True, "seed": 1}
        benchmarks:
          - {"size": 16, "positive": False, "seed": 2}
        """,
    )
    put(
        folder / "reference.py",
        """
        import torch
        from task import input_t
        from utils import close

        def generate_input(size, positive, seed):
            generator = torch.Generator(device="cuda")
            generator.manual_seed(seed)
            x, w = torch.randn(2, size, size, device="cuda", generator=generator).unbind()
            return x.abs() if positive else x.clone(), {"w": w.clone().T, "gain": 2}

        def ref_kernel(data: input_t):
            y = data[0] @ data[1]["w"] * data[1]["gain"]
            return y, y.sum(1)

        def check_implementation(data, output):
            if all(map(close, output, ref_kernel(data))):
                return True, ""
            return False, "far from the product"
        """,
    )
    return folder


def tensara(root):
    """The output is a sum, which solutions add to the zero that it arrives as."""
    folder = root / "scaled-sum"
    put(folder / "problem.md", '---\nslug: "scaled-sum"\ntitle: "Scaled Sum"\n---\n\n$$\ns\n$$\n')
    put(
        folder / "def.py",
        """
        import torch
        from problem import Problem

        class scaled_sum(Problem):
            parameters = [
                {"name": "input", "type": "float", "pointer": True, "const": True},
                {"name": "alpha", "type": "float", "pointer": False, "const": False},
                {"name": "output", "type": "float", "pointer": True, "const": False},
                {"name": "n", "type": "size_t", "pointer": False, "const": False},
            ]

            def __init__(self):
                super().__init__(name="scaled-sum")

            def reference_solution(self, x, alpha):
                with torch.no_grad(), torch.autocast("cuda", enabled=False, dtype=x.dtype):
                    return alpha * x.sum()

            def generate_test_cases(self):
                cases = []
                for name, n in [("n = 2^5", 32), ("n = 100", 100)]:
                    seed = Problem.get_seed(f"{self.name}_{name}")
                    cases.append({
                        "name": name,
                        "length": n,
                        "create_inputs": lambda n=n, seed=seed: (
                            torch.randn(n, device="cuda", dtype=self.param_dtype(0),
                                        generator=torch.Generator(device="cuda").manual_seed(seed)),
                            3,
                        ),
                    })
                return cases

            def generate_sample(self):
                return {"name": "sample", "length": 7,
                        "create_inputs": lambda: (torch.randn(7, device="cuda"), 3)}

            def verify_result(self, expected, actual):
                return torch.allclose(actual, expected, atol=1e-4), {"sum": actual.item()}

            def get_flops(self, case):
                return case["length"]

            def get_extra_params(self, case):
                return [case["length"]]
        """,
    )
    return folder


def one_of_each(root):
    return [make(root) for make in (xpuoj, kernelbench, sol, gpumode, tensara)]
