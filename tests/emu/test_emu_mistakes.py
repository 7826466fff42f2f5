"""A mistake is reported with its kernel, block, thread and line."""

import pytest
from emulate import RMSNORM, STARTER, assert_says, emulate, snippet
from support import write

LAST = "kernel k, block (1,0,0), thread (63,0,0) at k.cu:3"
ONLY = "if (b == 1 && t == 63)"
ALLOCATE = "float *p; cudaMalloc(&p, 64);"
WMMA = "#include <mma.h>"
PIPELINE = "#include <cuda_pipeline.h>"

# name: (kernel, other parts of the source, what the message holds)
FAULTS = {
    "read past the end": (
        f"{ONLY} y[0] = x[16];",
        {},
        f"{LAST} reads 4 bytes at element 16 of x, past the end: it has 16 elements",
    ),
    "write before the start": (
        f"{ONLY} y[-1000000] = 0;",
        {},
        f"{LAST} writes 4 bytes at element -1000000 of y, before the start",
    ),
    "read as an argument of a function": (
        f"{ONLY} y[0] = first(((const float2 *)x)[8]);",
        {"head": "__device__ __noinline__ float first(float2 a) { return a.x; }"},
        f"{LAST} reads * at element 16 of x, past the end",
    ),
    "index from unwritten shared memory": (
        f"__shared__ int at[64]; {ONLY} y[at[t]] = 0;",
        {},
        f"{LAST} writes * element -1 of y* Before that, * which no thread has written",
    ),
    "write to an input": (f"{ONLY} *(float *)x = 0;", {}, f"{LAST} writes to x, which is an input"),
    "atomic past the end": (f"{ONLY} atomicAdd(y + 16, 1);", {}, f"{LAST} * element 16 of y, past"),
    "misaligned vector": (
        f"{ONLY} y[0] = __ldg((const float4 *)(x + 2)).w;",
        {},
        f"{LAST} makes a misaligned access at element 2 of x: * multiple of 16",
    ),
    "misaligned store to shared memory": (
        f"__shared__ float s[8]; {ONLY} reinterpret_cast<float2 &>(s[t % 2]) = make_float2(1, 2);",
        {},
        f"{LAST} makes a misaligned access at element 1 of __shared__ s: * multiple of 8",
    ),
    "static shared overrun": (
        "__shared__ float before[63], after[64]; before[t - 1 + b] = 0;",
        {"host": "k<<<1, 64>>>(x, y);"},
        "thread (0,0,0) at k.cu:3 writes 4 bytes at element -1 of __shared__ before, before",
    ),
    "dynamic shared too small": (
        f"extern __shared__ float s[]; {ONLY} s[t] = 0;",
        {"host": "k<<<2, 64, 64>>>(x, y);"},
        f"{LAST} writes 4 bytes at byte 252 of dynamic shared memory, past the end: it has 64",
    ),
    "use after free": (
        f"{ONLY} y[0] = 0;",
        {"host": f"{ALLOCATE} cudaFree(p); k<<<2, 64>>>(x, p);"},
        f"{LAST} writes the buffer allocated at k.cu:5, which has been freed",
    ),
    "null pointer": (
        f"{ONLY} y[5] = 0;",
        {"host": "k<<<2, 64>>>(x, 0);"},
        f"{LAST} * null pointer",
    ),
    "host memory in a kernel": (
        f"{ONLY} y[0] = 0;",
        {"host": "float own[4]; k<<<2, 64>>>(x, own);"},
        f"{LAST} writes * not device memory",
    ),
    "device memory on the host": (
        "",
        {"host": "for (int i = 0; i < 16; i++) y[i] = x[i];"},
        "host code at k.cu:5 reads x, which is device memory",
    ),
    "copy past the end": (
        "",
        {"host": "cudaMemcpy(y, x, 68, cudaMemcpyDefault);"},
        "host code at k.cu:5 reads 68 bytes at element 0 of x, past the end",
    ),
    "assertion": (f"{ONLY} assert(x[0] < 0);", {}, f"{LAST} fails an assertion"),
    "barrier that part of a warp skips": (
        "if (t < 16) __syncthreads();\n__syncthreads();",
        {},
        "kernel k, block (*): a barrier cannot complete: thread (0,0,0) waits in __syncthreads() "
        "at k.cu:3, but thread (16,0,0) in another at k.cu:4",
    ),
    "barrier that a whole warp skips": (
        "if (t < 32) __syncthreads();\n__syncthreads();",
        {},
        "a barrier cannot complete: thread (0,0,0) * k.cu:3, but thread (32,0,0) * k.cu:4",
    ),
    "shuffle that lanes of its mask skip": (
        "if (t < 8) y[t] = __shfl_down_sync(~0u, x[t], 1);\n__syncthreads();",
        {},
        "kernel k, block (*): a warp barrier cannot complete: thread (0,0,0) waits in a shuffle at "
        "k.cu:3 * 0xffffffff, but thread (8,0,0) waits in __syncthreads() at k.cu:4",
    ),
    "mask without its own lane": (f"{ONLY} __syncwarp(1);", {}, f"{LAST} * its own lane, 31"),
    "flag that nobody sets": (
        f"__shared__ volatile int set; set = 0; {ONLY} while (!set);",
        {},
        f"{LAST} waits for ever",
    ),
    "wmma with an odd stride": (
        "using namespace nvcuda::wmma; fragment<accumulator, 16, 16, 16, float> c;"
        "load_matrix_sync(c, x, 17, mem_row_major);",
        {"head": WMMA},
        "at k.cu:3 gives wmma a leading dimension that is not a multiple of 16 bytes",
    ),
    "too many threads": (
        "",
        {"host": "k<<<1, dim3(64, 32)>>>(x, y);"},
        "invalid launch of kernel k at k.cu:5, with grid (1,1,1), block (64,32,1) * at most 1024",
    ),
    "empty grid": ("", {"host": "k<<<16 / 64, 64>>>(x, y);"}, "invalid launch * no size may be"),
    "past the launch bounds": (
        "",
        {"head": "__global__ void __launch_bounds__(32) few() {}", "host": "few<<<1, 33>>>();"},
        "invalid launch of kernel few * __launch_bounds__",
    ),
    "shared memory allowed to another kernel": (
        "",
        {
            "head": "__global__ void other() {}",
            "host": "cudaFuncSetAttribute(other, cudaFuncAttributeMaxDynamicSharedMemorySize, "
            "65536); other<<<1, 1, 65536>>>(); k<<<1, 1, 65536>>>(x, y);",
        },
        "invalid launch of kernel k * needs cudaFuncSetAttribute",
    ),
    "static and dynamic shared memory together": (
        "__shared__ float s[64]; s[t] = 0;",
        {"host": "k<<<1, 64, 49152>>>(x, y);"},
        "invalid launch of kernel k: with __shared__ s it uses 49408 bytes",
    ),
    "call with no launch": ("", {"host": "k(x, y);"}, "kernel k is called without <<<"),
}

