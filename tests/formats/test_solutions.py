"""Other judges' problems, judged with the solutions that each of those judges takes."""

import json

import foreign
import pytest
from foreign import put
from server import Server
from support import judge, kjudge, write

QUICK = ("--mode", "test")

CUMSUM = """
    #include <stdint.h>
    void run_kernel(const float *x, float *y, float alpha, int64_t N)
    {
        for (int i = 0; i < 3 * N; i++)
            y[i] = alpha * x[i] + (i % N && i != SKIPPED ? y[i - 1] : 0);
    }
"""
MODEL = """
    import torch
    batch_size = 4

    class ModelNew(torch.nn.Module):
        def __init__(self, features, width):
            super().__init__()
            self.named_otherwise = torch.nn.Linear(features, width)

        def forward(self, x, scale):
            assert x.shape == (batch_size, features)
            weights, x = self.named_otherwise, torch.dropout(x, 0.5, True)
            return (scale * torch.tanh(weights.weight @ x.T + weights.bias[:, None])).T
"""


def outcome(report):
    return report["verdict"], report.get("message") or ""


def test_xpuoj_takes_run_kernel_and_passes_on_its_checks_words(tmp_path):
    problem = foreign.xpuoj(tmp_path)
    report = judge(problem, put(tmp_path / "k.c", CUMSUM.replace("SKIPPED", "-1")), *QUICK)
    assert outcome(report) == ("accepted", "")
    assert [case["values"] for case in report["cases"]] == [{"M": 3, "N": 5}, {"M": 3, "N": 33}]
    verdict, message = outcome(
        judge(problem, put(tmp_path / "k.c", CUMSUM.replace("SKIPPED", "40")))
    )
    assert verdict == "wrong_answer"
    assert message.startswith("case 2: the sums differ")


def test_xpuojs_strict_rules_bind_triton_and_leave_pytorch_its_operators(tmp_path):
    problem = foreign.xpuoj(tmp_path)
    source = "def run_kernel(x, y, alpha, N):\n    y.copy_(alpha * x.cumsum(1))\n"
    report = judge(problem, write(tmp_path / "k.py", source), *QUICK)
    assert outcome(report) == ("accepted", "")
    assert (report["own_kernels"], report["library_operators"][0]) == (0, "aten::cumsum")
    report = judge(problem, write(tmp_path / "k.py", "import triton\n" + source), *QUICK)
    assert report["verdict"] == "rule_violation"


def test_kernelbench_shares_weights_constants_and_dropout_and_scores_against_the_model(tmp_path):
    problem = foreign.kernelbench(
        tmp_path, forward="self.linear(torch.dropout(x, 0.5, True)).tanh()"
    )
    report = judge(problem, put(tmp_path / "k.py", MODEL), "--set", "batch_size=3")
    assert outcome(report) == ("accepted", "")
    assert (report["language"], report["device"]) == ("pytorch", "cpu")
    assert report["cases"][0]["values"]["shape_0"] == 3
    assert report["speedup"] > 0


def test_a_solution_that_names_a_card_may_use_pytorchs_compiler_without_one(tmp_path):
    source = MODEL.replace("torch.dropout(x, 0.5, True)", "x.cuda()")
    source += "    ModelNew.forward = torch.compile(ModelNew.forward)\n"
    problem = foreign.kernelbench(tmp_path, forward="self.linear(x).tanh()")
    report = judge(problem, put(tmp_path / "k.py", source), *QUICK)
    assert outcome(report) == ("accepted", "")
    assert "aten::tanh" in report["library_operators"]


def test_a_copy_of_inputs_that_are_never_negative_fails_a_hidden_case(tmp_path):
    problem = foreign.kernelbench(tmp_path, forward="x.relu() / 2")
    copy = "void run_kernel(float *x, double s, float *y) { __builtin_memcpy(y, x, 4 * 64); }"
    report = judge(problem, write(tmp_path / "k.c", copy))
    assert [case["verdict"] for case in report["cases"]] == ["accepted", "wrong_answer"]


def test_a_server_takes_a_solutions_json_which_gets_zeroed_outputs_after_its_inputs(tmp_path):
    files = {
        "ops/main.py": """
            from .parts import halves
            def split(x, scale, total=None, difference=None):
                a, b = halves(x)
                total += scale * (a + b)
                difference += a - b
        """,
        "ops/parts.py": "",
    }
    parts = "ops/parts.py", "def halves(x):\n    return x[:, :8], x[:, 8:]"
    solution = foreign.solution_json(tmp_path / "s.json", files, entry_point="ops/main.py::split")
    foreign.sol(tmp_path / "set")
    with Server(tmp_path, {"problems": ["set"], "devices": [{"name": "cpu"}]}) as server:
        token, sent = server.new_user(), [("s.json", solution.read_text()), parts]
        number = server.submit(token, sent, problem="split_halves_v1", mode="test")
        report = server.report(token, number)
    assert outcome(report) == ("accepted", "")
    assert report["language"] == "pytorch"


def test_a_solutions_json_in_cuda_is_built_as_an_extension_and_emulated(tmp_path):
    source = """
        #include <torch/extension.h>
        __global__ void halves(const float *x, float scale, float *total, float *difference)
        {
            int at = blockIdx.x * 8 + threadIdx.x, from = at + blockIdx.x * 8;
            total[at] = scale * (x[from] + x[from + 8]);
            difference[at] = x[from] - x[from + 8];
        }
        void run(at::Tensor x, double scale, at::Tensor total, at::Tensor difference)
        {
            halves<<<x.size(0), 8>>>(x.data_ptr<float>(), scale, total.data_ptr<float>(),
                                     difference.data_ptr<float>());
        }
        PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) { m.def("run", &run); }
    """
    solution = foreign.solution_json(tmp_path / "s.json", {"k.cu": source}, entry_point="k.cu::run")
    report = judge(foreign.sol(tmp_path), solution, "--device", "emu", *QUICK)
    assert outcome(report) == ("accepted", "")
    assert report["own_kernels"] == 1


