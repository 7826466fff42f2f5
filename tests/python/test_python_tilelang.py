"""TileLang on emu gets the verdict that a card would give."""

import shutil
from pathlib import Path

import pytest
from trial import trial

KERNELS = Path(__file__).parent / "kernels"
DOUBLED = [2, 4, 6, 8]

TEMPLATE = """\
import tilelang
import tilelang.language as T
@tilelang.jit
def make(rows):
    @T.prim_func
    def main(x: T.Tensor((rows, 2), T.float32), y: T.Tensor((rows, 2), T.float32)):
        with T.Kernel({grid}, threads={threads}):
            {body}
    return main
def run_kernel(x, y, n):
    {launch}
"""
DOUBLE = "for i, j in T.Parallel(2, 2): y[i, j] = 2 * x[i, j]"
# Each wave of 64 threads owns 16 rows. Warps of 32 would each need a part of the others' tile.
TWO_PRODUCTS = f"""tile = T.alloc_shared((16, 16), T.float16)
            first, second = T.alloc_fragment((16, 16), "float"), T.alloc_fragment((16, 16), "float")
            narrow = T.alloc_fragment((16, 16), T.float16)
            T.clear(tile)
            T.gemm(tile, tile, first, clear_accum=True, policy=T.GemmWarpPolicy.FullRow)
            T.copy(first, narrow)
            T.gemm(narrow, tile, second, clear_accum=True, policy=T.GemmWarpPolicy.FullRow)
            {DOUBLE}"""
THROUGH_SHARED = """tile = T.alloc_shared((rows, 30000), T.float32)
            for i, j in T.Parallel(rows, 2): tile[i, j] = 2 * x[i, j]
            for i, j in T.Parallel(rows, 2): y[i, j] = tile[i, j]"""


def run(folder, body=DOUBLE, launch="make(len(x))(x, y)", grid=1, threads=32, **options):
    source = TEMPLATE.format(body=body, launch=launch, grid=grid, threads=threads)
    return trial(folder, source, "tilelang", **{"nvcc": False} | options)


def test_each_kind_of_operation_agrees_with_pytorch(tmp_path):
    source = (KERNELS / "tilelang_operations.py").read_text()
    result = trial(tmp_path, source, "tilelang", rules="open", nvcc=False)
    assert result.verdict == "ran", result.message


@pytest.mark.skipif(not shutil.which("nvcc"), reason="the CUDA toolkit is not installed")
def test_a_name_that_clashes_with_a_macro_of_the_real_headers_does_not_compile(tmp_path):
    body = "FLT_MAX = T.alloc_fragment((2, 2), T.float32); T.copy(x, FLT_MAX); T.copy(FLT_MAX, y)"
    result = run(tmp_path, body, nvcc=True)
    assert (result.verdict, "expected an identifier" in result.message) == ("compile_error", True)


REFUSED = {
    "threads": ({"threads": 2048}, "compile_error", "needs 2048 threads, and sm_90 allows 1024"),
    "shared-in-a-later-case": (
        {"body": THROUGH_SHARED, "cases": 2},
        "compile_error",
        "needs 240000 bytes of shared memory, and sm_90 allows 232448",
    ),
    "shared-on-metax": ({"body": THROUGH_SHARED, "arch": "maca"}, "compile_error", "allows 65536"),
    "grid": ({"grid": "1, 65536"}, "runtime_error", "65536 blocks along y"),
    "shape": (
        {"launch": "make(3)(x, y)"},
        "runtime_error",
        "k.py:11: x is declared as [3, 2], but the tensor is [2, 2]",
    ),
    "strides": ({"launch": "make(2)(x, y.t())"}, "runtime_error", "y is declared with the strides"),
    "store": (
        {"body": "tile = T.alloc_shared(8, T.float32); tile[T.get_thread_binding()] = 0"},
        "runtime_error",
        "k.py:8: a store writes tile[8], which is outside it",
    ),
    "own-value-in-parallel": (
        {"body": DOUBLE.replace("2 * ", "T.get_thread_binding() * ")},
        "compiled",
        "uses a value of one thread's own (k.py:8)",
    ),
}


@pytest.mark.parametrize(("options", "verdict", "words"), REFUSED.values(), ids=REFUSED)
def test_what_would_not_run_is_not_accepted(tmp_path, options, verdict, words):
    result = run(tmp_path, **options)
    assert result.verdict == verdict, result.message
    assert words in result.message.splitlines()[0]


def test_64_threads_are_one_wave_on_metax_and_two_warps_elsewhere(tmp_path):
    result = run(tmp_path / "a", TWO_PRODUCTS, threads=64, arch="maca")
    assert result.y == DOUBLED, result.message
    assert run(tmp_path / "b", TWO_PRODUCTS, threads=64, arch="sm_80").verdict == "compile_error"


def test_blocks_that_add_without_an_atomic_lose_updates(tmp_path):
    assert run(tmp_path, DOUBLE.replace("= 2 *", "+="), grid=2).y == [1, 2, 3, 4]