WRONG_ANSWERS = {
    "shared memory taken for zero": (
        "__shared__ float s[16]; if (t < 16) y[t] = s[t] += x[t];",
        {},
        "is NaN* reads element * of __shared__ s at k.cu:3, which no thread has written",
    ),
    "new memory taken for zero": (
        "if (t < 16) y[t] += x[t];",
        {"host": f"{ALLOCATE} k<<<1, 16>>>(x, p); cudaMemcpy(y, p, 64, cudaMemcpyDefault);"},
        "the buffer allocated at k.cu:5 at k.cu:3, which seems never to have been written",
    ),
    "no __syncwarp": (
        "__shared__ float s[16]; if (t < 16) { s[t ^ 1] = x[t ^ 1];\ny[t] = s[t]; }",
        {},
        "of __shared__ s at k.cu:4, and thread * writes it at k.cu:3, with no __syncwarp()",
    ),
    "shuffle from a lane that has returned": (
        "if (t >= 16) return; y[t] = x[t] + __shfl_down_sync(~0u, 0.f, 8);",
        {},
        "shuffles at k.cu:3 from lane *, which takes no part",
    ),
    "no wait for an asynchronous copy": (
        "__shared__ float s[16]; if (t >= 16) return; __pipeline_memcpy_async(s + t, x + t, 4);"
        "__pipeline_commit(); __pipeline_wait_prior(1); y[t] = s[t];",
        {"head": PIPELINE},
        "is NaN",
    ),
    "shift by the whole width": (
        "if (t < 16) y[t] = x[t] + (~0u >> (32 + b));",
        {},
        "shifts by the width of the type or more at k.cu:3",
    ),
    "index outside a __device__ array": (
        "if (t < 16) y[t] = table[0][t / 15 * 4] + 9;",
        {"head": "__device__ float table[2][4];"},
        "thread (15,0,0) uses index 4 at k.cu:3 on an array of type 'float [[]4]'",
    ),
}


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_is_explained(tmp_path, name):
    kernel, parts, pattern = FAULTS[name]
    assert_says(snippet(tmp_path, kernel, **parts), "runtime_error", pattern)


@pytest.mark.parametrize("name", WRONG_ANSWERS)
def test_a_wrong_answer_comes_with_its_likely_cause(tmp_path, name):
    kernel, parts, pattern = WRONG_ANSWERS[name]
    assert_says(snippet(tmp_path, kernel, **parts), "wrong_answer", pattern)


def starter_with(folder, before, after, occurrence=0):
    """The report on the rmsnorm starter with one change, and the line of the change."""
    parts = STARTER.read_text().split(before)
    head, tail = before.join(parts[: occurrence + 1]), before.join(parts[occurrence + 1 :])
    assert tail
    path = write(folder / "k.cu", head + after + tail)
    return emulate(RMSNORM, path, "--mode", "test"), head.count("\n") + 1


def test_an_index_bug_in_the_starter_is_found_on_its_line(tmp_path):
    report, line = starter_with(tmp_path, "weight[i]", "weight[i + 1]")
    expected = f"thread (255,0,0) at k.cu:{line} reads 2 bytes at element 1024 of weight, past"
    assert_says(report, "runtime_error", f"kernel add_and_normalise, block (?,0,0), {expected}")


@pytest.mark.parametrize("barrier", [0, 1])
def test_a_barrier_removed_from_the_starter_is_named_as_missing(tmp_path, barrier):
    report, _ = starter_with(tmp_path, "__syncthreads();", "", barrier)
    expected = "of __shared__ squares at k.cu:*, and thread * writes it at k.cu:*no __syncthreads()"
    assert_says(report, "wrong_answer", expected)


def test_a_race_that_spoils_nothing_is_accepted_with_a_warning(tmp_path):
    kernel = "__shared__ int s; s = 1; if (t < 16) y[t] = x[t] * *(t ? &s : &s + b / 2);"
    report = snippet(tmp_path, kernel)
    assert report["verdict"] == "accepted", report["message"]
    assert "warning: kernel k" in report["output"]
