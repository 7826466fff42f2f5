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


MANAGED = """cudaError_t prefer_host(void *start) {
    cudaMemLocation host = {cudaMemLocationTypeHost, cudaCpuDeviceId};
    cudaArray_t array; cudaResourceDesc resource; resource.resType = cudaResourceTypeLinear;
    CUdeviceptr address; if (cuMemAlloc(&address, 4) != CUDA_SUCCESS) return cudaErrorNotPermitted;
    return cudaMemAdvise(start, 4, cudaMemAdviseSetReadMostly, host);
}"""


@needs_nvcc
def test_code_that_is_not_reached_may_use_any_part_of_the_runtime(tmp_path):
    report = snippet(tmp_path, COPY, head=f"#include <cuda.h>\n{MANAGED}", nvcc=True)
    assert_says(report, "accepted", "")


@needs_nvcc
def test_a_part_of_the_runtime_that_is_only_declared_is_named_when_it_is_reached(tmp_path):
    report = snippet(tmp_path, COPY, host="cudaIpcCloseMemHandle(y);", nvcc=True)
    assert_says(report, "compiled", "cudaIpcCloseMemHandle at k.cu:5")


@needs_nvcc
def test_an_attribute_that_is_not_emulated_is_named(tmp_path):
    host = "int pitch; cudaDeviceGetAttribute(&pitch, cudaDevAttrMaxPitch, 0);"
    assert_says(snippet(tmp_path, COPY, host=host, nvcc=True), "compiled", "cudaDevAttrMaxPitch")


@needs_nvcc
def test_4_and_6_bit_floats_round_and_saturate(tmp_path):
    kernel = f"""float2 pair = float2(__nv_fp4x2_e2m1(make_float2(2.5f, -100.f)));
        assert(pair.x == 2 && pair.y == -6 && __nv_fp4_e2m1(half(1.5f)).__x == 3);
        assert(__nv_fp4x4_e2m1(make_float4(.5f, 1, 2, -4)).__x == 0xe421);
        assert(float(__nv_fp6_e3m2(__nv_bfloat16(100.f))) == 28);
        assert(__nv_fp6x4_e2m3(make_float4(.125f, 1, 0, 7.5f)).__x == 0x1f000801); {COPY}"""
    assert_says(snippet(tmp_path, kernel, head="#include <cuda_fp4.h>", nvcc=True), "accepted", "")
