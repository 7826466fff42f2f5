"""What the emulator lacks is never held against a submission, and what is wrong still is."""

import pytest
from emulate import needs_nvcc, snippet

COPY = "if (t < 16) y[t] = x[t];"
PTX = r"""asm volatile("{ .reg .pred p;\n\t" "wgmma.fence.sync.aligned; }");"""
HALF = "#include <cuda_fp16.h>"

# name: (kernel, other parts of the source, what the message names)
CANNOT_RUN = {
    "inline PTX": (PTX, {}, "inline PTX (wgmma.fence.sync.aligned) at k.cu:3"),
    "unknown modifier": ('asm("max.xorsign.abs.f32 %0, %0, %0;" : "+f"(*y));', {}, "max.xorsign"),
    "register of another statement": (
        'asm(".reg .f32 r;"); asm("mov.f32 %0, r;" : "=f"(*y));',
        {},
        "uses r without declaring it",
    ),
    "graph": (
        COPY,
        {"host": "cudaGraphLaunch(cudaGraphExec_t(), 0);"},
        "cudaGraphLaunch at k.cu:5",
    ),
    "launch in clusters": (
        COPY,
        {
            "host": "cudaLaunchAttribute pairs = {cudaLaunchAttributeClusterDimension};"
            "pairs.val.clusterDim = {2, 1, 1}; cudaLaunchConfig_t how = {2, 16, 0, 0, &pairs, 1};"
            "cudaLaunchKernelEx(&how, k, x, y);"
        },
        "a launch in clusters at k.cu:5",
    ),
    "device malloc": ("y[t % 16] = *new float(x[0]) + (size_t)malloc(t);", {}, "malloc or new"),
    "division by zero": ("y[0] = t / (b / 2);", {}, "integer division by zero"),
    "huge cooperative grid": (
        "cooperative_groups::this_grid().sync();",
        {"head": "#include <cooperative_groups.h>", "host": "k<<<64, 512>>>(x, y);"},
        "a barrier across more than 16384 threads",
    ),
}
CANNOT_BUILD = {
    "library": (
        "cub::DeviceReduce *sum;",
        {"head": "#include <cub/cub.cuh>"},
        "use of cub",
    ),
    "intrinsic": ("y[0] = __vavgu4(t, b);", {}, "use of __vavgu4"),
    "mathematics": ("y[0] = erfcxf(x[0]);", {}, "use of erfcxf"),
    "runtime call": (COPY, {"host": "cudaArray_t array;"}, "use of cudaArray_t"),
    "cluster": (COPY, {"head": "__global__ __cluster_dims__(2) void c() {}"}, "__cluster_dims__"),
    "launch that only the host sees": (
        COPY,
        {"host": "#ifndef __CUDA_ARCH__\nk<<<1, 16>>>(x, y);\n#endif"},
        "use of __CUDA_ARCH__",
    ),
}
MISTAKES = {
    "missing semicolon": ("y[0] = 1 __syncthreads();", {}, "k.cu:3:9: error: expected ';'"),
    "misspelt variable": ("y[0] = thread;", {}, "k.cu:3:8: error: 'thread' was not declared"),
    "unclosed launch": (COPY, {"host": "k<<<1, 16>>(x, y);"}, "k.cu:5:"),
    "wrong argument": (COPY, {"head": HALF, "host": "k<<<1, 1>>>((half *)x, y);"}, "cannot conv"),
    "dropped const": (COPY, {"host": "k<<<1, 16>>>(x, x);"}, "k.cu:5:17: error: invalid conv"),
    "variable shared size": ("__shared__ float s[t];", {}, "isn't constant"),
    "own header": (COPY, {"head": '#include "mine.cuh"'}, "mine.cuh: No such file"),
    "own function": ("f();", {"head": "__device__ void f();"}, "undefined reference to `f()'"),
    "no entry": (COPY, {"head": "#define run_kernel other"}, "run_kernel is not defined"),
}


def assert_names(report, verdict, *phrases):
    assert report["verdict"] == verdict, report["message"]
    for phrase in phrases:
        assert phrase in report["message"]


@pytest.mark.parametrize("name", CANNOT_RUN)
def test_what_builds_but_cannot_run_is_compiled(tmp_path, name):
    kernel, parts, construct = CANNOT_RUN[name]
    assert_names(snippet(tmp_path, kernel, **parts), "compiled", construct, "nvcc", "is missing")


@pytest.mark.parametrize("name", CANNOT_BUILD)
def test_without_nvcc_what_the_emulator_cannot_build_is_the_judges_failure(tmp_path, name):
    kernel, parts, construct = CANNOT_BUILD[name]
    assert_names(snippet(tmp_path, kernel, **parts), "judge_error", construct, "nvcc", "is missing")


@pytest.mark.parametrize("name", MISTAKES)
def test_without_nvcc_a_plain_mistake_is_a_compile_error(tmp_path, name):
    kernel, parts, complaint = MISTAKES[name]
    assert_names(snippet(tmp_path, kernel, **parts), "compile_error", complaint)


@needs_nvcc
@pytest.mark.parametrize("name", ["inline PTX", "intrinsic"])
def test_what_only_nvcc_can_handle_is_compiled(tmp_path, name):
    kernel, parts, construct = (CANNOT_RUN | CANNOT_BUILD)[name]
    report = snippet(tmp_path, kernel, nvcc=True, **parts)
    assert_names(report, "compiled", construct, "nvcc accepts the source")


@needs_nvcc
def test_a_call_into_a_vendors_library_is_compiled(tmp_path):
    head = 'extern "C" int cublasCreate_v2(void *);'
    report = snippet(tmp_path, COPY, head=head, host="cublasCreate_v2(y);", nvcc=True)
    assert_names(report, "compiled", "cublasCreate_v2", "not linked")


@needs_nvcc
def test_nvccs_error_wins_over_a_build_that_the_emulator_could_run(tmp_path):
    parts = {"kernel": f"on_host(); {COPY}", "head": "void on_host() {}"}
    assert snippet(tmp_path, **parts)["verdict"] == "accepted"
    assert_names(snippet(tmp_path, nvcc=True, **parts), "compile_error", "k.cu(3)", "on_host")


MEMBER_TEMPLATES = """#include <cassert>
template <class T> struct tile {
    int at;
    template <int n> __device__ int plus(int a) const { return a + n; }
    template <int n> static __device__ int times(int a) { return a * n; }
};
template <> template <> __device__ int tile<char>::times<0>(int) { return 7; }
template <int n> __device__ int at(int a) { return a - n; }
template <class T, int n> __device__ int all(tile<T> one) {
    const tile<T> *to = &one;
    if (one.at < n >> (n - 1) || one.at < 0 && n > (1)) return -1;
    return ::at<n>(one.plus<n>(to->plus<1>(tile<T>::times<n>(1))));
}"""


@needs_nvcc
def test_a_member_template_needs_no_keyword_as_with_nvcc(tmp_path):
    kernel = f"assert((all<int, 3>({{5}})) == 4 && tile<char>::times<0>(1) == 7); {COPY}"
    assert_names(snippet(tmp_path, kernel, head=MEMBER_TEMPLATES, nvcc=True), "accepted")