@pytest.mark.parametrize(
    ("name", "entry", "complaint"),
    [
        ("main.cpp", "main.cpp::run", "PYBIND11_MODULE"),
        ("main.py", "other.py::run", "other.py is not among the sources"),
        ("empty.py", "empty.py::run", "send that file too"),
        ("main.py", "main.py", "expected FILE::FUNCTION"),
        ("../main.py", "../main.py::run", "../main.py"),
    ],
)
def test_a_solutions_json_that_cannot_run_is_refused_with_the_reason(
    tmp_path, name, entry, complaint
):
    solution = foreign.solution_json(
        tmp_path / "s.json", {name: "" if "empty" in name else "pass"}, entry_point=entry
    )
    done = kjudge("run", foreign.sol(tmp_path), solution)
    assert (done.returncode, complaint in done.stderr) == (2, True)


def test_gpu_mode_gives_a_solution_its_data_and_its_modules_but_not_the_reference(tmp_path):
    solution = """
        import importlib.util, torch
        from task import input_t
        from utils import close
        assert not importlib.util.find_spec("reference")

        def custom_kernel(data: input_t):
            x, rest = data
            assert x.is_cuda and rest["w"].stride() == (1, len(x))
            y = torch.empty(x.shape, device="cuda", dtype=torch.float64)
            y.copy_(x @ rest["w"] * rest["gain"])
            return y, y.sum(1)
    """
    report = judge(foreign.gpumode(tmp_path), put(tmp_path / "k.py", solution), *QUICK)
    assert outcome(report) == ("accepted", "")
    assert [case["name"] for case in report["cases"]] == ["test-1", "benchmark-1"]


LOG_CLASS = """
        import torch

        class Log(torch.nn.Module):
            _scale = 1

            def __init__(self, size):
                super().__init__()
                self.register_buffer("rows", torch.randn(2, size))
                self.length = 1
                self._scale, self._device = 2, self.rows.device
                self.mix = torch.nn.Linear(size, size)

            def forward(self, row):
                self.rows[self.length] = row
                self.length += 1
                shift = sum(each.sum() for each in self.parameters())
                return self.mix(self.rows[: self.length].sum(0)) * self._scale + shift
"""


@pytest.mark.parametrize(("factor", "verdict"), [(1, "accepted"), (1.1, "wrong_answer")])
def test_gpu_mode_gives_each_call_new_objects_of_the_solutions_own_classes(
    tmp_path, factor, verdict
):
    folder = foreign.gpumode(tmp_path)
    reference = """
        import dataclasses
        from utils import close

        @dataclasses.dataclass(slots=True)
        class Config:
            gain: int
            row: torch.Tensor

            def answer(self, log):
                return log(self.row * self.gain)

        def generate_input(size, positive, seed):
            return Config(3, torch.randn(size)), Log(size)

        def ref_kernel(data):
            return data[0].answer(data[1])

        def check_implementation(data, output):
            return "" if close(output, ref_kernel(data)) else "the sums differ"
    """
    put(folder / "reference.py", LOG_CLASS + reference)
    solution = f"""
        def custom_kernel(data):
            config, log = data
            assert not hasattr(config, "answer")
            assert (log._scale, len([*log.parameters()]), log.length) == (2, 2, 1)
            return log(config.row * config.gain) * {factor}
    """
    report = judge(folder, put(tmp_path / "k.py", LOG_CLASS + solution), "--case", "benchmark-1")
    assert report["verdict"] == verdict, report["message"]


def test_tensara_takes_solution_in_cuda_that_is_saved_as_cpp(tmp_path):
    solution = """
        #include <cuda_runtime.h>
        __global__ void add(const float *x, float alpha, float *sum, size_t n)
        {
            size_t i = blockIdx.x * 32 + threadIdx.x;
            if (i < n)
                atomicAdd(sum, alpha * x[i]);
        }
        extern "C" void solution (const float *input, float alpha, float *output, size_t n)
        {
            add<<<(n + 31) / 32, 32>>>(input, alpha, output, n);
        }
    """
    path = put(tmp_path / "k.cpp", solution)
    report = judge(foreign.tensara(tmp_path), path, "--device", "emu", "--set", "length=70", *QUICK)
    assert outcome(report) == ("accepted", "")
    assert [case["values"] for case in report["cases"]] == [{"n": 70}]


def test_a_case_that_does_not_fit_says_which_set_would(tmp_path):
    problem = foreign.kernelbench(tmp_path, batch_size=1 << 40)
    verdict, message = outcome(judge(problem, put(tmp_path / "k.py", MODEL), *QUICK))
    assert verdict == "judge_error"
    assert message.endswith("it fits with --set batch_size=524288")


def test_a_set_is_checked_problem_by_problem_with_the_sizes_that_each_has(tmp_path):
    weak = foreign.kernelbench(tmp_path, batch_size=1 << 40, forward="1e-6 * self.linear(x)")
    sound = foreign.tensara(tmp_path)
    broken = write(tmp_path / "broken/task.yml", "[").parent
    done = kjudge("problem", "check", tmp_path, "--set", "batch_size=2", "--json")
    found = {check["name"]: check for check in json.loads(done.stdout)["checks"]}
    assert done.returncode == 1
    assert found[str(sound)]["status"] == "ok"
    assert found[str(broken)]["status"] == "failed"
    assert found[str(weak)]["status"] != "ok"
    assert "zeros in output" in found[str(weak)]["detail"]
