"""A header or a benchmark that the kernel does not use changes nothing."""

from emulate import assert_says, needs_nvcc, probe, snippet
from support import write

COPY = "if (t < 16) y[t] = x[t];"
UNUSED = """cublas_v2.h cublasLt.h cudnn.h curand_kernel.h nccl.h nvtx3/nvToolsExt.h cuda_fp4.h
cudaTypedefs.h sm_61_intrinsics.h cub/cub.cuh cub/device/device_scan.cuh thrust/device_vector.h
cuda/barrier cuda/std/limits"""


def test_headers_that_are_only_included_need_no_toolkit_and_still_bring_their_own(tmp_path):
    head = "".join(f"#include <{name}> // for cublasSgemm\r\n" for name in UNUSED.split())
    kernel = f"assert(float(half(1)) < std::numeric_limits<int8_t>::max()); {COPY}"
    assert_says(snippet(tmp_path, kernel, head=head), "accepted", "")


def test_a_header_of_the_submissions_own_is_never_left_out(tmp_path):
    write(tmp_path / "own/cublas_common.h", "#define BYTES 64")
    write(
        tmp_path / "own/k.cu",
        '#include "cublas_common.h"\nextern "C" void run_kernel(const float *x, float *y) {'
        "cudaMemcpy(y, x, BYTES, cudaMemcpyDefault); }",
    )
    assert_says(probe(tmp_path / "own"), "accepted", "")


@needs_nvcc
def test_a_benchmark_against_cublas_may_stay_in_the_file(tmp_path):
    head = """#include <cublas_v2.h>
        int main() { cublasHandle_t handle; cudaGraph_t graph;
            cudaStreamEndCapture(0, &graph); return cublasCreate(&handle); }"""
    report = snippet(tmp_path, COPY, head=head, nvcc=True)
    assert_says(report, "accepted", "")
    assert report["compiler"] == "nvcc"
