"""load_inline with the light headers: on the emulator, for a card, and beside PyTorch's own."""

import shutil
import textwrap
from pathlib import Path

import pytest
from trial import trial

TOOLKIT = Path(shutil.which("nvcc") or "/usr/local/cuda/bin/nvcc").resolve().parents[1]
NO_TOOLKIT = Path("/nonexistent")
needs_nvcc = pytest.mark.skipif(not (TOOLKIT / "bin/nvcc").exists(), reason="nvcc is not installed")

DOUBLED = [2, 4, 6, 8]
KERNEL = """
__global__ void twice(const float *x, float *y, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] = 2 * x[i];
}
torch::Tensor run(torch::Tensor x) {
    auto y = torch::empty_like(x);
    twice<<<1, 32>>>(x.data_ptr<float>(), y.data_ptr<float>(), x.numel());
    return y;
}"""
DECLARED = "torch::Tensor run(torch::Tensor x);"


def submission(cuda=KERNEL, cpp=DECLARED, options='functions=["run"]', body="return ext.run(x)"):
    """The second line of `cuda` is line 4."""
    return (
        "import torch\nfrom torch.utils.cpp_extension import load_inline\n"
        f'cuda = r"""{cuda}"""\ncpp = r"""{cpp}"""\n'
        f'ext = load_inline("ext", cpp, cuda, {options})\n'
        f"def double(x):\n{textwrap.indent(textwrap.dedent(body), '    ')}\n"
    )


def run(folder, source, cuda_home=TOOLKIT, **options):
    return trial(folder, {"k.py": source.encode()}, rules="open", cuda_home=cuda_home, **options)


MANY_WAYS = """
#include <ATen/cuda/CUDAContext.h>
#include <c10/cuda/CUDAGuard.h>
template <class T> __global__ void larger(const T *x, T *y, int n) {
    T low = 0;
    if (threadIdx.x < n) y[threadIdx.x] = x[threadIdx.x] > low ? x[threadIdx.x] : low;
}
__global__ void add(torch::PackedTensorAccessor32<float, 2, torch::RestrictPtrTraits> y, float *x) {
    y[blockIdx.x][threadIdx.x] += fminf(x[blockIdx.x * y.size(1) + threadIdx.x], FLT_MAX);
}
torch::Tensor run(torch::Tensor x, int64_t address) {
    TORCH_CHECK(x.is_cuda() && x.device().type() == torch::kCUDA && !x.cpu().is_cuda());
    const at::cuda::OptionalCUDAGuard guard(device_of(x));
    auto narrow = x.to(torch::kHalf), kept = torch::empty_like(narrow);
    AT_DISPATCH_FLOATING_TYPES_AND2(at::kHalf, at::kBFloat16, narrow.scalar_type(), "run", [&] {
        larger<scalar_t><<<1, 32, 0, at::cuda::getCurrentCUDAStream()>>>(
            narrow.data_ptr<scalar_t>(), kept.data_ptr<scalar_t>(), x.numel());
    });
    C10_CUDA_KERNEL_LAUNCH_CHECK();
    auto y = kept.to(torch::kFloat32);
    auto cells = y.packed_accessor32<float, 2, torch::RestrictPtrTraits>();
    y.mul_(0.5);
    add<<<2, 2>>>(cells, (float *)address);
    static torch::Tensor halves = torch::zeros({4}).to(x.device());
    static float *remembered = halves.data_ptr<float>();
    cudaMemcpy(remembered, (x / 2).data_ptr(), 16, cudaMemcpyDeviceToDevice);
    return y + halves.view({2, 2});
}"""


@needs_nvcc
def test_kernels_and_operators_see_each_others_writes(tmp_path):
    declared = "#include <cuda_runtime.h>\ntorch::Tensor run(torch::Tensor x, int64_t address);"
    body = "ext.run(x + 1, x.data_ptr())\nreturn ext.run(x, x.data_ptr())"
    result = run(tmp_path, submission(MANY_WAYS, declared, body=body))
    assert (result.message, result.y, result.own_kernels) == ("", DOUBLED, 4)
    assert result.operators == ["aten::add", "aten::div", "aten::mul_"]


