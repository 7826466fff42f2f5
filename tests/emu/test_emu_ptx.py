"""Mistakes in inline PTX are found, and --arch decides what a kernel may use."""

import json

import pytest
from emulate import PROGRAMS, assert_says, emulate, needs_nvcc, snippet
from support import ROOT, write

TABLE = json.loads((PROGRAMS / "changes.json").read_text())
COPY = "if (t < 16) y[t] = x[t];"
SHARED = "__shared__ alignas(16) float s[16]; unsigned at = __cvta_generic_to_shared(s);"
BARRIER = "__shared__ unsigned long long m; unsigned bar = __cvta_generic_to_shared(&m);"

FAULTS = {
    "vector load past the end": (
        'asm("ld.global.nc.v2.f32 {%0, %1}, [%2+64];" : "=f"(y[0]), "=f"(y[1]) : "l"(x));',
        "at k.cu:3 reads 8 bytes at element 16 of x, past the end",
    ),
    "store past a shared variable": (
        f'{SHARED} asm volatile("st.shared.f32 [%0], %1;" :: "r"(at + 64), "f"(1.f));',
        "at k.cu:3 writes 4 bytes at element 16 of __shared__ s, past the end",
    ),
    "an offset taken for a shared address": (
        'asm volatile("ld.shared.f32 %0, [%1];" : "=f"(*y) : "r"(t * 4));',
        "far from every variable: start from __cvta_generic_to_shared()",
    ),
    "matrix instruction in half a warp": (
        f"{SHARED} if (t % 32 > 15) return; asm volatile("
        '"ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%0}, [%1];" : "=r"(t) : "r"(at));',
        "at k.cu:3 calls ldmatrix.* with 16 lanes, and it needs all 32",
    ),
    "barrier that was never initialised": (
        f'{BARRIER} asm volatile("mbarrier.arrive.shared.b64 _, [%0];" :: "r"(bar));',
        "at k.cu:3 uses a barrier that has not been initialised",
    ),
}


@pytest.mark.parametrize("change", TABLE["changes"], ids=lambda change: change["name"])
def test_the_tensor_core_example_fails_after_a_change(tmp_path, change):
    example = (ROOT / "kernels" / TABLE["problem"] / TABLE["file"]).read_text()
    assert example.count(change["before"]) == 1
    source = write(tmp_path / "k.cu", example.replace(change["before"], change["after"]))
    report = emulate(TABLE["problem"], source, "--mode", "test", "--case", TABLE["case"])
    assert report["verdict"] == change["verdict"], report["message"]


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_is_explained(tmp_path, name):
    kernel, pattern = FAULTS[name]
    assert_says(snippet(tmp_path, kernel), "runtime_error", pattern)


@pytest.mark.parametrize(("waits", "verdict"), [(1, "accepted"), (0, "wrong_answer")])
def test_a_copy_behind_an_mbarrier_lands_only_with_the_wait(tmp_path, waits, verdict):
    kernel = f"""{SHARED} {BARRIER} if (t) return;
        asm volatile("{{ .reg .pred p; mbarrier.init.shared.b64 [%0], 1;"
            "mbarrier.arrive.expect_tx.shared.b64 _, [%0], 64;"
            "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes"
            " [%1], [%2], 64, [%0];"
            "setp.eq.s32 p, {waits}, 0;"
            "wait: @!p mbarrier.try_wait.parity.shared.b64 p, [%0], 0; @!p bra wait; }}"
            :: "r"(bar), "r"(at), "l"(x));
        for (int i = 0; i < 16; i++) y[i] = s[i];"""
    assert snippet(tmp_path, kernel)["verdict"] == verdict


@pytest.mark.parametrize(
    ("arch", "version", "warp", "kilobytes"),
    [("sm_80", 800, 32, 163), ("sm_90", 900, 32, 227), ("maca", 800, 64, 64)],
)
def test_a_kernel_gets_its_cards_facts_and_limits(tmp_path, arch, version, warp, kilobytes):
    kernel = f'if (t + b == 0) printf("%d %d", __CUDA_ARCH__, warpSize); {COPY}'
    host = (
        f"int most = {kilobytes} << 10;"
        "cudaFuncSetAttribute(k, cudaFuncAttributeMaxDynamicSharedMemorySize, most);"
        "k<<<1, 16, most>>>(x, y); fflush(stdout); k<<<1, 16, most + 1>>>(x, y);"
    )
    report = snippet(tmp_path, kernel, "--arch", arch, host=host)
    assert_says(report, "runtime_error", f"{arch} gives a block at most {kilobytes} KB")
    assert report["output"].strip() == f"{version} {warp}"


def test_what_depends_on_a_wave_of_64_is_compiled_for_maca(tmp_path):
    report = snippet(tmp_path, "y[t % 16] = __shfl_sync(~0ull, x[0], 40);", "--arch", "maca")
    assert_says(report, "compiled", "a shuffle in the 64-thread waves of maca at k.cu:3; cucc")


def test_cuda_is_refused_for_ascend(tmp_path):
    assert_says(snippet(tmp_path, COPY, "--arch", "ascend"), "compile_error", "does not run CUDA")


NEWER = f'asm volatile("griddepcontrol.wait;"); {COPY}'


def test_without_nvcc_an_instruction_of_a_later_card_fails_when_it_is_reached(tmp_path):
    report = snippet(tmp_path, NEWER, "--arch", "sm_80")
    assert_says(report, "runtime_error", "k.cu:3 uses griddepcontrol.wait, which needs sm_90")
    assert not report["compiler"]


@needs_nvcc
def test_nvcc_compiles_for_the_card_that_was_asked_for(tmp_path):
    assert_says(snippet(tmp_path, NEWER, "--arch", "sm_80", nvcc=True), "compile_error", "sm_90")