def test_load_builds_a_submissions_own_files(tmp_path):
    files = {
        "k.py": """
            import os
            from torch.utils.cpp_extension import load
            here = os.path.dirname(__file__)
            ext = load("ext", [f"{here}/bind.cpp", f"{here}/twice.cu"], extra_cuda_cflags=["-DW=8"])
            double = ext.run""",
        "twice.h": f"#include <torch/extension.h>\n{DECLARED}",
        "twice.cu": '#include "twice.h"' + KERNEL.replace("32", "W"),
        "bind.cpp": '#include "twice.h"\nPYBIND11_MODULE(ext, m) { m.def("run", &run); }',
    }
    result = trial(tmp_path, files, rules="open", cuda_home=NO_TOOLKIT)
    assert (result.message, result.y, result.own_kernels) == ("", DOUBLED, 1)


@pytest.mark.parametrize(
    ("old", "new", "verdict", "words"),
    [
        ("i < n", "i <= n", "runtime_error", "k.py:6 reads 4 bytes at element 4 of a float32"),
        ("empty_like(x)", "zeros({2, 2})", "runtime_error", "not device memory"),
        ("return y", "*y.data_ptr<float>() = 1; return y", "runtime_error", "code at k.py:11"),
        ("y[i] = 2", "y[j] = 2", "compile_error", "k.py:6: error: 'j' was not declared"),
        ("2 * x[i]", "__mystery(x[i])", "compiled", "nvcc, which could check"),
    ],
)  # fmt: skip
def test_a_mistake_is_named_at_its_line_of_the_python_file(tmp_path, old, new, verdict, words):
    result = run(tmp_path, submission(KERNEL.replace(old, new)), NO_TOOLKIT)
    assert result.verdict == verdict, result.message
    assert words in result.message


DISPATCH = 'AT_DISPATCH_FLOATING_TYPES(x.dtype(), "f", [&] {}); return y'


@needs_nvcc
@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"cpp": ""}, "'run' was not declared"),
        ({"cpp": "torch::Tensor run(const torch::Tensor &x);"}, "symbol: run(at::Tensor const&)"),
        ({"options": ""}, "does not define module export function"),
        ({"cpp": KERNEL, "cuda": "int unused;"}, "'__global__' does not name a type"),
        ({"cuda": KERNEL.replace("32", "32, 0, at::cuda::getCurrentCUDAStream()")}, "no member"),
        ({"cuda": KERNEL.replace("x.data_ptr<float>", "(float *)x.data_ptr<half>")}, "k.py:10: no"),
        ({"cuda": KERNEL.replace("return y", DISPATCH)}, "takes x.scalar_type()"),
        ({"cuda": KERNEL.replace("2 * x[i]", "__float2half(2) * __float2half(1)")}, "k.py:6"),
    ],
    ids=["undeclared", "undefined", "unbound", "cuda in cpp", "no include", "pointer", "dispatch",
         "half operator"],
)  # fmt: skip
def test_what_pytorchs_build_refuses_is_refused_without_it(tmp_path, changes, words):
    # With no time for PyTorch's headers, any doubt would end as `compiled`.
    result = run(tmp_path, submission(**changes), compile_s=0)
    assert result.verdict == "compile_error", result.message
    assert words in result.message


@pytest.mark.parametrize(
    "statement",
    [
        "at::Tensor y = at::from_blob(nullptr, {1});",
        "bool y = x.is_sparse();",
        "x.index({at::indexing::Slice()});",
        'TORCH_WARN_ONCE("once");',
        "bool y = isComplexType(x.scalar_type());",
        "at::Tensor y = x % 2;",
        "auto y = at::kComplexFloat;",
        "auto y = torch::nn::functional::relu(x);",
        "auto y = x.options().dtype<float>();",
    ],
)
def test_what_only_the_light_headers_lack_is_never_the_sources_fault(tmp_path, statement):
    from kjudge_runner.extension.build import Build, Gap
    from kjudge_runner.extension.request import Request, Unit

    text = f"#include <torch/extension.h>\nvoid f(at::Tensor x) {{\n{statement}\n}}"
    unit = Unit("main.cpp", text.encode(), text)
    build = Build(Request("ext", (unit,), ("-fsyntax-only",), *[()] * 4, False, True), "", tmp_path)
    with pytest.raises(Gap):
        build.require([build.compile(unit)])
    shutil.rmtree(build.folder)


@pytest.mark.parametrize(
    ("call", "verdict", "words"),
    [
        ("c10::llvm::isPowerOf2_32(4)", "compiled", "accepts main.cpp, but the emulator's PyTorch"),
        ("c10::llvm::isPowerOf2_32()", "compile_error", "too few arguments"),
    ],
)
def test_pytorchs_headers_decide_what_the_light_ones_cannot(tmp_path, call, verdict, words):
    cpp = f"#include <c10/util/llvmMathExtras.h>\nbool f() {{ return {call}; }}"
    result = run(tmp_path, submission("", cpp, "no_implicit_headers=True"), NO_TOOLKIT)
    assert result.verdict == verdict, result.message
    assert words in result.message


def test_a_fallback_after_a_failed_build_runs_no_kernel(tmp_path):
    source = submission(cpp="", body="return ext.run(x) if ext else x * 2")
    source = source.replace("ext = load", "try: ext = load").replace(
        "def double", "except Exception: ext = None\ndef double"
    )
    result = run(tmp_path, source, NO_TOOLKIT)
    assert (result.y, result.own_kernels, result.operators) == (DOUBLED, 0, ["aten::mul"])


BESIDE_THE_REAL = """
    def outcome(call):
        try:
            got = call()
        except Exception as error:
            return type(error)
        is_tensors = isinstance(got, list) and torch.is_tensor(got[0])
        return [(each.dtype, each.shape, each.tolist()) for each in got] if is_tensors else got

    # A header that only PyTorch has.
    real = load_inline("real", "#include <c10/util/Logging.h>\\n" + cpp)
    assert real.__spec__.origin.endswith("real.so") and ext.__spec__ is None
    calls = '''describe(x); describe(x[0]); describe(None); create(x, 3); create(x, 3.0)
        create(x, 2**31); create(x, torch.tensor(2)); create(x); create(x, n=3); compute(x, None)
        compute(x, x[0]); total(x); total(x.half(), 2, 1); total(x.bfloat16(), negates=True)
        total(x.int()); total(x, "1"); total(x, x[0, 1]); total(x, other=1); first(x.double())
        product(x, x[0]); count((1, 2), [x]); count(x.shape, ()); count(1, []); by_pointer(x)
        by_pointer(2)'''
    differences = []
    for call in calls.replace("\\n", ";").split(";"):
        got, expected = (outcome(lambda: eval(call, vars(m) | {"x": x, "torch": torch}))
                         for m in (ext, real))
        succeeds = call.strip() in ("describe(x)", "create(x, 3)", "compute(x, None)")
        if got != expected or (succeeds and not isinstance(got, list)):
            differences.append((call, got, expected))
    assert not differences, differences
    return x * 2"""


def test_the_light_headers_behave_as_pytorchs_own(tmp_path):
    """The one whole build in the suite, which is also what a card falls back on."""
    cpp = (Path(__file__).parent / "kernels/extension_api.cpp").read_text()
    result = run(tmp_path, submission("", cpp, "", BESIDE_THE_REAL), NO_TOOLKIT, device="cpu")
    assert (result.message, result.y) == ("", DOUBLED)
    assert result.own_kernels > 0
